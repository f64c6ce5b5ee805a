//! The Unwind Explorer page.

fn main() {}
