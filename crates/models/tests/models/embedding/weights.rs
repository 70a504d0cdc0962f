//! The ways in which checkpoints store their weights.

use serde_json::json;
use tempfile::TempDir;
use warpweft_io::{Array, ElementType, safetensors};
use warpweft_tensor::{Device, f16};

use crate::fixtures::{tiny_bert_variants, tiny_bert_with};
use crate::{difference, load};

on_every_device!(halves_run_in_f32, older_names_are_accepted);

/// The tiny checkpoint, with each weight changed or left out.
fn rewritten(change: impl Fn(String, Array) -> Option<(String, Array)>) -> TempDir {
    let folder = tiny_bert_with(&json!({}));
    let path = folder.path().join("model.safetensors");
    let mut reader = safetensors::Reader::open(&path).unwrap();
    let names: Vec<_> = reader.names().map(str::to_owned).collect();
    let weights: Vec<_> =
        names.iter().filter_map(|name| change(name.clone(), reader.read(name).unwrap())).collect();
    drop(reader);
    safetensors::save(path, &weights.iter().map(|(name, array)| (&**name, array)).collect::<Vec<_>>())
        .unwrap();
    folder
}

fn converted<const N: usize>(element: ElementType, convert: impl Fn(f32) -> [u8; N]) -> TempDir {
    rewritten(|name, array| {
        let bytes = array.bytes().as_chunks().0.iter().flat_map(|&bytes| convert(f32::from_le_bytes(bytes)));
        Some((name, Array::new(element, array.shape().to_vec(), bytes.collect()).unwrap()))
    })
}

fn halves_run_in_f32(device: &Device) {
    let (texts, _) = tiny_bert_variants();
    let embed = |folder: TempDir| load(folder, device).unwrap().embed(&texts).unwrap();
    let pairs = [
        (
            converted(ElementType::F16, |x| f16::from_f32(x).to_le_bytes()),
            converted(ElementType::F32, |x| f16::from_f32(x).to_f32().to_le_bytes()),
        ),
        (
            converted(ElementType::BF16, |x| ((x.to_bits() >> 16) as u16).to_le_bytes()),
            converted(ElementType::F32, |x| (x.to_bits() & 0xffff_0000).to_le_bytes()),
        ),
    ];
    for (narrow, same_values) in pairs {
        assert!(difference(&embed(narrow), &embed(same_values)) <= 1e-6);
    }
}

fn older_names_are_accepted(device: &Device) {
    let (texts, variants) = tiny_bert_variants();
    let folder = rewritten(|name, array| {
        let name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        Some((format!("bert.{name}"), array))
    });
    let vectors = load(folder, device).unwrap().embed(&texts).unwrap();
    assert!(difference(&vectors, &variants["as_saved"].outputs.embeddings) <= 1e-5);
}

#[test]
fn a_bad_weight_is_named() {
    const NAME: &str = "encoder.layer.1.attention.self.key.bias";
    let replaced = |element, len| {
        let other = Array::new(element, vec![len], vec![0; 4 * len]).unwrap();
        rewritten(|name, array| Some((name.clone(), if name == NAME { other.clone() } else { array })))
    };
    let cases = [
        (rewritten(|name, array| (name != NAME).then_some((name, array))), "is missing"),
        (replaced(ElementType::F32, 31), "is [31], but the model's settings call for [32]"),
        (replaced(ElementType::I32, 32), "i32"),
    ];
    for (folder, cause) in cases {
        let message = load(folder, &Device::cpu()).unwrap_err().to_string();
        assert!(message.contains(NAME) && message.contains(cause), "{message:?} does not mention {cause:?}");
    }
}

#[test]
fn a_bad_file_is_named() {
    for contents in [json!(null), json!(""), json!("version https://git-lfs")] {
        let error =
            load(tiny_bert_with(&json!({"model.safetensors": contents})), &Device::cpu()).unwrap_err();
        assert!(error.to_string().contains("model.safetensors"), "{error}");
    }
}
