//! Keeps typed text of any size: in a small store if it fits, and else in the database.
//!
//! A small store has the text before the next key is pressed. The database takes a moment, during
//! which the browser asks before it lets the page go.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use js_sys::{Date, Math};
use web_sys::Event;
use yew::platform::spawn_local;

use super::database;
use super::dom::{listen, window};
use super::storage::Store;

/// A small store holds a few megabytes for the whole site.
const MOST_FOR_SMALL_STORE: usize = 1 << 20;
/// In the database, a tab's records are keyed by this and the time. Nothing says when a tab closes.
const TAB_PREFIX: &str = "unwind-explorer.v1.overflow.";
const TAB_LIFETIME_MS: u64 = 7 * 24 * 60 * 60 * 1000;
/// What a tab's record starts with: it is the text itself, or its key in the database.
const HERE: char = '=';
const IN_DATABASE: char = '>';

thread_local! {
    /// The keys in the database that this page wrote for its tab. A duplicated tab may need others.
    static OVERFLOW: RefCell<HashMap<String, String>> = RefCell::default();
}

/// Opens the database before it is needed, and clears out what closed tabs have left there.
pub fn prepare() {
    let expired = format!("{TAB_PREFIX}{}", Date::now() as u64 - TAB_LIFETIME_MS);
    spawn_local(async move { _ = database::replace(None, Some((TAB_PREFIX, &expired))).await });
}

/// `done` is told whether it worked.
fn write_to_database(
    new: Option<(String, Rc<str>)>,
    old: Option<String>,
    done: impl FnOnce(bool) + 'static,
) {
    let guard = new.as_ref().map(|_| listen(&window(), "beforeunload", Event::prevent_default));
    spawn_local(async move {
        let new = new.as_ref().map(|(key, text)| (key.as_str(), &**text));
        done(database::replace(new, old.as_deref().map(|key| (key, key))).await);
        drop(guard);
    });
}

fn set_if_small(store: Store, key: &str, text: &str) -> bool {
    text.len() <= MOST_FOR_SMALL_STORE && store.set(key, text)
}

/// The version before is removed only once the new one is safe.
pub fn store_draft(
    new: Option<(String, Rc<str>)>,
    old: Option<String>,
    on_failure: impl FnOnce() + 'static,
) {
    let large = new.filter(|(key, text)| !set_if_small(Store::Local, key, text));
    let small_old = old.clone().filter(|key| Store::Local.get(key).is_some());
    let large_old = old.filter(|_| small_old.is_none());
    let remove_small = move || small_old.iter().for_each(|key| Store::Local.remove(key));

    if large.is_some() {
        let done = move |is_stored| if is_stored { remove_small() } else { on_failure() };
        return write_to_database(large, large_old, done);
    }
    remove_small();
    if large_old.is_some() {
        write_to_database(None, large_old, drop);
    }
}

/// The drafts whose keys start with `prefix`, wherever they are.
pub async fn drafts(prefix: &str) -> Vec<(String, String)> {
    let mut drafts = database::entries(prefix).await.unwrap_or_default();
    drafts.extend(Store::Local.entries(prefix));
    drafts
}

pub fn keep_in_tab(key: &str, text: Rc<str>, on_failure: impl FnOnce() + 'static) {
    // A record that cannot be brought up to date must not be taken for the latest.
    Store::Session.remove(key);
    let old = OVERFLOW.with_borrow_mut(|overflow| overflow.remove(key));

    if text.is_empty() || set_if_small(Store::Session, key, &format!("{HERE}{text}")) {
        return old.into_iter().for_each(|old| write_to_database(None, Some(old), drop));
    }

    let large = format!("{TAB_PREFIX}{}.{}", Date::now() as u64, Math::random().to_bits());
    if !Store::Session.set(key, &format!("{IN_DATABASE}{large}")) {
        return on_failure();
    }
    OVERFLOW.with_borrow_mut(|overflow| overflow.insert(key.to_owned(), large.clone()));
    write_to_database(Some((large, text)), old, |is_stored| {
        if !is_stored {
            on_failure();
        }
    });
}

/// This tab's records whose keys start with `prefix`. `None` stands for one that has gone.
pub async fn kept_in_tab(prefix: &str) -> Vec<(String, Option<String>)> {
    let mut records = Vec::new();
    for (key, record) in Store::Session.entries(prefix) {
        let text = match record.strip_prefix(IN_DATABASE) {
            Some(large) => database::entries(large).await.and_then(|mut it| Some(it.pop()?.1)),
            None => record.strip_prefix(HERE).map(str::to_owned),
        };
        records.push((key, text));
    }
    records
}
