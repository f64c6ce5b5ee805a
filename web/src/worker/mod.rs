//! Asks the engine and the assembler, each of which runs in a Web Worker.

pub mod client;
mod connection;
mod query;

pub use query::{Answer, ask, use_query, use_query_at, use_rounds};
