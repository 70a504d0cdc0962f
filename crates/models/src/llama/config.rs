//! The sizes of a Llama, and reading them from `config.json`.

use std::f64::consts::TAU;

use serde::Deserialize;
use warpweft_tensor::Pairing;

use crate::{
    Result,
    files::Document,
    sizes::{check_epsilon, check_multiple, check_sizes},
};

const WIDEST_HEAD: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Config {
    pub(super) vocabulary: usize,
    pub(super) hidden: usize,
    pub(super) intermediate: usize,
    pub(super) layers: usize,
    pub(super) heads: usize,
    pub(super) kv_heads: usize,
    pub(super) head_width: usize,
    /// The most tokens; no more than a sliding window, within which it changes nothing.
    pub(super) context: usize,
    pub(super) epsilon: f64,
    /// Whether the queries, keys and values have biases, and whether attention's output has.
    pub(super) biases: [bool; 2],
    /// Whether the embedding serves as the output layer.
    pub(super) tied: bool,
    pub(super) rope: Rope,
    pub(super) pairing: Pairing,
}

#[derive(Clone, Debug)]
pub(super) struct Rope {
    pub(super) base: f64,
    pub(super) stretch: Stretch,
}

/// What the frequencies are divided by, for a longer context.
#[derive(Clone, Debug)]
pub(super) enum Stretch {
    All(f64),
    /// A number for each.
    Each(Vec<f64>),
    /// `factor` for those that turn under `low` times in the `original` context, 1 over `high` times, and a blend between.
    Llama3 {
        factor: f64,
        low: f64,
        high: f64,
        original: f64,
    },
}

impl Rope {
    pub(super) fn frequencies(&self, width: usize) -> Vec<f32> {
        let frequency = |pair: usize| {
            // Rounded as transformers rounds it, since a large position magnifies the last bit.
            let plain =
                f64::from((self.base.powf(f64::from(2.0 * pair as f32 / width as f32)) as f32).recip());
            match self.stretch {
                Stretch::All(factor) => plain / factor,
                Stretch::Each(ref factors) => plain / factors[pair],
                Stretch::Llama3 { factor, low, high, original } => {
                    let kept = ((original * plain / TAU - low) / (high - low)).clamp(0.0, 1.0);
                    plain * (kept + (1.0 - kept) / factor)
                }
            }
        };
        (0..width / 2).map(|pair| frequency(pair) as f32).collect()
    }
}

#[derive(Deserialize)]
struct Settings {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    max_position_embeddings: Option<usize>,
    rms_norm_eps: Option<f64>,
    hidden_act: Option<String>,
    attention_bias: Option<bool>,
    mlp_bias: Option<bool>,
    tie_word_embeddings: Option<bool>,
    #[serde(default = "usual_window")]
    sliding_window: Option<usize>,
    use_sliding_window: Option<bool>,
    partial_rotary_factor: Option<f64>,
    rope_theta: Option<f64>,
    /// The older name for the next.
    rope_scaling: Option<RopeSettings>,
    rope_parameters: Option<RopeSettings>,
}

fn usual_window() -> Option<usize> {
    Some(4096)
}

#[derive(Default, Deserialize)]
struct RopeSettings {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f64>,
    partial_rotary_factor: Option<f64>,
    factor: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
}

impl RopeSettings {
    fn stretch(&self, file: &Document) -> Result<Stretch> {
        let given = |name, value: Option<f64>| {
            value.ok_or_else(|| file.damaged(format!("the rope scaling has no {name}")))
        };
        Ok(match self.rope_type.as_deref().or(self.r#type.as_deref()).unwrap_or("default") {
            "default" => Stretch::All(1.0),
            "linear" => Stretch::All(given("factor", self.factor)?),
            "llama3" => Stretch::Llama3 {
                factor: given("factor", self.factor)?,
                low: given("low_freq_factor", self.low_freq_factor)?,
                high: given("high_freq_factor", self.high_freq_factor)?,
                original: given("original_max_position_embeddings", self.original_max_position_embeddings)?,
            },
            other => {
                return Err(
                    file.unsupported(format!("the rope scaling {other:?}"), "default, linear, llama3")
                );
            }
        })
    }
}

impl Config {
    pub(super) fn parse(file: &Document) -> Result<Self> {
        let (kind, settings) = (file.model_type_among("llama, mistral, qwen2")?, file.json::<Settings>()?);
        let rope = settings.rope_scaling.or(settings.rope_parameters).unwrap_or_default();
        if let Some(name) = settings.hidden_act.filter(|name| name != "silu") {
            return Err(file.unsupported(format!("hidden_act {name:?}"), "silu"));
        }
        if settings.mlp_bias == Some(true) {
            return Err(file.unsupported("mlp_bias", "feed-forward layers without biases"));
        }
        if let Some(part) =
            rope.partial_rotary_factor.or(settings.partial_rotary_factor).filter(|&part| part != 1.0)
        {
            return Err(file.unsupported(format!("partial_rotary_factor {part}"), "1"));
        }
        let has_window = kind == "mistral" || (kind == "qwen2" && settings.use_sliding_window == Some(true));
        let (window, heads) = (settings.sliding_window.filter(|_| has_window), settings.num_attention_heads);
        let config = Self {
            vocabulary: settings.vocab_size,
            hidden: settings.hidden_size,
            intermediate: settings.intermediate_size,
            layers: settings.num_hidden_layers,
            heads,
            kv_heads: settings.num_key_value_heads.unwrap_or(heads),
            head_width: settings.head_dim.unwrap_or(settings.hidden_size / heads.max(1)),
            context: settings.max_position_embeddings.unwrap_or(2048).min(window.unwrap_or(usize::MAX)),
            epsilon: settings.rms_norm_eps.unwrap_or(1e-6),
            biases: if kind == "qwen2" {
                [true, false]
            } else {
                [kind == "llama" && settings.attention_bias == Some(true); 2]
            },
            tied: settings.tie_word_embeddings == Some(true),
            rope: Rope {
                base: rope.rope_theta.or(settings.rope_theta).unwrap_or(1e4),
                stretch: rope.stretch(file)?,
            },
            pairing: Pairing::Halves,
        };
        config.check().map_err(|reason| file.damaged(reason)).map(|()| config)
    }

    /// Refuses sizes that do not fit each other, by their names in `config.json`.
    pub(super) fn check(&self) -> Result<(), String> {
        check_multiple(("num_attention_heads", self.heads), ("num_key_value_heads", self.kv_heads))?;
        check_sizes(&[
            ("vocab_size", self.vocabulary),
            ("hidden_size", self.hidden),
            ("intermediate_size", self.intermediate),
            ("num_hidden_layers", self.layers),
            ("max_position_embeddings", self.context),
            ("head_dim", self.head_width),
            ("num_attention_heads times head_dim", self.heads.saturating_mul(self.head_width)),
        ])?;
        if !self.head_width.is_multiple_of(8) || self.head_width > WIDEST_HEAD {
            return Err(format!("head_dim {} is not a multiple of 8 up to {WIDEST_HEAD}", self.head_width));
        }
        if !self
            .rope
            .frequencies(self.head_width)
            .iter()
            .all(|frequency| frequency.is_finite() && *frequency >= 0.0)
        {
            return Err(format!(
                "rope_theta {} and the rope scaling give no usable frequencies",
                self.rope.base
            ));
        }
        check_epsilon("rms_norm_eps", self.epsilon)
    }
}
