//! Counting and drawing histograms. Their heights set an axis, so they are read before the layout.

use warpweft_shaders::viz::MarkKind;

use super::{
    limits::{Wish, settle},
    stage::{Drawn, Masked, Stage},
    study::{Study, Subject},
};
use crate::{
    Axis, AxisScale, Error, Grid, Reduce, Result,
    bins::Bins,
    painter::{Later, Mark, Painter, Points},
    plots::{Bars, Layer},
};

pub(super) struct Heights {
    grid: Grid,
    masked: u64,
    is_count: bool,
    is_of_integers: bool,
}

impl Heights {
    pub(super) fn wishes(&self, is_log: bool) -> [Option<Wish>; 2] {
        let Grid { edges, values, .. } = &self.grid;
        let across =
            Wish { range: [edges[0], edges[values.len()]], tight: [false; 2], is_whole: self.is_of_integers };
        let shown = || values.iter().copied().filter(|&value| value.is_finite() && (value > 0.0 || !is_log));
        let range = shown().reduce(f64::min).zip(shown().reduce(f64::max)).map(|(low, high)| match is_log {
            // The least bar needs some height too.
            true => [(low / 2.0).max(f64::from_bits(1)), high],
            false if low == 0.0 && high == 0.0 => [0.0, 1.0],
            false => [low.min(0.0), high.max(0.0)],
        });
        let up =
            |range: [f64; 2]| Wish { range, tight: range.map(|end| end == 0.0), is_whole: self.is_count };
        [Some(across), range.map(up)]
    }
}

/// What the heights of `bars` are, for the axis's label.
pub(super) fn name(bars: &Bars) -> &'static str {
    match bars.reduce() {
        _ if bars.is_density => "density",
        Reduce::Count => "count",
        Reduce::Sum => "sum",
        Reduce::Mean => "mean",
        Reduce::Min => "minimum",
        Reduce::Max => "maximum",
        Reduce::Magnitude => "largest magnitude",
    }
}

/// The bins of `bars`, which agree with those of the panel's other histograms unless either has its own.
fn bins(study: &Study, bars: &Bars) -> Result<(Bins, bool)> {
    let settings = &study.panel.settings.x;
    let fellows = || study.subjects.iter().filter(|subject| matches!(subject.layer, Layer::Bars(_)));
    let most = fellows().filter_map(|subject| subject.extents[0].valid().or(subject.rows)).max();
    let usual = most.map_or(100.0, |count| (2.0 * (count as f64).cbrt()).ceil().clamp(10.0, 200.0));
    let count = bars.bins.map_or(usual as u32, |bins| bins as u32);
    let scale = settings.scale.unwrap_or_default();
    let axis = match bars.range {
        Some([low, high]) => Axis::new(low, high, scale)
            .map_err(|error| Error::Invalid(format!("the histogram's range: {error}")))?,
        None => {
            let wishes: Vec<Wish> =
                fellows().filter_map(|subject| subject.extents[0].range()).map(Wish::tight).collect();
            let is_free =
                (bars.bins, settings.from, settings.to) == (None, None, None) && scale == AxisScale::Linear;
            let ends = || wishes.iter().flat_map(|wish| wish.range);
            if let (Some(low), Some(high)) = (ends().reduce(f64::min), ends().reduce(f64::max))
                && is_free
                && fellows().all(|subject| subject.extents[0].is_whole)
                && low.abs().max(high.abs()) < 1e15
            {
                // Bins that held two integers and three by turns would show a comb that is not in the data.
                let (integers, start) = (high - low + 1.0, low - 0.5);
                let width = if integers <= usual.max(50.0) { 1.0 } else { (integers / usual).ceil() };
                let count = (integers / width).ceil();
                return Ok((
                    Bins::along(Axis::new(start, start + count * width, scale)?, count as u32),
                    true,
                ));
            }
            settle("x", settings, &wishes, [0.0, 1.0], false)?
        }
    };
    Ok((Bins { flips: false, ..Bins::along(axis, count) }, false))
}

