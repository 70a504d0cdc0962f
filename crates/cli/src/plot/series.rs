//! `plot line` and `plot hist`: a layer for each column and category.

use anyhow::{Result, ensure};
use warpweft_viz::{Color, Figure, Histogram, Line, Reduce, Scatter};

use super::arguments::{OfData, refuse};
use super::categories::Categories;
use super::choice::Chooser;
use super::input::{Columns, Input, Source};
use super::points::check_reduce;
use super::rows::{Chunk, Rows, is_whole};
use super::style::with_sides;
use super::{Numbers, Plot, gather, values};
use crate::output::note;

/// The rows of each category with its name, or all rows with none.
fn groups(rows: Rows, Categories { names, .. }: &Categories) -> Result<Vec<(Rows, Option<&str>)>> {
    if names.is_empty() {
        return Ok(vec![(rows, None)]);
    }
    Ok(rows.split(names.len())?.into_iter().zip(names.iter().map(|name| Some(name.as_str()))).collect())
}

/// What tells a layer from the others: its category, its column among `labels`, or both.
fn legend(category: Option<&str>, labels: &[String], column: usize) -> Option<String> {
    let parts: Vec<&str> =
        (labels.len() > 1).then(|| labels[column].as_str()).into_iter().chain(category).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

pub(super) fn line(of: &OfData) -> Result<Plot> {
    let unused = [
        ("--color", of.color.is_some()),
        ("--reduce", of.reduce.is_some()),
        ("--bins", of.bins.is_some()),
        ("--density", of.density),
        ("--shape", of.shape.is_some()),
    ];
    refuse("line", &[&unused[..], &of.common.of_colors()].concat())?;
    let source = Input::open(of)?.into_source()?;
    let mut chooser = Chooser::new(of, &source, !of.x.is_empty() && !of.y.is_empty())?;
    let (x, ys) = chooser.for_lines()?;
    let sides = chooser.sides(&[x], &ys, None)?;
    let labels: Vec<String> = ys.iter().map(|&y| source.label(y)).collect();
    // A line numbers its own samples, which is right if it has every row.
    let has_x = x.is_some() || of.by.is_some() || of.common.condition.is_some();
    let columns: Vec<_> = has_x.then_some(x).into_iter().chain(ys.into_iter().map(Some)).collect();
    let (rows, categories) = gather::columns(of, source, &columns)?;
    let mut groups = groups(rows, &categories)?;

    let (mut figure, mut first) = (Figure::new(), 0);
    // One line through many categories would join samples that do not belong together.
    if let Some((rows, name)) = groups.pop_if(|_| categories.has_other) {
        let data = rows.data()?;
        for (column, y) in data[1..].iter().enumerate() {
            let dots =
                Scatter::new(data[0].clone(), y.clone()).color(Color::rgb(170, 170, 170)).marker_size(2.5);
            figure = figure.layer(dots.label(legend(name, &labels, column).unwrap_or_default()));
        }
        first = labels.len();
    }
    for (rows, name) in groups {
        let mut data = rows.data()?;
        let x = has_x.then(|| data.remove(0));
        for (column, y) in data.into_iter().take(labels.len()).enumerate() {
            let line = x.iter().cloned().fold(Line::new(y), Line::x);
            figure = figure.layer(legend(name, &labels, column).into_iter().fold(line, Line::label));
        }
    }
    Ok(Plot { figure: with_sides(figure, &sides), numbers: Numbers::Layers(first) })
}

/// If the values in `column` are whole numbers, how many are missing.
fn gaps_among_integers(rows: &Rows, column: usize) -> Result<Option<usize>> {
    let mut gaps = Some(0);
    rows.pass(|chunk| {
        let count = |gaps, value: &f64| {
            if value.is_nan() { Some(gaps + 1) } else { is_whole(*value).then_some(gaps) }
        };
        gaps = gaps.and_then(|gaps| chunk[column].iter().try_fold(gaps, count));
        Ok(gaps.is_some())
    })?;
    Ok(gaps)
}

fn bars(of: &OfData, rows: &Rows, column: usize, weights: Option<usize>) -> Result<Histogram<'static>> {
    // An integer cannot be missing, so such rows are dropped here.
    let gaps = gaps_among_integers(rows, column)?;
    if let Some(gaps @ 1..) = gaps {
        note(format_args!("note: missing values left out: {gaps}"));
    }
    let pick = move |mut chunk: Chunk| {
        let mut picked = vec![std::mem::take(&mut chunk[column])];
        picked.extend(weights.map(|weights| std::mem::take(&mut chunk[weights])));
        if gaps > Some(0) {
            let present = |values: &Vec<f64>| {
                values.iter().zip(&picked[0]).filter(|(_, x)| !x.is_nan()).map(|(&value, _)| value).collect()
            };
            return picked.iter().map(present).collect();
        }
        picked
    };
    let stream = rows.stream(pick, gaps.is_some());
    let mut bars = Histogram::new(stream.column(0)).density(of.density);
    if weights.is_some() {
        bars = bars.weights(stream.column(1));
    }
    if let Some((bins, _)) = of.bins {
        bars = bars.bins(bins as usize);
    }
    Ok(of.reduce.into_iter().fold(bars, Histogram::reduce))
}

pub(super) fn hist(of: &OfData) -> Result<Plot> {
    let unused = [
        ("--shape", of.shape.is_some()),
        ("a second number in --bins", matches!(of.bins, Some((_, Some(_))))),
    ];
    refuse("hist", &[&unused[..], &of.common.of_colors()].concat())?;
    check_reduce(of, of.color.is_some() || !of.x.is_empty() && !of.y.is_empty())?;
    let adds = matches!(of.reduce, None | Some(Reduce::Count | Reduce::Sum));
    ensure!(adds || !of.density, "--density is made of counts or sums, so it takes no other --reduce");

    let is_named = !of.x.is_empty() || !of.y.is_empty();
    let input = Input::open(of)?;
    let source = if is_named || of.color.is_some() || of.by.is_some() || of.common.condition.is_some() {
        input.into_source()?
    } else {
        match input.prefer_array()? {
            Input::Array(array) => Source::Arrays(Columns::named(vec![("value".into(), array)])),
            other => other.into_source()?,
        }
    };
    let mut chooser = Chooser::new(of, &source, is_named)?;
    let (xs, weights) = chooser.for_bins()?;
    let reduction = values::name_of(of.reduce.unwrap_or(Reduce::Sum));
    let height =
        weights.filter(|_| !of.density).map(|weights| format!("{reduction} of {}", source.label(weights)));
    let labels: Vec<String> = xs.iter().map(|&x| source.label(x)).collect();
    let columns: Vec<_> = xs.iter().chain(&weights).copied().map(Some).collect();
    let sides = chooser.sides(&columns[..xs.len()], &[], height)?;
    let (rows, categories) = gather::columns(of, source, &columns)?;

    let mut figure = Figure::new();
    for (rows, name) in groups(rows, &categories)? {
        for column in 0..xs.len() {
            let bars = bars(of, &rows, column, weights.map(|_| xs.len()))?;
            figure = figure.layer(legend(name, &labels, column).into_iter().fold(bars, Histogram::label));
        }
    }
    Ok(with_sides(figure, &sides).into())
}
