//! Permalinks and exports.

mod dialog;
mod embed;
mod export;
mod offline;

pub use dialog::ShareButton;
pub use embed::EmbedFooter;
pub use export::ExportMenu;
pub use offline::use_offline_copy;
