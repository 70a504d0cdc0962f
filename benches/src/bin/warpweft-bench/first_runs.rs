//! The first run of each kind of model, on the checkpoints that `peers/checkpoints.py` makes.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use serde_json::{Value, json};
use warpweft_benches::Failure;
use warpweft_models::{
    ModelFiles,
    llama::{Decoder, Llama, Options, Sampling},
    vision::{Classifier, Clip, Image},
    whisper::{self, Audio, Whisper},
};
use warpweft_tensor::{Device, cache::Manifest, runtime::Gpu};

pub(crate) const KINDS: [&str; 4] = ["text", "vision", "audio", "clip"];

/// The folder that holds a checkpoint of each kind.
pub(crate) fn folder() -> Option<PathBuf> {
    std::env::var_os("WARPWEFT_BENCH_MODELS").map(PathBuf::from)
}

fn files(kind: &str) -> Result<ModelFiles, Failure> {
    Ok(ModelFiles::folder(folder().as_deref().unwrap_or(Path::new("")).join(kind))?)
}

pub(crate) fn shaders(kind: &str, gpu: &Gpu) -> Result<Manifest, Failure> {
    let files = &files(kind)?;
    Ok(match kind {
        "text" => Llama::shaders(files, gpu, &Options::new(), 256)?,
        "vision" => Classifier::shaders(files, gpu, &[1])?,
        "audio" => Whisper::shaders(files, gpu)?,
        _ => Clip::shaders(files, gpu, &[1, 2])?,
    })
}

type Run = Box<dyn Fn() -> warpweft_models::Result<()>>;

fn load(kind: &str, device: &Device) -> Result<Run, Failure> {
    let (files, images) =
        (&files(kind)?, [Image::from_rgb(224, 224, (0..3 * 224 * 224).map(|_| fastrand::u8(..)).collect())?]);
    Ok(match kind {
        "text" => {
            let (llama, prompt) = (Llama::load(files, device, &Options::new())?, Vec::from_iter(0..32));
            Box::new(move || Decoder::new(&llama)?.sample(&prompt, Sampling::greedy()).map(drop))
        }
        "vision" => {
            let classifier = Classifier::load(files, device)?;
            Box::new(move || classifier.classify(&images).map(drop))
        }
        "audio" => {
            let noise: Vec<_> = (0..160_000).map(|_| fastrand::f32() - 0.5).collect();
            let (whisper, audio) = (Whisper::load(files, device)?, Audio::from_samples(&noise, 16_000)?);
            Box::new(move || whisper.transcribe(&audio, &whisper::Options::new()).map(drop))
        }
        _ => {
            let clip = Clip::load(files, device)?;
            Box::new(move || clip.classify(&images, &["a cat", "a dog"]).map(drop))
        }
    })
}

/// Loads the model and times its first run and later ones. `startup` is how long precompiling took, if that was done.
pub(crate) fn run(kind: &str, gpu: &Gpu, startup: Option<f64>) -> Result<Value, Failure> {
    let (device, start) = (Device::from(gpu.clone()), Instant::now());
    let before = gpu.stats().pipelines.created;
    let run = load(kind, &device)?;
    device.synchronize()?;
    let load = start.elapsed().as_secs_f64();
    let time = || {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64())
    };
    let (first, created) = (time()?, gpu.stats().pipelines.created - before);
    if startup.is_some() && created > 0 {
        return Err(format!("loading and the first run created {created} pipelines").into());
    }
    let mut later = (0..9).map(|_| time()).collect::<Result<Vec<_>, _>>()?;
    later.sort_by(f64::total_cmp);
    Ok(
        json!({ "startup": startup.unwrap_or(0.0), "load": load, "first": first, "later": later[4], "created": created }),
    )
}
