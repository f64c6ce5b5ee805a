//! Checks a table of cases to its end.

use std::fmt;

/// Checks every item, and then fails with all that went wrong.
#[track_caller]
pub fn check_each<T: fmt::Debug>(
    items: impl IntoIterator<Item = T>,
    check: impl Fn(&T) -> Result<(), String>,
) {
    let items: Vec<T> = items.into_iter().collect();
    assert!(!items.is_empty(), "nothing to check");
    let failure = |item| Some(format!("{item:?}: {}\n", check(item).err()?));
    let failures: String = items.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{failures}");
}
