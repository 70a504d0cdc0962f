//! CLIP's two networks.

use serde::Deserialize;
use serde_json::Value;
use warpweft_tensor::{Attention, Tensor};

use crate::{
    Result,
    checkpoint::Checkpoint,
    files::Document,
    layers::{Activation, Block, BlockNames, EncoderConfig, EncoderSettings, LayerNorm, Linear},
    sizes::check_sizes,
    vision::patches::{Grid, PatchSettings, Patches},
};

const NAMES: BlockNames = BlockNames {
    norms: ["layer_norm1", "layer_norm2"],
    projections: [("self_attn.q_proj", true), ("self_attn.k_proj", true), ("self_attn.v_proj", true)],
    output: "self_attn.out_proj",
    feed_forward: ["mlp.fc1", "mlp.fc2"],
};

// The defaults of transformers.
const IMAGE: EncoderConfig =
    EncoderConfig { hidden_act: Activation::QuickGelu, layer_norm_eps: 1e-5, ..EncoderConfig::BASE };
const TEXT: EncoderConfig =
    EncoderConfig { hidden_size: 512, intermediate_size: 2048, num_attention_heads: 8, ..IMAGE };

#[derive(Deserialize)]
struct TextSettings {
    vocab_size: Option<usize>,
    max_position_embeddings: Option<usize>,
    eos_token_id: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Config {
    image: EncoderConfig,
    grid: Grid,
    text: EncoderConfig,
    vocabulary: usize,
    pub(super) max_tokens: usize,
    /// The token whose vector stands for a text. Older checkpoints name the wrong one, and mean the largest id.
    pub(super) end: Option<u32>,
    pub(super) dimensions: usize,
}

impl Config {
    /// For pictures of `size`.
    pub(super) fn parse(file: &Document, size: [u32; 2]) -> Result<Self> {
        let all: Value = file.json()?;
        // Older checkpoints have a tower's settings twice, and then the second stand.
        let tower = |name: &str| {
            let found = [format!("{name}_dict"), name.into()]
                .iter()
                .map(|key| &all[key])
                .find(|value| !value.is_null());
            Document::new(
                format!("{}: {name}", file.path.display()),
                &found.map_or("{}".into(), Value::to_string),
            )
        };
        let (image, text) = (tower("vision_config"), tower("text_config"));
        let settings: TextSettings = text.json()?;
        let sizes @ [(_, vocabulary), (_, max_tokens), (_, dimensions)] = [
            ("vocab_size", settings.vocab_size.unwrap_or(49408)),
            ("max_position_embeddings", settings.max_position_embeddings.unwrap_or(77)),
            (
                "projection_dim",
                all.get("projection_dim").map_or(512, |size| size.as_u64().unwrap_or(0) as usize),
            ),
        ];
        check_sizes(&sizes).map_err(|reason| file.damaged(reason))?;
        Ok(Self {
            image: image.json::<EncoderSettings>()?.or(IMAGE).map_err(|reason| image.damaged(reason))?,
            grid: image.json::<PatchSettings>()?.grid(32, size).map_err(|reason| image.damaged(reason))?,
            text: text.json::<EncoderSettings>()?.or(TEXT).map_err(|reason| text.damaged(reason))?,
            end: Some(settings.eos_token_id.unwrap_or(49407)).filter(|&end| end != 2),
            vocabulary,
            max_tokens,
            dimensions,
        })
    }
}

/// What both towers end with.
#[derive(Debug)]
struct Trunk {
    blocks: Vec<Block>,
    norm: LayerNorm,
    projection: Linear,
}

impl Trunk {
    async fn load(
        from: &Checkpoint<'_>,
        [tower, norm, projection]: [&str; 3],
        config: &EncoderConfig,
        dimensions: usize,
    ) -> Result<Self> {
        let weight = from.tensor(&format!("{projection}.weight"), &[dimensions, config.hidden_size]).await?;
        Ok(Self {
            blocks: Block::load_stack(from, &format!("{tower}.encoder.layers"), &NAMES, config).await?,
            norm: LayerNorm::load(
                from,
                &format!("{tower}.{norm}"),
                config.hidden_size,
                config.layer_norm_eps,
            )
            .await?,
            projection: from.prepare(move || Linear::new(&weight, None)).await?,
        })
    }

