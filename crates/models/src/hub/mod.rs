//! Models by name from the Hugging Face hub, kept in the cache that Python's `huggingface_hub` uses.
//!
//! [`Hub::open`] asks once which commit the revision, by default `main`, is at. Every file then comes from that commit,
//! so a model that is updated meanwhile is never mixed. If the hub cannot be reached, the commit that was last
//! used stands in.
//!
//! ```no_run
//! use warpweft_models::hub::Hub;
//!
//! let hub = Hub::new().on_progress(|progress| eprintln!("{}: {} bytes", progress.file, progress.done));
//! let weights = hub.open("sentence-transformers/all-MiniLM-L6-v2")?.get("model.safetensors")?;
//! # Ok::<(), warpweft_models::Error>(())
//! ```

mod cache;
mod client;
mod name;
mod settings;
mod snapshot;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use self::client::Client;
use self::name::Name;
use self::settings::Settings;
pub(crate) use self::snapshot::Snapshot;
use crate::files::remote;
use crate::wait::both_forms;
use crate::{Error, ModelFiles, Progress, Result};

type OnProgress = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// Where models are downloaded from and kept. Servers are checked against the system's certificates.
#[derive(Clone)]
pub struct Hub {
    settings: Settings,
    on_progress: OnProgress,
}

impl Default for Hub {
    fn default() -> Self {
        Self::new()
    }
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
    pub fn new() -> Self {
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

    both_forms! {
        /// The files of `model`: a folder or a GGUF file if there is one at that path, or those at an `http(s)://` address, or
        /// else those of a name on the hub.
        ///
        /// A name is `owner/model` or `owner/model/file.gguf`, and then perhaps `@` and a branch, a tag or a commit. A commit that
        /// is cached needs no request.
        ///
        /// # Errors
        ///
        /// - [`Error::NoSuchFolder`] or [`Error::File`] if `model` can only be a path, and there is no model there.
        /// - [`Error::UnknownModel`] if the hub refuses the name and it is not cached.
        /// - [`Error::NotCached`] if the hub is out of reach and the model is not cached.
        fn open / open_async(wait; &self, model: impl AsRef<Path>) -> Result<ModelFiles> {
            let (this, path) = (self.clone(), model.as_ref().to_owned());
            wait.run(move || this.find(&path)).await
        }
    }

    fn find(&self, path: &Path) -> Result<ModelFiles> {
        let text = path.to_str().filter(|_| !path.exists()).unwrap_or_default();
        if text.starts_with("http://") || text.starts_with("https://") {
            if self.settings.offline {
                return Err(Error::Download {
                    url: text.into(),
                    reason: "offline mode is on (HF_HUB_OFFLINE)".into(),
                });
            }
            // The token is the hub's alone.
            let settings = Settings { endpoint: text.into(), token: None, ..self.settings.clone() };
            return Ok(remote::at(text, Arc::new(Client::new(&settings)?)));
        }
        match Name::parse(text) {
            Some(name) => Ok(name.within(ModelFiles::snapshot(Snapshot::open(self, name)?))),
            None if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gguf"))
                && !path.is_dir() =>
            {
                ModelFiles::gguf_file(path)
            }
            None => ModelFiles::folder(path),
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
