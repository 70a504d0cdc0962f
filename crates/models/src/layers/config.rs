//! The sizes of a stack of layers.

use serde::Deserialize;

use super::Activation;
use crate::sizes::{check_epsilon, check_multiple, check_sizes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct EncoderConfig {
    pub(crate) hidden_size: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) hidden_act: Activation,
    pub(crate) layer_norm_eps: f64,
}

/// Those that a `config.json` gives, under transformers' usual names.
#[derive(Default, Deserialize)]
pub(crate) struct EncoderSettings {
    hidden_size: Option<usize>,
    intermediate_size: Option<usize>,
    num_hidden_layers: Option<usize>,
    num_attention_heads: Option<usize>,
    hidden_act: Option<Activation>,
    layer_norm_eps: Option<f64>,
}

impl EncoderConfig {
    /// transformers' defaults for BERT and ViT.
    pub(crate) const BASE: Self = Self {
        hidden_size: 768,
        intermediate_size: 3072,
        num_hidden_layers: 12,
        num_attention_heads: 12,
        hidden_act: Activation::Gelu,
        layer_norm_eps: 1e-12,
    };

    /// These sizes, if they fit each other.
    pub(crate) fn checked(self) -> Result<Self, String> {
        check_multiple(("hidden_size", self.hidden_size), ("num_attention_heads", self.num_attention_heads))?;
        check_sizes(&[("intermediate_size", self.intermediate_size)])?;
        check_epsilon("layer_norm_eps", self.layer_norm_eps).map(|()| self)
    }
}

impl EncoderSettings {
    /// The sizes, with those of `defaults` where none is given.
    pub(crate) fn or(&self, defaults: EncoderConfig) -> Result<EncoderConfig, String> {
        let config = EncoderConfig {
            hidden_size: self.hidden_size.unwrap_or(defaults.hidden_size),
            intermediate_size: self.intermediate_size.unwrap_or(defaults.intermediate_size),
            num_hidden_layers: self.num_hidden_layers.unwrap_or(defaults.num_hidden_layers),
            num_attention_heads: self.num_attention_heads.unwrap_or(defaults.num_attention_heads),
            hidden_act: self.hidden_act.unwrap_or(defaults.hidden_act),
            layer_norm_eps: self.layer_norm_eps.unwrap_or(defaults.layer_norm_eps),
        };
        config.checked()
    }
}
