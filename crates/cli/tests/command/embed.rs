//! `warpweft embed`, on the tiny checkpoint.

use std::process::Command;

use serde_json::{Value, from_value};

use crate::{TINY_BERT, fails, succeeds, warpweft};

/// Runs `command` on the reference texts, and compares what `parse` finds with sentence-transformers' vectors.
fn assert_agrees(mut command: Command, parse: impl Fn(&str) -> Vec<Vec<f32>>) {
    let mut fixture: Value =
        serde_json::from_slice(&std::fs::read(format!("{TINY_BERT}.json")).unwrap()).unwrap();
    let texts: Vec<String> = from_value(fixture["texts"].take()).unwrap();
    let expected: Vec<Vec<f32>> = from_value(fixture["variants"]["as_saved"]["embeddings"].take()).unwrap();
    let found = parse(&succeeds(command.args(["--model", TINY_BERT, "--"]).args(texts)).0);
    assert!(found.iter().map(Vec::len).eq(expected.iter().map(Vec::len)));
    assert!(found.iter().flatten().zip(expected.iter().flatten()).all(|(a, b)| (a - b).abs() <= 1e-5));
}

fn lines(stdout: &str) -> Vec<Vec<f32>> {
    stdout.lines().map(|line| line.split(' ').map(|number| number.parse().unwrap()).collect()).collect()
}

#[test]
fn prints_a_vector_a_line() {
    assert_agrees(warpweft(&["embed"]), lines);
}

#[test]
fn prints_json_on_each_device() {
    for device in ["cpu", "gpu", "0"] {
        assert_agrees(warpweft(&["--device", device, "embed", "--json"]), |json| {
            serde_json::from_str(json).unwrap()
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn needs_no_driver() {
    assert_agrees(crate::without_driver(&["embed"]), lines);
}

#[test]
fn a_bad_model_is_named() {
    let empty = tempfile::tempdir().unwrap();
    let cases = [
        ("./no/such/folder", "./no/such/folder: no such folder"),
        (empty.path().to_str().unwrap(), "has no config.json"),
        ("nobody/nothing", "nobody/nothing is not in the cache"),
    ];
    for (model, cause) in cases {
        fails(warpweft(&["embed", "--model", model, "text"]).env("HF_HUB_CACHE", empty.path()), cause);
    }
}
