//! Assembles GNU assembly with CFI directives into an ELF file.
#![doc(hidden)]
