//! The file formats' steps: from the device to a file and back.

use anyhow::Result;
use warpweft_tensor::Tensor;

use super::Tour;
use super::check::Check;
use super::table::{Row, Work};

pub(super) fn safetensors(tour: &Tour<'_>) -> Result<Option<Row>> {
    let path = tour.folder.join("matrix.safetensors");
    round_trip(tour, || {
        Tensor::save_safetensors(&path, [("matrix", &tour.a.tensor)])?;
        Ok(Tensor::load_safetensors(&path, &tour.device)?.remove("matrix"))
    })
}

pub(super) fn npy(tour: &Tour<'_>) -> Result<Option<Row>> {
    let path = tour.folder.join("matrix.npy");
    round_trip(tour, || {
        tour.a.tensor.save_npy(&path)?;
        Ok(Some(Tensor::load_npy(&path, &tour.device)?))
    })
}

/// Times one trip: there is no shader to compile, and no reason to write the file many times.
fn round_trip(
    Tour { device, side, a, .. }: &Tour<'_>,
    trip: impl FnOnce() -> Result<Option<Tensor>>,
) -> Result<Option<Row>> {
    let start = std::time::Instant::now();
    let loaded = trip()?;
    device.synchronize()?;
    let time = start.elapsed();

    let check = Check::exact(match loaded {
        Some(loaded) => loaded.shape() == a.tensor.shape() && loaded.to_vec::<f32>()? == a.values,
        None => false,
    });
    Ok(Some(Row { size: vec![*side; 2], time, work: Work::Bytes(2 * size_of_val(&*a.values)), check }))
}
