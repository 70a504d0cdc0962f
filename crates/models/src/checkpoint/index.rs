//! Where each weight is stored: in one safetensors file, in several, or in GGUF.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::PathBuf,
    sync::Arc,
};

use serde::Deserialize;
use warpweft_io::{ElementType, gguf, safetensors};
use warpweft_tensor::Quantization;

use crate::{Error, ModelFiles, Result, files::File, wait::Wait};

const SINGLE: &str = "model.safetensors";

#[derive(Clone, Copy)]
pub(super) enum Stored {
    /// f32, f16 or bf16.
    Floats(ElementType),
    Blocks(Quantization),
}

pub(super) struct Entry {
    pub(super) file: Arc<File>,
    /// Or the name of a type that cannot be used.
    pub(super) stored: Result<Stored, String>,
    pub(super) shape: Vec<usize>,
    pub(super) bytes: Range<u64>,
}

pub(crate) struct Index {
    pub(super) entries: BTreeMap<String, Entry>,
    /// What a missing weight is blamed on.
    pub(super) path: PathBuf,
}

#[derive(Deserialize)]
struct Shards {
    weight_map: BTreeMap<String, String>,
}

impl Index {
    /// The safetensors in `folder` of the model, which is empty or ends with a slash.
    pub(crate) async fn safetensors(wait: Wait, files: &ModelFiles, folder: &str) -> Result<Self> {
        let single = format!("{folder}{SINGLE}");
        if let Some(file) = files.open_optional(wait, &single).await? {
            let mut this = Self { entries: BTreeMap::new(), path: file.path.clone() };
            return this.add(file).await.map(|()| this);
        }
        let list = files
            .read_optional(wait, &format!("{single}.index.json"))
            .await?
            .ok_or_else(|| files.missing(&single))?;
        let names: BTreeSet<_> = list.json::<Shards>()?.weight_map.into_values().collect();
        let mut this = Self { entries: BTreeMap::new(), path: list.path };
        for name in names {
            this.add(files.open(wait, &format!("{folder}{name}")).await?).await?;
        }
        Ok(this)
    }

    async fn add(&mut self, file: File) -> Result<()> {
        let (index, file) = (file.header(safetensors::Index::parse).await?, Arc::new(file));
        for name in index.names() {
            let (stored, shape, bytes) = match index.info(name) {
                Ok(safetensors::TensorInfo { element, shape, bytes, .. }) => {
                    let is_float = [ElementType::F32, ElementType::F16, ElementType::BF16].contains(&element);
                    (
                        if is_float { Ok(Stored::Floats(element)) } else { Err(element.to_string()) },
                        shape.to_vec(),
                        bytes,
                    )
                }
                Err(error) => (Err(format!("the type in \"{error}\"")), Vec::new(), 0..0),
            };
            if self
                .entries
                .insert(name.to_owned(), Entry { file: file.clone(), stored, shape, bytes })
                .is_some()
            {
                return Err(Error::damaged(&file.path, format!("the weight {name} is in another shard too")));
            }
        }
        Ok(())
    }

    pub(crate) fn gguf(file: File, tensors: BTreeMap<String, gguf::TensorInfo>) -> Self {
        let (path, file) = (file.path.clone(), Arc::new(file));
        let entry = |(name, gguf::TensorInfo { kind, shape, bytes, .. })| {
            let stored = match (kind, Quantization::ALL.iter().find(|format| format.name() == kind)) {
                ("F32", _) => Ok(Stored::Floats(ElementType::F32)),
                ("F16", _) => Ok(Stored::Floats(ElementType::F16)),
                ("BF16", _) => Ok(Stored::Floats(ElementType::BF16)),
                (_, format) => format.copied().map(Stored::Blocks).ok_or(kind.to_owned()),
            };
            (name, Entry { file: file.clone(), stored, shape, bytes })
        };
        Self { entries: tensors.into_iter().map(entry).collect(), path }
    }

    pub(crate) fn shape(&self, name: &str) -> Option<&[usize]> {
        Some(&self.entries.get(name)?.shape)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }
}
