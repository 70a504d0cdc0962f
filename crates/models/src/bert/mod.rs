//! BERT, the encoder that most sentence embedding models are built on.

mod config;

pub(crate) use config::BertConfig;
