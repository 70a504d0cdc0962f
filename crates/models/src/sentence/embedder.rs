//! From texts to vectors.

use std::sync::Arc;

use warpweft_tensor::cache::{DryRun, Manifest};
use warpweft_tensor::runtime::{Gpu, internal::offload};
use warpweft_tensor::{Device, Tensor};

use super::batch::{self, Batch};
use super::checkpoint::Checkpoint;
use super::tokenizer::Tokens;
use crate::bert::Bert;
use crate::{ModelFiles, Result};

/// A sentence-transformers model on one device. Clones are cheap and share it. See the [crate's example](crate).
///
/// Tokenizing, pooling and normalising are as the checkpoint says. A plain BERT checkpoint gives the mean of its
/// tokens' vectors.
#[derive(Clone, Debug)]
pub struct Embedder(Arc<Model>);

#[derive(Debug)]
struct Model {
    checkpoint: Checkpoint,
    bert: Bert,
}

impl Embedder {
    /// Loads the model onto `device`, downloading what it needs. It blocks until that is done.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`](crate::Error::Unsupported) for a module or setting that this crate cannot run,
    /// and as [`Bert::load`].
    pub fn load(files: &ModelFiles, device: &Device) -> Result<Self> {
        let checkpoint = Checkpoint::read(files)?;
        let bert = Bert::from_file(&checkpoint.bert, &files.get(&checkpoint.weights_file)?, device)?;
        Ok(Self(Arc::new(Model { checkpoint, bert })))
    }

    /// The shaders that loading the model onto `gpu` needs, and embedding each number of `texts` at once, of each number
    /// of `tokens`. With no `tokens` it takes every length. This is a dry run, which uploads and executes nothing.
    ///
    /// # Errors
    ///
    /// As [`Self::load`].
    pub fn shaders(files: &ModelFiles, gpu: &Gpu, texts: &[u16], tokens: &[u16]) -> Result<Manifest> {
        let dry = DryRun::new(gpu);
        let this = Self::load(files, &dry.gpu().clone().into())?;
        let (model, most) = (&this.0, this.max_tokens());
        let lengths: Vec<_> = match tokens {
            [] => (1..=most).collect(),
            _ => tokens.iter().map(|&length| usize::from(length).clamp(1, most)).collect(),
        };
        for (&count, &length) in
            texts.iter().flat_map(|count| lengths.iter().map(move |length| (count, length)))
        {
            let texts = (0..count).map(|_| Tokens { ids: vec![0; length], type_ids: vec![0; length] });
            for batch in batch::split(texts.collect(), model.bert.config(), model.bert.device()) {
                model.run(&batch)?.eval()?;
            }
        }
        Ok(dry.manifest())
    }

    /// The length of each vector.
    pub fn dimensions(&self) -> usize {
        self.0.dimensions()
    }

    /// The most tokens of a text that count, special ones included. A longer text is truncated.
    pub fn max_tokens(&self) -> usize {
        self.0.checkpoint.tokenizer.max_len()
    }

    /// A vector for each text, in their order. Give many texts at once: they run in batches that fit the device.
    ///
    /// # Errors
    ///
    /// [`Error::Tokenize`](crate::Error::Tokenize) if the tokenizer rejects a text;
    /// [`Error::Tensor`](crate::Error::Tensor) if the device fails or has no room for even one.
    pub async fn embed_async(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = vec![Vec::new(); texts.len()];
        let texts: Vec<_> = texts.iter().map(|text| text.as_ref().to_owned()).collect();
        let model = self.0.clone();
        for batch in offload(move || model.batches(&texts)).await? {
            let (model, positions) = (self.0.clone(), batch.positions());
            let rows = offload(move || model.run(&batch)).await?.to_vec2_async().await?;
            positions.into_iter().zip(rows).for_each(|(position, row)| vectors[position] = row);
        }
        Ok(vectors)
    }

    /// The blocking form of [`Self::embed_async`].
    ///
    /// # Errors
    ///
    /// As [`Self::embed_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn embed(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = vec![Vec::new(); texts.len()];
        for batch in self.0.batches(texts)? {
            let rows = self.0.run(&batch)?.to_vec2()?;
            batch.positions().into_iter().zip(rows).for_each(|(position, row)| vectors[position] = row);
        }
        Ok(vectors)
    }
}

impl Model {
    fn dimensions(&self) -> usize {
        self.checkpoint.pooling.len() * self.bert.config().hidden_size()
    }

    fn batches(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Batch>> {
        let tokens = texts.iter().map(|text| self.checkpoint.tokenizer.encode(text.as_ref()));
        Ok(batch::split(tokens.collect::<Result<_>>()?, self.bert.config(), self.bert.device()))
    }

    /// A row for each text of the batch.
    fn run(&self, batch: &Batch) -> Result<Tensor> {
        let [ids, type_ids, mask] = batch.inputs(self.bert.device())?;
        let hidden = self.bert.forward(&ids, &type_ids, &mask)?;
        let pooled = self.checkpoint.pooling.iter().map(|mode| mode.apply(&hidden, &mask));
        let vectors = Tensor::cat(pooled.collect::<Result<Vec<_>, _>>()?, 1)?;
        if !self.checkpoint.normalize {
            return Ok(vectors);
        }
        let lengths = vectors.square()?.sum_keepdim(-1)?.sqrt()?;
        Ok((vectors / lengths.maximum(1e-12)?)?)
    }
}
