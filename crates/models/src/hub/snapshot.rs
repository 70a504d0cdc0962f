//! One commit of one model: its files from the cache, or else from the hub into the cache.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::Hub;
use super::cache::{self, Cache};
use super::client::{Client, failed};
use super::name::{Name, is_commit};
use crate::{Error, Progress, Result};

/// The file whose lookup reveals the commit. The hub names the commit even if the model lacks this file.
const PROBE_FILE: &str = "config.json";

const CHUNK_BYTES: usize = 256 << 10;

pub(crate) struct Snapshot {
    hub: Hub,
    model: String,
    revision: String,
    commit: String,
    cache: Cache,
    connection: Connection,
}

enum Connection {
    Online(Client),
    Offline { reason: String },
}

impl Snapshot {
    pub(super) fn open(hub: &Hub, name @ Name { model, revision, .. }: Name<'_>) -> Result<Self> {
        let cache = Cache::new(&hub.settings.cache, model);
        let cached = |reason: String| match cache
            .commit(revision)
            .or(is_commit(revision).then(|| revision.to_owned()))
        {
            Some(commit) => Ok((commit, Connection::Offline { reason })),
            None => {
                Err(Error::NotCached { what: model.to_owned(), cache: hub.settings.cache.clone(), reason })
            }
        };
        let (commit, connection) = if hub.settings.offline {
            cached("offline mode is on (HF_HUB_OFFLINE)".into())?
        } else {
            let client = Client::new(&hub.settings)?;
            // Any file of a commit that has been seen proves that it exists.
            let is_known = is_commit(revision) && cache.file(revision, "").is_dir();
            match if is_known { Ok(revision.to_owned()) } else { commit_of(hub, &client, name) } {
                Ok(commit) => (commit, Connection::Online(client)),
                // A model that was withdrawn, or a token that has expired, need not break a working cache.
                Err(error) if is_commit(revision) => return Err(error),
                Err(error @ Error::UnknownModel { status, .. }) => {
                    cached(format!("the hub refuses access (HTTP {status})")).map_err(|_| error)?
                }
                Err(error) => cached(format!("the hub is out of reach: {error}"))?,
            }
        };
        Ok(Self {
            hub: hub.clone(),
            model: model.to_owned(),
            revision: revision.to_owned(),
            commit,
            cache,
            connection,
        })
    }

    pub(crate) fn model(&self) -> &str {
        &self.model
    }

    pub(crate) fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = self.cache.file(&self.commit, name);
        if !path.is_file() && (self.cache.absence_marker(&self.commit, name).exists() || !self.fetch(name)?) {
            return Ok(None);
        }
        self.cache.set_commit(&self.revision, &self.commit)?;
        Ok(Some(path))
    }

    /// Caches the file or its absence, and returns whether it exists.
    fn fetch(&self, name: &str) -> Result<bool> {
        let client = match &self.connection {
            Connection::Online(client) => client,
            Connection::Offline { reason } => {
                let what = format!("{name} of {}", self.model);
                return Err(Error::NotCached {
                    what,
                    cache: self.hub.settings.cache.clone(),
                    reason: reason.clone(),
                });
            }
        };
        let url = client.url(&self.model, &self.commit, name);
        let lookup = client.look_up(&url)?;
        match lookup.status {
            200..=399 => {}
            404 => {
                return cache::create(&self.cache.absence_marker(&self.commit, name), |_| Ok(()))
                    .map(|()| false);
            }
            status @ (401 | 403) => {
                return Err(failed(&url, format!("HTTP {status}; a private or gated model needs HF_TOKEN")));
            }
            status => return Err(failed(&url, format!("HTTP {status}"))),
        }
        if lookup.commit.is_some_and(|commit| commit != self.commit) {
            return Err(failed(&url, "the server answered with another revision"));
        }
        let etag = lookup.etag.ok_or_else(|| failed(&url, "the server gave no usable ETag"))?;
        let blob = self.cache.blob(&etag);
        if !blob.is_file() {
            self.download(client, &url, &blob, Progress { file: name, done: 0, total: lookup.size })?;
        }
        self.cache.link(&self.commit, name, &etag)?;
        Ok(true)
    }

    fn download(&self, client: &Client, url: &str, blob: &Path, mut progress: Progress<'_>) -> Result<()> {
        let mut body = client.download(url)?;
        cache::create(blob, |file| {
            let mut chunk = vec![0; CHUNK_BYTES];
            (self.hub.on_progress)(progress);
            while progress.total.is_none_or(|total| progress.done <= total) {
                let len = match body.read(&mut chunk) {
                    Ok(0) => break,
                    Ok(len) => len,
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    Err(error) => return Err(failed(url, format!("{error}, after {} bytes", progress.done))),
                };
                file.write_all(&chunk[..len]).map_err(|error| Error::io(blob, error))?;
                progress.done += len as u64;
                (self.hub.on_progress)(progress);
            }
            match progress.total {
                Some(total) if total != progress.done => {
                    Err(failed(url, format!("expected {total} bytes, but received {}", progress.done)))
                }
                _ => Ok(()),
            }
        })
    }
}

fn commit_of(hub: &Hub, client: &Client, Name { model, revision, .. }: Name<'_>) -> Result<String> {
    let url = client.url(model, revision, PROBE_FILE);
    let lookup = client.look_up(&url)?;
    match (lookup.status, lookup.commit) {
        (200..=399 | 404, Some(commit)) => Ok(commit),
        (status @ (401 | 403 | 404), _) => Err(Error::UnknownModel {
            model: if revision == "main" { model.to_owned() } else { format!("{model}@{revision}") },
            endpoint: hub.settings.endpoint.clone(),
            status,
        }),
        (200..=399, None) => Err(failed(&url, "the server did not name a commit, so it is not a model hub")),
        (status, _) => Err(failed(&url, format!("HTTP {status}"))),
    }
}
