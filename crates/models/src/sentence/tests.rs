//! Checkpoints read as sentence-transformers reads them.

use serde_json::{Value, json};

use super::checkpoint::Checkpoint;
use super::pooling::Pooling::{self, Cls, Max, Mean, MeanSqrtLen};
use crate::test_fixtures::{Outputs, tiny_bert_variants, tiny_bert_with};
use crate::{ModelFiles, Result};

fn read(files: &Value) -> Result<Checkpoint> {
    let folder = tiny_bert_with(files);
    checkpoint(&ModelFiles::folder(&folder)?)
}

fn checkpoint(files: &ModelFiles) -> Result<Checkpoint> {
    pollster::block_on(Checkpoint::read(crate::wait::Wait::Blocking, files))
}

fn assert_agrees(name: &str, checkpoint: &Checkpoint, texts: &[String], expected: &Outputs) {
    assert_eq!(texts.len(), expected.ids.len());
    for (row, text) in texts.iter().enumerate() {
        let tokens = checkpoint.tokenizer.encode(text).unwrap();
        assert_eq!(tokens.ids, expected.ids[row], "{name}: {text:?}");
        assert_eq!(tokens.type_ids, expected.type_ids[row], "{name}: {text:?}");

        let embedding = &expected.embeddings[row];
        assert_eq!(checkpoint.pooling.len() * checkpoint.bert.hidden_size(), embedding.len(), "{name}");
        let is_unit = (embedding.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-4;
        assert_eq!(checkpoint.normalize, is_unit, "{name}");
    }
    assert_eq!(Some(checkpoint.tokenizer.max_len()), expected.ids.iter().map(Vec::len).max(), "{name}");
}

#[test]
fn every_variant_tokenizes_like_the_reference() {
    let (texts, variants) = tiny_bert_variants();
    assert!(!variants.is_empty());
    for (name, variant) in variants {
        assert_agrees(&name, &read(&variant.files).unwrap(), &texts, &variant.outputs);
    }
}

#[cfg(feature = "hub")]
#[test]
fn the_real_model_tokenizes_like_the_reference() {
    let name = "sentence-transformers/all-MiniLM-L6-v2";
    let checkpoint = checkpoint(&crate::hub::Hub::new().open(name).unwrap()).unwrap();
    let (texts, expected) = crate::test_fixtures::minilm();
    assert_agrees(name, &checkpoint, &texts, &expected);
}

#[test]
fn reads_pooling_in_both_spellings() {
    let (_, variants) = tiny_bert_variants();
    let cases: [(&str, &[Pooling]); 6] = [
        ("mean", &[Mean]),
        ("cls", &[Cls]),
        ("max", &[Max]),
        ("mean_sqrt_len_tokens", &[MeanSqrtLen]),
        ("pooling_flags", &[Max, Mean]),
        ("plain_bert", &[Mean]),
    ];
    for (name, pooling) in cases {
        assert_eq!(read(&variants[name].files).unwrap().pooling, pooling, "{name}");
    }
}

#[test]
fn finds_a_transformer_in_its_own_folder() {
    let folder = tiny_bert_with(&json!({"modules.json": [
        {"path": "0_Transformer", "type": "sentence_transformers.models.Transformer"},
        {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
    ]}));
    let inner = folder.path().join("0_Transformer");
    std::fs::create_dir(&inner).unwrap();
    for name in ["config.json", "tokenizer.json", "tokenizer_config.json"] {
        std::fs::rename(folder.path().join(name), inner.join(name)).unwrap();
    }
    let checkpoint = checkpoint(&ModelFiles::folder(&folder).unwrap()).unwrap();
    assert_eq!(checkpoint.folder, "0_Transformer/");
    assert_eq!(checkpoint.tokenizer.max_len(), 24);
}

#[test]
fn refuses_by_name_what_it_cannot_run() {
    let module = |name, path| json!({"path": path, "type": format!("sentence_transformers.models.{name}")});
    let dense = [module("Transformer", ""), module("Pooling", "1_Pooling"), module("Dense", "2_Dense")];
    let outside = [module("Transformer", ".."), module("Pooling", "1_Pooling")];
    let cases = [
        (json!({"config.json": {"model_type": "mpnet"}}), r#"config.json: the architecture "mpnet""#),
        (json!({"config.json": {"hidden_act": "silu"}}), r#"hidden_act: the activation "silu""#),
        (json!({"config.json": {"position_embedding_type": "alibi"}}), r#"type "alibi""#),
        (json!({"config.json": {"is_decoder": true}}), "is_decoder"),
        (json!({"config.json": {"num_attention_heads": 0}}), "num_attention_heads is 0"),
        (json!({"config.json": {"num_attention_heads": 5}}), "not a multiple"),
        (json!({"config.json": {"layer_norm_eps": -1}}), "layer_norm_eps"),
        (json!({"config.json": "{"}), "config.json: EOF"),
        (json!({"config.json": null}), "has no config.json"),
        (json!({"modules.json": dense}), "Dense"),
        (json!({"modules.json": outside}), "not the name of a file inside"),
        (json!({"1_Pooling/config.json": {"pooling_mode": ["mean", "lasttoken"]}}), r#"mode "lasttoken""#),
        (json!({"1_Pooling/config.json": r#"{"pooling_mode_weightedmean_tokens": true}"#}), "weightedmean"),
        (json!({"1_Pooling/config.json": null}), "has no 1_Pooling/config.json"),
        (json!({"sentence_bert_config.json": {"max_seq_length": 1}}), "leaves no room"),
        (json!({"sentence_bert_config.json": {"transformer_task": "fill-mask"}}), "fill-mask"),
        (json!({"config_sentence_transformers.json": {"default_prompt_name": "x"}}), "no prompt"),
        (json!({"config_sentence_transformers.json": {"truncate_dim": 8}}), "truncate_dim"),
        (json!({"tokenizer_config.json": {"tokenizer_class": "BertJapaneseTokenizer"}}), "BertJapanese"),
        (json!({"tokenizer.json": "[]"}), "tokenizer.json: "),
        (json!({"tokenizer.json": {"normalizer": {"type": "Precompiled"}}}), "tokenizer.json: "),
        (json!({"tokenizer.json": null}), "has no tokenizer.json"),
        (json!({"tokenizer.json": null, "vocab.txt": "a\n"}), "vocabulary has no [SEP]"),
    ];
    for (files, cause) in cases {
        let message = read(&files).unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
    }
}
