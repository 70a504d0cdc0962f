//! Plots of data that only the GPU has, and the same on the page's one thread.

use warpweft_viz::{Batch, Buffer, Figure, Heatmap, Histogram, Line};

use crate::{Outcome, gpu};

pub(crate) async fn plots_on_both_paths() -> Outcome {
    let device = gpu().await?;
    let values: Vec<f32> = (0..6000).map(|step| (step % 3) as f32).collect();
    let resident = Buffer::upload(device.as_gpu().ok_or("no GPU")?, &values)?;
    let mut images = Vec::new();
    for (data, on_gpu) in [(values.into(), false), (resident, true)] {
        let plots: [Figure; 3] = [
            Histogram::new(&data).bins(3).into(),
            Heatmap::new(&data, 2000, 3).into(),
            Line::new(&data).into(),
        ];
        let figure = Figure::grid(1, 3, plots).title("Plots").size(660, 180).keep_grids(true).fallback(false);
        let image = figure.render_async().await?;
        assert_eq!(image.report().gpu.is_some(), on_gpu);
        assert_eq!(image.report().grid().ok_or("no grid")?.values(), [2000.0; 3]);
        let files = Batch::new().add(figure.clone()).add(figure).render_all_async(660, 180).await?;
        assert_eq!(files[1].bytes(), image.png().bytes());
        images.push(image);
    }
    assert!(images[0].rgba().iter().zip(images[1].rgba()).all(|(a, b)| a.abs_diff(*b) <= 3));
    Ok(String::new())
}
