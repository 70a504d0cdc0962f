//! `warpweft classify`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use warpweft_models::vision::{Classifier, Clip, Image, Prediction};

use crate::device::Choice;
use crate::model::{self, SOURCES};

const EXAMPLES: &str = "\
Examples:
  warpweft classify --model google/vit-base-patch16-224 cat.jpg
  warpweft classify --model microsoft/resnet-50 --top 1 --json *.png
  warpweft classify --model openai/clip-vit-base-patch32 --label \"a cat\" --label \"a dog\" cat.jpg";

/// The images that are decoded at once.
const GROUP: usize = 32;

#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{SOURCES}"))]
pub(crate) struct Arguments {
    /// A ViT, a ResNet or a CLIP model
    #[arg(long, value_name = "ID|DIR")]
    model: PathBuf,
    /// For CLIP, a text to choose among; give two or more
    #[arg(long, value_name = "TEXT")]
    label: Vec<String>,
    /// How many labels to show for each image
    #[arg(long, value_name = "N", default_value = "5")]
    top: std::num::NonZeroUsize,
    /// Print a JSON array with an object for each image, instead of a probability and a label a line
    #[arg(long)]
    json: bool,
    /// PNG or JPEG files
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments, device: Choice, out: &mut impl Write) -> Result<()> {
    let Arguments { label: labels, images: paths, .. } = arguments;
    // The first are read before the model, so that a slip costs no download.
    let mut groups =
        paths.chunks(GROUP).map(|paths| paths.iter().map(Image::open).collect::<Result<Vec<_>, _>>());
    let first = groups.next().transpose()?.map(Ok);
    let (device, files) = (device.open()?, model::files(&arguments.model)?);
    let classify: Box<dyn Fn(&[Image]) -> _> = if files.model_type()? == "clip" {
        ensure!(labels.len() >= 2, "CLIP has no labels of its own; give two or more with --label");
        let clip = Clip::load(&files, &device)?;
        Box::new(move |images| clip.classify(images, labels))
    } else {
        ensure!(labels.is_empty(), "--label is for CLIP; other models have labels of their own");
        let classifier = Classifier::load(&files, &device)?;
        Box::new(move |images| classifier.classify(images))
    };
    drop(files);

    let mut all = Vec::<Vec<Prediction>>::new();
    for images in first.into_iter().chain(groups) {
        all.extend(
            classify(&images?)?
                .into_iter()
                .map(|ranked| ranked.iter().take(arguments.top.get()).cloned().collect()),
        );
    }
    if arguments.json {
        let prediction =
            |it: &Prediction| json!({ "index": it.index, "label": it.label, "probability": it.probability });
        let image = |(path, ranked): (&PathBuf, &Vec<_>)| json!({ "image": path.to_string_lossy(), "labels": ranked.iter().map(prediction).collect::<Value>() });
        return Ok(writeln!(out, "{}", paths.iter().zip(&all).map(image).collect::<Value>())?);
    }
    for (path, ranked) in paths.iter().zip(all) {
        if paths.len() > 1 {
            writeln!(out, "{}:", path.display())?;
        }
        ranked.iter().try_for_each(|it| writeln!(out, "{:.4}  {}", it.probability, it.label))?;
    }
    Ok(())
}
