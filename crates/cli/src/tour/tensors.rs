//! The tensor crate's steps. In each, the work comes first and the same sums in plain Rust second.

use anyhow::Result;
use warpweft_tensor::{DType, f16};

use super::Tour;
use super::check::Check;
use super::table::{Row, Work};
use super::timing::measure;

pub(super) fn matmul_f32(tour: &Tour<'_>) -> Result<Option<Row>> {
    matmul(tour, DType::F32, |x| x)
}

pub(super) fn matmul_f16(tour: &Tour<'_>) -> Result<Option<Row>> {
    matmul(tour, DType::F16, |x| f16::from_f32(x as f32).into())
}

/// `round` does to an input what the cast to `dtype` does.
fn matmul(
    &Tour { ref device, side, ref a, ref b, .. }: &Tour<'_>,
    dtype: DType,
    round: fn(f64) -> f64,
) -> Result<Option<Row>> {
    let (x, weight) = (a.tensor.cast(dtype)?.eval()?, b.tensor.cast(dtype)?.eval()?);
    let bias = x.narrow(0, 0, 1)?;
    let (result, time) = measure(device, || (x.matmul(&weight)? + &bias)?.gelu_tanh())?;

    let check = Check::samples(&result, |row, column| {
        let product: f64 = (0..side).map(|k| round(a.at(row, k)) * round(b.at(k, column))).sum();
        let x = product + round(a.at(0, column));
        0.5 * x * (1.0 + (std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
    })?;
    Ok(Some(Row { size: vec![side; 3], time, work: Work::Flops(2.0 * (side as f64).powi(3)), check }))
}

pub(super) fn elementwise(Tour { device, side, a, b, .. }: &Tour<'_>) -> Result<Option<Row>> {
    let (x, y) = (&a.tensor, &b.tensor);
    let (result, time) = measure(device, || ((x * y)? + 0.5)?.tanh()? * (x.square()? + 1.0)?.sqrt()?)?;

    let check = Check::samples(&result, |row, column| {
        let (x, y) = (a.at(row, column), b.at(row, column));
        (x * y + 0.5).tanh() * (x * x + 1.0).sqrt()
    })?;
    Ok(Some(Row { size: vec![*side; 2], time, work: Work::Bytes(3 * size_of_val(&*a.values)), check }))
}

pub(super) fn reduction(Tour { device, side, a, .. }: &Tour<'_>) -> Result<Option<Row>> {
    let (result, time) = measure(device, || a.tensor.square()?.sum_keepdim(-1))?;

    let check = Check::samples(&result, |row, _| a.row(row).map(|x| x * x).sum())?;
    Ok(Some(Row { size: vec![*side; 2], time, work: Work::Bytes(size_of_val(&*a.values)), check }))
}

pub(super) fn softmax(Tour { device, side, a, .. }: &Tour<'_>) -> Result<Option<Row>> {
    let (result, time) = measure(device, || a.tensor.softmax(-1))?;

    let check = Check::samples(&result, |row, column| {
        a.at(row, column).exp() / a.row(row).map(f64::exp).sum::<f64>()
    })?;
    Ok(Some(Row { size: vec![*side; 2], time, work: Work::Bytes(2 * size_of_val(&*a.values)), check }))
}

pub(super) fn attention(Tour { device, side, a, b, .. }: &Tour<'_>) -> Result<Option<Row>> {
    const WIDTH: usize = 64;
    let (heads, tokens, scale) = (side / WIDTH, (side / 4).min(512), (WIDTH as f64).sqrt().recip());
    // A row of a matrix is a token. The heads are views of it, and nothing is copied.
    let split = |matrix: &super::Matrix, first| {
        matrix.tensor.narrow(0, first, tokens)?.reshape([tokens, heads, WIDTH])?.transpose(0, 1)
    };
    let (queries, keys, values) = (split(a, 0)?, split(b, 0)?, split(b, tokens)?);
    let (result, time) =
        measure(device, || (queries.matmul(&keys.t()?)? * scale)?.softmax(-1)?.matmul(&values))?;

    let check = Check::samples(&result, |row, column| {
        let (start, query) = (row / tokens * WIDTH, row % tokens);
        let score = |key| (start..start + WIDTH).map(|k| a.at(query, k) * b.at(key, k)).sum::<f64>();
        let weights: Vec<_> = (0..tokens).map(|key| (score(key) * scale).exp()).collect();
        let mixed: f64 = (0..tokens).map(|key| weights[key] * b.at(tokens + key, start + column)).sum();
        mixed / weights.iter().sum::<f64>()
    })?;
    let work = Work::Flops(4.0 * (heads * tokens * tokens) as f64 * WIDTH as f64);
    Ok(Some(Row { size: vec![heads, tokens, WIDTH], time, work, check }))
}
