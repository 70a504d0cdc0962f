//! The formula crate's step: text, differentiated and then interpreted over two tensors.

use anyhow::Result;
use warpweft_expr::{Evaluator, Formula, Inputs, Tier};
use warpweft_tensor::Tensor;

use super::Tour;
use super::check::Check;
use super::table::{Row, Work};
use super::timing::measure;

pub(super) fn slope(&Tour { ref device, side, ref a, ref b, .. }: &Tour<'_>) -> Result<Option<Row>> {
    let formula = Formula::parse("sin(3x) exp(-x^2 - y^2)")?.derivative("x")?;
    let tier = if device.as_gpu().is_some() { Tier::Interpreted } else { Tier::Cpu };
    let evaluator = Evaluator::new(&formula, device.as_gpu())?.pin(tier)?;
    let inputs = Inputs::new().column("x", &a.tensor.buffer()?).column("y", &b.tensor.buffer()?);
    let (result, time) = measure(device, || {
        Ok::<_, anyhow::Error>(Tensor::from_buffer(
            evaluator.run(&inputs)?.into_buffer(),
            [side, side],
            device,
        )?)
    })?;

    let check = Check::samples(&result, |row, column| {
        let (x, y) = (a.at(row, column), b.at(row, column));
        (3.0 * (3.0 * x).cos() - 2.0 * x * (3.0 * x).sin()) * (-x * x - y * y).exp()
    })?;
    Ok(Some(Row { size: vec![side; 2], time, work: Work::Bytes(3 * size_of_val(&*a.values)), check }))
}
