//! A BERT checkpoint's `config.json`.

use serde::Deserialize;

use crate::{
    Result,
    files::Document,
    layers::{EncoderConfig, EncoderSettings},
    sizes::check_sizes,
};

/// The sizes and settings of a [`Bert`](super::Bert), as in a checkpoint's `config.json`.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub(crate) encoder: EncoderConfig,
    pub(crate) vocab_size: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) type_vocab_size: usize,
}

#[derive(Deserialize)]
struct Settings {
    vocab_size: Option<usize>,
    max_position_embeddings: Option<usize>,
    type_vocab_size: Option<usize>,
    position_embedding_type: Option<String>,
    is_decoder: Option<bool>,
}

impl Config {
    /// Parses the text of a `config.json`. A size that it leaves out is BERT-base's.
    ///
    /// # Errors
    ///
    /// If `model_type` is not `bert`, a setting is not one that this crate runs, the text is damaged or the sizes contradict
    /// each other.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::parse(&Document::new("config.json", text))
    }

    /// The length of the vector that the network gives for each token.
    pub fn hidden_size(&self) -> usize {
        self.encoder.hidden_size
    }

    /// The number of token ids.
    pub fn vocab_size(&self) -> usize {
        self.vocab_size
    }

    /// The most tokens in one text.
    pub fn max_tokens(&self) -> usize {
        self.max_position_embeddings
    }

    pub(crate) fn parse(file: &Document) -> Result<Self> {
        file.model_type_among("bert")?;
        let settings: Settings = file.json()?;
        if settings.is_decoder == Some(true) {
            return Err(file.unsupported("is_decoder", "encoders"));
        }
        if let Some(kind) = settings.position_embedding_type.filter(|kind| kind != "absolute") {
            return Err(file.unsupported(format!("the position embedding type {kind:?}"), "absolute"));
        }
        let sizes @ [(_, vocab_size), (_, max_position_embeddings), (_, type_vocab_size)] = [
            ("vocab_size", settings.vocab_size.unwrap_or(30522)),
            ("max_position_embeddings", settings.max_position_embeddings.unwrap_or(512)),
            ("type_vocab_size", settings.type_vocab_size.unwrap_or(2)),
        ];
        let encoder = check_sizes(&sizes).and(file.json::<EncoderSettings>()?.or(EncoderConfig::BASE));
        let encoder = encoder.map_err(|reason| file.damaged(reason))?;
        Ok(Self { encoder, vocab_size, max_position_embeddings, type_vocab_size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::Activation::*;

    #[test]
    fn reads_sizes_and_activations() {
        for (name, hidden_act) in
            [("gelu", Gelu), ("gelu_new", GeluTanh), ("gelu_pytorch_tanh", GeluTanh), ("relu", Relu)]
        {
            let text = format!(
                r#"{{"model_type": "bert", "hidden_act": "{name}", "hidden_size": 24, "vocab_size": 92}}"#
            );
            let encoder = EncoderConfig { hidden_size: 24, hidden_act, ..EncoderConfig::BASE };
            let expected =
                Config { encoder, vocab_size: 92, max_position_embeddings: 512, type_vocab_size: 2 };
            assert_eq!(Config::from_json(&text).unwrap(), expected);
        }
    }
}
