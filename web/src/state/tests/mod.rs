//! Drives the state as a user would, against the real engine and assembler.

mod drafts;
mod exercises;
mod files;
mod lessons;
mod moves;
mod random;
mod samples;
mod stacks;
mod tab;
