//! Serves a fixed list of files on loopback, for `cargo xtask serve` and `unwindx open`.
//!
//! A request's path is only ever a key into that list, never a path on disk, so no
//! spelling of `..` reaches another file. The `Host` header must name loopback: else a
//! web page could point its own name at 127.0.0.1 and read the files.
#![doc(hidden)]

mod routes;
mod server;

pub use routes::Routes;
pub use server::Server;
