//! Models by name from the Hugging Face hub, kept in the page's Cache Storage.
//!
//! [`Hub::open_async`] asks once which commit the revision is at, and every file then comes from that commit. If the hub
//! cannot be reached, the commit that was last used stands in, so a model that has been loaded works offline.

#[path = "name.rs"]
mod name;

use warpweft_tensor::runtime::js::{get, object};

use self::name::{Name, address, is_commit};
use crate::{
    Error, ModelFiles, Result,
    files::{
        browser::{Fetch, Store, failure, fetch, header},
        remote::{Remote, Reply},
    },
};

/// Where models are downloaded from.
#[derive(Clone, Debug)]
pub struct Hub {
    endpoint: String,
}

impl Default for Hub {
    fn default() -> Self {
        Self::new()
    }
}

impl Hub {
    /// The Hugging Face hub.
    pub fn new() -> Self {
        Self { endpoint: "https://huggingface.co".into() }
    }

    /// Sets the address of the hub or a mirror.
    #[must_use]
    pub fn endpoint(self, url: impl Into<String>) -> Self {
        Self { endpoint: url.into() }
    }

    /// The files of `model`: `owner/model` or `owner/model/file.gguf`, and then perhaps `@` and a branch, a tag or a commit.
    ///
    /// # Errors
    ///
    /// If that is no name, or the hub refuses it or is out of reach and the model has never been loaded here.
    pub async fn open_async(&self, model: &str) -> Result<ModelFiles> {
        let name = Name::parse(model)
            .ok_or_else(|| Error::Invalid(format!("{model:?} is not a name such as `owner/model`")))?;
        let store = Store::open().await;
        let commit =
            if is_commit(name.revision) { name.revision.into() } else { self.commit(name, &store).await? };
        let base = address(&self.endpoint, name.model, &commit);
        Ok(name.within(ModelFiles::new(Remote { base, query: String::new(), transport: Fetch(Some(store)) })))
    }

    async fn commit(&self, name: Name<'_>, store: &Store) -> Result<String> {
        // The hub names the commit even if the model lacks this file.
        let url = format!("{}/config.json", address(&self.endpoint, name.model, name.revision));
        let error = match fetch(&url, object([("method", "HEAD".into()), ("cache", "no-store".into())])).await
        {
            Ok(response)
                if let Some(commit) = header(&response, "x-repo-commit").filter(|it| is_commit(it)) =>
            {
                store
                    .put(&url, &Reply { status: 200, content_range: None, body: commit.clone().into() })
                    .await;
                return Ok(commit);
            }
            Ok(response) => {
                let status = get(&response, "status").as_f64().unwrap_or_default() as u16;
                Error::UnknownModel { model: name.model.into(), endpoint: self.endpoint.clone(), status }
            }
            Err(error) => Error::Download { url: url.clone(), reason: failure(error).to_string() },
        };
        store
            .get(&url)
            .await
            .and_then(|reply| String::from_utf8(reply.body).ok())
            .filter(|it| is_commit(it))
            .ok_or(error)
    }
}
