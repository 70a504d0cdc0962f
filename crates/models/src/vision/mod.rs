//! Models of images: the classifiers ViT and ResNet, and CLIP.
//!
//! ```
//! use warpweft_models::{ModelFiles, vision::{Classifier, Image}};
//! use warpweft_tensor::Device;
//!
//! // With the hub: `Hub::new().open("google/vit-base-patch16-224")?`.
//! let classifier = Classifier::load(&ModelFiles::folder("tests/fixtures/vit")?, &Device::best()?)?;
//! let ranked = classifier.classify(&[Image::open("tests/fixtures/cat.png")?])?;
//! println!("{}: {:.2}", ranked[0][0].label, ranked[0][0].probability);
//! # Ok::<(), warpweft_models::Error>(())
//! ```

mod classifier;
mod clip;
mod image;
mod patches;
mod preprocess;
mod resnet;
mod vit;

pub use self::{
    classifier::{Classifier, Prediction},
    clip::Clip,
    image::Image,
    resnet::ResNet,
};

/// The images that run at once.
const BATCH: usize = 32;
