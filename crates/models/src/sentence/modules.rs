//! `modules.json`: which steps a checkpoint has, and the folder of each.

use serde::Deserialize;

use crate::{Error, ModelFiles, Result, json};

/// A module's folder within the checkpoint.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Folder(String);

impl Folder {
    /// The name by which [`ModelFiles`] knows this module's `file`.
    pub(super) fn join(&self, file: &str) -> String {
        match self.0.trim_end_matches('/') {
            "" | "." => file.to_owned(),
            folder => format!("{folder}/{file}"),
        }
    }
}

pub(super) struct Modules {
    pub(super) transformer: Folder,
    pub(super) pooling: Folder,
    pub(super) normalize: bool,
}

#[derive(Deserialize)]
struct Module {
    path: Folder,
    #[serde(rename = "type")]
    class: String,
}

impl Module {
    /// The library's own classes move between its packages from version to version, but keep their names.
    fn name(&self) -> &str {
        let own = self.class.strip_prefix("sentence_transformers.");
        own.and_then(|class| class.rsplit('.').next()).unwrap_or(&self.class)
    }
}

impl Modules {
    /// `None` for a plain `transformers` checkpoint.
    pub(super) fn read(files: &ModelFiles) -> Result<Option<Self>> {
        let Some(path) = files.optional("modules.json")? else { return Ok(None) };
        let modules: Vec<Module> = json::read(&path)?;
        let names: Vec<_> = modules.iter().map(Module::name).collect();
        let normalize = match names[..] {
            ["Transformer", "Pooling"] => false,
            ["Transformer", "Pooling", "Normalize"] => true,
            _ => {
                let what = format!("the module chain [{}]", names.join(", "));
                return Err(Error::unsupported(
                    &path,
                    what,
                    "Transformer, Pooling, and optionally Normalize",
                ));
            }
        };
        Ok(Some(Self { transformer: modules[0].path.clone(), pooling: modules[1].path.clone(), normalize }))
    }
}
