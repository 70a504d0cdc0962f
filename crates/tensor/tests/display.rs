//! Printing, on the CPU and on adapter 0. The layouts are NumPy's, and the notations PyTorch's.
#![cfg(not(target_family = "wasm"))]

use std::sync::LazyLock;

use warpweft_tensor::{DType, Device, Result, Tensor, f16};

static DEVICES: LazyLock<[Device; 2]> =
    LazyLock::new(|| [Device::cpu(), Device::gpu(0).expect("these tests need an adapter")]);

/// Checks every line but the last.
#[track_caller]
fn assert_prints(make: impl Fn(&Device) -> Result<Tensor>, expected: &[&str]) {
    for device in &*DEVICES {
        let text = make(device).unwrap().to_string();
        assert_eq!(text.rsplit_once('\n').unwrap().0, expected.join("\n"), "on {device}");
    }
}

fn floats(values: &[f32]) -> impl Fn(&Device) -> Result<Tensor> {
    |device| Tensor::from_slice(values, [values.len()], device)
}

#[test]
fn columns_align_and_the_last_line_describes() -> Result<()> {
    for device in &*DEVICES {
        let matrix = Tensor::from_slice(&[1.0f32, -2.5, 30.0, 0.25], [2, 2], device)?;
        let last = format!("Tensor(f32 [2, 2] on {device})");
        assert_eq!(format!("{matrix}"), format!("[[ 1.0000, -2.5000],\n [30.0000,  0.2500]]\n{last}"));
        assert_eq!(format!("{:.2}", matrix.t()?), format!("[[ 1.00, 30.00],\n [-2.50,  0.25]]\n{last}"));
    }
    Ok(())
}

#[test]
fn the_notation_suits_the_range() {
    assert_prints(floats(&[1.0, -2.0, 300.0]), &["[  1.,  -2., 300.]"]);
    assert_prints(floats(&[1.0, 2000.0]), &["[1.0000e+00, 2.0000e+03]"]);
    assert_prints(floats(&[1e-5, 1.0, -2.5e10]), &["[ 1.0000e-05,  1.0000e+00, -2.5000e+10]"]);
    assert_prints(floats(&[1.5, f32::NAN, f32::NEG_INFINITY]), &["[1.5000,    NaN,   -inf]"]);
    assert_prints(floats(&[0.0, 0.0]), &["[0., 0.]"]);
}

#[test]
fn any_precision_is_honoured() -> Result<()> {
    let device = Device::cpu();
    assert!(format!("{:.1}", floats(&[1.0, 2.0])(&device)?).starts_with("[1.0, 2.0]\n"));
    assert!(format!("{:.0}", floats(&[3e-9])(&device)?).starts_with("[3e-09]\n"));
    assert!(format!("{:.65535}", floats(&[2e9])(&device)?).starts_with("[2.0000000000"));
    Ok(())
}

#[test]
fn every_dtype_and_rank_prints() {
    assert_prints(|device| Tensor::from_slice(&[true, false], [2], device), &["[ true, false]"]);
    assert_prints(|device| Tensor::full([], u32::MAX, device), &["4294967295"]);
    assert_prints(|device| Tensor::full([1, 1], f16::from_f32(0.5), device), &["[[0.5000]]"]);
    assert_prints(|device| Tensor::zeros([2000, 0, 3], DType::F32, device), &["[]"]);
    assert_prints(
        |device| Tensor::arange(-3, 9, 1, device)?.reshape([2, 2, 3]),
        &["[[[-3, -2, -1],", "  [ 0,  1,  2]],", "", " [[ 3,  4,  5],", "  [ 6,  7,  8]]]"],
    );
}

#[test]
fn long_rows_wrap() {
    assert_prints(
        |device| Tensor::arange(0, 30, 1, device),
        &[
            "[ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,",
            " 20, 21, 22, 23, 24, 25, 26, 27, 28, 29]",
        ],
    );
}

#[test]
fn long_axes_are_elided() {
    assert_prints(
        |device| Tensor::arange(0, 10_000, 1, device)?.reshape([100, 100])?.t(),
        &[
            "[[   0,  100,  200, ..., 9700, 9800, 9900],",
            " [   1,  101,  201, ..., 9701, 9801, 9901],",
            " [   2,  102,  202, ..., 9702, 9802, 9902],",
            " ...,",
            " [  97,  197,  297, ..., 9797, 9897, 9997],",
            " [  98,  198,  298, ..., 9798, 9898, 9998],",
            " [  99,  199,  299, ..., 9799, 9899, 9999]]",
        ],
    );
}

#[test]
fn only_what_is_shown_is_read() -> Result<()> {
    // Terabytes, were they read whole.
    assert_prints(
        |device| Tensor::from_slice(&[7], [1], device)?.broadcast_to([1 << 40]),
        &["[7, 7, 7, ..., 7, 7, 7]"],
    );
    let many_axes = Tensor::from_slice(&[9], [1], &Device::cpu())?.broadcast_to([2; 32])?.to_string();
    assert_eq!(many_axes.matches('9').count(), 1 << 13);
    Ok(())
}

#[test]
fn a_failed_read_prints_its_error() {
    assert_prints(
        |device| floats(&[1.0, 2.0])(device)?.index_select(0, &Tensor::from_slice(&[5u32], [1], device)?),
        &["<index_select: index 5 is out of range for an axis of size 2>"],
    );
}

#[test]
fn a_tensor_larger_than_a_binding_prints() -> Result<()> {
    let tiny = Device::from(warpweft_tensor::runtime::GpuConfig::new().max_binding_bytes(1024).open()?);
    let text = Tensor::from_vec((0..2000).collect(), [20, 100], &tiny)?.to_string();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[0], "[[   0,    1,    2, ...,   97,   98,   99],");
    assert_eq!(lines[6], " [1900, 1901, 1902, ..., 1997, 1998, 1999]]");
    Ok(())
}
