//! `plot scatter`, and `plot heatmap` of points.

use anyhow::{Context, Result, ensure};
use warpweft_viz::{Data, Engine, Figure, Heatmap, Reduce, Scatter};

use super::arguments::{OfData, refuse};
use super::choice::Chooser;
use super::input::Input;
use super::style::{Side, colored, contoured, with_sides};
use super::{Numbers, Plot, gather, values};
use crate::output::note;

/// A layer for each column along y, with their axes and what their colours mean.
struct Points {
    layers: Vec<Scatter<'static>>,
    sides: [Side; 2],
    color_label: Option<String>,
}

/// Refuses a reduction of values when there are none.
pub(super) fn check_reduce(of: &OfData, has_values: bool) -> Result<()> {
    let name = values::name_of(of.reduce.unwrap_or(Reduce::Count));
    ensure!(has_values || name == "count", "--reduce {name} needs --color COL, whose values it reduces");
    Ok(())
}

fn read(of: &OfData) -> Result<Points> {
    refuse("points", &[("--shape", of.shape.is_some()), ("--density", of.density)])?;
    check_reduce(of, of.color.is_some())?;
    let source = Input::open(of)?.into_source()?;
    let mut chooser = Chooser::new(of, &source, !of.x.is_empty() && !of.y.is_empty())?;
    let (x, ys) = chooser.for_points()?;
    let (sides, color) = (chooser.sides(&[x], &ys, None)?, chooser.color);
    let labels: Vec<String> = ys.iter().map(|&y| source.label(y)).collect();
    let color_label = color.map(|color| match of.reduce {
        Some(reduce) => format!("{} of {}", values::name_of(reduce), source.label(color)),
        None => source.label(color),
    });
    let columns: Vec<_> = [x].into_iter().chain(ys.iter().chain(&color).copied().map(Some)).collect();
    let (rows, categories) = gather::columns(of, source, &columns).inspect_err(|error| {
        if let Some(name) = of.color.as_ref().filter(|_| format!("{error:#}").contains("is no number")) {
            note(format_args!("note: --color takes numbers; for categories, use --by {name}"));
        }
    })?;
    let data = rows.data()?;
    let layer = |(y, label): (&Data<'static>, String)| {
        let (mut points, last) = (Scatter::new(data[0].clone(), y.clone()), data[data.len() - 1].clone());
        if let Some(reduce) = of.reduce {
            points = points.reduce(reduce);
        }
        match color {
            Some(_) => points.values(last),
            None if !categories.names.is_empty() => points.categories(last, &categories.names),
            None if ys.len() > 1 => points.label(label),
            None => points,
        }
    };
    Ok(Points { layers: data[1..].iter().zip(labels).map(layer).collect(), sides, color_label })
}

pub(super) fn scatter(of: &OfData) -> Result<Plot> {
    let common = &of.common;
    refuse(
        "scatter; heatmap takes it",
        &[("--bins", of.bins.is_some()), ("--contours", common.contours.is_some())],
    )?;
    ensure!(of.by.is_none() || of.y.len() <= 1, "--by and several -y both choose the colours; give one");
    if of.by.is_some() || of.y.len() > 1 {
        let options = [&[("--color", of.color.is_some())][..], &common.of_colors()].concat();
        refuse("a scatter whose colours tell categories or several -y apart", &options)?;
    }
    // Plain markers have no colour map, so one that is asked for is that of their density.
    let is_density = of.color.is_none() && common.of_colors().iter().any(|(_, is_given)| *is_given);
    let Points { layers, sides, color_label } = read(of)?;
    let mut figure = Figure::new();
    for points in layers {
        let points = if is_density { points.markers(false) } else { points };
        figure = figure.layer(colored!(points, common, color_label.clone()));
    }
    Ok(with_sides(figure, &sides).into())
}

pub(super) fn density(of: &OfData, engine: &Engine) -> Result<Plot> {
    let common = &of.common;
    refuse("heatmap", &[("--by", of.by.is_some()), ("a second -y", of.y.len() > 1)])?;
    let bins = of.bins.map(|(across, up)| values::size(&format!("{across}x{}", up.unwrap_or(across))));
    let bins = bins.transpose().map_err(anyhow::Error::msg).context("--bins")?;
    match bins {
        Some(_) => refuse("a heatmap with --bins", &common.of_log_axes())?,
        None => refuse("a heatmap of points without --bins", &[("--contours", common.contours.is_some())])?,
    }
    let Points { mut layers, sides, color_label } = read(of)?;
    let points = layers.remove(0).markers(false);
    let Some([across, up]) = bins else {
        return Ok(with_sides(colored!(points, common, color_label), &sides).into());
    };

    // A bare picture with a pixel for each bin gives the matrix.
    let tally = with_sides(points, &sides)
        .bare(true)
        .size(across, up)
        .keep_grids(true)
        .gpu(engine.clone())
        .render()?;
    let (report, view) = (tally.report(), tally.report().view());
    report.remarks.iter().for_each(|remark| note(format_args!("note: {remark}")));
    let grid = report.grid().context("the bins were not counted")?.clone();
    let ([left, right], [bottom, top]) = (view.x().limits(), view.y().limits());
    let map =
        Heatmap::new(grid.values().to_vec(), up as usize, across as usize).extent(left, right, bottom, top);
    let map = contoured!(map, common, color_label.or(Some("points per bin".into())));
    Ok(Plot { figure: with_sides(map, &sides), numbers: Numbers::Given(grid) })
}
