//! The playground and the frame designer.
