//! Thin wrappers over the browser's own functions.

mod database;
pub mod dom;
pub mod files;
pub mod history;
pub mod rest;
pub mod storage;
pub mod vault;
