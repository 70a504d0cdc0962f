//! What a pipeline is built from.

use serde::{Deserialize, Serialize};

/// What a pipeline is built from. It holds nothing of one device, so it can be stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recipe {
    /// One of Warpweft's own shaders, by name.
    Builtin {
        /// The template.
        family: String,
        /// The variant, as JSON.
        key: String,
    },
    /// A caller's WGSL, as a [`Kernel`](crate::Kernel) takes it.
    Source {
        /// The name that it was given.
        label: String,
        /// The module.
        wgsl: String,
    },
}

impl Recipe {
    /// What two recipes of one pipeline have in common. A source's label is no part of it.
    pub fn identity(&self) -> [&str; 2] {
        match self {
            Self::Builtin { family, key } => [family, key],
            Self::Source { wgsl, .. } => ["", wgsl],
        }
    }
}
