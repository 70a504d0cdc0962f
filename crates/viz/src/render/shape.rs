//! Drawing curves, masks and solids.

use warpweft_shaders::viz::InkKind;

use super::{
    stage::{Drawn, Stage},
    study::Subject,
};
use crate::{
    Grid, Result,
    painter::{Inking, Later},
    plots::{MAX_SIDE, Shape},
};

/// The most bytes of samples that are asked for to smooth an edge. It is the least binding that WebGPU allows.
const FINE_BYTES: u64 = 128 << 20;

pub(super) async fn draw(stage: &mut Stage<'_>, subject: &Subject<'_>, shape: &Shape<'_>) -> Result<Drawn> {
    let (fineness, words) = match shape.kind {
        // An odd number keeps a sample at the pixel's centre.
        InkKind::Mask => (3, 1),
        InkKind::Solid => (2, 4),
        _ => (1, 1),
    };
    let (area, pen) = (stage.view.area, stage.pen(subject.colors[0], shape.style.width.unwrap_or(2.0)));
    let fits = area.width.max(area.height) * fineness <= MAX_SIDE
        && area.pixels() as u64 * u64::from(fineness * fineness) * 4 * words <= FINE_BYTES;
    let samples = if fits { fineness } else { 1 };
    let source = shape.sampler.sample(&stage.view, samples, words, stage.painter.gpu(), pen.reach())?;
    let inking = Inking { kind: shape.kind, source, samples, pen, frame: shape.frame()? };
    stage.dense(area, |painter, area| painter.ink(area, &inking)).await?;

    let mut drawn = Drawn::default();
    if stage.keeps_grids() {
        let (source, [rows, columns]) = (Later::read(&inking.source)?.get().await?, stage.shape());
        let (samples, words) = (samples as usize, words as usize);
        let value = |pixel: usize| {
            let [row, column] = [pixel / columns, pixel % columns].map(|at| at * samples + samples / 2);
            let value = source[(row * columns * samples + column + 1) * words - 1];
            if value.is_finite() { value.into() } else { f64::NAN }
        };
        drawn.grid = Some(Grid::new(&[rows, columns], (0..rows * columns).map(value).collect()));
    }
    Ok(drawn)
}
