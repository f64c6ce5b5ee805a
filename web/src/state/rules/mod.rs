//! What each intent does. A rule that returns `Ready` may have to wait for the engine.

pub mod address;
pub mod build;
mod catalog;
pub mod files;
pub mod folders;
pub mod keep;
pub mod lessons;
mod links;
pub mod places;
pub mod requests;
mod runs;
pub mod stacks;
pub mod start;
pub mod views;
pub mod writing;
