//! Language models on token ids, and their tokenizers.

use std::fs;

use serde_json::{Value, json};
use warpweft_models::{
    LanguageModel, ModelFiles, Precision, Result,
    llama::{Decoder, Llama, Options, Sampling},
};
use warpweft_tensor::{Device, KvFormat, cache::Recording, runtime::GpuConfig};

use crate::{
    difference,
    fixtures::copy_with,
    open,
    reference::{assert_fails, expected, files, path},
};

on_every_device!(logits_agree, four_bits_agree, a_replayed_pick_is_that_of_a_new_decoder);

fn exact() -> Options {
    Options::new().cache(KvFormat::F32)
}

/// The fixture has every eleventh logit at every thirteenth position. One decoder goes through them, forth and back.
#[track_caller]
fn assert_agrees(files: &ModelFiles, device: &Device, options: &Options, case: &str, tolerance: f32) {
    let (ids, wanted): (Vec<u32>, Vec<Vec<f32>>) =
        (expected("language", &["inputs", "ids"]), expected("language", &[case, "logits"]));
    let mut decoder = Decoder::new(&Llama::load(files, device, options).unwrap()).unwrap();
    for row in [0, 1, 2, 3, 1] {
        let found = decoder.logits(&ids[..=13 * row]).unwrap().into_iter().step_by(11).collect();
        let difference = difference(&[found], &wanted[row..=row]);
        assert!(difference <= tolerance, "{case} differs by {difference:e} at {}", 13 * row);
    }
}

fn a_replayed_pick_is_that_of_a_new_decoder(device: &Device) {
    let ids: Vec<u32> = expected("language", &["inputs", "ids"]);
    let [ours, reference] =
        [device, &Device::cpu()].map(|on| Llama::load(&files("llama"), on, &exact()).unwrap());
    let (mut decoder, warm) = (Decoder::new(&ours).unwrap(), Sampling::new().temperature(3.0));
    for sampling in [warm, warm.top_k(40), warm.top_p(0.9), Sampling::greedy()] {
        for len in 1..=6 {
            let (tokens, sampling) = (&ids[..len], sampling.seed(len as u64 / 3));
            let wanted = Decoder::new(&reference).unwrap().sample(tokens, sampling).unwrap();
            assert_eq!(decoder.sample(tokens, sampling).unwrap(), wanted, "{sampling:?} after {len}");
        }
    }
}

fn logits_agree(device: &Device) {
    assert_agrees(&files("llama"), device, &exact(), "llama", 1e-4);
}

fn four_bits_agree(device: &Device) {
    let options = exact().precision(Precision::Q4_0).keep("down_proj", Precision::Q8_0);
    assert_agrees(&files("llama"), device, &options, "four_bits", 1e-4);
}

#[test]
fn other_architectures_formats_and_caches_agree() {
    let rope = json!({"rope_type": "linear", "factor": 2.0});
    let settings = json!({"model_type": "mistral", "sliding_window": 64, "rope_theta": 1000, "rope_scaling": rope, "rope_parameters": null});
    let mistral = copy_with("llama", &json!({"config.json": settings}));
    let (mistral, cpu) = (ModelFiles::folder(&mistral).unwrap(), &Device::cpu());
    for (files, case) in [
        (&mistral, "mistral"),
        (&files("qwen2"), "qwen2"),
        (&files("qwen2.gguf"), "qwen2"),
        (&files("llama.gguf"), "mixed"),
    ] {
        assert_agrees(files, cpu, &exact(), case, 1e-4);
    }
    assert_eq!(Llama::load(&mistral, cpu, &exact()).unwrap().context(), 64);
    assert_agrees(&files("llama"), cpu, &Options::new().precision(Precision::F16), "llama", 0.03);
    assert_agrees(&files("llama"), cpu, &Options::new().cache(KvFormat::Q8), "llama", 0.4);
}

