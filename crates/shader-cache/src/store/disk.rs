//! Records as files in one folder.
//!
//! A reader takes no lock, since a record appears whole by a rename. A writer holds the folder's lock, which the system
//! releases if it is killed. Nothing is synced: a record that a power cut tears fails its checksum.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use super::{Item, MOST_RECORD_BYTES, kind_of};
use crate::files::read_start;

const LOCK: &str = "warpweft.lock";

/// How the names of half-written records and of claims on tuning begin.
const PARTIAL: &str = "warpweft-partial-";
const CLAIM: &str = "warpweft-claim-";

/// How long a writer waits for another, which may have been suspended.
const PATIENCE: Duration = Duration::from_secs(3);

/// The folder; none for the platform's.
pub(crate) type Place = Option<PathBuf>;

pub(crate) struct Shelf(PathBuf);

/// `None` for what does not exist.
fn found<T>(result: io::Result<T>) -> Result<Option<T>, String> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|error| error.to_string()),
    }
}

impl Shelf {
    /// The folder is made at the first write.
    pub(crate) async fn open(place: &Place) -> Result<Self, String> {
        let folder = place.clone().or_else(|| Some(dirs::cache_dir()?.join("warpweft")));
        let folder = folder.ok_or("this platform has no cache folder; set WARPWEFT_CACHE_DIR")?;
        Ok(Self(std::path::absolute(&folder).unwrap_or(folder)))
    }

    pub(crate) fn location(&self) -> String {
        self.0.display().to_string()
    }

    /// Whether other users cannot put records in it, as far as can be told.
    pub(crate) fn is_private(&self) -> bool {
        #[cfg(unix)]
        if let Ok(folder) = fs::metadata(&self.0) {
            return std::os::unix::fs::MetadataExt::mode(&folder) & 0o002 == 0;
        }
        true
    }

    pub(super) async fn peek(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let path = self.0.join(name);
        match found(fs::metadata(&path))? {
            // Opening a pipe would wait for ever.
            Some(entry) if !entry.is_file() => Err("it is no file".into()),
            _ => found(read_start(&path, MOST_RECORD_BYTES)),
        }
    }

    /// [`Self::peek`], which also counts as a use.
    pub(super) async fn get(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let record = self.peek(name).await?;
        if record.is_some() {
            // In a read-only cache, age does not matter.
            let _ = File::options()
                .append(true)
                .open(self.0.join(name))
                .and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(record)
    }

    fn names(&self) -> Result<Vec<String>, String> {
        let entries = found(fs::read_dir(&self.0))?.into_iter().flatten().flatten();
        Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    pub(super) async fn list(&self) -> Result<Vec<Item>, String> {
        let item = |name: String| {
            let (kind, file) =
                (kind_of(&name)?, fs::metadata(self.0.join(&name)).ok().filter(fs::Metadata::is_file)?);
            let used = file
                .modified()
                .ok()
                .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
                .unwrap_or_default();
            Some(Item { kind, used: used.as_millis() as u64, name, bytes: file.len() })
        };
        Ok(self.names()?.into_iter().filter_map(item).collect())
    }

    /// `plan` gets the record called `name` and the list of all, and gives the new record and the names to remove.
    pub(super) async fn replace(
        &self,
        name: &str,
        plan: impl FnOnce(Option<Vec<u8>>, Vec<Item>) -> Result<(Vec<u8>, Vec<String>), String>,
    ) -> Result<(), String> {
        let _lock = self.lock().map_err(|error| error.to_string())?;
        let (record, victims) = plan(self.peek(name).await?, self.list().await?)?;
        // With the lock held, any partial file is a dead writer's.
        let litter = self.names()?.into_iter().filter(|name| name.starts_with(PARTIAL));
        for name in victims.into_iter().chain(litter) {
            self.remove(&name).await?;
        }
        write(&self.0, name, &record).map_err(|error| error.kind().to_string())
    }

    pub(crate) async fn remove(&self, name: &str) -> Result<(), String> {
        found(fs::remove_file(self.0.join(name))).map(drop)
    }

    /// Removes every file of ours but the lock, and no other.
    pub(crate) async fn clear(&self) -> Result<(), String> {
        let is_ours =
            |name: &String| kind_of(name).is_some() || name.starts_with(PARTIAL) || name.starts_with(CLAIM);
        let ours: Vec<_> = self.names()?.into_iter().filter(is_ours).collect();
        let _lock = (!ours.is_empty()).then(|| self.lock()).transpose().map_err(|error| error.to_string())?;
        for name in ours {
            self.remove(&name).await?;
        }
        Ok(())
    }

    /// The file whose lock is the claim on `task`.
    pub(crate) fn claim_file(&self, task: &str) -> io::Result<(File, PathBuf)> {
        let name = format!("{CLAIM}{task}");
        Ok((self.create(&name)?, self.0.join(name)))
    }

    fn create(&self, name: &str) -> io::Result<File> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.0)?;
        File::options().read(true).write(true).create(true).truncate(false).open(self.0.join(name))
    }

    fn lock(&self) -> io::Result<File> {
        let (file, start) = (self.create(LOCK)?, Instant::now());
        // Where a file system has no locks, renames still keep every record whole.
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            if start.elapsed() > PATIENCE {
                return Err(io::Error::other("another program keeps it locked"));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(file)
    }
}

fn write(folder: &Path, name: &str, record: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new().prefix(PARTIAL).tempfile_in(folder)?;
    file.write_all(record)?;
    file.persist(folder.join(name))?;
    Ok(())
}
