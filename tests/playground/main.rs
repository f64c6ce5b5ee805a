//! The assembler against gas.
