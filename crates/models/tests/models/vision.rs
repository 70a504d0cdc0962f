//! Classifiers, CLIP, and reading pictures.

use std::fs;

use serde_json::json;
use warpweft_models::{
    ModelFiles,
    vision::{Classifier, Clip, Image, Prediction},
};
use warpweft_tensor::Device;

use crate::{
    difference,
    fixtures::copy_with,
    reference::{assert_fails, expected, files, path},
};

on_cpu_and_gpu!(classifiers_agree, clip_agrees);

/// The pattern of `generate_vision.py`, which is not resized, and the cat, which is.
fn pictures(side: u32) -> [Image; 2] {
    let pattern = (0..side * side * 3).map(|at| (at * at / 7) as u8).collect();
    [Image::from_rgb(side, side, pattern).unwrap(), Image::open(path("cat.png")).unwrap()]
}

fn in_order(all: Vec<Vec<Prediction>>) -> Vec<Vec<f32>> {
    let row = |mut ranked: Vec<Prediction>| {
        assert!(ranked.is_sorted_by(|a, b| a.probability >= b.probability));
        ranked.sort_by_key(|it| it.index);
        ranked.iter().map(|it| it.probability).collect()
    };
    all.into_iter().map(row).collect()
}

/// PIL resizes in fixed point, so now and then a byte of the cat is one off.
#[track_caller]
fn assert_agrees(found: &[Vec<f32>], keys: &[&str]) {
    let wanted: Vec<Vec<f32>> = expected("vision", keys);
    let differences = [0, 1].map(|row| difference(&found[row..=row], &wanted[row..=row]));
    assert!(differences[0] <= 1e-5 && differences[1] <= 1e-3, "{keys:?} differs by {differences:?}");
}

fn classifiers_agree(device: &Device) {
    let models = [("vit", 24), ("resnet", 27), ("resnet-basic", 27)];
    for (name, side) in models.into_iter().take(if device.as_gpu().is_some() { 2 } else { 3 }) {
        let classifier = Classifier::load(&files(name), device).unwrap();
        assert_eq!(classifier.labels()[1], "dog, hound");
        assert_agrees(&in_order(classifier.classify(&pictures(side)).unwrap()), &[name]);
    }
}

fn clip_agrees(device: &Device) {
    let (clip, texts): (_, Vec<String>) =
        (Clip::load(&files("clip"), device).unwrap(), expected("vision", &["clip", "texts"]));
    assert!(
        difference(
            &clip.embed_texts(&texts).unwrap(),
            &expected::<Vec<_>>("vision", &["clip", "text_vectors"])
        ) <= 1e-5
    );
    assert_agrees(&clip.embed_images(&pictures(24)).unwrap(), &["clip", "image_vectors"]);
    assert_agrees(&in_order(clip.classify(&pictures(24), &texts).unwrap()), &["clip", "probabilities"]);
}

#[test]
fn a_jpeg_is_turned_upright_and_many_images_keep_their_order() {
    let (classifier, [pattern, cat]) =
        (Classifier::load(&files("vit"), &Device::cpu()).unwrap(), pictures(24));
    let mut images = vec![pattern; 33];
    images.extend([cat, Image::open(path("cat.jpg")).unwrap()]);
    let found = in_order(pollster::block_on(classifier.classify_async(&images)).unwrap());
    assert_agrees(&found[32..34], &["vit"]);
    assert_eq!(images[34].size(), [150, 100]);
    assert!(difference(&found[34..], &found[33..34]) <= 1e-2);
}

#[test]
fn bad_pictures_and_settings_are_named() {
    let (png, jpeg) = (fs::read(path("cat.png")).unwrap(), fs::read(path("cat.jpg")).unwrap());
    assert_fails(Image::decode(b"GIF89a"), "neither a PNG nor a JPEG");
    assert_fails(Image::decode(&png[..png.len() / 2]), "cannot read the image");
    assert_fails(Image::decode(&jpeg[..jpeg.len() / 2]), "truncated");
    assert_fails(Image::open(path("speech.wav")), "speech.wav: it is neither");
    assert_fails(Image::from_rgb(2, 2, vec![0; 11]), "11 bytes");
    let thin = Image::from_rgb(1, 200_000, vec![0; 600_000]).unwrap();
    assert_fails(
        Classifier::load(&files("resnet"), &Device::cpu()).unwrap().classify(&[thin]),
        "too long and thin",
    );

    let cases = [
        ("vit", json!({"config.json": {"model_type": "swin"}}), r#"the architecture "swin""#),
        ("vit", json!({"config.json": {"image_size": 32}}), "image_size is 32, but"),
        ("vit", json!({"config.json": {"patch_size": 0}}), "patch_size is 0"),
        ("vit", json!({"config.json": {"id2label": {"0": "a"}}}), "classifier.weight is [5, 32]"),
        ("vit", json!({"preprocessor_config.json": null}), "has no preprocessor_config.json"),
        ("vit", json!({"preprocessor_config.json": {"image_std": [0, 1, 1]}}), "image_std is 0"),
        (
            "resnet",
            json!({"preprocessor_config.json": {"image_processor_type": "BitImageProcessor"}}),
            "BitImageProcessor",
        ),
        ("resnet", json!({"config.json": {"layer_type": "preactivation"}}), "layer_type: unknown variant"),
        ("resnet", json!({"config.json": {"depths": [1]}}), "differ in length"),
    ];
    for (name, changes, cause) in cases {
        let folder = copy_with(name, &changes);
        assert_fails(Classifier::load(&ModelFiles::folder(&folder).unwrap(), &Device::cpu()), cause);
    }
    assert_fails(Clip::load(&files("llama.gguf"), &Device::cpu()), "GGUF for this kind of model");
}
