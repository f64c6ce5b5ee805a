//! Permalinks and exports.

mod author;
mod dialog;
mod embed;
mod export;
mod link_box;
mod offline;

pub use dialog::{HandIn, ShareButton};
pub use embed::EmbedFooter;
pub use export::ExportMenu;
pub use offline::use_offline_copy;
