//! How a language model is held on its device.

use warpweft_tensor::KvFormat;

use crate::Precision;

/// The names of the two matrices that turn tokens into vectors and back.
const ENDS: [&str; 2] = ["embed_tokens", "lm_head"];

/// How a language model is held on its device. By default its weights are as the checkpoint has them, and its cache is f16.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    precision: Precision,
    pub(super) kept: Vec<(String, Precision)>,
    pub(super) cache: KvFormat,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Converts each matrix as it is loaded. With Q4_0, the embedding and the output layer, which suffer most, are kept at Q8_0.
    /// A matrix that is quantised already stays as it is, and so does one whose rows are not whole blocks.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Gives another precision to the matrices whose names in transformers contain `part`, such as `down_proj` or `layers.0.`.
    /// The last rule that matches counts. One that matches nothing is an error when the model is loaded.
    pub fn keep(mut self, part: &str, precision: Precision) -> Self {
        self.kept.push((part.to_owned(), precision));
        self
    }

    /// Sets how each conversation stores its keys and values. With f32, prompts too are computed in f32 throughout.
    pub fn cache(self, cache: KvFormat) -> Self {
        Self { cache, ..self }
    }

    pub(super) fn precision_of(&self, name: &str) -> Precision {
        match self.kept.iter().rfind(|(part, _)| name.contains(part)) {
            Some(&(_, precision)) => precision,
            None if self.precision == Precision::Q4_0 && ENDS.iter().any(|end| name.contains(end)) => {
                Precision::Q8_0
            }
            None => self.precision,
        }
    }
}
