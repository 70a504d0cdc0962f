//! The cases that move many floats and do little with each: 2^26 on a GPU, and a quarter of that on the CPU.

use warpweft_tensor::{Device, Result, Tensor};

use crate::{Case, Failure, case::values};

const ROW: usize = 4096;

pub(crate) fn matrix(device: &Device) -> [usize; 2] {
    [if device.as_gpu().is_some() { 16384 } else { 4096 }, ROW]
}

fn vector(device: &Device) -> [usize; 1] {
    [matrix(device)[0] * ROW]
}

/// A computed normal tensor, and its values on the host.
fn normal(shape: &[usize], device: &Device) -> Result<(Tensor, Vec<f32>)> {
    let tensor = Tensor::randn(shape, device)?.eval()?;
    values(&tensor).map(|values| (tensor, values))
}

fn row_of(values: &[f32], index: usize) -> impl Iterator<Item = f64> + Clone {
    values[index / ROW * ROW..][..ROW].iter().map(|&value| f64::from(value))
}

pub(crate) fn add(device: &Device) -> Result<Case, Failure> {
    let ((x, xs), (y, ys)) = (normal(&vector(device), device)?, normal(&vector(device), device)?);
    Ok(Case::new(move || &x + &y, move |i| f64::from(xs[i]) + f64::from(ys[i])))
}

pub(crate) fn fused_chain(device: &Device) -> Result<Case, Failure> {
    let ((x, xs), (y, ys)) = (normal(&vector(device), device)?, normal(&vector(device), device)?);
    let expected = move |i: usize| {
        let (x, y) = (f64::from(xs[i]), f64::from(ys[i]));
        (x * y + x).tanh() * y + 1.0
    };
    Ok(Case::new(move || x.mul(&y)?.add(&x)?.tanh()?.mul(&y)?.add(1.0), expected))
}

pub(crate) fn gelu(device: &Device) -> Result<Case, Failure> {
    let (x, xs) = normal(&vector(device), device)?;
    let expected = move |i: usize| {
        let x = f64::from(xs[i]);
        x / 2.0 * (1.0 + (std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
    };
    Ok(Case::new(move || x.gelu_tanh(), expected))
}

/// Along `axis` of the matrix, or of everything.
pub(crate) fn sum(device: &Device, axis: Option<usize>) -> Result<Case, Failure> {
    let ([rows, columns], axis) = axis.map_or(([1, vector(device)[0]], 1), |axis| (matrix(device), axis));
    // Positive terms, since the relative error of a sum near zero says nothing.
    let x = Tensor::rand([rows, columns], device)?.eval()?;
    let mut sums = vec![0.0; [columns, rows][axis]];
    for (index, value) in values(&x)?.into_iter().enumerate() {
        sums[[index % columns, index / columns][axis]] += f64::from(value);
    }
    Ok(Case::new(move || x.sum(axis), move |i| sums[i]))
}

pub(crate) fn softmax(device: &Device) -> Result<Case, Failure> {
    let (x, xs) = normal(&matrix(device), device)?;
    Ok(Case::new(
        move || x.softmax(-1),
        move |i| f64::from(xs[i]).exp() / row_of(&xs, i).map(f64::exp).sum::<f64>(),
    ))
}

pub(crate) fn layer_norm(device: &Device) -> Result<Case, Failure> {
    let ((x, xs), (weight, weights), (bias, biases)) =
        (normal(&matrix(device), device)?, normal(&[ROW], device)?, normal(&[ROW], device)?);
    let expected = move |i: usize| {
        let mean = row_of(&xs, i).sum::<f64>() / ROW as f64;
        let variance = row_of(&xs, i).map(|value| (value - mean).powi(2)).sum::<f64>() / ROW as f64;
        (f64::from(xs[i]) - mean) / (variance + 1e-5).sqrt() * f64::from(weights[i % ROW])
            + f64::from(biases[i % ROW])
    };
    Ok(Case::new(move || x.layer_norm(Some(&weight), Some(&bias), 1e-5), expected))
}

pub(crate) fn transpose(device: &Device) -> Result<Case, Failure> {
    let (x, xs) = normal(&matrix(device), device)?;
    let [rows, _] = matrix(device);
    Ok(Case::new(move || x.t()?.contiguous(), move |i| xs[i % rows * ROW + i / rows].into()))
}

/// A thousand dependent sums of 256 values, each computed alone, which measure the cost of an operation.
pub(crate) fn chain(device: &Device) -> Result<Case, Failure> {
    let (x, xs) = normal(&[256], device)?;
    let run = move || (0..1000).try_fold(x.clone(), |sum, _| sum.add(&x)?.eval());
    Ok(Case::new(run, move |i| 1001.0 * f64::from(xs[i])).latency())
}
