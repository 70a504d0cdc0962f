//! `modules.json`: which steps a checkpoint has, and the folder of each.

use serde::Deserialize;

use crate::{Result, files::Document};

/// A module's folder within the checkpoint.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Folder(String);

impl Folder {
    /// The name by which [`ModelFiles`](crate::ModelFiles) knows this module's `file`.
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
    pub(super) fn parse(file: &Document) -> Result<Self> {
        let modules: Vec<Module> = file.json()?;
        let names: Vec<_> = modules.iter().map(Module::name).collect();
        let normalize = match names[..] {
            ["Transformer", "Pooling"] => false,
            ["Transformer", "Pooling", "Normalize"] => true,
            _ => {
                let what = format!("the module chain [{}]", names.join(", "));
                return Err(file.unsupported(what, "Transformer, Pooling, and optionally Normalize"));
            }
        };
        Ok(Self { transformer: modules[0].path.clone(), pooling: modules[1].path.clone(), normalize })
    }
}
