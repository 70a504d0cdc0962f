//! The network, from token ids to logits.

use std::{fmt, sync::Arc};

use warpweft_tensor::{DType, Device, KvCache, KvFormat, Rotary, Tensor, Weights, f16};

use super::config::Config;
use crate::{
    Error, Result,
    layers::{Linear, join_heads},
};

/// The tokens of a prompt that run at once: enough to fill a GPU, and few enough to take little memory.
pub(super) const CHUNK: usize = 512;

/// A decoder's weights on one device. Clones are cheap and share them. See the [module's example](super).
#[derive(Clone)]
pub struct Llama(pub(super) Arc<Network>);

pub(super) struct Network {
    pub(super) config: Config,
    pub(super) embedding: Weights,
    pub(super) layers: Vec<Layer>,
    pub(super) norm: Tensor,
    pub(super) head: Weights,
    pub(super) rotary: Rotary,
    pub(super) cache: KvFormat,
    /// Whether what a prompt multiplies is first rounded to f16, for the GPU's matrix units. Sums stay f32.
    pub(super) rounds_prompts: bool,
}

pub(super) struct Layer {
    pub(super) attention_norm: Tensor,
    /// The queries, the keys and the values.
    pub(super) projection: Linear,
    pub(super) output: Linear,
    pub(super) feed_forward_norm: Tensor,
    pub(super) gate_and_up: Weights,
    pub(super) down: Weights,
}

impl Layer {
    pub(super) fn matrices(&self) -> [&Weights; 4] {
        [self.projection.weights(), self.output.weights(), &self.gate_and_up, &self.down]
    }
}

impl Network {
    pub(super) fn new_cache(&self) -> Result<KvCache> {
        let Config { layers, kv_heads, head_width, .. } = self.config;
        Ok(KvCache::new(layers, [1, kv_heads, head_width], self.cache, self.head.device())?)
    }

    /// Refuses tokens that the network cannot take.
    pub(super) fn check(&self, tokens: &[u32]) -> Result<()> {
        let Config { vocabulary, context, .. } = self.config;
        match tokens.iter().find(|&&token| token as usize >= vocabulary) {
            _ if tokens.is_empty() => Err(Error::Invalid("the prompt has no tokens".into())),
            _ if tokens.len() > context => Err(Error::Context { tokens: tokens.len(), limit: context }),
            Some(token) => {
                Err(Error::Invalid(format!("token {token} is not among the model's {vocabulary}")))
            }
            None => Ok(()),
        }
    }

    /// The last hidden state of `ids`, which follow the tokens in `cache`. It does not set the cache's length.
    pub(super) fn hidden(&self, ids: &Tensor, cache: &mut KvCache) -> Result<Tensor> {
        let embedded = self.embedding.rows(ids)?.unsqueeze(0)?.eval()?;
        Ok((0..self.layers.len()).try_fold(embedded, |x, index| self.layer(index, &x, cache))?)
    }

    /// For one token this is six dispatches: four products, the write to the cache, and attention.
    pub(super) fn layer(
        &self,
        index: usize,
        x: &Tensor,
        cache: &mut KvCache,
    ) -> warpweft_tensor::Result<Tensor> {
        let (Config { heads, kv_heads, head_width, epsilon, .. }, layer) =
            (&self.config, &self.layers[index]);
        let (tokens, largest) = (x.shape()[1], f16::MAX.to_f32());
        let narrow = |x: Tensor| match self.rounds_prompts && tokens > 1 {
            true => x.clamp(-largest, largest)?.cast(DType::F16),
            false => Ok(x),
        };

        let projected =
            narrow(layer.projection.forward(&narrow(x.rms_norm(Some(&layer.attention_norm), *epsilon)?)?)?)?;
        let all = projected.reshape([1, tokens, heads + 2 * kv_heads, *head_width])?.transpose(1, 2)?;
        let parts = all.split([*heads, *kv_heads, *kv_heads], 1)?;
        let mixed = cache.attend(index, [&parts[0], &parts[1], &parts[2]], Some(&self.rotary))?;
        let x = (layer.output.forward(&join_heads(&mixed)?)? + x)?.eval()?;

        let gated = narrow(x.rms_norm(Some(&layer.feed_forward_norm), *epsilon)?)?
            .linear(&layer.gate_and_up)?
            .swiglu()?;
        (narrow(gated)?.linear(&layer.down)? + &x)?.eval()
    }

    /// `[tokens, vocabulary]`.
    pub(super) fn logits(&self, hidden: &Tensor) -> Result<Tensor> {
        Ok(hidden.rms_norm(Some(&self.norm), self.config.epsilon)?.linear(&self.head)?.squeeze(0)?.eval()?)
    }
}

impl Llama {
    /// Where its weights are.
    pub fn device(&self) -> &Device {
        self.0.head.device()
    }

    /// The number of token ids.
    pub fn vocab_size(&self) -> usize {
        self.0.config.vocabulary
    }

    /// The most tokens that it attends to. For a model with a sliding window, that is the window.
    pub fn context(&self) -> usize {
        self.0.config.context
    }

    /// The bytes of its matrices on the device.
    pub fn bytes(&self) -> u64 {
        let ends = [&self.0.embedding, &self.0.head].into_iter().take(2 - usize::from(self.0.config.tied));
        self.0.layers.iter().flat_map(Layer::matrices).chain(ends).map(Weights::bytes).sum()
    }

    /// Refuses tokens that it cannot take.
    pub(crate) fn check(&self, tokens: &[u32]) -> Result<()> {
        self.0.check(tokens)
    }

    /// The logits for the token after each of `tokens`, as `[tokens, vocab_size]`: for scoring a text. On the CPU this does the work,
    /// and on a GPU it records the work without waiting.
    ///
    /// # Errors
    ///
    /// [`Error::Context`] for too many tokens; [`Error::Invalid`] for none, or an id out of range; [`Error::Tensor`] if the device fails.
    pub fn forward(&self, tokens: &[u32]) -> Result<Tensor> {
        self.0.check(tokens)?;
        let (mut cache, mut logits) = (self.0.new_cache()?, Vec::new());
        cache.reserve(tokens.len())?;
        for chunk in tokens.chunks(CHUNK) {
            let ids = Tensor::from_slice(chunk, [chunk.len()], self.device())?;
            logits.push(self.0.logits(&self.0.hidden(&ids, &mut cache)?)?);
            cache.set_len(cache.len() + chunk.len())?;
        }
        Ok(Tensor::cat(logits, 0)?)
    }
}

// Written out to leave out the weights.
impl fmt::Debug for Llama {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Llama")
            .field("config", &self.0.config)
            .field("device", self.device())
            .finish_non_exhaustive()
    }
}
