//! The network, from token ids to the last hidden state.

use std::fmt;

use warpweft_tensor::{Attention, DType, Device, Tensor};

use super::config::Config;
use crate::layers::{Block, LayerNorm};
use crate::{Error, Result};

/// A BERT encoder with its weights on one device. It computes in f32. See the [module's example](super).
pub struct Bert {
    pub(super) config: Config,
    pub(super) embeddings: Embeddings,
    pub(super) layers: Vec<Block>,
}

pub(super) struct Embeddings {
    pub(super) words: Tensor,
    pub(super) positions: Tensor,
    pub(super) types: Tensor,
    pub(super) norm: LayerNorm,
}

impl Bert {
    /// Its sizes and settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Where its weights are, and its inputs must be.
    pub fn device(&self) -> &Device {
        self.embeddings.words.device()
    }

    /// The last hidden state, `[batch, tokens, hidden_size]`.
    ///
    /// All three arguments are `[batch, tokens]`: the tokens and their segments as u32, and a mask of bools that
    /// is false at padding. The layers are [evaluated](Tensor::eval) on the way, so on the CPU this does the
    /// work, and on a GPU it records the work without waiting.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the shapes differ, the mask is not of bools, or there are more tokens than
    /// [`Config::max_tokens`]; [`Error::Tensor`] if the device fails. An id out of range is an error when the
    /// result is read at the latest.
    pub fn forward(&self, ids: &Tensor, type_ids: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let [batch, tokens] = self.check(ids, type_ids, mask)?;
        let (mask, embedded) =
            (mask.reshape([batch, 1, 1, tokens])?, self.embeddings.forward(ids, type_ids, tokens)?.eval()?);
        let layer = |x: Tensor, layer: &Block| layer.forward_then_norm(&x, Attention::new().mask(&mask));
        Ok(self.layers.iter().try_fold(embedded, layer)?)
    }

    fn check(&self, ids: &Tensor, type_ids: &Tensor, mask: &Tensor) -> Result<[usize; 2]> {
        let limit = self.config.max_tokens();
        let problem = match [ids, type_ids, mask].map(Tensor::shape) {
            [a, b, c] if a.len() != 2 || a != b || a != c => {
                format!("the ids {a:?}, type ids {b:?} and mask {c:?} must have one shape, [batch, tokens]")
            }
            [&[_, tokens], ..] if tokens > limit => {
                format!("{tokens} tokens are over the model's limit of {limit}")
            }
            _ if mask.dtype() != DType::Bool => format!("the mask is {}, not bool", mask.dtype()),
            _ => return Ok(ids.dims()?),
        };
        Err(Error::Invalid(problem))
    }
}

impl Embeddings {
    fn forward(&self, ids: &Tensor, type_ids: &Tensor, tokens: usize) -> warpweft_tensor::Result<Tensor> {
        let sum = (self.words.index_select(0, ids)? + self.types.index_select(0, type_ids)?)?;
        self.norm.forward(&(sum + self.positions.narrow(0, 0, tokens)?)?)
    }
}

// Written out to leave out the weights.
impl fmt::Debug for Bert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bert")
            .field("config", &self.config)
            .field("device", self.device())
            .finish_non_exhaustive()
    }
}
