//! Whisper's encoder and decoder.

use serde::Deserialize;
use warpweft_tensor::{Attention, Conv, Device, KvCache, KvFormat, Tensor, Weights};

use crate::{
    Precision, Result,
    checkpoint::Checkpoint,
    files::Document,
    layers::{
        Activation, Block, BlockNames, EncoderConfig, FeedForward, LayerNorm, Linear, SelfAttention,
        join_heads, split_heads,
    },
    sizes::{check_multiple, check_sizes},
};

const EPSILON: f64 = 1e-5;

const NAMES: BlockNames = BlockNames {
    norms: ["self_attn_layer_norm", "final_layer_norm"],
    projections: [("self_attn.q_proj", true), ("self_attn.k_proj", false), ("self_attn.v_proj", true)],
    output: "self_attn.out_proj",
    feed_forward: ["fc1", "fc2"],
};

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Config {
    pub(super) vocab_size: usize,
    pub(super) num_mel_bins: usize,
    /// The encoder's positions, each of two frames.
    pub(super) max_source_positions: usize,
    pub(super) max_target_positions: usize,
    d_model: usize,
    encoder_layers: usize,
    encoder_attention_heads: usize,
    encoder_ffn_dim: usize,
    decoder_layers: usize,
    decoder_attention_heads: usize,
    decoder_ffn_dim: usize,
    activation_function: Option<Activation>,
    scale_embedding: Option<bool>,
    tie_word_embeddings: Option<bool>,
}

impl Config {
    pub(super) fn parse(file: &Document) -> Result<Self> {
        file.model_type_among("whisper")?;
        let config: Self = file.json()?;
        if config.scale_embedding == Some(true) {
            return Err(file.unsupported("scale_embedding", "false"));
        }
        let check = || {
            check_multiple(
                ("d_model", config.d_model),
                ("encoder_attention_heads", config.encoder_attention_heads),
            )?;
            check_multiple(
                ("d_model", config.d_model),
                ("8 times decoder_attention_heads", config.decoder_attention_heads.saturating_mul(8)),
            )?;
            check_sizes(&[
                ("vocab_size", config.vocab_size),
                ("num_mel_bins", config.num_mel_bins),
                ("max_source_positions", config.max_source_positions),
                ("max_target_positions less the prompt's 4", config.max_target_positions.saturating_sub(4)),
                ("encoder_ffn_dim", config.encoder_ffn_dim),
                ("decoder_ffn_dim", config.decoder_ffn_dim),
                ("decoder_layers", config.decoder_layers),
            ])
        };
        check().map_err(|reason| file.damaged(reason)).map(|()| config)
    }

    fn activation(&self) -> Activation {
        self.activation_function.unwrap_or(Activation::Gelu)
    }
}

#[derive(Debug)]
struct Encoder {
    /// Two weights, each with its bias.
    convolutions: [(Tensor, Tensor); 2],
    positions: Tensor,
    blocks: Vec<Block>,
    norm: LayerNorm,
}

/// Its matrices lie as a single token reads them fastest, but for the one that the whole recording goes through.
#[derive(Debug)]
struct DecoderLayer {
    norms: [LayerNorm; 3],
    projection: Linear,
    output: Linear,
    cross_query: Linear,
    cross_keys_and_values: Linear,
    cross_output: Linear,
    feed_forward: FeedForward,
}

#[derive(Debug)]
pub(super) struct Network {
    pub(super) config: Config,
    encoder: Encoder,
    words: Weights,
    positions: Tensor,
    layers: Vec<DecoderLayer>,
    norm: LayerNorm,
    head: Weights,
}

/// What the decoder knows of one window of sound.
pub(super) struct Listening {
    /// For each layer, the keys and the values of the sound.
    sound: Vec<[Tensor; 2]>,
    pub(super) cache: KvCache,
}

impl Encoder {
    async fn load(from: &Checkpoint<'_>, config: &Config) -> Result<Self> {
        let width = config.d_model;
        let sizes = EncoderConfig {
            hidden_size: width,
            intermediate_size: config.encoder_ffn_dim,
            num_hidden_layers: config.encoder_layers,
            num_attention_heads: config.encoder_attention_heads,
            hidden_act: config.activation(),
            layer_norm_eps: EPSILON,
        };
        Ok(Self {
            convolutions: [
                from.pair("model.encoder.conv1", &[width, config.num_mel_bins, 3]).await?,
                from.pair("model.encoder.conv2", &[width, width, 3]).await?,
            ],
            positions: from
                .tensor("model.encoder.embed_positions.weight", &[config.max_source_positions, width])
                .await?,
            blocks: Block::load_stack(from, "model.encoder.layers", &NAMES, &sizes).await?,
            norm: LayerNorm::load(from, "model.encoder.layer_norm", width, EPSILON).await?,
        })
    }

    fn forward(&self, frames: &Tensor) -> warpweft_tensor::Result<Tensor> {
        let convolve = |x: Tensor, ((weight, bias), stride): (&(Tensor, Tensor), usize)| {
            x.conv1d(weight, Some(bias), Conv::new().padding(1).stride(stride))?.gelu()
        };
        let halved = self.convolutions.iter().zip([1, 2]).try_fold(frames.t()?.unsqueeze(0)?, convolve)?;
        let embedded = (halved.transpose(1, 2)? + &self.positions)?.eval()?;
        self.norm
            .forward(&self.blocks.iter().try_fold(embedded, |x, block| block.forward(&x, Attention::new()))?)?
            .eval()
    }
}

