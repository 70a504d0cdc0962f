//! From texts to vectors.

use std::sync::Arc;

use warpweft_tensor::cache::{DryRun, Manifest};
use warpweft_tensor::runtime::Gpu;
use warpweft_tensor::{Device, Tensor};

use super::batch::{self, Batch};
use super::checkpoint::Checkpoint;
use super::tokenizer::Tokens;
use crate::bert::Bert;
use crate::checkpoint::Target;
use crate::wait::both_forms;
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
    async fn read(files: &ModelFiles, target: &Target) -> Result<Self> {
        let checkpoint = Checkpoint::read(target.wait, files).await?;
        let bert = Bert::read(&checkpoint.bert, files, &checkpoint.folder, target).await?;
        Ok(Self(Arc::new(Model { checkpoint, bert })))
    }

    both_forms! {
        /// Loads the model onto `device`, downloading what it needs.
        ///
        /// # Errors
        ///
        /// [`Error::Unsupported`](crate::Error::Unsupported) for a module or setting that this crate cannot run,
        /// and as [`Bert::load_async`].
        fn load / load_async(wait; files: &ModelFiles, device: &Device) -> Result<Self> {
            Self::read(files, &Target::new(device, wait)).await
        }

        /// The shaders that loading the model onto `gpu` needs, and embedding each number of `texts` at once, of each number
        /// of `tokens`. With no `tokens` it takes every length. This is a dry run, which reads no weight and executes nothing.
        ///
        /// # Errors
        ///
        /// As [`Self::load_async`].
        fn shaders / shaders_async(wait; files: &ModelFiles, gpu: &Gpu, texts: &[u16], tokens: &[u16]) -> Result<Manifest> {
            let (dry, texts, tokens) = (DryRun::new(gpu), texts.to_vec(), tokens.to_vec());
            let this = Self::read(files, &Target::dry(&dry, wait)).await?;
            wait.run(move || this.0.rehearse(&texts, &tokens)).await.map(|()| dry.manifest())
        }

        /// A vector for each text, in their order. Give many texts at once: they run in batches that fit the device.
        ///
        /// # Errors
        ///
        /// [`Error::Tokenize`](crate::Error::Tokenize) if the tokenizer rejects a text;
        /// [`Error::Tensor`](crate::Error::Tensor) if the device fails or has no room for even one.
        fn embed / embed_async(wait; &self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
            let mut vectors = vec![Vec::new(); texts.len()];
            let (model, texts): (_, Vec<_>) = (self.0.clone(), texts.iter().map(|text| text.as_ref().to_owned()).collect());
            for batch in wait.run(move || model.batches(&texts)).await? {
                let (model, positions) = (self.0.clone(), batch.positions());
                let rows = wait.read(&wait.run(move || model.run(&batch)).await?).await?;
                for (position, row) in positions.into_iter().zip(rows.chunks(self.dimensions())) {
                    vectors[position] = row.to_vec();
                }
            }
            Ok(vectors)
        }
    }

    /// The length of each vector.
    pub fn dimensions(&self) -> usize {
        self.0.dimensions()
    }

    /// The most tokens of a text that count, special ones included. A longer text is truncated.
    pub fn max_tokens(&self) -> usize {
        self.0.checkpoint.tokenizer.max_len()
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

    fn rehearse(&self, texts: &[u16], tokens: &[u16]) -> Result<()> {
        let most = self.checkpoint.tokenizer.max_len();
        let lengths: Vec<_> = match tokens {
            [] => (1..=most).collect(),
            _ => tokens.iter().map(|&length| usize::from(length).clamp(1, most)).collect(),
        };
        for (&count, &length) in
            texts.iter().flat_map(|count| lengths.iter().map(move |length| (count, length)))
        {
            let texts = (0..count).map(|_| Tokens { ids: vec![0; length], type_ids: vec![0; length] });
            for batch in batch::split(texts.collect(), self.bert.config(), self.bert.device()) {
                self.run(&batch)?.eval()?;
            }
        }
        Ok(())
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
