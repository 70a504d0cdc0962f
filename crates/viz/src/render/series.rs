//! Drawing lines.

use super::{
    cloud::pixel_grid,
    stage::{Drawn, Masked, Stage, VECTOR_SEGMENTS},
    study::Subject,
};
use crate::{
    Grid, Reduce, Result,
    painter::{Later, Painter, Pen, Points, Strip},
    plots::Series,
    view::Area,
};

pub(super) async fn draw(stage: &mut Stage<'_>, subject: &Subject<'_>, series: &Series<'_>) -> Result<Drawn> {
    let pen = stage.pen(subject.colors[0], series.style.width.unwrap_or(1.5));
    let Some(falls) = subject.extents[0].falls() else { return path(stage, subject, series, pen).await };
    let (strips, rows) = stage.painter.strips(&series.x, &series.y, &stage.view, falls)?;
    subject.check_rows(rows)?;
    let segments = stage.painter.links(&strips, &stage.view)?;
    stage.lines(&[segments], pen).await?;

    let mut drawn = Drawn::default();
    if stage.keeps_grids() {
        let mut shown = Later::read(&strips.slice(1..strips.len() - 1)?)?.get().await?;
        if stage.view.x.from > stage.view.x.to {
            shown.reverse();
        }
        let numbers = |strip: &Strip| {
            if strip.samples == 0 {
                [f64::NAN; 4]
            } else {
                [strip.first.y, strip.last.y, strip.low, strip.high]
            }
        };
        let values = (0..4).flat_map(|row| shown.iter().map(move |strip| numbers(strip)[row]));
        drawn.grid = Some(Grid::new(&[4, shown.len()], values.collect()));
    }
    if stage.reports {
        drawn.masked = Some(Masked::Rest(rows, Later::read(&strips)?));
    }
    Ok(drawn)
}

/// Draws every segment of a line whose x is not sorted.
async fn path(
    stage: &mut Stage<'_>,
    subject: &Subject<'_>,
    Series { x, y, .. }: &Series<'_>,
    pen: Pen,
) -> Result<Drawn> {
    let (view, mut pass) = (stage.view, None);
    if stage.svg.is_some() && subject.rows.is_some_and(|rows| rows <= VECTOR_SEGMENTS as u64) {
        let mut runs = Vec::new();
        pass = Some(stage.painter.path(x, y, &view, &mut |_, segments| {
            runs.push(segments);
            Ok(())
        })?);
        stage.lines(&runs, pen).await?;
    } else {
        let paint = |painter: &mut dyn Painter, area: Area| {
            pass =
                Some(painter.path(x, y, &view, &mut |painter, segments| {
                    painter.stroke(area.size(), &segments, pen)
                })?);
            painter.ink_line(area, pen)
        };
        stage.dense(view.area, paint).await?;
    }
    let pass = pass.expect("both ways make one");
    subject.check_rows(pass.rows)?;
    let points = Points { x, y: Some(y), values: None, categories: 0 };
    let grid =
        if stage.keeps_grids() { Some(pixel_grid(stage, &points, Reduce::Count).await?) } else { None };
    Ok(Drawn { masked: stage.masked(&pass.masked)?, grid, key: None })
}
