//! The pooling module: its modes, and its `config.json`.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use warpweft_tensor::{DType, Tensor};

use crate::{Result, files::Document};

/// How a text's token vectors become one. Special tokens count; padding does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pooling {
    /// The first token's vector.
    Cls,
    Max,
    Mean,
    /// The sum, over the square root of the number of tokens.
    MeanSqrtLen,
}

impl Pooling {
    /// From `[batch, tokens, width]` vectors and their `[batch, tokens]` mask to `[batch, width]`.
    pub(super) fn apply(self, vectors: &Tensor, mask: &Tensor) -> warpweft_tensor::Result<Tensor> {
        let mask = mask.unsqueeze(-1)?;
        let sum = || mask.where_cond(vectors, 0.0)?.sum(1);
        let count = || mask.cast(DType::F32)?.sum(1);
        match self {
            Self::Cls => vectors.narrow(1, 0, 1)?.squeeze(1),
            Self::Max => mask.where_cond(vectors, f32::MIN)?.max(1),
            Self::Mean => sum()? / count()?,
            Self::MeanSqrtLen => sum()? / count()?.sqrt()?,
        }
    }
}

/// Older checkpoints have a flag for each mode. Those that are set apply in this order.
const FLAGS: [(&str, &str); 6] = [
    ("pooling_mode_cls_token", "cls"),
    ("pooling_mode_max_tokens", "max"),
    ("pooling_mode_mean_tokens", "mean"),
    ("pooling_mode_mean_sqrt_len_tokens", "mean_sqrt_len_tokens"),
    ("pooling_mode_weightedmean_tokens", "weightedmean"),
    ("pooling_mode_lasttoken", "lasttoken"),
];

#[derive(Deserialize)]
struct Settings {
    pooling_mode: Option<Modes>,
    include_prompt: Option<bool>,
    #[serde(flatten)]
    flags: HashMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "pooling_mode must be a name or a list of names")]
enum Modes {
    One(String),
    Many(Vec<String>),
}

/// The modes whose results are concatenated; at least one.
pub(super) fn parse(file: &Document, has_prompt: bool) -> Result<Vec<Pooling>> {
    let settings: Settings = file.json()?;
    if has_prompt && settings.include_prompt == Some(false) {
        return Err(file.unsupported("include_prompt = false with a default prompt", "true"));
    }
    let is_set = |flag: &str| settings.flags.get(flag).is_some_and(|value| *value == true || *value == 1);
    let names: Vec<&str> = match &settings.pooling_mode {
        Some(Modes::One(name)) => vec![name],
        Some(Modes::Many(names)) => names.iter().map(String::as_str).collect(),
        None => FLAGS.iter().filter(|(flag, _)| is_set(flag)).map(|(_, name)| *name).collect(),
    };
    if names.is_empty() {
        return Ok(vec![Pooling::Mean]);
    }
    let mode =
        |name| match name {
            "cls" => Ok(Pooling::Cls),
            "max" => Ok(Pooling::Max),
            "mean" => Ok(Pooling::Mean),
            "mean_sqrt_len_tokens" => Ok(Pooling::MeanSqrtLen),
            _ => Err(file
                .unsupported(format!("the pooling mode {name:?}"), "cls, max, mean, mean_sqrt_len_tokens")),
        };
    names.into_iter().map(mode).collect()
}
