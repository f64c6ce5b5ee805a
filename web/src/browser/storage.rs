//! The browser's small stores, which answer at once. Either may be full, or turned off.

use web_sys::Storage;

use super::dom::window;

#[derive(Clone, Copy)]
pub enum Store {
    /// Shared by all tabs, and kept between visits.
    Local,
    /// This tab's own.
    Session,
}

impl Store {
    fn open(self) -> Option<Storage> {
        match self {
            Self::Local => window().local_storage().ok()?,
            Self::Session => window().session_storage().ok()?,
        }
    }

    pub fn get(self, key: &str) -> Option<String> {
        self.open()?.get_item(key).ok()?
    }

    /// Returns whether the browser took it.
    pub fn set(self, key: &str, value: &str) -> bool {
        self.open().is_some_and(|storage| storage.set_item(key, value).is_ok())
    }

    pub fn remove(self, key: &str) {
        self.open().map(|storage| storage.remove_item(key));
    }

    /// All that is stored under keys that start with `prefix`.
    pub fn entries(self, prefix: &str) -> Vec<(String, String)> {
        let Some(storage) = self.open() else { return Vec::new() };
        let keys =
            (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
        let entry = |key: String| self.get(&key).map(|value| (key, value));
        keys.filter(|key| key.starts_with(prefix)).filter_map(entry).collect()
    }
}
