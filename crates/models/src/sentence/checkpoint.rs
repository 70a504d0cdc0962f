//! Everything about a checkpoint but its weights.

use std::collections::HashMap;

use serde::Deserialize;

use super::modules::{Folder, Modules};
use super::pooling::{self, Pooling};
use super::tokenizer::{TextSettings, Tokenizer};
use crate::bert::Config;
use crate::files::Document;
use crate::wait::Wait;
use crate::{ModelFiles, Result};

#[derive(Debug)]
pub(crate) struct Checkpoint {
    pub(crate) bert: Config,
    pub(crate) tokenizer: Tokenizer,
    /// The embedding is the results of these, concatenated. There is at least one.
    pub(crate) pooling: Vec<Pooling>,
    /// Whether the whole embedding is then divided by its length, or by 1e-12 if that is larger.
    pub(crate) normalize: bool,
    /// What comes before the names of the weights' files. They are not fetched until the settings are known to be good.
    pub(crate) folder: String,
}

/// `config_sentence_transformers.json`.
#[derive(Default, Deserialize)]
struct ModelSettings {
    prompts: Option<HashMap<String, Option<String>>>,
    default_prompt_name: Option<String>,
    truncate_dim: Option<usize>,
}

impl Checkpoint {
    pub(crate) async fn read(wait: Wait, files: &ModelFiles) -> Result<Self> {
        if files.gguf_name().is_some() {
            files.config(wait).await?;
        }
        let modules =
            files.read_optional(wait, "modules.json").await?.as_ref().map(Modules::parse).transpose()?;
        let folder = modules.as_ref().map_or_else(Folder::default, |modules| modules.transformer.clone());
        let bert = Config::parse(&files.read(wait, &folder.join("config.json")).await?)?;

        // Without `modules.json`, sentence-transformers reads none of its own files and takes the mean.
        let (mut text, mut pooling, mut normalize) = (TextSettings::default(), vec![Pooling::Mean], false);
        if let Some(modules) = modules {
            text =
                text_settings(&files.read_or_empty(wait, &folder.join("sentence_bert_config.json")).await?)?;
            text.prompt =
                default_prompt(&files.read_or_empty(wait, "config_sentence_transformers.json").await?)?;
            pooling = pooling::parse(
                &files.read(wait, &modules.pooling.join("config.json")).await?,
                !text.prompt.is_empty(),
            )?;
            normalize = modules.normalize;
        }
        let tokenizer = Tokenizer::read(wait, files, &folder, text, &bert).await?;
        Ok(Self { bert, tokenizer, pooling, normalize, folder: folder.join("") })
    }
}

fn text_settings(file: &Document) -> Result<TextSettings> {
    let settings: TextSettings = file.json()?;
    match settings.transformer_task.as_deref() {
        None | Some("feature-extraction") => Ok(settings),
        Some(task) => Err(file.unsupported(format!("the task {task:?}"), "feature-extraction")),
    }
}

fn default_prompt(file: &Document) -> Result<String> {
    let settings: ModelSettings = file.json()?;
    if settings.truncate_dim.is_some() {
        return Err(file.unsupported("truncate_dim", "whole embeddings"));
    }
    let Some(name) = settings.default_prompt_name else { return Ok(String::new()) };
    let prompt = settings.prompts.unwrap_or_default().remove(&name);
    prompt.map(Option::unwrap_or_default).ok_or_else(|| file.damaged(format!("no prompt is named {name:?}")))
}
