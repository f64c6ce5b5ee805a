//! The simulator's views.
