//! Records in one object store of IndexedDB.
//!
//! A transaction that waited for this page's next step would hold up every tab if the page froze. So each is committed as
//! soon as its requests are made, and writers take turns by a Web Lock, which can be taken from a frozen one.

use std::time::Duration;

use js_sys::{Array, Promise, Reflect, Uint8Array};
use warpweft_runtime::js::{call, get, global, object, settled};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};

use super::{Item, kind_of};
use crate::{task::within, web_lock::WebLock};

const RECORDS: &str = "records";

/// How long to wait for the database.
const PATIENCE: Duration = Duration::from_secs(10);

/// How long a writer waits for another: so many pauses of this length.
const TURNS: (u32, Duration) = (100, Duration::from_millis(20));

/// The name of the database; none for the usual one.
pub(crate) type Place = Option<String>;

pub(crate) struct Shelf {
    name: String,
    database: JsValue,
}

fn describe(error: JsValue) -> String {
    let message = [get(&error, "target.error.message"), get(&error, "message"), error];
    message.iter().find_map(JsValue::as_string).unwrap_or_else(|| "IndexedDB failed".into())
}

/// Waits for `target`'s event `good`, or for `bad`, and gives its result.
async fn outcome(target: Result<JsValue, JsValue>, [good, bad]: [&str; 2]) -> Result<JsValue, String> {
    let target = target.map_err(describe)?;
    let event = Promise::new(&mut |resolve, reject| {
        let _ =
            Reflect::set(&target, &good.into(), &resolve).and(Reflect::set(&target, &bad.into(), &reject));
    });
    within(PATIENCE, settled(Ok(event.into())))
        .await
        .ok_or("IndexedDB does not answer")?
        .map_err(describe)?;
    Ok(get(&target, "result"))
}

/// The bytes of a stored value. One that has none reads as a damaged record.
fn bytes(value: &JsValue) -> Uint8Array {
    get(value, "bytes").dyn_into().unwrap_or_else(|_| Uint8Array::new_with_length(0))
}

fn item(value: JsValue) -> Option<Item> {
    let name = get(&value, "name").as_string()?;
    let used = get(&value, "used").as_f64().unwrap_or_default() as u64;
    Some(Item { kind: kind_of(&name)?, used, name, bytes: bytes(&value).length().into() })
}

impl Shelf {
    pub(crate) async fn open(place: &Place) -> Result<Self, String> {
        let name = place.clone().unwrap_or_else(|| "warpweft-cache".into());
        let request =
            call(&global("indexedDB"), "open", [name.as_str().into(), 1.into()]).map_err(describe)?;
        let create = Closure::once_into_js(|event: JsValue| {
            let _ = call(
                &get(&event, "target.result"),
                "createObjectStore",
                [RECORDS.into(), object([("keyPath", "name".into())])],
            );
        });
        Reflect::set(&request, &"onupgradeneeded".into(), &create).map_err(describe)?;
        let database = outcome(Ok(request), ["onsuccess", "onerror"]).await?;
        // Staying open would block a page that deletes or upgrades the database.
        let close = call(&get(&database, "close"), "bind", [database.clone()]).map_err(describe)?;
        Reflect::set(&database, &"onversionchange".into(), &close).map_err(describe)?;
        Ok(Self { name, database })
    }

    pub(crate) fn location(&self) -> String {
        self.name.clone()
    }

    /// Only pages of this origin can write to it.
    pub(crate) fn is_private(&self) -> bool {
        true
    }

    /// Has `ask` make requests of the records, commits them, and gives the result of the request that it returns.
    async fn transact(
        &self,
        mode: &str,
        ask: impl FnOnce(&JsValue) -> Result<JsValue, JsValue>,
    ) -> Result<JsValue, String> {
        let transaction =
            call(&self.database, "transaction", [RECORDS.into(), mode.into()]).map_err(describe)?;
        let request = call(&transaction, "objectStore", [RECORDS.into()])
            .and_then(|records| ask(&records))
            .map_err(describe)?;
        outcome(call(&transaction, "commit", []).map(|_| transaction), ["oncomplete", "onabort"]).await?;
        Ok(get(&request, "result"))
    }

    pub(super) async fn peek(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let value = self.transact("readonly", |records| call(records, "get", [name.into()])).await?;
        Ok((!value.is_undefined()).then(|| bytes(&value).to_vec()))
    }

    /// Here only a write counts as a use.
    pub(super) async fn get(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        self.peek(name).await
    }

    pub(super) async fn list(&self) -> Result<Vec<Item>, String> {
        let values = self.transact("readonly", |records| call(records, "getAll", [])).await?;
        Ok(Array::from(&values).iter().filter_map(item).collect())
    }

    async fn lock(&self) -> WebLock {
        for _ in 0..TURNS.0 {
            if let Some(lock) = WebLock::if_free(&self.name).await {
                return lock;
            }
            within(TURNS.1, std::future::pending::<()>()).await;
        }
        WebLock::steal(&self.name).await
    }

    /// `plan` gets the record called `name` and the list of all, and gives the new record and the names to remove.
    pub(super) async fn replace(
        &self,
        name: &str,
        plan: impl FnOnce(Option<Vec<u8>>, Vec<Item>) -> Result<(Vec<u8>, Vec<String>), String>,
    ) -> Result<(), String> {
        let _lock = self.lock().await;
        let (record, victims) = plan(self.peek(name).await?, self.list().await?)?;
        let (record, now) = (Uint8Array::from(&record[..]), js_sys::Date::now());
        let value = object([("name", name.into()), ("bytes", record.into()), ("used", now.into())]);
        let write = |records: &JsValue| {
            victims.into_iter().try_for_each(|victim| call(records, "delete", [victim.into()]).map(drop))?;
            call(records, "put", [value])
        };
        self.transact("readwrite", write).await.map(drop)
    }

    pub(crate) async fn remove(&self, name: &str) -> Result<(), String> {
        self.transact("readwrite", |records| call(records, "delete", [name.into()])).await.map(drop)
    }

    pub(crate) async fn clear(&self) -> Result<(), String> {
        self.transact("readwrite", |records| call(records, "clear", [])).await.map(drop)
    }
}

impl Drop for Shelf {
    fn drop(&mut self) {
        let _ = call(&self.database, "close", []);
    }
}
