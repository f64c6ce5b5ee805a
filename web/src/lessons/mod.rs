//! The lessons. Their text, programs and stacks are static files, made from `web/lessons`.

mod contents;
mod exercise;
mod markup;
mod probe;
mod progress;
mod step;
#[cfg(test)]
mod tests;

pub use contents::Lessons;
