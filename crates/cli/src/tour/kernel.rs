//! The runtime's step: a user's WGSL between two tensors, with the data never leaving the GPU.

use anyhow::Result;
use warpweft_runtime::{Buffer, Kernel};
use warpweft_tensor::Tensor;

use super::Tour;
use super::check::Check;
use super::table::{Row, Work};
use super::timing::measure;

pub(super) fn blur(&Tour { ref device, side, ref a, .. }: &Tour<'_>) -> Result<Option<Row>> {
    let Some(gpu) = device.as_gpu() else { return Ok(None) };
    let kernel = Kernel::new(gpu, "blur", include_str!("../../tour/blur.wgsl"))?;
    let (image, pixels) = (a.tensor.buffer::<f32>()?, side as u32);
    let (result, time) = measure(device, || {
        let blurred = Buffer::<f32>::zeros(image.len())?;
        let call = kernel.groups([pixels.div_ceil(32), pixels.div_ceil(8), 1]);
        call.bind("image", &image).bind("blurred", &blurred).uniform("side", &pixels).run()?;
        Tensor::from_buffer(blurred, [side, side], device)
    })?;

    let check = Check::samples(&result, |row, column| {
        let steps = [(0, 0), (0, 1), (0, side - 1), (1, 0), (side - 1, 0)];
        steps.iter().map(|(down, across)| a.at((row + down) % side, (column + across) % side)).sum::<f64>()
            / 5.0
    })?;
    Ok(Some(Row { size: vec![side; 2], time, work: Work::Bytes(2 * size_of_val(&*a.values)), check }))
}
