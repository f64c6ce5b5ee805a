//! The checker's findings.
