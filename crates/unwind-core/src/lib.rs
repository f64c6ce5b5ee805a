//! Reads ELF files and decodes their unwind tables into records and rows.
#![doc(hidden)]
