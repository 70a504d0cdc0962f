//! The network by itself: its fusion, and its checks on input.

use warpweft_models::bert::{Bert, Config};
use warpweft_models::{Error, ModelFiles};
use warpweft_tensor::runtime::{GpuConfig, Profile};
use warpweft_tensor::{DType, Device, Tensor};

use crate::fixtures::{tiny_bert_variants, tiny_bert_with};
use crate::{difference, open};

on_every_device!(bad_input_is_an_error, the_hidden_state_agrees, odd_batches_work);

fn random(layers: u64, device: &Device) -> Bert {
    let config = serde_json::json!({
        "model_type": "bert", "vocab_size": 50, "hidden_size": 32, "num_attention_heads": 4,
        "intermediate_size": 48, "max_position_embeddings": 16, "num_hidden_layers": layers,
    });
    let config = Config::from_json(&config.to_string()).unwrap();
    Bert::from_weights(&config, |_, shape| Ok(Tensor::randn(shape, device)?)).unwrap()
}

/// Ids, type ids and a mask, all stored.
fn inputs(shape: [usize; 2], id: u32, visible: bool, device: &Device) -> [Tensor; 3] {
    let len = shape[0] * shape[1];
    let words = |word: u32| Tensor::from_vec(vec![word; len], shape, device).unwrap();
    [words(id), words(0), Tensor::from_vec(vec![visible; len], shape, device).unwrap()]
}

#[test]
fn a_layer_is_seven_dispatches() {
    for profile in [Profile::Full, Profile::Baseline] {
        let device = open(GpuConfig::new().profile(profile));
        let dispatches = || device.as_gpu().unwrap().stats().dispatches;
        let [ids, type_ids, mask] = inputs([3, 12], 7, true, &device);
        for layers in [1, 24] {
            let bert = random(layers, &device);
            let before = dispatches();
            bert.forward(&ids, &type_ids, &mask).unwrap().synchronize().unwrap();
            // Two lookups and a norm come before the layers.
            assert_eq!(dispatches() - before, 3 + 7 * layers, "{profile:?}");
        }
    }
}

fn the_hidden_state_agrees(device: &Device) {
    // Without modules, sentence-transformers gives the plain mean of the last hidden state.
    let variant = &tiny_bert_variants().1["plain_bert"];
    let folder = tiny_bert_with(&variant.files);
    let bert = Bert::load(&ModelFiles::folder(&folder).unwrap(), device).unwrap();
    let shape = [1, variant.outputs.ids[0].len()];
    let ids = Tensor::from_slice(&variant.outputs.ids[0], shape, device).unwrap();
    let [_, type_ids, mask] = inputs(shape, 0, true, device);
    let mean = bert.forward(&ids, &type_ids, &mask).unwrap().mean(1).unwrap();
    assert!(difference(&mean.to_vec2().unwrap(), &variant.outputs.embeddings[..1]) <= 1e-5);
}

fn odd_batches_work(device: &Device) {
    let bert = random(1, device);
    for (shape, visible) in [([0, 4], true), ([2, 0], true), ([1, 1], true), ([2, 4], false)] {
        let [ids, type_ids, mask] = inputs(shape, 7, visible, device);
        let hidden = bert.forward(&ids, &type_ids, &mask).unwrap();
        assert_eq!(hidden.shape(), [shape[0], shape[1], 32]);
        assert!(hidden.to_vec::<f32>().unwrap().iter().all(|value| value.is_finite()));
    }
}

fn bad_input_is_an_error(device: &Device) {
    let bert = random(1, device);
    let run = |[ids, type_ids, mask]: [Tensor; 3]| -> Result<Vec<f32>, Error> {
        Ok(bert.forward(&ids, &type_ids, &mask)?.to_vec()?)
    };
    let good = inputs([2, 4], 7, true, device);
    let [ids, type_ids, mask] = good.clone();
    let cases = [
        (inputs([1, 17], 7, true, device), "17 tokens are over the model's limit of 16"),
        (inputs([2, 4], 50, true, device), "50"),
        (good.clone().map(|input| input.flatten().unwrap()), "[batch, tokens]"),
        ([ids.clone(), type_ids.clone(), mask.t().unwrap()], "mask [4, 2]"),
        ([ids.clone(), type_ids.clone(), ids.clone()], "the mask is u32"),
        ([ids.cast(DType::F32).unwrap(), type_ids, mask], "f32"),
    ];
    for (input, cause) in cases {
        let message = run(input).unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
    }
    assert_eq!(run(good).unwrap().len(), 2 * 4 * 32);
}

#[test]
fn a_config_is_checked() {
    for (text, cause) in [
        ("", "EOF"),
        (r#"{"model_type": "gpt2"}"#, "gpt2"),
        (r#"{"model_type": "bert", "hidden_size": 10}"#, "not a multiple"),
    ] {
        let message = Config::from_json(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
    }
}