    /// A unit vector for each sequence, from the token that `pool` picks.
    fn forward(
        &self,
        x: Tensor,
        causal: bool,
        pool: impl Fn(Tensor) -> warpweft_tensor::Result<Tensor>,
    ) -> warpweft_tensor::Result<Tensor> {
        let hidden =
            self.blocks.iter().try_fold(x, |x, block| block.forward(&x, Attention::new().causal(causal)))?;
        let vectors = self.projection.forward(&self.norm.forward(&pool(hidden)?)?)?;
        (&vectors / vectors.square()?.sum_keepdim(-1)?.sqrt()?)?.eval()
    }
}

#[derive(Debug)]
pub(super) struct ImageTower {
    patches: Patches,
    norm: LayerNorm,
    trunk: Trunk,
}

impl ImageTower {
    pub(super) async fn load(
        from: &Checkpoint<'_>,
        &Config { image, grid, dimensions, .. }: &Config,
    ) -> Result<Self> {
        let width = image.hidden_size;
        let added = [
            from.tensor("vision_model.embeddings.class_embedding", &[width]).await?,
            from.tensor("vision_model.embeddings.position_embedding.weight", &[grid.tokens(), width]).await?,
        ];
        Ok(Self {
            patches: Patches::load(from, "vision_model.embeddings.patch_embedding", false, grid, added)
                .await?,
            // So the checkpoints spell it.
            norm: LayerNorm::load(from, "vision_model.pre_layrnorm", width, image.layer_norm_eps).await?,
            trunk: Trunk::load(
                from,
                ["vision_model", "post_layernorm", "visual_projection"],
                &image,
                dimensions,
            )
            .await?,
        })
    }

    pub(super) fn forward(&self, pixels: &Tensor) -> warpweft_tensor::Result<Tensor> {
        self.trunk.forward(self.norm.forward(&self.patches.forward(pixels)?)?, false, |hidden| {
            hidden.narrow(1, 0, 1)?.squeeze(1)
        })
    }
}

#[derive(Debug)]
pub(super) struct TextTower {
    words: Tensor,
    positions: Tensor,
    trunk: Trunk,
}

impl TextTower {
    pub(super) async fn load(
        from: &Checkpoint<'_>,
        &Config { text, vocabulary, max_tokens, dimensions, .. }: &Config,
    ) -> Result<Self> {
        Ok(Self {
            words: from
                .tensor("text_model.embeddings.token_embedding.weight", &[vocabulary, text.hidden_size])
                .await?,
            positions: from
                .tensor("text_model.embeddings.position_embedding.weight", &[max_tokens, text.hidden_size])
                .await?,
            trunk: Trunk::load(
                from,
                ["text_model", "final_layer_norm", "text_projection"],
                &text,
                dimensions,
            )
            .await?,
        })
    }

    /// `texts` end with the token that stands for them. Attention is causal, so their padding needs no mask.
    pub(super) fn forward(&self, texts: &[Vec<u32>]) -> warpweft_tensor::Result<Tensor> {
        let (len, device) = (texts.iter().map(Vec::len).max().unwrap_or(0), self.words.device());
        let ids = texts.iter().flat_map(|ids| ids.iter().copied().chain(std::iter::repeat(0)).take(len));
        let ids = Tensor::from_vec(ids.collect(), [texts.len(), len], device)?;
        let ends = texts.iter().enumerate().map(|(row, ids)| (row * len + ids.len() - 1) as u32);
        let ends = Tensor::from_vec(ends.collect(), [texts.len()], device)?;
        let embedded = (self.words.index_select(0, &ids)? + self.positions.narrow(0, 0, len)?)?.eval()?;
        self.trunk.forward(embedded, true, |hidden| {
            hidden.reshape([ids.len(), Tensor::INFER])?.index_select(0, &ends)
        })
    }
}
