//! Tables against readelf, gimli and objtool.
