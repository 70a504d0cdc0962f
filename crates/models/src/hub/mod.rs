//! Models by name from the Hugging Face hub, kept in the cache that Python's `huggingface_hub` uses.
//!
//! [`Hub::open`] asks once which commit the model's `main` branch is at. Every file then comes from that commit,
//! so a model that is updated meanwhile is never mixed. If the hub cannot be reached, the commit that was last
//! used stands in.
//!
//! ```no_run
//! use warpweft_models::hub::Hub;
//!
//! let hub = Hub::from_env().on_progress(|progress| eprintln!("{}: {} bytes", progress.file, progress.done));
//! let weights = hub.open("sentence-transformers/all-MiniLM-L6-v2")?.get("model.safetensors")?;
//! # Ok::<(), warpweft_models::Error>(())
//! ```

mod cache;
mod client;
mod settings;
mod snapshot;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use self::settings::Settings;
pub(crate) use self::snapshot::Snapshot;
use crate::{ModelFiles, Result};

type OnProgress = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// How far a download has come. Each is reported at 0 bytes, and again whenever more arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The file's name within the model.
    pub file: &'a str,
    /// The bytes received so far.
    pub done: u64,
    /// The file's size, if the hub gave it.
    pub total: Option<u64>,
}

/// Where models are downloaded from and kept. Servers are checked against the system's certificates.
#[derive(Clone)]
pub struct Hub {
    settings: Settings,
    on_progress: OnProgress,
}

impl Hub {
    /// A hub set up by the variables that `huggingface_hub` reads. The other methods override them.
    ///
    /// | Variable | Meaning | Default |
    /// |---|---|---|
    /// | `HF_HOME` | Parent of the cache and the token file | `$XDG_CACHE_HOME/huggingface`, `~/.cache/huggingface` |
    /// | `HF_HUB_CACHE` | The cache | `$HF_HOME/hub` |
    /// | `HF_ENDPOINT` | The hub or a mirror | `https://huggingface.co` |
    /// | `HF_TOKEN` | Access token | What is in `$HF_TOKEN_PATH` or `$HF_HOME/token` |
    /// | `HF_HUB_OFFLINE` | `1` uses the cache alone | Off |
    /// | `HF_HUB_ETAG_TIMEOUT` | Seconds to wait for a file's details | 10 |
    /// | `HF_HUB_DOWNLOAD_TIMEOUT` | Seconds that a download may stall | 30 |
    /// | `HTTPS_PROXY`, `NO_PROXY` | HTTP proxy | None |
    pub fn from_env() -> Self {
        let settings = Settings::from_variables(|name| std::env::var_os(name), std::env::home_dir());
        Self { settings, on_progress: Arc::new(|_| {}) }
    }

    /// Sets the address of the hub or a mirror.
    pub fn endpoint(mut self, url: impl Into<String>) -> Self {
        self.settings.endpoint = url.into();
        self
    }

    /// Sets the cache folder.
    pub fn cache_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.cache = path.into();
        self
    }

    /// Sets or clears the access token. It goes to the endpoint only, not to hosts that it redirects to.
    pub fn token(mut self, token: Option<&str>) -> Self {
        self.settings.token = token.map(str::to_owned);
        self
    }

    /// Sets whether to use the cache alone and make no request.
    pub fn offline(mut self, offline: bool) -> Self {
        self.settings.offline = offline;
        self
    }

    /// Sets how long the hub may stay silent. A download that keeps moving has no time limit.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.lookup_timeout = timeout;
        self.settings.download_timeout = timeout;
        self
    }

    /// Sets a function to call during downloads, on the downloading thread. Cached files do not call it.
    pub fn on_progress(mut self, callback: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.on_progress = Arc::new(callback);
        self
    }

    /// The files of `model`: a folder if there is one at that path, else a name such as `owner/model`.
    ///
    /// # Errors
    ///
    /// - [`NoSuchFolder`](crate::Error::NoSuchFolder) if `model` can only be a path, and is not a folder.
    /// - [`UnknownModel`](crate::Error::UnknownModel) if the hub refuses the name and it is not cached.
    /// - [`NotCached`](crate::Error::NotCached) if the hub is out of reach and the model is not cached.
    pub fn open(&self, model: impl AsRef<Path>) -> Result<ModelFiles> {
        let path = model.as_ref();
        match path.to_str() {
            Some(name) if is_model_name(name) && !path.exists() => {
                Snapshot::open(self, name).map(ModelFiles::snapshot)
            }
            _ => ModelFiles::folder(path),
        }
    }
}

// Written out to keep the token out of logs.
impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub")
            .field("endpoint", &self.settings.endpoint)
            .field("cache", &self.settings.cache)
            .field("offline", &self.settings.offline)
            .finish_non_exhaustive()
    }
}

/// The hub's rule for `model` and `owner/model`. It also makes a name safe in a URL and as a folder.
fn is_model_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with(['.', '-'])
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    name.splitn(2, '/').all(is_part) && !name.contains("--") && !name.contains("..")
}
