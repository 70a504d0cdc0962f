//! From pictures to labels.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;
use warpweft_tensor::{
    Device, Tensor,
    cache::{DryRun, Manifest},
    runtime::Gpu,
};

use super::{
    BATCH, Image,
    preprocess::Preprocessor,
    resnet::{self, ResNet},
    vit::Vit,
};
use crate::{
    Error, ModelFiles, Result,
    checkpoint::{Checkpoint, Target, same_name},
    files::Document,
    sizes::check_sizes,
    wait::both_forms,
};

/// What an image may show.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The label's position among all of them.
    pub index: usize,
    /// The label.
    pub label: String,
    /// How likely it is.
    pub probability: f32,
}

/// Each of `labels` by its logit, the likeliest first. They exclude each other unless they are `independent`.
pub(super) fn ranked(
    logits: &[f32],
    labels: &[impl AsRef<str>],
    independent: bool,
) -> Result<Vec<Prediction>> {
    if !logits.iter().all(|logit| logit.is_finite()) {
        return Err(Error::NotFinite);
    }
    let peak = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - peak).exp()).sum();
    let probability =
        |logit: f32| if independent { (1.0 + (-logit).exp()).recip() } else { (logit - peak).exp() / total };
    let mut order: Vec<_> = (0..logits.len()).collect();
    order.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    Ok(order
        .into_iter()
        .map(|index| Prediction {
            index,
            label: labels[index].as_ref().into(),
            probability: probability(logits[index]),
        })
        .collect())
}

#[derive(Deserialize)]
struct Settings {
    id2label: Option<BTreeMap<usize, String>>,
    num_labels: Option<usize>,
    problem_type: Option<String>,
}

/// The labels that a `config.json` gives.
pub(super) fn labels(file: &Document) -> Result<Vec<String>> {
    let Settings { id2label, num_labels, .. } = file.json()?;
    let count = id2label.as_ref().map_or(num_labels.unwrap_or(2), BTreeMap::len);
    check_sizes(&[("the number of labels", count)]).map_err(|reason| file.damaged(reason))?;
    match id2label {
        Some(labels) if labels.keys().copied().eq(0..count) => Ok(labels.into_values().collect()),
        Some(_) => Err(file.damaged("id2label does not count up from 0")),
        None => Ok((0..count).map(|index| format!("LABEL_{index}")).collect()),
    }
}

/// A ViT or a ResNet on one device, in f32. Clones are cheap and share it. See the [module's example](super).
#[derive(Clone, Debug)]
pub struct Classifier(Arc<Model>);

#[derive(Debug)]
struct Model {
    network: Network,
    preprocessor: Preprocessor,
    labels: Vec<String>,
    /// Whether an image may have several labels, each with a probability of its own.
    independent: bool,
    device: Device,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one to a model, behind an `Arc`")]
enum Network {
    Vit(Vit),
    ResNet(ResNet),
}

impl Model {
    async fn read(files: &ModelFiles, target: &Target) -> Result<Self> {
        let file = files.config(target.wait).await?;
        let (is_vit, labels) = (file.model_type_among("vit, resnet")? == "vit", labels(&file)?);
        let independent = match file.json::<Settings>()?.problem_type.as_deref() {
            None | Some("single_label_classification") => labels.len() == 1,
            Some("multi_label_classification") => true,
            Some(other) => return Err(file.unsupported(format!("problem_type {other:?}"), "classification")),
        };
        let preprocessor =
            Preprocessor::read(target.wait, files, if is_vit { "ViT" } else { "ConvNext" }).await?;
        let network = if is_vit {
            Network::Vit(Vit::read(files, &file, target, preprocessor.size, labels.len()).await?)
        } else {
            let config = resnet::Config::parse(&file)?;
            Network::ResNet(
                ResNet::build(&config, &Checkpoint::open(files, target, same_name).await?, labels.len())
                    .await?,
            )
        };
        Ok(Self { network, preprocessor, labels, independent, device: target.device.clone() })
    }

    fn logits(&self, pixels: &Tensor) -> Result<Tensor> {
        let logits = match &self.network {
            Network::Vit(network) => network.forward(pixels)?,
            Network::ResNet(network) => network.forward(pixels)?,
        };
        Ok(logits.eval()?)
    }
}

impl Classifier {
    both_forms! {
        /// Loads the model onto `device`, downloading what it needs.
        ///
        /// # Errors
        ///
        /// If a file cannot be had or is damaged, the architecture or a setting is not supported, a weight is missing or has the
        /// wrong shape, or the device has no room. The message names which.
        fn load / load_async(wait; files: &ModelFiles, device: &Device) -> Result<Self> {
            Ok(Self(Arc::new(Model::read(files, &Target::new(device, wait)).await?)))
        }

        /// The shaders that loading the model onto `gpu` needs, and classifying each number of `images` at once. This is a dry run,
        /// which reads no weight and executes nothing.
        ///
        /// # Errors
        ///
        /// As [`Self::load_async`].
        fn shaders / shaders_async(wait; files: &ModelFiles, gpu: &Gpu, images: &[u16]) -> Result<Manifest> {
            let (dry, counts) = (DryRun::new(gpu), images.to_vec());
            let model = Model::read(files, &Target::dry(&dry, wait)).await?;
            let rehearse = move |count| model.logits(&model.preprocessor.blanks(count, &model.device)?).map(drop);
            wait.run(|| counts.into_iter().try_for_each(rehearse)).await.map(|()| dry.manifest())
        }

        /// For each image, every label, the likeliest first. Images are resized and cropped as the checkpoint says.
        ///
        /// # Errors
        ///
        /// [`Error::Invalid`] for an image too thin to resize; [`Error::NotFinite`]; [`Error::Tensor`] if the device fails.
        fn classify / classify_async(wait; &self, images: &[Image]) -> Result<Vec<Vec<Prediction>>> {
            let mut all = Vec::new();
            for batch in images.chunks(BATCH) {
                let (model, batch) = (self.0.clone(), batch.to_vec());
                let logits = wait.run(move || model.logits(&model.preprocessor.pixels(&batch, &model.device)?)).await?;
                for logits in wait.read(&logits).await?.chunks(self.0.labels.len()) {
                    all.push(ranked(logits, &self.0.labels, self.0.independent)?);
                }
            }
            Ok(all)
        }
    }

    /// The labels, in the network's order.
    pub fn labels(&self) -> &[String] {
        &self.0.labels
    }
}
