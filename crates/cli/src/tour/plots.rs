//! The plotting crate's steps: pictures of data that stays on the device.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use warpweft_expr::{Axis, Evaluator, Formula, Inputs};
use warpweft_viz::{ColorScale, Figure, Format, Grid, Heatmap, Reduce, Scatter};

use super::Tour;
use super::check::Check;
use super::table::{Row, Work};

/// Saves `figure`, and gives the time that it takes to draw once its shaders are compiled.
fn save(tour: &Tour<'_>, figure: &Figure<'_>, name: &str) -> Result<Duration> {
    figure.encode(Format::Png)?.save(tour.folder.join(name))?;
    let start = Instant::now();
    figure.render()?;
    Ok(start.elapsed())
}

/// The numbers behind a bare picture of `figure`.
fn grid(figure: Figure<'_>, side: usize) -> Result<Grid> {
    let image = figure.bare(true).size(side as u32, side as u32).keep_grids(true).render()?;
    image.report().grid().cloned().context("the plot kept no grid")
}

/// The picture's size, which fits the memory that the matrices were sized for.
fn on_device<'a>(tour: &Tour<'_>, figure: impl Into<Figure<'a>>) -> Figure<'a> {
    let width = (2 * tour.side).clamp(240, 800) as u32;
    figure.into().size(width, width * 3 / 4).gpu(tour.device.as_gpu()).fallback(false)
}

/// Two tensors as points. The count in every bin is checked.
pub(super) fn scatter(tour: &Tour<'_>) -> Result<Option<Row>> {
    const BINS: usize = 16;
    let Tour { side, a, b, .. } = tour;
    let (x, y) = (a.tensor.clone(), (&a.tensor * &b.tensor)?);
    let points = Scatter::new(x.buffer::<f32>()?, y.buffer::<f32>()?).reduce(Reduce::Count);
    let points = points.x_limits(-1.0, 1.0).y_limits(-1.0, 1.0).x_label("a").y_label("a b");
    let figure = on_device(tour, points.title("Two tensors as points"));
    let time = save(tour, &figure, "scatter.png")?;

    let bin = |value: f32| (((f64::from(value) + 1.0) / 2.0 * BINS as f64) as usize).min(BINS - 1);
    let mut counts = [0.0; BINS * BINS];
    for (&a, &b) in a.values.iter().zip(&b.values) {
        counts[(BINS - 1 - bin(a * b)) * BINS + bin(a)] += 1.0;
    }
    let check = Check::exact(grid(figure, BINS)?.values() == counts);
    Ok(Some(Row { size: vec![side * side], time, work: Work::Bytes(2 * size_of_val(&*a.values)), check }))
}

/// A formula's output as a matrix. Each checked pixel is the mean of the cells in it.
pub(super) fn heatmap(tour: &Tour<'_>) -> Result<Option<Row>> {
    const BLOCK: usize = 4;
    let side = tour.side;
    let axis = |from, to| Axis::centers(from..to, side as u64);
    let waves = Evaluator::new(&Formula::parse("sin(x^2 + y) cos(2y - x)")?, tour.device.as_gpu())?;
    let values =
        waves.run(&Inputs::new().axis("x", axis(-3.0, 3.0)).axis("y", axis(3.0, -3.0)))?.into_buffer();
    let map = Heatmap::new(values, side, side).extent(-3.0, 3.0, -3.0, 3.0).equal_aspect(true);
    let figure =
        on_device(tour, map.color_scale(ColorScale::Diverging(0.0)).title("sin(x² + y) cos(2y − x)"));
    let time = save(tour, &figure, "heatmap.png")?;

    let pixels = side / BLOCK;
    let means: Vec<f32> = grid(figure, pixels)?.values().iter().map(|&mean| mean as f32).collect();
    let means = warpweft_tensor::Tensor::from_slice(&means, [pixels, pixels], &tour.device)?;
    let centre = |cell: usize| (cell as f64 + 0.5) / side as f64 * 6.0 - 3.0;
    let check = Check::samples(&means, |row, column| {
        let cells = (0..BLOCK * BLOCK)
            .map(|at| (centre(column * BLOCK + at % BLOCK), -centre(row * BLOCK + at / BLOCK)));
        cells.map(|(x, y)| (x * x + y).sin() * (2.0 * y - x).cos()).sum::<f64>() / (BLOCK * BLOCK) as f64
    })?;
    Ok(Some(Row { size: vec![side; 2], time, work: Work::Bytes(side * side * size_of::<f32>()), check }))
}
