//! One model's folder in the cache, laid out as `huggingface_hub` does it:
//!
//! ```text
//! models--owner--name/
//!     refs/REVISION             the commit that was last used for a branch or a tag
//!     blobs/ETAG                each distinct file, once
//!     snapshots/COMMIT/NAME     a link to a blob
//!     .no_exist/COMMIT/NAME     an empty file: the hub said that there is no NAME
//! ```
//!
//! Every entry appears atomically and complete, so processes share the cache without locks.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::name::is_commit;
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(super) fn new(root: &Path, model: &str) -> Self {
        Self { folder: root.join(format!("models--{}", model.replace('/', "--"))) }
    }

    pub(super) fn commit(&self, revision: &str) -> Option<String> {
        let text = fs::read_to_string(self.folder.join("refs").join(revision)).ok()?;
        is_commit(text.trim()).then(|| text.trim().to_owned())
    }

    pub(super) fn set_commit(&self, revision: &str, commit: &str) -> Result<()> {
        // Writing only on a change lets a complete cache be read-only.
        if is_commit(revision) || self.commit(revision).as_deref() == Some(commit) {
            return Ok(());
        }
        let path = self.folder.join("refs").join(revision);
        create(&path, |file| file.write_all(commit.as_bytes()).map_err(|error| Error::io(&path, error)))
    }

    pub(super) fn file(&self, commit: &str, name: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit).join(name)
    }

    pub(super) fn blob(&self, etag: &str) -> PathBuf {
        self.folder.join("blobs").join(etag)
    }

    pub(super) fn absence_marker(&self, commit: &str, name: &str) -> PathBuf {
        self.folder.join(".no_exist").join(commit).join(name)
    }

    /// Makes the blob `etag` appear as `name` in the snapshot.
    pub(super) fn link(&self, commit: &str, name: &str, etag: &str) -> Result<()> {
        let path = self.file(commit, name);
        create_parent(&path)?;
        // Relative, so that the cache can be moved.
        let target = Path::new(&"../".repeat(name.split('/').count() + 1)).join("blobs").join(etag);
        let blob = self.blob(etag);
        match symlink(&target, &path).or_else(|_| fs::hard_link(&blob, &path)) {
            Ok(()) => Ok(()),
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_file() => Ok(()),
            // The file system has no links, or a dangling one is in the way.
            Err(_) => create(&path, |file| {
                let copied = File::open(&blob).and_then(|mut blob| io::copy(&mut blob, file));
                copied.map(drop).map_err(|error| Error::io(&path, error))
            }),
        }
    }
}

/// Creates the file at `path` with what `fill` writes, or not at all.
pub(super) fn create(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    create_parent(path)?;
    warpweft_io::replace_file(path, |file| fill(file).map_err(io::Error::other))
        .map_err(|error| error.downcast().unwrap_or_else(|error| Error::io(path, error)))
}

fn create_parent(path: &Path) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).map_err(|error| Error::io(parent, error))
}

#[cfg(unix)]
use std::os::unix::fs::symlink;

/// Windows keeps symbolic links for privileged users.
#[cfg(not(unix))]
fn symlink(_target: &Path, _link: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}
