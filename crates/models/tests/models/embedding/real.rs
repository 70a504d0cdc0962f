//! all-MiniLM-L6-v2, from the hub or its cache.

use warpweft_models::Embedder;
use warpweft_models::hub::Hub;
use warpweft_tensor::Device;
use warpweft_tensor::runtime::{GpuConfig, Profile};

use crate::{difference, fixtures, open};

fn assert_agrees(device: &Device) {
    let files = Hub::new().open("sentence-transformers/all-MiniLM-L6-v2").unwrap();
    let embedder = Embedder::load(&files, device).unwrap();
    let (texts, expected) = fixtures::minilm();
    // The texts need padding, and one is truncated.
    let lengths = || expected.ids.iter().map(Vec::len);
    assert_eq!((lengths().min(), lengths().max()), (Some(2), Some(embedder.max_tokens())));

    let difference = difference(&embedder.embed(&texts).unwrap(), &expected.embeddings);
    println!("largest difference from sentence-transformers on {device}: {difference:.1e}");
    assert!(difference <= 1e-4);
}

fn assert_agrees_in_little_memory(profile: Profile) {
    let device = open(GpuConfig::new().profile(profile));
    assert_agrees(&device);
    let memory = device.as_gpu().unwrap().stats().memory;
    let ratio = memory.peak_reserved as f64 / memory.peak_live as f64;
    println!("peak of {} bytes live; reserved {ratio:.3} times that", memory.peak_live);
    assert!(ratio <= 1.3, "{memory:?}");
    assert_eq!(memory.live, 0, "the model has been dropped");
}

#[test]
fn agrees_on_the_cpu() {
    assert_agrees(&Device::cpu());
}

#[test]
fn agrees_on_the_gpu() {
    assert_agrees_in_little_memory(Profile::Full);
}

#[test]
fn agrees_on_the_baseline_profile() {
    assert_agrees_in_little_memory(Profile::Baseline);
}