impl DecoderLayer {
    async fn load(from: &Checkpoint<'_>, config: &Config, index: usize) -> Result<Self> {
        let (width, wide) = (config.d_model, config.decoder_ffn_dim);
        let module = |name| format!("model.decoder.layers.{index}.{name}");
        let by_rows = |(weight, bias): (Tensor, Tensor)| {
            Weights::new(&weight).map(|weights| Linear::from_weights(weights, Some(bias)))
        };
        let norms = ["self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"].map(module);
        let projections = NAMES.projections.map(|(name, biased)| (module(name), biased));
        let crossing = [(module("encoder_attn.k_proj"), false), (module("encoder_attn.v_proj"), true)];
        let (weight, bias) = SelfAttention::load_joined(from, &crossing, width).await?;
        Ok(Self {
            norms: [
                LayerNorm::load(from, &norms[0], width, EPSILON).await?,
                LayerNorm::load(from, &norms[1], width, EPSILON).await?,
                LayerNorm::load(from, &norms[2], width, EPSILON).await?,
            ],
            projection: by_rows(SelfAttention::load_joined(from, &projections, width).await?)?,
            output: by_rows(from.pair(&module(NAMES.output), &[width; 2]).await?)?,
            cross_query: by_rows(from.pair(&module("encoder_attn.q_proj"), &[width; 2]).await?)?,
            cross_keys_and_values: from.prepare(move || Linear::new(&weight, Some(&bias))).await?,
            cross_output: by_rows(from.pair(&module("encoder_attn.out_proj"), &[width; 2]).await?)?,
            feed_forward: FeedForward::new(
                by_rows(from.pair(&module("fc1"), &[wide, width]).await?)?,
                config.activation(),
                by_rows(from.pair(&module("fc2"), &[width, wide]).await?)?,
            ),
        })
    }
}

impl Network {
    pub(super) async fn load(from: &Checkpoint<'_>, config: Config) -> Result<Self> {
        let (width, table) =
            (config.d_model, |name: &str| [(name.to_owned(), config.vocab_size, Precision::Stored)]);
        let (words, mut layers) =
            (from.matrix(&table("model.decoder.embed_tokens.weight"), width).await?, Vec::new());
        for index in 0..config.decoder_layers {
            layers.push(DecoderLayer::load(from, &config, index).await?);
        }
        Ok(Self {
            encoder: Encoder::load(from, &config).await?,
            positions: from
                .tensor("model.decoder.embed_positions.weight", &[config.max_target_positions, width])
                .await?,
            norm: LayerNorm::load(from, "model.decoder.layer_norm", width, EPSILON).await?,
            head: if config.tie_word_embeddings == Some(false) {
                from.matrix(&table("proj_out.weight"), width).await?
            } else {
                words.clone()
            },
            words,
            layers,
            config,
        })
    }

    pub(super) fn device(&self) -> &Device {
        self.words.device()
    }

    /// Encodes a window of `[frames, bands]`.
    pub(super) fn listen(&self, frames: &Tensor) -> warpweft_tensor::Result<Listening> {
        let (encoded, heads) = (self.encoder.forward(frames)?, self.config.decoder_attention_heads);
        let sound = self
            .layers
            .iter()
            .map(|layer| split_heads(&layer.cross_keys_and_values.forward(&encoded)?.eval()?, heads));
        let mut cache = KvCache::new(
            self.layers.len(),
            [1, heads, self.config.d_model / heads],
            KvFormat::F32,
            self.device(),
        )?;
        cache.reserve(self.config.max_target_positions)?;
        Ok(Listening { sound: sound.collect::<Result<_, _>>()?, cache })
    }

    /// The logits, not yet computed, after `token`, which follows those in the cache.
    pub(super) fn step(
        &self,
        Listening { sound, cache }: &mut Listening,
        token: u32,
    ) -> warpweft_tensor::Result<Tensor> {
        let (heads, position) = (self.config.decoder_attention_heads, cache.len());
        let word = self.words.rows(&Tensor::from_slice(&[token], [1, 1], self.device())?)?;
        let mut x = (word + self.positions.narrow(0, position, 1)?)?.eval()?;
        for (index, (layer, [keys, values])) in self.layers.iter().zip(sound).enumerate() {
            let own: [_; 3] = split_heads(&layer.projection.forward(&layer.norms[0].forward(&x)?)?, heads)?;
            x = (layer.output.forward(&join_heads(&cache.attend(index, own.each_ref(), None)?)?)? + x)?
                .eval()?;
            let [query] = split_heads(&layer.cross_query.forward(&layer.norms[1].forward(&x)?)?, heads)?;
            x = (layer.cross_output.forward(&join_heads(&query.attention(
                keys,
                values,
                Attention::new(),
            )?)?)?
                + x)?
                .eval()?;
            x = (layer.feed_forward.forward(&layer.norms[2].forward(&x)?)? + &x)?.eval()?;
        }
        cache.set_len(position + 1)?;
        self.norm.forward(&x)?.linear(&self.head)
    }
}
