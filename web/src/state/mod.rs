//! What the user is looking at and has typed, and the one function that changes it.
//!
//! An [`intent::Intent`] goes to [`update::update`], which returns the new model and the
//! [`effect::Effect`]s to carry out. Nothing here knows of the browser or of Yew. The files beside
//! this one are values, and `rules/` says what each intent does to them.

pub mod address;
pub mod answers;
pub mod bench;
pub mod course;
pub mod design;
pub mod drafts;
pub mod effect;
pub mod errand;
pub mod field;
pub mod intent;
pub mod keys;
pub mod mode;
pub mod page;
pub mod picks;
mod rules;
pub mod source_map;
pub mod spot;
pub mod stack;
pub mod stride;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;
mod turn;
mod undo;
pub mod update;
pub mod workspace;

pub use rules::folders::MAX_FILES as MAX_FOLDER_FILES;
