//! The tokenizer that a GGUF file's metadata describes, by way of the `tokenizer.json` that means the same.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Tokenizer;
use crate::{Result, files::Document, metadata::Metadata};

// GGUF's types of token.
const NORMAL: usize = 1;
const UNKNOWN: usize = 2;
const CONTROL: usize = 3;
const USER_DEFINED: usize = 4;

/// SentencePiece's pieces have up to 16 characters. A longer one is not made by merging, which bounds the search for merges.
const LONGEST_PIECE: usize = 128;

/// How Llama 3 and Qwen 2 cut text into words, given how many `digits` stay together.
fn words(digits: &str) -> Value {
    let pattern = format!(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    );
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

/// Sets the steps of a byte-level BPE, and gives whether it usually adds a first token.
fn byte_level(metadata: &Metadata, definition: &mut Value) -> Result<bool> {
    let bytes = |use_regex| json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": use_regex});
    let name = metadata.text("tokenizer.ggml.pre")?.unwrap_or("default");
    let is_llama = ["llama-bpe", "llama3", "llama-v3"].contains(&name);
    let steps = match name {
        _ if is_llama => json!([words("{1,3}"), bytes(false)]),
        "qwen2" | "deepseek-r1-qwen" => json!([words(""), bytes(false)]),
        "smollm" => json!([{"type": "Digits", "individual_digits": true}, bytes(true)]),
        "gpt-2" => json!([bytes(true)]),
        _ => {
            let supported = "llama-bpe, qwen2, deepseek-r1-qwen, smollm, gpt-2";
            return Err(metadata.unsupported(format!("tokenizer.ggml.pre {name:?}"), supported));
        }
    };
    let merges = metadata.required("tokenizer.ggml.merges", Metadata::texts)?;
    let merges: Option<Vec<_>> = merges.iter().map(|merge| merge.split_once(' ')).collect();
    definition["model"]["merges"] =
        json!(merges.ok_or_else(|| metadata.damaged("a merge is not of two tokens"))?);
    definition["model"]["ignore_merges"] = is_llama.into();
    definition["normalizer"] = if name.contains("qwen") { json!({"type": "NFC"}) } else { Value::Null };
    definition["pre_tokenizer"] = json!({"type": "Sequence", "pretokenizers": steps});
    definition["decoder"] = bytes(true);
    Ok(is_llama)
}

/// Sets the steps of SentencePiece's BPE, which merges whichever neighbours make the piece with the highest score.
fn sentence_piece(
    metadata: &Metadata,
    tokens: &[(&str, usize)],
    ids: &HashMap<&str, usize>,
    definition: &mut Value,
) -> Result<()> {
    let scores = metadata.required("tokenizer.ggml.scores", Metadata::numbers)?;
    if scores.len() != tokens.len() {
        return Err(metadata.damaged(format!(
            "there are {} scores for {} tokens",
            scores.len(),
            tokens.len()
        )));
    }
    let mut merges = Vec::new();
    for (&(token, kind), score) in tokens.iter().zip(scores) {
        let cuts = token.char_indices().skip(1).map(|(at, _)| token.split_at(at));
        let pairs = cuts.take_while(|_| kind == NORMAL && token.len() <= LONGEST_PIECE);
        merges.extend(
            pairs
                .filter(|(left, right)| ids.contains_key(left) && ids.contains_key(right))
                .map(|pair| (score, pair)),
        );
    }
    merges.sort_by(|a, b| b.0.total_cmp(&a.0));
    definition["model"]["merges"] = merges.into_iter().map(|(_, pair)| json!(pair)).collect();
    definition["model"]["byte_fallback"] = true.into();
    definition["model"]["fuse_unk"] = true.into();
    definition["model"]["unk_token"] =
        json!(tokens.iter().find(|(_, kind)| *kind == UNKNOWN).map(|(token, _)| token));

    let replace = |from, to| json!({"type": "Replace", "pattern": {"String": from}, "content": to});
    let mut normalizers = vec![replace(" ", "▁")];
    let mut decoders = vec![replace("▁", " "), json!({"type": "ByteFallback"}), json!({"type": "Fuse"})];
    if metadata.flag("tokenizer.ggml.add_space_prefix")?.unwrap_or(true) {
        normalizers.push(json!({"type": "Prepend", "prepend": "▁"}));
        decoders.push(json!({"type": "Strip", "content": " ", "start": 1, "stop": 0}));
    }
    definition["normalizer"] = json!({"type": "Sequence", "normalizers": normalizers});
    definition["decoder"] = json!({"type": "Sequence", "decoders": decoders});
    Ok(())
}

impl Tokenizer {
    pub(crate) fn from_gguf(metadata: &Metadata) -> Result<Self> {
        let texts = metadata.required("tokenizer.ggml.tokens", Metadata::texts)?;
        let kinds = metadata.sizes("tokenizer.ggml.token_type")?.unwrap_or_else(|| vec![NORMAL; texts.len()]);
        if kinds.len() != texts.len() {
            return Err(metadata.damaged(format!(
                "there are {} types for {} tokens",
                kinds.len(),
                texts.len()
            )));
        }
        let tokens: Vec<_> = texts.into_iter().zip(kinds).collect();
        let ids: HashMap<_, _> = tokens.iter().zip(0..).map(|((token, _), id)| (*token, id)).collect();
        let added = tokens.iter().filter(|(_, kind)| [UNKNOWN, CONTROL, USER_DEFINED].contains(kind)).map(
            |&(token, kind)| {
                json!({"id": ids[token], "content": token, "special": kind != USER_DEFINED,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
            },
        );
        let mut definition = json!({"version": "1.0", "added_tokens": added.collect::<Value>(), "model": {"type": "BPE", "vocab": ids}});
        let usually_begins = match metadata.required("tokenizer.ggml.model", Metadata::text)? {
            "gpt2" => byte_level(metadata, &mut definition)?,
            "llama" => sentence_piece(metadata, &tokens, &ids, &mut definition).map(|()| true)?,
            other => {
                return Err(metadata.unsupported(format!("tokenizer.ggml.model {other:?}"), "gpt2, llama"));
            }
        };

        let begins = metadata.flag("tokenizer.ggml.add_bos_token")?.unwrap_or(usually_begins);
        if let Some((id, token)) = metadata.token("bos")?.filter(|_| begins) {
            let single = json!([{"SpecialToken": {"id": token, "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]);
            definition["post_processor"] = json!({"type": "TemplateProcessing", "single": single, "pair": single,
                "special_tokens": {token: {"id": token, "ids": [id], "tokens": [token]}}});
        }
        Self::parse(&Document::new(&metadata.path, &definition.to_string()))
    }
}
