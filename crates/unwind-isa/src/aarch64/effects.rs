//! Instructions as effects.
