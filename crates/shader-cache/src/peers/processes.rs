//! Claims as locks on files, whose times of change are the signs of life.

use std::{
    fs::{self, File, TryLockError},
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use crate::{store::Shelf, task::Bell};

/// The silence after which a claim is taken over.
const LEASE: Duration = Duration::from_secs(10);

pub(crate) struct Peers;

/// Without a file, it only says to go ahead.
pub(crate) struct Claim(Option<(File, PathBuf)>);

impl Peers {
    pub(crate) fn new(_: Option<&Shelf>, _: Arc<Bell>) -> Self {
        Self
    }

    /// Nothing, if a live peer is at work on `task`.
    pub(crate) async fn claim(&self, shelf: Option<&Shelf>, task: &str) -> Option<Claim> {
        let Some((file, path)) = shelf.and_then(|shelf| shelf.claim_file(task).ok()) else {
            return Some(Claim(None));
        };
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let silence = file.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
            if let Ok(Ok(silence)) = silence
                && silence < LEASE
            {
                return None;
            }
        }
        Some(Claim(Some((file, path)))).inspect(Claim::beat)
    }

    /// Processes are not told of changes. They read the store when they start and before they tune.
    pub(crate) fn announce(&self) {}

    pub(crate) fn has_news(&self) -> bool {
        false
    }

    pub(crate) fn take_news(&self) -> bool {
        false
    }
}

impl Claim {
    /// Gives a sign of life. At worst, one that fails has the work done twice.
    pub(crate) fn beat(&self) {
        let _ = self.0.as_ref().map(|(file, _)| file.set_modified(SystemTime::now()));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(|(_, path)| fs::remove_file(path));
    }
}

#[cfg(test)]
mod tests {
    use pollster::block_on;

    use super::*;

    #[test]
    fn a_claim_holds_until_it_is_dropped_or_falls_silent() {
        let folder = tempfile::tempdir().unwrap();
        let shelf = block_on(Shelf::open(&Some(folder.path().into()))).unwrap();
        let claim = |task| block_on(Peers.claim(Some(&shelf), task));
        let first = claim("a").unwrap();
        assert!(claim("a").is_none() && claim("b").is_some());
        drop(first);
        let frozen = claim("a").unwrap();
        frozen.0.as_ref().unwrap().0.set_modified(SystemTime::now() - 2 * LEASE).unwrap();
        let heir = claim("a");
        assert!(heir.is_some() && claim("a").is_none());
    }
}
