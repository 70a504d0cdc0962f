//! `warpweft generate`, `classify` and `transcribe`, on the tiny checkpoints.

use std::process::Command;

use serde_json::Value;

use crate::{fails, succeeds, warpweft};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/tests/fixtures");

/// The command, run among the fixtures. `words` are split at spaces.
fn run(words: &str, more: &[&str]) -> Command {
    let mut command = warpweft(&words.split(' ').collect::<Vec<_>>());
    command.args(more).current_dir(FIXTURES);
    command
}

fn expected(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{FIXTURES}/{name}.json")).unwrap()).unwrap()
}

#[test]
fn generate_prints_what_transformers_does_and_its_speed() {
    let text = |case: &str| format!("{}\n", expected("language")[case]["text"].as_str().unwrap());
    let chat = "--device cpu generate --model llama --max-tokens 24";
    let (stdout, stderr) = succeeds(&mut run(chat, &["--system", "be quick", "--prompt", "Hello, world!"]));
    assert_eq!(stdout, text("chat"));
    assert!(
        stderr.contains("28 prompt tokens") && stderr.contains("24 tokens at") && stderr.contains("tokens/s"),
        "{stderr}"
    );

    let raw = |more: &[&str]| {
        succeeds(run(chat, &["--raw", "--prompt", "the weather in the other theatre"]).args(more)).0
    };
    assert_eq!(raw(&[]), text("raw"));
    assert_eq!(raw(&["--top-k", "1", "--temperature", "5"]), text("raw"));
    assert_eq!(raw(&["--stop", "user"]).trim_end(), text("raw").split("user").next().unwrap());
    assert!(raw(&["--seed", "1"]) == raw(&["--seed", "1"]) && raw(&["--seed", "1"]) != raw(&["--seed", "2"]));
    assert_ne!(raw(&["--quantize", "q4_0", "--keep", "down_proj=q8_0", "--kv-cache", "q8"]), text("raw"));
    let (_, stderr) =
        succeeds(&mut run("--device cpu generate --model pieces.gguf --prompt the --max-tokens 2", &[]));
    assert!(stderr.contains("no chat template"), "{stderr}");
}

#[test]
fn classify_ranks_labels() {
    let (stdout, _) = succeeds(&mut run("--device cpu classify --model vit --json cat.png cat.jpg", &[]));
    let (found, wanted): (Value, _) = (serde_json::from_str(&stdout).unwrap(), &expected("vision")["vit"][1]);
    assert_eq!(
        (found[1]["image"].as_str(), found[0]["labels"].as_array().unwrap().len()),
        (Some("cat.jpg"), 5)
    );
    for label in found[0]["labels"].as_array().unwrap() {
        let wanted = wanted[label["index"].as_u64().unwrap() as usize].as_f64().unwrap();
        assert!((label["probability"].as_f64().unwrap() - wanted).abs() < 1e-3, "{label}");
    }
    let (stdout, _) =
        succeeds(&mut run("--device cpu classify --model clip --label yes --label no --top 1 cat.png", &[]));
    assert!(
        stdout.starts_with("0.") && (stdout.ends_with("  yes\n") || stdout.ends_with("  no\n")),
        "{stdout}"
    );
}

#[test]
fn transcribe_gives_text_lines_or_json() {
    let transcribe =
        |more: &[&str]| succeeds(&mut run("--device cpu transcribe --model whisper speech.wav", more)).0;
    let found: Value = serde_json::from_str(&transcribe(&["--json"])).unwrap();
    assert_eq!(transcribe(&[]).trim_end(), found["text"]);
    assert_eq!(transcribe(&["--timestamps"]).lines().count(), found["segments"].as_array().unwrap().len());
}

#[test]
fn bad_input_is_named() {
    let long = "1".repeat(400);
    let cases = [
        ("generate --model vit --prompt a", r#"the architecture "vit""#),
        ("generate --model missing.gguf --prompt a", "missing.gguf: "),
        ("generate --model llama --prompt a --temperature -1", "0 or more"),
        ("generate --model llama --prompt a --quantize q3", "q4_0"),
        ("generate --model llama --prompt a --keep nothing=f16", "no matrix has"),
        (
            &format!("generate --model llama --raw --prompt {long}"),
            "400 tokens are over the model's context of 320",
        ),
        ("classify --model vit cat.png speech.wav", "speech.wav: it is neither a PNG nor a JPEG"),
        ("classify --model clip cat.png", "give two or more with --label"),
        ("transcribe --model whisper cat.png", "cat.png: "),
        ("transcribe --model whisper --language xx speech.wav", "no language"),
        ("precompile --model vit --quantize q4_0", "for language models"),
    ];
    cases.into_iter().for_each(|(words, cause)| fails(&mut run(words, &["--device", "cpu"]), cause));
}
