//! Building the network from weights, under the names that `transformers` gives them.

use std::path::Path;

use warpweft_tensor::{DType, Device, Tensor};

use super::config::{self, Config};
use super::network::{Bert, Embeddings, Layer};
use crate::layers::{LayerNorm, Linear, SelfAttention};
use crate::weights::WeightFile;
use crate::{Error, ModelFiles, Result};

impl Bert {
    /// Loads `config.json` and `model.safetensors` onto `device`. Weights in f16 or bf16 become f32.
    ///
    /// # Errors
    ///
    /// If a file cannot be had or is damaged, a weight is missing or has the wrong shape (the message names it),
    /// or the device has no room; and as [`Config::from_json`].
    pub fn load(files: &ModelFiles, device: &Device) -> Result<Self> {
        let config = Config::read(&files.get(config::FILE)?)?;
        Self::from_file(&config, &files.get("model.safetensors")?, device)
    }

    pub(crate) fn from_file(config: &Config, path: &Path, device: &Device) -> Result<Self> {
        let mut file = WeightFile::open(path)?;
        Self::from_weights(config, |name, _| file.read("bert.", name, device))
    }

    /// Builds the network from the tensors that `weight` gives, which must all be on one device.
    ///
    /// `weight` is called once for each, with its name and shape in `transformers`' `BertModel`, such as
    /// `encoder.layer.0.intermediate.dense.weight` and `[intermediate_size, hidden_size]`.
    ///
    /// # Errors
    ///
    /// Whatever `weight` returns; [`Error::WeightShape`] for a tensor of another shape; [`Error::Tensor`] if
    /// the device has no room.
    pub fn from_weights(
        config: &Config,
        weight: impl FnMut(&str, &[usize]) -> Result<Tensor>,
    ) -> Result<Self> {
        config.check().map_err(|reason| Error::invalid(Path::new(config::FILE), reason))?;
        let mut loader = Loader { config, weight };
        let embeddings = loader.embeddings()?;
        let layers = (0..config.num_hidden_layers).map(|index| loader.layer(index)).collect::<Result<_>>()?;
        Ok(Self { config: config.clone(), embeddings, layers })
    }
}

struct Loader<'a, F> {
    config: &'a Config,
    weight: F,
}

impl<F: FnMut(&str, &[usize]) -> Result<Tensor>> Loader<'_, F> {
    fn tensor(&mut self, name: String, shape: &[usize]) -> Result<Tensor> {
        let tensor = (self.weight)(&name, shape)?;
        if tensor.shape() != shape {
            return Err(Error::WeightShape {
                name,
                expected: shape.to_vec(),
                found: tensor.shape().to_vec(),
            });
        }
        Ok(tensor.cast(DType::F32)?.contiguous()?.eval()?)
    }

    /// A module's weight, of `shape`, and its bias.
    fn pair(&mut self, module: &str, shape: &[usize]) -> Result<(Tensor, Tensor)> {
        Ok((
            self.tensor(format!("{module}.weight"), shape)?,
            self.tensor(format!("{module}.bias"), &shape[..1])?,
        ))
    }

    fn linear(&mut self, module: &str, inputs: usize, outputs: usize) -> Result<Linear> {
        let (weight, bias) = self.pair(&format!("{module}.dense"), &[outputs, inputs])?;
        Ok(Linear::new(&weight, &bias)?)
    }

    fn norm(&mut self, module: &str) -> Result<LayerNorm> {
        let (weight, bias) = self.pair(&format!("{module}.LayerNorm"), &[self.config.hidden_size])?;
        Ok(LayerNorm::new(&weight, &bias, self.config.layer_norm_eps)?)
    }

    fn attention(&mut self, module: &str) -> Result<SelfAttention> {
        let &Config { hidden_size, num_attention_heads, .. } = self.config;
        let mut part = |name| self.pair(&format!("{module}.{name}"), &[hidden_size, hidden_size]);
        let (query, key, value) = (part("query")?, part("key")?, part("value")?);
        Ok(SelfAttention::new(&[query.0, key.0, value.0], &[query.1, key.1, value.1], num_attention_heads)?)
    }

    fn embeddings(&mut self) -> Result<Embeddings> {
        let config = self.config;
        let mut table = |name, rows| {
            self.tensor(format!("embeddings.{name}_embeddings.weight"), &[rows, config.hidden_size])
        };
        Ok(Embeddings {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            types: table("token_type", config.type_vocab_size)?,
            norm: self.norm("embeddings")?,
        })
    }

    fn layer(&mut self, index: usize) -> Result<Layer> {
        let &Config { hidden_size: hidden, intermediate_size: wide, activation, .. } = self.config;
        let module = |name| format!("encoder.layer.{index}.{name}");
        Ok(Layer {
            attention: self.attention(&module("attention.self"))?,
            attention_output: self.linear(&module("attention.output"), hidden, hidden)?,
            attention_norm: self.norm(&module("attention.output"))?,
            intermediate: self.linear(&module("intermediate"), hidden, wide)?,
            activation,
            output: self.linear(&module("output"), wide, hidden)?,
            output_norm: self.norm(&module("output"))?,
        })
    }
}
