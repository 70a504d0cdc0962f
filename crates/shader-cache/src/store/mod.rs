//! Keyed records in a folder or in IndexedDB. Whatever goes wrong here becomes a warning.

mod record;
#[cfg_attr(target_family = "wasm", path = "indexed_db.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "disk.rs")]
mod shelf;

use std::fmt;

use parking_lot::Mutex;
use record::Flaw;
use serde::{Serialize, de::DeserializeOwned};
pub(crate) use shelf::{Place, Shelf};
use warpweft_runtime::internal::Bytes;
use xxhash_rust::xxh3::xxh3_64;

/// The largest record. Reading one is part of every start.
const MOST_RECORD_BYTES: u64 = 64 << 20;

const MOST_WARNINGS: usize = 100;

/// What a record holds. The first kind is the first to go when the cache is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StoredKind {
    /// The driver's compiled pipelines, for one program.
    Driver,
    /// The shaders that one program has lately used.
    Manifest,
    /// Tuning results, for all programs.
    Tuning,
}

/// One record of a cache.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stored {
    /// What it holds.
    pub kind: StoredKind,
    /// Its size.
    pub bytes: u64,
    /// The program, adapter and driver that it is for. Empty if it cannot be read.
    pub key: String,
    /// Why it cannot be, if so.
    pub problem: Option<String>,
}

/// What a cache holds, from [`CacheConfig::contents_async`](crate::CacheConfig::contents_async).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Contents {
    /// The folder, or the name of the database.
    pub location: String,
    /// The cap on the size of all records.
    pub max_bytes: u64,
    /// The records, by kind.
    pub records: Vec<Stored>,
}

impl fmt::Display for StoredKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

pub(crate) struct Key {
    pub(crate) kind: StoredKind,
    pub(crate) text: String,
}

impl Key {
    pub(crate) fn name(&self) -> String {
        format!("{}-{:016x}.wwc", self.kind, xxh3_64(self.text.as_bytes()))
    }
}

/// The kind of the record called `name`, if that is a name of ours.
fn kind_of(name: &str) -> Option<StoredKind> {
    let (kind, hash) = name.strip_suffix(".wwc")?.split_once('-')?;
    let is_hash = hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    let kinds = [StoredKind::Driver, StoredKind::Manifest, StoredKind::Tuning];
    kinds.into_iter().find(|known| is_hash && known.to_string() == kind)
}

/// A record as a shelf lists it. In their order, the first is the first to go.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Item {
    kind: StoredKind,
    /// When it was last used, in milliseconds from any fixed moment.
    used: u64,
    name: String,
    bytes: u64,
}

/// The names of the `items` that must go for `name`, of `bytes`, to fit under `cap`.
fn victims(mut items: Vec<Item>, name: &str, bytes: u64, cap: u64) -> Result<Vec<String>, String> {
    items.retain(|item| item.name != name);
    items.sort();
    let mut total = items.iter().fold(bytes, |total, item| total.saturating_add(item.bytes));
    let mut victims = Vec::new();
    // Driver data is quick to make again, so it never takes the place of a manifest or of tuning results.
    for item in items.into_iter().filter(|item| Some(item.kind) <= kind_of(name)) {
        if total > cap {
            total -= item.bytes;
            victims.push(item.name);
        }
    }
    if total > cap {
        Err(format!("{} do not fit under the cap of {}", Bytes(bytes), Bytes(cap)))
    } else {
        Ok(victims)
    }
}

#[derive(Default)]
pub(crate) struct Warnings(Mutex<Vec<String>>);

impl Warnings {
    pub(crate) fn add(&self, warning: String) {
        let mut known = self.0.lock();
        if known.len() < MOST_WARNINGS && !known.contains(&warning) {
            tracing::warn!("{warning}");
            known.push(warning);
        }
    }

    pub(crate) fn list(&self) -> Vec<String> {
        self.0.lock().clone()
    }
}

pub(crate) struct Store {
    /// None where nothing is to be stored, or nothing can be.
    pub(crate) shelf: Option<Shelf>,
    cap: u64,
    pub(crate) warnings: Warnings,
}

impl Store {
    pub(crate) async fn open(place: Option<&Place>, cap: u64) -> Self {
        let mut store = Self { shelf: None, cap, warnings: Warnings::default() };
        if let Some(place) = place {
            let warn = |why: &String| store.warnings.add(format!("the shader cache stores nothing: {why}"));
            store.shelf = Shelf::open(place).await.inspect_err(warn).ok();
        }
        store
    }

    fn warn(&self, verb: &str, key: &Key, why: &str) {
        let location = self.shelf.as_ref().map(Shelf::location).unwrap_or_default();
        self.warnings.add(format!("the shader cache cannot {verb} {} in {location}: {why}", key.name()));
    }

