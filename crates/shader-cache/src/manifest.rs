//! A list of shaders, and its JSON form.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};
use warpweft_runtime::internal::{Bytes, Recipe};

use crate::{Error, Result};

const FORMAT: &str = "warpweft-manifest";
const VERSION: u32 = 1;

const MOST_BYTES: u64 = 64 << 20;
const MOST_SHADERS: usize = 65_536;

/// The shaders that a workload needs, in order: Warpweft's own by key, and yours as WGSL.
///
/// Get one from a [`DryRun`](crate::DryRun) or a [`Recording`](crate::Recording), and give it to
/// [`ShaderCache::precompile`](crate::ShaderCache::precompile). It holds no machine code, so any device can read it.
/// Which of our kernels run depends on the device, though: to serve several kinds, [merge](Self::merge) their manifests.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    pub(crate) entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub(crate) recipe: Arc<Recipe>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) critical: bool,
}

#[derive(Serialize, Deserialize)]
struct Document<S> {
    format: String,
    version: u32,
    shaders: S,
}

impl Manifest {
    /// A manifest with no shaders.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn of(recipes: impl IntoIterator<Item = Arc<Recipe>>) -> Self {
        Self::distinct(recipes.into_iter().map(|recipe| Entry { recipe, critical: false }).collect())
    }

    /// `entries`, less the later of any two for one shader under one label. Either makes it critical.
    pub(crate) fn distinct(entries: Vec<Entry>) -> Self {
        let (mut positions, mut kept) = (HashMap::new(), Vec::<Entry>::new());
        for entry in &entries {
            let position = *positions.entry(&*entry.recipe).or_insert(kept.len());
            match kept.get_mut(position) {
                Some(first) => first.critical |= entry.critical,
                None => kept.push(entry.clone()),
            }
        }
        Self { entries: kept }
    }

    /// The number of shaders.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds the source of a [`Kernel`](warpweft_runtime::Kernel). It serves a kernel of the very same text, under any label.
    #[must_use]
    pub fn with_wgsl(self, label: &str, wgsl: &str) -> Self {
        self.merge(Self::of([Arc::new(Recipe::Source { label: label.into(), wgsl: wgsl.into() })]))
    }

    /// The source of yours that has this `label`. Of several, the first.
    pub fn wgsl(&self, label: &str) -> Option<&str> {
        self.sources().find(|(known, _)| *known == label).map(|(_, wgsl)| wgsl)
    }

    /// The label and the text of each source of yours.
    pub fn sources(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().filter_map(|entry| match &*entry.recipe {
            Recipe::Source { label, wgsl } => Some((label.as_str(), wgsl.as_str())),
            Recipe::Builtin { .. } => None,
        })
    }

    /// Marks every shader in it as critical: compiled before all others, whatever the power policy.
    #[must_use]
    pub fn critical(mut self) -> Self {
        self.entries.iter_mut().for_each(|entry| entry.critical = true);
        self
    }

    /// Adds the shaders of `other` that this lacks. One that is critical in either stays so.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.entries.extend(other.entries);
        Self::distinct(self.entries)
    }

    /// The manifest as JSON, which every later version reads.
    pub fn to_json(&self) -> String {
        let document = Document { format: FORMAT.into(), version: VERSION, shaders: &self.entries };
        serde_json::to_string_pretty(&document).expect("it holds only texts and flags") + "\n"
    }

    /// Reads what [`Self::to_json`] wrote: up to 64 MiB and 65,536 shaders. It does not parse the shaders.
    ///
    /// # Errors
    /// [`Error::Damaged`].
    pub fn from_json(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Heading {
            format: String,
            version: u32,
        }
        let refuse = |why: String| Error::Damaged(format!("not a shader manifest: {why:.300}"));
        if json.len() as u64 > MOST_BYTES {
            return Err(refuse(format!("it is larger than the limit of {}", Bytes(MOST_BYTES))));
        }
        let Heading { format, version } =
            serde_json::from_str(json).map_err(|error| refuse(error.to_string()))?;
        if format != FORMAT {
            return Err(refuse(format!("its format is {format:?}")));
        }
        if version != VERSION {
            return Err(Error::Damaged(format!(
                "the manifest has version {version}, and this Warpweft reads {VERSION}"
            )));
        }
        let document: Document<Vec<Entry>> =
            serde_json::from_str(json).map_err(|error| refuse(error.to_string()))?;
        Self::bounded(document.shaders)
    }

    pub(crate) fn bounded(entries: Vec<Entry>) -> Result<Self> {
        match entries.len() {
            ..=MOST_SHADERS => Ok(Self::distinct(entries)),
            count => {
                Err(Error::Damaged(format!("the manifest has {count} shaders; the limit is {MOST_SHADERS}")))
            }
        }
    }

    /// Writes [`Self::to_json`] to a file, whole or not at all.
    ///
    /// # Errors
    /// [`Error::File`], also for a manifest too large to be read again.
    #[cfg(not(target_family = "wasm"))]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
        let (path, json) = (path.as_ref(), self.to_json());
        if json.len() as u64 > MOST_BYTES || self.len() > MOST_SHADERS {
            let limits = format!("a manifest holds up to {} and {MOST_SHADERS} shaders", Bytes(MOST_BYTES));
            return Err(crate::files::error(path, limits));
        }
        crate::files::write(path, json.as_bytes())
    }

    /// Reads a file that [`Self::save`] wrote.
    ///
    /// # Errors
    /// [`Error::File`].
    #[cfg(not(target_family = "wasm"))]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_json(&crate::files::read_text(path, MOST_BYTES)?)
            .map_err(|error| crate::files::error(path, error))
    }
}
