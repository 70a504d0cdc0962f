//! The tiny checkpoint, whose variants cover the settings.

use serde_json::json;
use warpweft_tensor::Device;
use warpweft_tensor::runtime::GpuConfig;

use crate::fixtures::{tiny_bert_variants, tiny_bert_with};
use crate::{difference, load, open};

on_every_device!(every_variant_agrees, the_async_form_agrees, no_texts_give_no_vectors, a_text_alone_agrees);

fn every_variant_agrees(device: &Device) {
    let (texts, variants) = tiny_bert_variants();
    assert!(!variants.is_empty());
    for (name, variant) in variants {
        let embedder = load(tiny_bert_with(&variant.files), device).unwrap();
        let difference = difference(&embedder.embed(&texts).unwrap(), &variant.outputs.embeddings);
        assert!(difference <= 1e-5, "{name} differs by {difference:e}");
        assert_eq!(embedder.dimensions(), variant.outputs.embeddings[0].len());
    }
}

fn the_async_form_agrees(device: &Device) {
    fn sendable<F: Send>(future: F) -> F {
        future
    }
    let (texts, variants) = tiny_bert_variants();
    let embedder = load(tiny_bert_with(&variants["mean"].files), device).unwrap();
    let vectors = pollster::block_on(sendable(embedder.embed_async(&texts))).unwrap();
    assert!(difference(&vectors, &variants["mean"].outputs.embeddings) <= 1e-5);
}

fn no_texts_give_no_vectors(device: &Device) {
    let embedder = load(tiny_bert_with(&json!({})), device).unwrap();
    assert!(embedder.embed(&[""; 0]).unwrap().is_empty());
    assert!(pollster::block_on(embedder.embed_async(&[""; 0])).unwrap().is_empty());
}

fn a_text_alone_agrees(device: &Device) {
    let (texts, variants) = tiny_bert_variants();
    assert!(texts.contains(&String::new()));
    let embedder = load(tiny_bert_with(&variants["mean"].files), device).unwrap();
    let vectors: Vec<_> = texts.iter().flat_map(|text| embedder.embed(&[text]).unwrap()).collect();
    assert!(difference(&vectors, &variants["mean"].outputs.embeddings) <= 1e-5);
}

#[test]
fn many_texts_fit_a_small_device_and_keep_their_order() {
    let (texts, variants) = tiny_bert_variants();
    let expected = &variants["mean"].outputs.embeddings;
    let picks: Vec<_> = (0..200).map(|index| index * index / 3 % texts.len()).collect();
    let many: Vec<_> = picks.iter().map(|&pick| &texts[pick]).collect();
    let expected: Vec<_> = picks.iter().map(|&pick| expected[pick].clone()).collect();

    for config in [GpuConfig::new().max_binding_bytes(64 << 10), GpuConfig::new().memory_budget(1 << 20)] {
        let embedder = load(tiny_bert_with(&variants["mean"].files), &open(config)).unwrap();
        assert!(difference(&embedder.embed(&many).unwrap(), &expected) <= 1e-5);
    }
}
