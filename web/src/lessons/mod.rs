//! The lessons. Their text, programs and stacks are static files, made from `web/lessons`.

mod contents;
mod exercise;
mod markup;
mod step;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;

pub use contents::Lessons;