/// Finds the heights of every histogram in `study`.
pub(super) async fn count(study: &mut Study<'_>, painter: &mut dyn Painter) -> Result<()> {
    let mut coming = Vec::new();
    for (index, subject) in study.subjects.iter().enumerate() {
        let Layer::Bars(bars) = subject.layer else { continue };
        let (bins, is_of_integers) = bins(study, bars)?;
        let pass = painter.tally(
            &Points { x: &bars.x, y: None, values: bars.weights.as_ref(), categories: 0 },
            &[bins],
            bars.reduce(),
        )?;
        subject.check_rows(pass.rows)?;
        coming.push((
            index,
            bars,
            bins.edges(),
            is_of_integers,
            Later::read(&pass.result)?,
            Later::read(&pass.masked)?,
        ));
    }
    for (index, bars, edges, is_of_integers, values, masked) in coming {
        let mut values = values.get().await?;
        let is_count = bars.reduce() == Reduce::Count;
        if is_count {
            values.iter_mut().for_each(|count| *count = count.max(0.0));
        }
        if bars.is_density {
            let total: f64 = values.iter().filter(|value| value.is_finite()).sum();
            values
                .iter_mut()
                .zip(edges.windows(2))
                .for_each(|(value, bin)| *value = *value / (bin[1] - bin[0]) / total);
        }
        let grid = Grid { shape: vec![values.len()], values, edges };
        let heights = Heights {
            grid,
            masked: masked.get().await?[0],
            is_count: is_count && !bars.is_density,
            is_of_integers,
        };
        study.subjects[index].heights = Some(heights);
    }
    Ok(())
}

pub(super) async fn draw(stage: &mut Stage<'_>, subject: &Subject<'_>) -> Result<Drawn> {
    let Some(Heights { grid, masked, .. }) = &subject.heights else { return Ok(Drawn::default()) };
    let (view, bounds) = (stage.view, stage.view.area.edges());
    let pixel = |axis: usize, value: f64| {
        (view.to_pixel([value; 2])[axis] as f32).clamp(bounds[axis] - 2.0, bounds[axis + 2] + 2.0)
    };
    let base = pixel(1, if view.y.is_log() { view.y.sorted()[0] } else { 0.0 }).round();
    let mut marks: Vec<Mark> = Vec::new();
    for (&value, bin) in grid.values.iter().zip(grid.edges.windows(2)) {
        let (end, [from, to]) = (pixel(1, value), [bin[0], bin[1]].map(|edge| pixel(0, edge)));
        let is_shown =
            if view.y.is_log() { value > view.y.sorted()[0] } else { value != 0.0 && value.is_finite() };
        if !is_shown {
            continue;
        }
        // Whole pixels leave no seams. No bar is under a pixel wide or high, so that a rare value shows.
        let (mut left, mut right) = (from.min(to).round(), from.max(to).round());
        if left == right {
            left = from.midpoint(to).floor();
            right = left + 1.0;
        }
        if (to - from).abs() >= 7.0 * stage.look.scale {
            right -= stage.look.scale.round().max(1.0);
        }
        let is_up = (value > 0.0) == (view.y.from < view.y.to);
        let [top, bottom] = if is_up { [end.min(base - 1.0), base] } else { [base, end.max(base + 1.0)] };
        match marks.last_mut() {
            Some(Mark { edges, .. }) if edges[0] == left => {
                *edges = [left, top.min(edges[1]), right.max(edges[2]), bottom.max(edges[3])]
            }
            _ => marks.push(Mark {
                kind: MarkKind::Rect as u32,
                color: subject.colors[0].word(),
                at: 0,
                spare: 0,
                edges: [left, top, right, bottom],
            }),
        }
    }
    stage.marks(&marks.into(), 1.0).await?;
    Ok(Drawn {
        masked: Some(Masked::Count(Later::Here(vec![*masked]))),
        grid: stage.keeps_grids().then(|| grid.clone()),
        key: None,
    })
}
