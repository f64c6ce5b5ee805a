//! Finds fixtures and outside tools for the tests.
#![doc(hidden)]
