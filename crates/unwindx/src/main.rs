//! Shows and checks the unwind tables of ELF files, and unwinds stacks with them.

fn main() {}