#[test]
fn a_gguf_of_mixed_types_agrees_in_bindings_smaller_than_its_weights() {
    let device = open(GpuConfig::new().max_binding_bytes(32 << 10));
    assert_agrees(&files("llama.gguf"), &device, &exact(), "mixed", 1e-4);
}

#[test]
fn a_whole_text_and_a_grown_cache_agree_with_each_other() {
    let llama = Llama::load(&files("llama"), &crate::gpu(Default::default()), &exact()).unwrap();
    let ids: Vec<u32> = expected::<Vec<_>>("language", &["inputs", "ids"]).repeat(8);
    let (all, mut decoder) =
        (llama.forward(&ids).unwrap().to_vec2::<f32>().unwrap(), Decoder::new(&llama).unwrap());
    let sampled: Vec<Vec<_>> =
        all.iter().step_by(13).take(4).map(|row| row.iter().copied().step_by(11).collect()).collect();
    assert!(difference(&sampled, &expected::<Vec<_>>("language", &["llama", "logits"])) <= 1e-4);
    // The cache grows at the 257th token, and the model's context is 320.
    for len in [255, 256, 257, 258, 320] {
        assert!(difference(&[decoder.logits(&ids[..len]).unwrap()], &all[len - 1..len]) <= 2e-4, "{len}");
    }
    assert_fails(decoder.logits(&[5; 321]), "321 tokens are over the model's context of 320");
    assert_fails(decoder.logits(&[352]), "token 352 is not among the model's 352");
    assert_fails(decoder.logits(&[]), "no tokens");
}

#[test]
fn a_token_is_a_replay_that_reads_four_bytes_and_compiles_nothing() {
    let device = open(GpuConfig::new());
    let (gpu, options) = (device.as_gpu().unwrap(), Options::new());
    let manifest = Llama::shaders(&files("qwen2"), gpu, &options, 64).unwrap();
    assert_eq!(gpu.stats().uploaded + gpu.stats().dispatches, 0);

    let recording = Recording::new(gpu);
    let (mut decoder, mut ids) =
        (Decoder::new(&Llama::load(&files("qwen2"), &device, &options).unwrap()).unwrap(), vec![3, 4, 5]);
    let mut counts = (0..4).map(|_| {
        ids.push(decoder.sample(&ids, Sampling::greedy()).unwrap());
        gpu.stats()
    });
    let (before, after) = (counts.nth(2).unwrap(), counts.next().unwrap());
    // A lookup and its cast, five for the one layer, the output layer, and two to pick.
    assert_eq!(after.dispatches - before.dispatches, 10);
    assert_eq!(
        (after.downloaded - before.downloaded, after.pipelines.created),
        (4, before.pipelines.created)
    );

    assert_eq!(
        manifest.len(),
        manifest.clone().merge(recording.manifest()).len(),
        "the manifest lacks a shader"
    );
}

#[test]
fn tokenizers_agree() {
    let texts: Vec<String> = expected("language", &["inputs", "texts"]);
    for (name, case) in
        [("llama", "llama"), ("llama.gguf", "llama"), ("qwen2.gguf", "qwen2"), ("pieces.gguf", "pieces")]
    {
        let model = LanguageModel::load(&files(name), &Device::cpu(), &Options::new()).unwrap();
        for (text, ids) in texts.iter().zip(expected::<Vec<Vec<u32>>>("language", &[case, "ids"])) {
            assert_eq!(model.tokenizer().encode(text, true).unwrap(), ids, "{name}: {text:?}");
            assert_eq!(&model.tokenizer().decode(&ids).unwrap(), text, "{name}");
        }
    }
}

fn load(files: &ModelFiles) -> Result<LanguageModel> {
    LanguageModel::load(files, &Device::cpu(), &Options::new())
}