    /// The payload of a `record` that was stored under `key`.
    fn payload<'a>(&self, key: &Key, record: &'a [u8]) -> Result<&'a [u8], Flaw> {
        let opened = record::open(record);
        let payload = opened
            .and_then(|(text, payload)| if text == key.text { Ok(payload) } else { Err(Flaw::Foreign) });
        payload.inspect_err(|flaw| self.warn("use", key, flaw.describe()))
    }

    /// Shows `read` what is stored under `key`, if that is sound.
    pub(crate) async fn read<T>(&self, key: &Key, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let record = self
            .shelf
            .as_ref()?
            .get(&key.name())
            .await
            .inspect_err(|why| self.warn("read", key, why))
            .ok()??;
        match self.payload(key, &record) {
            Ok(payload) => return Some(read(payload)),
            Err(Flaw::Later) => {}
            // Otherwise every run would warn of it until one had something to put in its place.
            Err(Flaw::Damaged | Flaw::Foreign) => drop(self.shelf.as_ref()?.remove(&key.name()).await),
        }
        None
    }

    /// Stores what `change` makes of the payload under `key`, with no other writer in between.
    pub(crate) async fn update(&self, key: &Key, change: impl FnOnce(Option<&[u8]>) -> Vec<u8>) -> bool {
        let Some(shelf) = &self.shelf else { return false };
        let name = key.name();
        let plan = |old: Option<Vec<u8>>, items| {
            let payload = old.as_deref().map(|record| self.payload(key, record));
            if let Some(Err(flaw @ Flaw::Later)) = payload {
                return Err(flaw.describe().to_owned());
            }
            let record = record::seal(&key.text, &change(payload.and_then(Result::ok)));
            let bytes = record.len() as u64;
            if bytes > MOST_RECORD_BYTES {
                return Err(format!("it has grown to {}", Bytes(bytes)));
            }
            Ok((record, victims(items, &name, bytes, self.cap)?))
        };
        shelf.replace(&name, plan).await.inspect_err(|why| self.warn("write", key, why)).is_ok()
    }

    /// Whether a record of `bytes` could be stored in an empty cache.
    pub(crate) fn could_hold(&self, bytes: usize) -> bool {
        bytes as u64 <= self.cap.min(MOST_RECORD_BYTES)
    }

    fn parse<T: DeserializeOwned + Default>(&self, key: &Key, payload: &[u8]) -> T {
        serde_json::from_slice(payload)
            .inspect_err(|_| self.warn("use", key, Flaw::Foreign.describe()))
            .unwrap_or_default()
    }

    pub(crate) async fn read_json<T: DeserializeOwned + Default>(&self, key: &Key) -> T {
        self.read(key, |payload| self.parse(key, payload)).await.unwrap_or_default()
    }

    pub(crate) async fn update_json<T>(&self, key: &Key, change: impl FnOnce(&mut T)) -> bool
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let change = |payload: Option<&[u8]>| {
            let mut value = payload.map(|payload| self.parse(key, payload)).unwrap_or_default();
            change(&mut value);
            serde_json::to_vec(&value).expect("it holds only texts, numbers and lists")
        };
        self.update(key, change).await
    }
}

pub(crate) async fn contents(place: &Place, max_bytes: u64) -> Result<Contents, String> {
    let shelf = Shelf::open(place).await?;
    let (mut items, mut records) = (shelf.list().await?, Vec::new());
    items.sort();
    for Item { kind, name, bytes, .. } in items {
        let key = shelf.peek(&name).await.and_then(|record| {
            Ok(record::open(&record.unwrap_or_default()).map_err(Flaw::describe)?.0.to_owned())
        });
        records.push(Stored { kind, bytes, problem: key.clone().err(), key: key.unwrap_or_default() });
    }
    Ok(Contents { location: shelf.location(), max_bytes, records })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn driver_data_goes_first_and_the_oldest_of_it() {
        let name = |kind: &str, number: u64| format!("{kind}-{number:016x}.wwc");
        let items = || {
            let all = [("tuning", 1), ("driver", 9), ("manifest", 2), ("driver", 5)];
            let item = |(kind, used)| Item {
                kind: kind_of(&name(kind, used)).unwrap(),
                used,
                name: name(kind, used),
                bytes: 10,
            };
            Vec::from(all.map(item))
        };
        let room_for = |kind, bytes| victims(items(), &name(kind, 0), bytes, 50);
        assert_eq!(room_for("driver", 10), Ok(vec![]));
        assert_eq!(room_for("driver", 20), Ok(vec![name("driver", 5)]));
        assert!(room_for("driver", 31).is_err());
        assert_eq!(
            room_for("tuning", 31),
            Ok(vec![name("driver", 5), name("driver", 9), name("manifest", 2)])
        );
        assert_eq!(victims(items(), &name("driver", 9), 20, 50), Ok(vec![]), "it takes its own place");
    }
}
