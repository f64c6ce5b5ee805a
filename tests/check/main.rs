//! The checker against real execution.
