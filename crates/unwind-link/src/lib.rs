//! Encodes and decodes permalinks.
#![doc(hidden)]
