//! What each intent does. A rule that returns `Ready` may have to wait for the engine.

pub mod address;
pub mod attempts;
pub mod authoring;
pub mod build;
mod catalog;
pub mod files;
pub mod folders;
pub mod keep;
pub mod lessons;
mod links;
mod marking;
pub mod places;
mod readings;
pub mod requests;
mod runs;
pub mod stacks;
pub mod start;
pub mod views;
pub mod writing;
