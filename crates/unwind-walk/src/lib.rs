//! Walks a stack, and says where every value came from.
#![doc(hidden)]
