//! A BERT checkpoint's `config.json`.

use std::path::Path;

use serde::Deserialize;

use crate::{Error, Result};

pub(super) const FILE: &str = "config.json";

/// The function between a layer's two feed-forward products.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Activation {
    /// The exact form, with `erf`.
    Gelu,
    /// The approximation with `tanh`.
    #[serde(rename = "gelu_new", alias = "gelu_pytorch_tanh")]
    GeluTanh,
    Relu,
}

/// The sizes and settings of a [`Bert`](super::Bert), as in a checkpoint's `config.json`.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default)]
pub struct Config {
    pub(crate) vocab_size: usize,
    pub(crate) hidden_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) type_vocab_size: usize,
    pub(crate) layer_norm_eps: f64,
    #[serde(rename = "hidden_act")]
    pub(crate) activation: Activation,
}

/// The defaults of `transformers`, which are the sizes of BERT-base.
impl Default for Config {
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

impl Config {
    /// Parses the text of a `config.json`. A size that it leaves out is BERT-base's.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless `model_type` is `bert` and every setting is one that this crate runs;
    /// [`Error::Invalid`] if the text is damaged or the sizes contradict each other.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::parse(text, Path::new(FILE))
    }

    /// The length of the vector that the network gives for each token.
    pub fn hidden_size(&self) -> usize {
        self.hidden_size
    }

    /// The number of token ids.
    pub fn vocab_size(&self) -> usize {
        self.vocab_size
    }

    /// The most tokens in one text.
    pub fn max_tokens(&self) -> usize {
        self.max_position_embeddings
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::parse(&std::fs::read_to_string(path).map_err(|error| Error::io(path, error))?, path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let invalid = |error| Error::invalid(path, error);
        let architecture: Architecture = serde_json::from_str(text).map_err(invalid)?;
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
        let known =
            |name: &String| ["gelu", "gelu_new", "gelu_pytorch_tanh", "relu"].contains(&name.as_str());
        if let Some(name) = architecture.hidden_act.filter(|name| !known(name)) {
            return unsupported(
                format!("the activation {name:?}"),
                "gelu, gelu_new, gelu_pytorch_tanh, relu",
            );
        }
        let config: Self = serde_json::from_str(text).map_err(invalid)?;
        config.check().map_err(|reason| Error::invalid(path, reason))?;
        Ok(config)
    }

    /// No size is zero but the number of layers, and the heads divide the hidden size.
    pub(super) fn check(&self) -> Result<(), String> {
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
        if !(0.0..f64::INFINITY).contains(&self.layer_norm_eps) {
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
            let expected = Config {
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
            assert_eq!(Config::read(&folder.path().join("config.json")).unwrap(), expected);
        }
    }
}
