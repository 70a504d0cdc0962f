//! PyTorch's own answers, from `fixtures/generate.py`, which keep this suite's references honest.

use warpweft_tensor::{DType, Device};

use crate::{
    Outcome,
    reference::{
        Array, assert_close,
        scalar::{ARITHMETIC, COMPARISONS, UNARY},
    },
};

on_every_backend!(an_attention_block);

fn fixture(name: &str) -> Array {
    let text = str::from_utf8(include_bytes!("../fixtures/pytorch.txt")).expect("it is text");
    let line = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let (shape, values) = line.and_then(|line| line.split_once(": ")).unwrap_or_else(|| panic!("no {name}"));
    Array {
        shape: shape.split(' ').map(|size| size.parse().expect("a size")).collect(),
        dtype: DType::F32,
        values: values.split(' ').map(|value| value.parse().expect("a number")).collect(),
    }
}

#[track_caller]
fn assert_agrees(name: &str, ours: &Array, absolute: f64) {
    let theirs = fixture(name);
    assert_eq!(ours.shape, theirs.shape, "{name}");
    for (at, (&ours, theirs)) in ours.values.iter().zip(theirs.values).enumerate() {
        let near = theirs.is_finite() && (ours - theirs).abs() <= 1e-11 * theirs.abs() + absolute;
        assert!(
            near || ours == theirs || (ours.is_nan() && theirs.is_nan()),
            "{name}[{at}]: {ours}, {theirs}"
        );
    }
}

#[test]
fn the_scalar_references_agree() {
    let x = fixture("x");
    for op in UNARY {
        // PyTorch's GELU cancels in its tail.
        assert_agrees(op.name, &x.map(op.float), if op.name.starts_with("gelu") { 1e-14 } else { 0.0 });
    }
    for op in ARITHMETIC.iter().chain(COMPARISONS) {
        if let Some(float) = op.float {
            assert_agrees(op.name, &fixture("a").zip(&fixture("b"), float), 0.0);
        }
        if let Some(integer) = op.integer {
            let ours = fixture("i").zip(&fixture("j"), |i, j| integer(i as i64, j as i64) as f64);
            assert_agrees(&format!("integer {}", op.name), &ours, 0.0);
        }
    }
}

fn an_attention_block(device: &Device) -> Outcome {
    let load = |name| fixture(name).on(device);
    let x = load("table")?.index_select(0, &load("tokens")?.cast(DType::U32)?)?;
    let projected = x.matmul(&load("weight")?.t()?)?.add(load("bias")?)?.reshape([2, 5, 3, 2, 4])?;
    let [q, k, v] = [0, 1, 2].map(|part| projected.narrow(2, part, 1)?.squeeze(2)?.transpose(1, 2));
    let scores = q?.matmul(&k?.t()?)?.mul(0.5)?;
    let weights = load("mask")?.gt(0)?.where_cond(scores, f32::NEG_INFINITY)?.softmax(-1)?;
    let mixed = weights.matmul(&v?)?.transpose(1, 2)?.reshape([2, 5, 8])?;
    let normed = mixed.gelu()?.add(x)?.layer_norm(Some(&load("gain")?), Some(&load("shift")?), 1e-5)?;
    assert_close(&normed, &fixture("block"), [0.0, 5e-6], "block");
    Ok(())
}
