//! Texts by key in IndexedDB, which holds far more than the small stores do.

use std::cell::OnceCell;

use gloo_timers::callback::Timeout;
use idb::{
    Database, DatabaseEvent, Factory, KeyRange, ObjectStore, ObjectStoreParams, Query, Transaction,
    TransactionMode,
};
use js_sys::{Array, Promise};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, future_to_promise};

const NAME: &str = "unwind-explorer.v1";
const TEXTS: &str = "texts";
/// A browser that blocks the database may never say so.
const PATIENCE_MS: u32 = 10_000;

thread_local! {
    static OPENING: OnceCell<Promise> = const { OnceCell::new() };
}

async fn open() -> Option<Database> {
    let mut request = Factory::new().ok()?.open(NAME, Some(1)).ok()?;
    request.on_upgrade_needed(|event| {
        _ = event.database().map(|it| it.create_object_store(TEXTS, ObjectStoreParams::new()));
    });
    request.await.ok()
}

async fn begin(mode: TransactionMode) -> Option<(Transaction, ObjectStore)> {
    let start = || {
        let opened = future_to_promise(async { open().await.map(Into::into).ok_or(JsValue::NULL) });
        let late = Promise::new(&mut |_, reject| {
            Timeout::new(PATIENCE_MS, move || drop(reject.call0(&JsValue::NULL))).forget();
        });
        Promise::race(&Array::of2(&opened, &late))
    };
    let opening = OPENING.with(|opening| opening.get_or_init(start).clone());
    let database = Database::try_from(JsFuture::from(opening).await.ok()?).ok()?;

    let transaction = database.transaction(&[TEXTS], mode).ok()?;
    let store = transaction.object_store(TEXTS).ok()?;
    Some((transaction, store))
}

fn between(first: &str, last: &str) -> Option<Query> {
    KeyRange::bound(&first.into(), &last.into(), None, None).ok().map(Query::KeyRange)
}

/// All that is stored under keys that start with `prefix`.
pub async fn entries(prefix: &str) -> Option<Vec<(String, String)>> {
    let (_transaction, store) = begin(TransactionMode::ReadOnly).await?;
    let range = || between(prefix, &format!("{prefix}\u{ffff}"));
    let keys = store.get_all_keys(range(), None).ok()?.into_future();
    let texts = store.get_all(range(), None).ok()?.into_future();

    let pairs = keys.await.ok()?.into_iter().zip(texts.await.ok()?);
    Some(pairs.filter_map(|(key, text)| key.as_string().zip(text.as_string())).collect())
}

/// Stores `new`, and removes the keys from the first of `old` to its second: both or neither.
pub async fn replace(new: Option<(&str, &str)>, old: Option<(&str, &str)>) -> bool {
    let attempt = async {
        let (transaction, store) = begin(TransactionMode::ReadWrite).await?;
        if let Some((key, text)) = new {
            store.put(&text.into(), Some(&key.into())).ok()?;
        }
        if let Some((first, last)) = old {
            store.delete(between(first, last)?).ok()?;
        }
        // Asked for at once, as the page may be gone before the browser would commit by itself.
        Some(transaction.commit().ok()?.await.ok()?.is_committed())
    };
    attempt.await == Some(true)
}
