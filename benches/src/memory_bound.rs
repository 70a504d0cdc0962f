//! The cases that move 2^26 floats and do little with each.

use warpweft_tensor::{Device, Result, Tensor};

use crate::{Case, Failure, case::values};

pub(crate) const MATRIX: [usize; 2] = [16384, 4096];
const ROW: usize = MATRIX[1];

/// A computed normal tensor, and its values on the host.
fn normal(shape: &[usize], device: &Device) -> Result<(Tensor, Vec<f32>)> {
    let tensor = Tensor::randn(shape, device)?.eval()?;
    values(&tensor).map(|values| (tensor, values))
}

fn row_of(values: &[f32], index: usize) -> impl Iterator<Item = f64> + Clone {
    values[index / ROW * ROW..][..ROW].iter().map(|&value| f64::from(value))
}

pub(crate) fn add(device: &Device) -> Result<Case, Failure> {
    let ((x, xs), (y, ys)) = (normal(&[1 << 26], device)?, normal(&[1 << 26], device)?);
    Ok(Case::new(move || &x + &y, move |i| f64::from(xs[i]) + f64::from(ys[i])))
}

pub(crate) fn fused_chain(device: &Device) -> Result<Case, Failure> {
    let ((x, xs), (y, ys)) = (normal(&[1 << 26], device)?, normal(&[1 << 26], device)?);
    let expected = move |i: usize| {
        let (x, y) = (f64::from(xs[i]), f64::from(ys[i]));
        (x * y + x).tanh() * y + 1.0
    };
    Ok(Case::new(move || x.mul(&y)?.add(&x)?.tanh()?.mul(&y)?.add(1.0), expected))
}

pub(crate) fn sum(device: &Device, [rows, columns]: [usize; 2], axis: usize) -> Result<Case, Failure> {
    // Positive terms, since the relative error of a sum near zero says nothing.
    let x = Tensor::rand([rows, columns], device)?.eval()?;
    let mut sums = vec![0.0; [columns, rows][axis]];
    for (index, value) in values(&x)?.into_iter().enumerate() {
        sums[[index % columns, index / columns][axis]] += f64::from(value);
    }
    Ok(Case::new(move || x.sum(axis), move |i| sums[i]))
}

pub(crate) fn softmax(device: &Device) -> Result<Case, Failure> {
    let (x, xs) = normal(&MATRIX, device)?;
    Ok(Case::new(
        move || x.softmax(-1),
        move |i| f64::from(xs[i]).exp() / row_of(&xs, i).map(f64::exp).sum::<f64>(),
    ))
}

pub(crate) fn layer_norm(device: &Device) -> Result<Case, Failure> {
    let ((x, xs), (weight, weights), (bias, biases)) =
        (normal(&MATRIX, device)?, normal(&[ROW], device)?, normal(&[ROW], device)?);
    let expected = move |i: usize| {
        let mean = row_of(&xs, i).sum::<f64>() / ROW as f64;
        let variance = row_of(&xs, i).map(|value| (value - mean).powi(2)).sum::<f64>() / ROW as f64;
        (f64::from(xs[i]) - mean) / (variance + 1e-5).sqrt() * f64::from(weights[i % ROW])
            + f64::from(biases[i % ROW])
    };
    Ok(Case::new(move || x.layer_norm(Some(&weight), Some(&bias), 1e-5), expected))
}

pub(crate) fn transpose(device: &Device) -> Result<Case, Failure> {
    let (x, xs) = normal(&MATRIX, device)?;
    Ok(Case::new(move || x.t()?.contiguous(), move |i| xs[i % MATRIX[0] * ROW + i / MATRIX[0]].into()))
}
