//! A BERT checkpoint's `config.json`.

use std::path::Path;

use serde::Deserialize;

use crate::{Error, Result, json};

/// The function between a layer's two feed-forward products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Activation {
    /// The exact form, with `erf`.
    #[default]
    Gelu,
    /// The approximation with `tanh`.
    GeluTanh,
    Relu,
}

/// The network's sizes. None is zero but the number of layers, and the heads divide the hidden size.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default)]
pub(crate) struct BertConfig {
    pub(crate) vocab_size: usize,
    pub(crate) hidden_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) type_vocab_size: usize,
    pub(crate) layer_norm_eps: f32,
    #[serde(skip)]
    pub(crate) activation: Activation,
}

/// The defaults of `transformers`, which are the sizes of BERT-base.
impl Default for BertConfig {
    fn default() -> Self {
        Self {
            vocab_size: 30522,
            hidden_size: 768,
            num_hidden_layers: 12,
            num_attention_heads: 12,
            intermediate_size: 3072,
            max_position_embeddings: 512,
            type_vocab_size: 2,
            layer_norm_eps: 1e-12,
            activation: Activation::Gelu,
        }
    }
}

/// The keys that say which network this is. They are read first, since other networks' sizes may not parse.
#[derive(Deserialize)]
struct Architecture {
    model_type: String,
    hidden_act: Option<String>,
    position_embedding_type: Option<String>,
    is_decoder: Option<bool>,
}

impl BertConfig {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let architecture: Architecture = json::read(path)?;
        let unsupported = |what: String, supported| Err(Error::unsupported(path, what, supported));
        if architecture.model_type != "bert" {
            return unsupported(format!("the architecture {:?}", architecture.model_type), "bert");
        }
        if architecture.is_decoder == Some(true) {
            return unsupported("is_decoder".into(), "encoders");
        }
        if let Some(kind) = architecture.position_embedding_type.filter(|kind| kind != "absolute") {
            return unsupported(format!("the position embedding type {kind:?}"), "absolute");
        }
        let activation = match architecture.hidden_act.as_deref() {
            None | Some("gelu") => Activation::Gelu,
            Some("gelu_new" | "gelu_pytorch_tanh") => Activation::GeluTanh,
            Some("relu") => Activation::Relu,
            Some(other) => {
                return unsupported(
                    format!("the activation {other:?}"),
                    "gelu, gelu_new, gelu_pytorch_tanh, relu",
                );
            }
        };
        let config = Self { activation, ..json::read(path)? };
        config.check().map_err(|reason| Error::invalid(path, reason))?;
        Ok(config)
    }

    fn check(&self) -> Result<(), String> {
        let (hidden, heads) = (self.hidden_size, self.num_attention_heads);
        let sizes = [
            ("vocab_size", self.vocab_size),
            ("hidden_size", hidden),
            ("num_attention_heads", heads),
            ("intermediate_size", self.intermediate_size),
            ("max_position_embeddings", self.max_position_embeddings),
            ("type_vocab_size", self.type_vocab_size),
        ];
        if let Some((name, _)) = sizes.iter().find(|(_, size)| *size == 0) {
            return Err(format!("{name} is 0"));
        }
        if !hidden.is_multiple_of(heads) {
            return Err(format!("hidden_size {hidden} is not a multiple of num_attention_heads {heads}"));
        }
        if !(0.0..f32::INFINITY).contains(&self.layer_norm_eps) {
            return Err(format!("layer_norm_eps {} is negative or infinite", self.layer_norm_eps));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_fixtures::tiny_bert_with;

    #[test]
    fn reads_sizes_and_activations() {
        use Activation::*;
        for (name, activation) in
            [("gelu", Gelu), ("gelu_new", GeluTanh), ("gelu_pytorch_tanh", GeluTanh), ("relu", Relu)]
        {
            let folder = tiny_bert_with(&serde_json::json!({"config.json": {"hidden_act": name}}));
            let expected = BertConfig {
                vocab_size: 92,
                hidden_size: 32,
                num_hidden_layers: 2,
                num_attention_heads: 4,
                intermediate_size: 48,
                max_position_embeddings: 40,
                type_vocab_size: 2,
                layer_norm_eps: 1e-12,
                activation,
            };
            assert_eq!(BertConfig::read(&folder.path().join("config.json")).unwrap(), expected);
        }
    }
}
