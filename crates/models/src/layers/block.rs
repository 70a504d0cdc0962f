//! A whole layer of an encoder.

use warpweft_tensor::{Attention, Result, Tensor};

use super::{EncoderConfig, FeedForward, LayerNorm, Linear, SelfAttention};
use crate::checkpoint::Checkpoint;

/// What a checkpoint calls the modules of a layer.
pub(crate) struct BlockNames {
    pub(crate) norms: [&'static str; 2],
    /// The queries', the keys' and the values', each with whether it has a bias.
    pub(crate) projections: [(&'static str, bool); 3],
    pub(crate) output: &'static str,
    pub(crate) feed_forward: [&'static str; 2],
}

/// Self-attention and a feed-forward layer, each with a norm and a residual connection: seven dispatches.
#[derive(Clone, Debug)]
pub struct Block {
    norms: [LayerNorm; 2],
    attention: SelfAttention,
    feed_forward: FeedForward,
}

impl Block {
    /// From the two steps, and a norm for each.
    pub fn new(norms: [LayerNorm; 2], attention: SelfAttention, feed_forward: FeedForward) -> Self {
        Self { norms, attention, feed_forward }
    }

    /// The layers `{stack}.0`, `{stack}.1` and so on.
    pub(crate) async fn load_stack(
        from: &Checkpoint<'_>,
        stack: &str,
        names: &BlockNames,
        config: &EncoderConfig,
    ) -> crate::Result<Vec<Self>> {
        let &EncoderConfig { hidden_size: width, intermediate_size: wide, layer_norm_eps: epsilon, .. } =
            config;
        let mut blocks = Vec::new();
        for index in 0..config.num_hidden_layers {
            let module = |name| format!("{stack}.{index}.{name}");
            let ([first, second], [up, down]) = (names.norms.map(module), names.feed_forward.map(module));
            let projections = names.projections.map(|(name, biased)| (module(name), biased));
            blocks.push(Self::new(
                [
                    LayerNorm::load(from, &first, width, epsilon).await?,
                    LayerNorm::load(from, &second, width, epsilon).await?,
                ],
                SelfAttention::load(
                    from,
                    projections,
                    &module(names.output),
                    [width, config.num_attention_heads],
                )
                .await?,
                FeedForward::new(
                    Linear::load(from, &up, [wide, width]).await?,
                    config.hidden_act,
                    Linear::load(from, &down, [width, wide]).await?,
                ),
            ));
        }
        Ok(blocks)
    }

    /// The layer's results with each norm before its step, as in ViT, CLIP and Whisper. Both they and `x` are
    /// `[batch, tokens, width]`. They are [evaluated](Tensor::eval), since a deep graph left alone would be cut at its size
    /// limit, perhaps between a product and its bias.
    ///
    /// # Errors
    ///
    /// As [`SelfAttention::forward`] and [`Tensor::eval`].
    pub fn forward(&self, x: &Tensor, settings: Attention<'_>) -> Result<Tensor> {
        let x = (self.attention.forward(&self.norms[0].forward(x)?, settings)? + x)?;
        (self.feed_forward.forward(&self.norms[1].forward(&x)?)? + &x)?.eval()
    }

    /// As [`Self::forward`], but with each norm after its step, as in BERT.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn forward_then_norm(&self, x: &Tensor, settings: Attention<'_>) -> Result<Tensor> {
        let x = self.norms[0].forward(&(self.attention.forward(x, settings)? + x)?)?;
        self.norms[1].forward(&(self.feed_forward.forward(&x)? + &x)?)?.eval()
    }
}
