//! Permalinks and exports.
