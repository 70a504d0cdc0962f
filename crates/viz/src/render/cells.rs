//! Drawing heatmaps, fields and contours.

use super::{
    color::Key,
    stage::{Drawn, Stage, VECTOR_SEGMENTS, read},
    study::Subject,
};
use crate::{
    Color, ColorScale, Data, Grid, Levels, Reduce, Result,
    cpu::level_lines,
    lattice::Lattice,
    painter::{Mapping, Painter, Pen},
    plots::{Cells, Matrix, Values},
    ticks,
    view::Area,
};

fn shrink<'a>(stage: &mut Stage, matrix: &Matrix<'a>, layer: &Cells) -> Result<(Lattice, Data<'a>)> {
    let (rows, columns) = (matrix.rows as u32, matrix.columns as u32);
    // Contours run between centres, so they need a cell beyond the view.
    let lattice = Lattice::new(&stage.view, matrix.axes()?, [rows, columns], layer.levels.is_some());
    if matrix.data.len().is_none() {
        let (values, len) = stage.painter.cells(&matrix.data, 0, columns.max(1), &lattice, layer.reduce)?;
        return matrix.check_len(len).map(|()| (lattice, values));
    }
    let shown = if lattice.blocks() == 0 { 0..0 } else { lattice.rows.cells() };
    let [first, end] = [shown.start, shown.end].map(|row| u64::from(row) * u64::from(columns));
    let (values, _) =
        stage.painter.cells(&matrix.data.part(first..end)?, first, columns, &lattice, layer.reduce)?;
    Ok((lattice, values))
}

pub(super) async fn draw(stage: &mut Stage<'_>, subject: &Subject<'_>, layer: &Cells<'_>) -> Result<Drawn> {
    let (lattice, values) = match &layer.values {
        Values::Matrix(matrix) => shrink(stage, matrix, layer)?,
        Values::Sampled(sampler) => {
            let (samples, lattice) =
                (sampler.sample(&stage.view, 1, 1, stage.painter.gpu(), 0.0)?, Lattice::plain(&stage.view));
            let (values, _) =
                stage.painter.cells(&samples.into(), 0, stage.view.width(), &lattice, Reduce::Max)?;
            (lattice, values)
        }
    };
    let is_by_level = subject.is_mapped && !layer.fills;
    let needs_range = is_by_level || matches!(layer.levels, Some(Levels::About(_)));
    let mut key = Key::new(stage, subject, &layer.coloring, &values, (ColorScale::Linear, ""), needs_range)?;
    key.is_whole = layer.reduce == Reduce::Count;
    let opacity = layer.coloring.opacity.unwrap_or(1.0);
    if layer.fills && lattice.blocks() > 0 {
        let size = [lattice.columns.blocks(), lattice.rows.blocks()];
        let mapping = Mapping { columns: &lattice.columns.map, rows: &lattice.rows.map, size };
        let shading = key.shading(layer.coloring.missing.unwrap_or(stage.look.theme.missing()), opacity);
        stage
            .dense(lattice.within(stage.view.area), |painter, area| {
                painter.shade(area, &values, &mapping, &shading)
            })
            .await?;
    }

    if let Some(levels) = &layer.levels {
        if needs_range {
            key.fetch().await?;
        }
        key.levels = choose(levels, &key);
        let faded = |color: Color| Color { a: (f32::from(color.a) * opacity).round() as u8, ..color };
        let mut lines = Vec::new();
        if let (true, Some(norm)) = (is_by_level, &key.norm) {
            let pen = |&level: &f64| {
                stage.pen(faded(key.map.at(norm.share(level))), layer.style.width.unwrap_or(1.5))
            };
            lines.extend(key.levels.iter().map(|level| (std::slice::from_ref(level), pen(level))));
        } else if layer.fills {
            let is_dark = key.map.at(0.5).luminance() < 0.62;
            key.level_color = layer.style.color.unwrap_or(if is_dark {
                Color::rgba(255, 255, 255, 200)
            } else {
                Color::rgba(0, 0, 0, 170)
            });
            lines.push((&key.levels[..], stage.pen(key.level_color, layer.style.width.unwrap_or(1.0))));
        } else {
            lines.push((
                &key.levels[..],
                stage.pen(faded(subject.colors[0]), layer.style.width.unwrap_or(1.0)),
            ));
        }
        contours(stage, &values, &lattice, &lines).await?;
    }
    let grid = if stage.keeps_grids() {
        Some(grid(stage, &read(&values).await?, &lattice, layer.reduce))
    } else {
        None
    };
    Ok(Drawn { key: Some(key), grid, masked: None })
}

/// Ascending.
fn choose(levels: &Levels, key: &Key) -> Vec<f64> {
    let mut chosen = match (levels, &key.norm) {
        (Levels::At(levels), _) => levels.clone(),
        (Levels::About(count @ 1..), Some(norm)) if norm.low < norm.high => match norm.scale {
            ColorScale::Linear | ColorScale::Diverging(_) => ticks::levels(norm.low, norm.high, *count),
            _ => (1..=*count).map(|level| norm.at(level as f64 / (count + 1) as f64)).collect(),
        },
        _ => Vec::new(),
    };
    chosen.sort_by(f64::total_cmp);
    chosen.dedup();
    chosen
}

/// Draws each set of levels with its pen.
async fn contours(
    stage: &mut Stage<'_>,
    values: &Data<'_>,
    lattice: &Lattice,
    lines: &[(&[f64], Pen)],
) -> Result<()> {
    if lattice.blocks() == 0 {
        return Ok(());
    }
    if stage.svg.is_some() {
        let (values, most) = (read(values).await?, VECTOR_SEGMENTS / lines.len().max(1));
        let vectors: Option<Vec<_>> =
            lines.iter().map(|(levels, _)| level_lines(&values, lattice, levels, most)).collect();
        if let Some(vectors) = vectors {
            for (segments, (_, pen)) in vectors.into_iter().zip(lines) {
                stage.lines(&[segments.into()], *pen).await?;
            }
            return Ok(());
        }
    }
    let paint = |painter: &mut dyn Painter, area: Area| {
        lines.iter().try_for_each(|&(levels, pen)| {
            painter
                .contours(area.size(), values, lattice, levels, pen)
                .and_then(|()| painter.ink_line(area, pen))
        })
    };
    stage.dense(stage.view.area, paint).await
}

/// The value of each pixel.
fn grid(stage: &Stage, values: &[f64], lattice: &Lattice, reduce: Reduce) -> Grid {
    let (shape, shown) = (stage.shape(), lattice.within(Area::default()));
    let nothing = if reduce == Reduce::Count { 0.0 } else { f64::NAN };
    let mut pixels = vec![nothing; shape[0] * shape[1]];
    for (pixels, &row) in pixels.chunks_mut(shape[1]).skip(shown.top as usize).zip(&lattice.rows.map) {
        for (pixel, &column) in pixels[shown.left as usize..].iter_mut().zip(&lattice.columns.map) {
            let value = values[row as usize * lattice.columns.blocks() + column as usize];
            *pixel = if value.is_finite() { value } else { nothing };
        }
    }
    Grid::new(&shape, pixels)
}
