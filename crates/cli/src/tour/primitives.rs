//! The primitives' steps, on a tensor's own buffer.

use anyhow::Result;
use warpweft_primitives::{Add, Buffer, Job, Scan, Sort};
use warpweft_tensor::Tensor;

use super::Tour;
use super::check::Check;
use super::table::{Row, Work};
use super::timing::measure;

/// Times the job that `make` gives for an input and an output, and has `check` judge the output.
fn step(
    &Tour { ref device, side, ref a, .. }: &Tour<'_>,
    make: fn(&Buffer<f32>, &Buffer<f32>) -> Job,
    check: impl FnOnce(&Tensor) -> Result<Check>,
) -> Result<Option<Row>> {
    let Some(gpu) = device.as_gpu() else { return Ok(None) };
    let input = a.tensor.buffer::<f32>()?;
    let (result, time) = measure(device, || {
        let output = Buffer::zeros(input.len())?;
        make(&input, &output).execute(gpu)?;
        Tensor::from_buffer(output, [side * side], device)
    })?;
    let work = Work::Bytes(2 * size_of_val(&*a.values));
    Ok(Some(Row { size: vec![side * side], time, work, check: check(&result)? }))
}

pub(super) fn scan(tour: &Tour<'_>) -> Result<Option<Row>> {
    step(
        tour,
        |input, output| Scan::new(Add).of(input, output),
        |result| {
            let add = |sum: &mut f64, &value: &f32| {
                *sum += f64::from(value);
                Some(*sum)
            };
            let sums: Vec<f64> = tour.a.values.iter().scan(0.0, add).collect();
            Ok(Check::samples(result, |_, index| sums[index])?)
        },
    )
}

pub(super) fn sort(tour: &Tour<'_>) -> Result<Option<Row>> {
    step(
        tour,
        |input, output| Sort::new().keys(input, output),
        |result| {
            let mut expected = tour.a.values.to_vec();
            expected.sort_unstable_by(f32::total_cmp);
            Ok(Check::exact(result.to_vec::<f32>()? == expected))
        },
    )
}
