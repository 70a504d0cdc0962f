//! Reading a checkpoint's weights, one at a time.

use std::fs::File;
use std::path::{Path, PathBuf};

use warpweft_io::ElementType;
use warpweft_io::safetensors::Reader;
use warpweft_tensor::{Device, Tensor};

use crate::{Error, Result};

/// An open safetensors file of weights.
pub(crate) struct WeightFile {
    reader: Reader<File>,
    path: PathBuf,
}

impl WeightFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::io(path, error))?;
        let reader = Reader::new(file).map_err(|error| Error::invalid(path, error))?;
        Ok(Self { reader, path: path.to_owned() })
    }

    /// The weight `name`. A checkpoint saved with a task's head has `prefix` before each name, and one converted
    /// from TensorFlow calls a layer norm's weight and bias gamma and beta.
    pub(crate) fn read(&mut self, prefix: &str, name: &str, device: &Device) -> Result<Tensor> {
        let old =
            name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let is_it = |stored: &&str| [name, &old].contains(&stored.strip_prefix(prefix).unwrap_or(stored));
        let Some(stored) = self.reader.names().find(is_it).map(str::to_owned) else {
            return Err(Error::invalid(&self.path, format!("the weight {name} is missing")));
        };
        let array = self.reader.read(&stored).map_err(|error| Error::invalid(&self.path, error))?;
        match array.element() {
            ElementType::F32 | ElementType::F16 | ElementType::BF16 => Ok(Tensor::from_array(array, device)?),
            other => Err(Error::unsupported(
                &self.path,
                format!("{other} for the weight {stored}"),
                "f32, f16, bf16",
            )),
        }
    }
}