#[test]
fn what_cannot_run_is_refused_by_name() {
    let shard = "model-00002-of-00002.safetensors";
    let config = |settings: Value| json!({ "config.json": settings });
    let cases = [
        (config(json!({"model_type": "gpt2"})), r#"the architecture "gpt2" is not supported"#),
        (config(json!({"hidden_act": "gelu"})), r#"hidden_act "gelu""#),
        (config(json!({"mlp_bias": true})), "mlp_bias"),
        (config(json!({"rope_scaling": {"type": "yarn"}})), r#"rope scaling "yarn""#),
        (config(json!({"rope_scaling": {"type": "linear", "factor": 0}})), "no usable frequencies"),
        (config(json!({"quantization_config": {"quant_method": "awq"}})), r#"the quantisation "awq""#),
        (config(json!({"num_key_value_heads": 3})), "not a multiple of num_key_value_heads 3"),
        (config(json!({"head_dim": 12})), "head_dim 12"),
        (config(json!({"hidden_size": "wide"})), "hidden_size: invalid type"),
        (config(json!({"vocab_size": 1u64 << 40})), "vocab_size is 1099511627776"),
        (
            config(json!({"intermediate_size": 64})),
            "gate_proj.weight is [96, 64], but the model's settings call for [64, 64]",
        ),
        (config(json!({"num_hidden_layers": 3})), "model.layers.2.input_layernorm.weight is missing"),
        (config(json!({"attention_bias": true})), "q_proj.bias is missing"),
        (json!({shard: null}), "has no model-00002-of-00002.safetensors"),
        (json!({shard: "1234"}), "model-00002-of-00002.safetensors: truncated"),
        (
            json!({"model.safetensors.index.json": {"weight_map": {"a": "../x"}}}),
            "not the name of a file inside",
        ),
        (json!({"tokenizer.json": "{}"}), "tokenizer.json: "),
    ];
    for (changes, cause) in cases {
        let folder = copy_with("llama", &changes);
        assert_fails(load(&ModelFiles::folder(&folder).unwrap()), cause);
    }
    assert_fails(
        Llama::load(&files("llama"), &Device::cpu(), &Options::new().keep("dwon", Precision::F16)),
        r#"no matrix has "dwon""#,
    );
}

fn load_gguf(bytes: &[u8]) -> Result<LanguageModel> {
    let file = tempfile::NamedTempFile::with_suffix(".gguf").unwrap();
    fs::write(&file, bytes).unwrap();
    load(&ModelFiles::gguf_file(&file)?)
}

#[test]
fn a_lying_gguf_is_refused_by_name() {
    let good = fs::read(path("llama.gguf")).unwrap();
    // With `bytes` written `skip` bytes after the first `mark`.
    let patched = |mark: &str, skip: usize, bytes: &[u8]| {
        let at = good.windows(mark.len()).position(|window| window == mark.as_bytes()).unwrap()
            + mark.len()
            + skip;
        [&good[..at], bytes, &good[at + bytes.len()..]].concat()
    };
    let cases = [
        (good[..good.len() - 100].to_vec(), "truncated: the file"),
        (patched("general.architecture", 12, b"mamba"), r#"the architecture "mamba""#),
        (patched("llama.block_count", 4, &[1]), "there is a weight blk.1.attn_norm.weight"),
        (patched("llama.block_count", 4, &[9]), "the weight blk.2.attn_norm.weight is missing"),
        (patched("llama.block_count", 0, &[6]), "llama.block_count is not a whole number"),
        (patched("llama.feed_forward_length", 4, &[32]), "blk.0.ffn_gate.weight is [96, 64]"),
        (patched("llama.context", 0, b"-"), "has no llama.context_length"),
        (patched("tokenizer.ggml.pre", 12, b"falcon"), r#"tokenizer.ggml.pre "falcon""#),
        (patched("tokenizer.ggml.eos_token_id", 6, &[9]), "eos_token_id is not the number of a token"),
        (patched("blk.0.attn_q.weight", 20, &[20]), "IQ4_NL for the weight blk.0.attn_q.weight"),
    ];
    cases.into_iter().for_each(|(bytes, cause)| assert_fails(load_gguf(&bytes), cause));
}
