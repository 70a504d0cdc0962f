//! Everything about a checkpoint but its weights.

use std::collections::HashMap;

use serde::Deserialize;

use super::modules::{Folder, Modules};
use super::pooling::{self, Pooling};
use super::tokenizer::{TextSettings, Tokenizer};
use crate::bert::Config;
use crate::{Error, ModelFiles, Result, json};

#[derive(Debug)]
pub(crate) struct Checkpoint {
    pub(crate) bert: Config,
    pub(crate) tokenizer: Tokenizer,
    /// The embedding is the results of these, concatenated. There is at least one.
    pub(crate) pooling: Vec<Pooling>,
    /// Whether the whole embedding is then divided by its length, or by 1e-12 if that is larger.
    pub(crate) normalize: bool,
    /// The name of the weights in the [`ModelFiles`]. They are not fetched until the settings are known to be good.
    pub(crate) weights_file: String,
}

/// `config_sentence_transformers.json`.
#[derive(Default, Deserialize)]
struct ModelSettings {
    prompts: Option<HashMap<String, Option<String>>>,
    default_prompt_name: Option<String>,
    truncate_dim: Option<usize>,
}

impl Checkpoint {
    pub(crate) fn read(files: &ModelFiles) -> Result<Self> {
        let modules = Modules::read(files)?;
        let folder = modules.as_ref().map_or_else(Folder::default, |modules| modules.transformer.clone());
        let bert = Config::read(&files.get(&folder.join("config.json"))?)?;

        // Without `modules.json`, sentence-transformers reads none of its own files and takes the mean.
        let (mut text, mut pooling, mut normalize) = (TextSettings::default(), vec![Pooling::Mean], false);
        if let Some(modules) = modules {
            text = text_settings(files, &folder)?;
            text.prompt = default_prompt(files)?;
            pooling =
                pooling::read(&files.get(&modules.pooling.join("config.json"))?, !text.prompt.is_empty())?;
            normalize = modules.normalize;
        }
        let tokenizer = Tokenizer::read(files, &folder, text, &bert)?;
        Ok(Self { bert, tokenizer, pooling, normalize, weights_file: folder.join("model.safetensors") })
    }
}

fn text_settings(files: &ModelFiles, folder: &Folder) -> Result<TextSettings> {
    let (settings, path) =
        json::read_or_default::<TextSettings>(files, &folder.join("sentence_bert_config.json"))?;
    match settings.transformer_task.as_deref() {
        None | Some("feature-extraction") => Ok(settings),
        Some(task) => Err(Error::unsupported(&path, format!("the task {task:?}"), "feature-extraction")),
    }
}

fn default_prompt(files: &ModelFiles) -> Result<String> {
    let (settings, path) =
        json::read_or_default::<ModelSettings>(files, "config_sentence_transformers.json")?;
    if settings.truncate_dim.is_some() {
        return Err(Error::unsupported(&path, "truncate_dim", "whole embeddings"));
    }
    let Some(name) = settings.default_prompt_name else { return Ok(String::new()) };
    let prompt = settings.prompts.unwrap_or_default().remove(&name);
    prompt
        .map(Option::unwrap_or_default)
        .ok_or_else(|| Error::invalid(&path, format!("no prompt is named {name:?}")))
}
