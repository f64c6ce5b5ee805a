//! Walks of real stacks against gdb.
