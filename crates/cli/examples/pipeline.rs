//! From a typed formula through tensors and a sort to a plot, without leaving the GPU.
//!
//! It draws a million normal samples for each of the formula's variables, and plots the distribution of its values beside
//! the normal one of the same mean and deviation. It needs an adapter, which may be a software one:
//!
//! ```sh
//! cargo run --release --example pipeline -- 'hypot(x, y)' distribution.png
//! ```

use std::f64::consts::FRAC_1_SQRT_2;

use anyhow::Result;
use warpweft_expr::{Evaluator, Formula, Inputs};
use warpweft_primitives::Sort;
use warpweft_runtime::{Buffer, Gpu};
use warpweft_tensor::{Device, Tensor};
use warpweft_viz::{Figure, Line};

const SAMPLES: usize = 1 << 20;

/// The formula's values in order, and their plot. Every crate takes and gives the same buffers.
fn distribution(text: &str, gpu: &Gpu) -> Result<(Buffer<f32>, Figure<'static>)> {
    let (formula, device) = (Formula::parse(text)?, Device::from(gpu.clone()).with_seed(1));
    anyhow::ensure!(
        formula.outputs().len() == 1 && !formula.variables().is_empty(),
        "give one formula with a variable"
    );

    let mut inputs = Inputs::new();
    for variable in formula.variables() {
        inputs = inputs.column(variable, &Tensor::randn([SAMPLES], &device)?.buffer::<f32>()?);
    }
    let values =
        Tensor::from_buffer(Evaluator::new(&formula, gpu)?.run(&inputs)?.into_buffer(), [SAMPLES], &device)?;
    let (mean, deviation) = (values.mean(0)?, values.std(0, 1)?);

    let sorted = Buffer::zeros(SAMPLES as u64)?;
    Sort::new().keys(&values.buffer::<f32>()?, &sorted).execute(gpu)?;

    let x = Tensor::from_buffer(sorted, [SAMPLES], &device)?;
    let shares = (Tensor::arange(0.5f32, SAMPLES as f32, 1.0, &device)? / SAMPLES)?;
    let normal = x.sub(mean)?.div(deviation)?.mul(FRAC_1_SQRT_2)?.erf()?.add(1.0)?.mul(0.5)?;

    let sorted = x.buffer::<f32>()?;
    let line = |y: Tensor, label: &str| anyhow::Ok(Line::new(y.buffer::<f32>()?).x(&sorted).label(label));
    let figure = line(shares, text)?.build().layer(line(normal, "normal")?);
    Ok((sorted, figure.x_label("value").y_label("share of the samples below it")))
}

fn main() -> Result<()> {
    let argument = |index, usual: &str| std::env::args().nth(index).unwrap_or_else(|| usual.into());
    let (text, path) = (argument(1, "hypot(x, y)"), argument(2, "distribution.png"));
    let gpu = Gpu::open()?;
    let (sorted, figure) = distribution(&text, &gpu)?;
    // NaN is sorted last.
    anyhow::ensure!(
        !sorted.slice(sorted.len() - 1..)?.to_vec()?[0].is_nan(),
        "{text} has no value at some samples"
    );
    figure.render_to_file(&path)?;
    let stats = gpu.stats();
    println!(
        "{path}, on {}: {} bytes went up, and {} came back with the picture",
        gpu.info(),
        stats.uploaded,
        stats.downloaded
    );
    Ok(())
}

#[test]
fn only_the_picture_comes_back() -> Result<()> {
    let gpu = Gpu::open()?;
    let (sorted, figure) = distribution("hypot(x, y)", &gpu)?;
    let picture = figure.size(320, 240).render()?;
    let (stats, column) = (gpu.stats(), 4 * SAMPLES as u64);
    assert!(picture.report().gpu.is_some());
    assert!(
        stats.downloaded < picture.rgba().len() as u64 + column / 100 && stats.uploaded < column / 10,
        "{stats:?}"
    );

    // The quantiles of a Rayleigh distribution.
    let sorted = sorted.to_vec()?;
    for share in [0.1f32, 0.5, 0.9] {
        let found = sorted[(share * SAMPLES as f32) as usize];
        assert!((found - (-2.0 * (1.0 - share).ln()).sqrt()).abs() < 0.01, "{share}: {found}");
    }
    Ok(())
}
