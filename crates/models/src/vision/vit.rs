//! The vision transformer, with its classifier.

use serde::Deserialize;
use warpweft_tensor::{Attention, Tensor};

use super::patches::{PatchSettings, Patches};
use crate::{
    ModelFiles, Result,
    checkpoint::{Checkpoint, Target, same_name},
    files::Document,
    layers::{Block, BlockNames, EncoderConfig, EncoderSettings, LayerNorm, Linear},
};

#[derive(Deserialize)]
struct Settings {
    qkv_bias: Option<bool>,
}

#[derive(Debug)]
pub(super) struct Vit {
    patches: Patches,
    blocks: Vec<Block>,
    norm: LayerNorm,
    head: Linear,
}

impl Vit {
    /// For pictures of `size`, and so many `labels`.
    pub(super) async fn read(
        files: &ModelFiles,
        file: &Document,
        target: &Target,
        size: [u32; 2],
        labels: usize,
    ) -> Result<Self> {
        let config =
            file.json::<EncoderSettings>()?.or(EncoderConfig::BASE).map_err(|reason| file.damaged(reason))?;
        let grid = file.json::<PatchSettings>()?.grid(16, size).map_err(|reason| file.damaged(reason))?;
        let (biased, width) = (file.json::<Settings>()?.qkv_bias != Some(false), config.hidden_size);
        let names = BlockNames {
            norms: ["layernorm_before", "layernorm_after"],
            projections: [
                "attention.attention.query",
                "attention.attention.key",
                "attention.attention.value",
            ]
            .map(|name| (name, biased)),
            output: "attention.output.dense",
            feed_forward: ["intermediate.dense", "output.dense"],
        };
        let from = &Checkpoint::open(files, target, same_name).await?;
        let head = Linear::load(from, "classifier", [labels, width]).await?;
        let added = [
            from.tensor("vit.embeddings.cls_token", &[1, 1, width]).await?,
            from.tensor("vit.embeddings.position_embeddings", &[1, grid.tokens(), width]).await?,
        ];
        Ok(Self {
            patches: Patches::load(from, "vit.embeddings.patch_embeddings.projection", true, grid, added)
                .await?,
            blocks: Block::load_stack(from, "vit.encoder.layer", &names, &config).await?,
            norm: LayerNorm::load(from, "vit.layernorm", width, config.layer_norm_eps).await?,
            head,
        })
    }

    pub(super) fn forward(&self, pixels: &Tensor) -> warpweft_tensor::Result<Tensor> {
        let hidden = self
            .blocks
            .iter()
            .try_fold(self.patches.forward(pixels)?, |x, block| block.forward(&x, Attention::new()))?;
        self.head.forward(&self.norm.forward(&hidden.narrow(1, 0, 1)?.squeeze(1)?)?)
    }
}
