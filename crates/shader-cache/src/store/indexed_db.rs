//! Records in one object store of IndexedDB, whose transactions make each change atomic across tabs.

use std::time::Duration;

use js_sys::{Array, Promise, Reflect, Uint8Array};
use warpweft_runtime::js::{call, get, global, object, settled};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};

use super::{Item, kind_of};
use crate::task::within;

const RECORDS: &str = "records";

/// How long to wait for the database, which a frozen tab can hold up.
const PATIENCE: Duration = Duration::from_secs(5);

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

async fn answer(request: Result<JsValue, JsValue>) -> Result<JsValue, String> {
    outcome(request, ["onsuccess", "onerror"]).await
}

/// Waits until the transaction that `records` is in has been committed.
async fn commit(records: &JsValue) -> Result<(), String> {
    outcome(Ok(get(records, "transaction")), ["oncomplete", "onabort"]).await.map(drop)
}

/// The bytes of a stored value. One that has none reads as a damaged record.
fn bytes(value: &JsValue) -> Uint8Array {
    get(value, "bytes").dyn_into().unwrap_or_else(|_| Uint8Array::new_with_length(0))
}

async fn items(records: &JsValue) -> Result<(Vec<Item>, Array), String> {
    let values: Array = answer(call(records, "getAll", [])).await?.unchecked_into();
    let item = |value: JsValue| {
        let name = get(&value, "name").as_string()?;
        let used = get(&value, "used").as_f64().unwrap_or_default() as u64;
        Some(Item { kind: kind_of(&name)?, used, name, bytes: bytes(&value).length().into() })
    };
    Ok((values.iter().filter_map(item).collect(), values))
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
        let database = answer(Ok(request)).await?;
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

    fn records(&self, mode: &str) -> Result<JsValue, String> {
        let transaction = call(&self.database, "transaction", [RECORDS.into(), mode.into()]);
        transaction
            .and_then(|transaction| call(&transaction, "objectStore", [RECORDS.into()]))
            .map_err(describe)
    }

    pub(super) async fn peek(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let value = answer(call(&self.records("readonly")?, "get", [name.into()])).await?;
        Ok((!value.is_undefined()).then(|| bytes(&value).to_vec()))
    }

    /// Here only a write counts as a use.
    pub(super) async fn get(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        self.peek(name).await
    }

    pub(super) async fn list(&self) -> Result<Vec<Item>, String> {
        Ok(items(&self.records("readonly")?).await?.0)
    }

    /// `plan` gets the record called `name` and the list of all, and gives the new record and the names to remove.
    pub(super) async fn replace(
        &self,
        name: &str,
        plan: impl FnOnce(Option<Vec<u8>>, Vec<Item>) -> Result<(Vec<u8>, Vec<String>), String>,
    ) -> Result<(), String> {
        let records = self.records("readwrite")?;
        // The transaction is still open when this goes on, in a microtask of the request's event.
        let (items, values) = items(&records).await?;
        let old = values.iter().find(|value| get(value, "name") == name).map(|value| bytes(&value).to_vec());
        let (record, victims) = plan(old, items)?;
        for victim in victims {
            call(&records, "delete", [victim.into()]).map_err(describe)?;
        }
        let (record, now) = (Uint8Array::from(&record[..]), js_sys::Date::now());
        let value = object([("name", name.into()), ("bytes", record.into()), ("used", now.into())]);
        call(&records, "put", [value]).map_err(describe)?;
        commit(&records).await
    }

    pub(crate) async fn remove(&self, name: &str) -> Result<(), String> {
        answer(call(&self.records("readwrite")?, "delete", [name.into()])).await.map(drop)
    }

    pub(crate) async fn clear(&self) -> Result<(), String> {
        let records = self.records("readwrite")?;
        call(&records, "clear", []).map_err(describe)?;
        commit(&records).await
    }
}

impl Drop for Shelf {
    fn drop(&mut self) {
        let _ = call(&self.database, "close", []);
    }
}
