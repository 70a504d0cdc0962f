//! CLIP: pictures and texts as vectors in one space.

mod towers;

use std::sync::Arc;

use warpweft_tensor::{
    Device, Tensor,
    cache::{DryRun, Manifest},
    runtime::Gpu,
};

use self::towers::{Config, ImageTower, TextTower};
use super::{BATCH, Image, Prediction, classifier::ranked, preprocess::Preprocessor};
use crate::{
    Error, ModelFiles, Result, Shareable, Tokenizer,
    checkpoint::{Checkpoint, Target, same_name},
    wait::{Wait, both_forms},
};

/// CLIP's image and text towers on one device, in f32. Clones are cheap and share them.
///
/// ```
/// use warpweft_models::{ModelFiles, vision::{Clip, Image}};
/// use warpweft_tensor::Device;
///
/// let clip = Clip::load(&ModelFiles::folder("tests/fixtures/clip")?, &Device::best()?)?;
/// let ranked = clip.classify(&[Image::open("tests/fixtures/cat.png")?], &["a cat", "a dog"])?;
/// println!("{}: {:.2}", ranked[0][0].label, ranked[0][0].probability);
/// # Ok::<(), warpweft_models::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Clip(Arc<Model>);

#[derive(Debug)]
struct Model {
    config: Config,
    preprocessor: Preprocessor,
    tokenizer: Tokenizer,
    image: ImageTower,
    text: TextTower,
    /// The logarithm of what turns a cosine into a logit.
    logit_scale: Tensor,
}

impl Model {
    async fn read(files: &ModelFiles, target: &Target) -> Result<Self> {
        let file = files.config(target.wait).await?;
        file.model_type_among("clip")?;
        let preprocessor = Preprocessor::read(target.wait, files, "CLIP").await?;
        let (config, tokenizer) =
            (Config::parse(&file, preprocessor.size)?, Tokenizer::read(target.wait, files).await?);
        let from = &Checkpoint::open(files, target, same_name).await?;
        let (image, text) = (ImageTower::load(from, &config).await?, TextTower::load(from, &config).await?);
        Ok(Self {
            config,
            preprocessor,
            tokenizer,
            image,
            text,
            logit_scale: from.tensor("logit_scale", &[]).await?,
        })
    }

    fn images(&self, images: &[Image]) -> Result<Tensor> {
        Ok(self.image.forward(&self.preprocessor.pixels(images, self.logit_scale.device())?)?)
    }

    /// The ids of `text`, cut to fit, up to the one that stands for it.
    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let mut ids = self.tokenizer.encode(text, true)?;
        let last = ids.len().saturating_sub(1);
        ids.drain(last.min(self.config.max_tokens - 1)..last);
        let end = self.config.end.or(ids.iter().copied().max());
        let at = ids.iter().position(|&id| Some(id) == end);
        ids.truncate(
            1 + at.ok_or_else(|| {
                Error::Tokenize("the tokenizer does not end it with the model's eos_token_id".into())
            })?,
        );
        Ok(ids)
    }

    fn texts(&self, texts: &[String]) -> Result<Tensor> {
        Ok(self.text.forward(&texts.iter().map(|text| self.tokens(text)).collect::<Result<Vec<_>>>()?)?)
    }

    fn rehearse(&self, counts: &[u16]) -> Result<()> {
        for &count in counts {
            self.image.forward(&self.preprocessor.blanks(count, self.logit_scale.device())?)?;
            for len in 1..=self.config.max_tokens {
                self.text.forward(&vec![vec![0; len]; BATCH.min(count.into())])?;
            }
        }
        Ok(())
    }
}

impl Clip {
    async fn vectors<T: Clone + Shareable + 'static>(
        &self,
        wait: Wait,
        inputs: &[T],
        tower: fn(&Model, &[T]) -> Result<Tensor>,
    ) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::new();
        for batch in inputs.chunks(BATCH) {
            let (model, batch) = (self.0.clone(), batch.to_vec());
            let rows = wait.read(&wait.run(move || tower(&model, &batch)).await?).await?;
            vectors.extend(rows.chunks(self.dimensions()).map(<[f32]>::to_vec));
        }
        Ok(vectors)
    }

    both_forms! {
        /// Loads the model onto `device`, downloading what it needs.
        ///
        /// # Errors
        ///
        /// As [`Classifier::load_async`](super::Classifier::load_async).
        fn load / load_async(wait; files: &ModelFiles, device: &Device) -> Result<Self> {
            Ok(Self(Arc::new(Model::read(files, &Target::new(device, wait)).await?)))
        }

        /// The shaders that loading the model onto `gpu` needs, and embedding each of `counts` images, or texts of any length, at
        /// once. This is a dry run, which reads no weight and executes nothing.
        ///
        /// # Errors
        ///
        /// As [`Self::load_async`].
        fn shaders / shaders_async(wait; files: &ModelFiles, gpu: &Gpu, counts: &[u16]) -> Result<Manifest> {
            let (dry, counts) = (DryRun::new(gpu), counts.to_vec());
            let model = Model::read(files, &Target::dry(&dry, wait)).await?;
            wait.run(move || model.rehearse(&counts)).await.map(|()| dry.manifest())
        }

        /// A vector of length 1 for each image. Its dot product with a text's is their cosine.
        ///
        /// # Errors
        ///
        /// [`Error::Invalid`] for an image too thin to resize; [`Error::Tensor`] if the device fails.
        fn embed_images / embed_images_async(wait; &self, images: &[Image]) -> Result<Vec<Vec<f32>>> {
            self.vectors(wait, images, Model::images).await
        }

        /// A vector of length 1 for each text. One that is too long for the model is truncated.
        ///
        /// # Errors
        ///
        /// [`Error::Tokenize`] if the tokenizer rejects a text; [`Error::Tensor`] if the device fails.
        fn embed_texts / embed_texts_async(wait; &self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
            let texts: Vec<_> = texts.iter().map(|text| text.as_ref().to_owned()).collect();
            self.vectors(wait, &texts, Model::texts).await
        }

        /// For each image, every one of `labels`, the likeliest first. Whole phrases such as "a photo of a cat" work best.
        ///
        /// # Errors
        ///
        /// [`Error::NotFinite`]; and as [`Self::embed_images_async`] and [`Self::embed_texts_async`].
        fn classify / classify_async(wait; &self, images: &[Image], labels: &[impl AsRef<str>]) -> Result<Vec<Vec<Prediction>>> {
            let labels: Vec<_> = labels.iter().map(|label| label.as_ref().to_owned()).collect();
            let (texts, scale) = (self.vectors(wait, &labels, Model::texts).await?, wait.read::<f32>(&self.0.logit_scale).await?[0].exp());
            let logit = |image: &[f32], text: &[f32]| scale * image.iter().zip(text).map(|(a, b)| a * b).sum::<f32>();
            let rank = |image: Vec<f32>| ranked(&texts.iter().map(|text| logit(&image, text)).collect::<Vec<_>>(), &labels, false);
            self.vectors(wait, images, Model::images).await?.into_iter().map(rank).collect()
        }
    }

    /// The length of each vector.
    pub fn dimensions(&self) -> usize {
        self.0.config.dimensions
    }
}
