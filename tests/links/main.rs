//! Permalinks against the files they came from.
