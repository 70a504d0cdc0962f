//! `warpweft plot`: a file or a formula becomes a figure, and that a picture and its numbers.
//!
//! All that can be refused without the data is refused before it is read.

mod arguments;
mod categories;
mod choice;
mod condition;
mod dates;
mod files;
mod formulas;
mod gather;
mod input;
mod matrix;
mod points;
mod progress;
mod rows;
mod series;
mod solid;
mod style;
mod values;

use std::path::Path;

use anyhow::Result;
use warpweft_viz::{Engine, Figure, Grid};

pub(crate) use self::arguments::Arguments;
use self::arguments::Kind;
use self::files::Files;
use crate::device::Choice;
use crate::output::note;

/// A figure that is ready to render.
struct Plot {
    figure: Figure<'static>,
    numbers: Numbers,
}

/// What `--grid` writes.
enum Numbers {
    /// The grids of the figure's layers from this one on.
    Layers(usize),
    /// What the figure was made from.
    Given(Grid),
}

impl From<Figure<'static>> for Plot {
    fn from(figure: Figure<'static>) -> Self {
        Self { figure, numbers: Numbers::Layers(0) }
    }
}

pub(crate) fn run(Arguments { kind }: &Arguments, device: Choice) -> Result<()> {
    let (common, input) = match kind {
        Kind::Heatmap(of) | Kind::Scatter(of) | Kind::Line(of) | Kind::Hist(of) => (&of.common, &*of.file),
        Kind::Field(of) | Kind::Shape(of) | Kind::Curve(of) => (&of.common, Path::new(&of.formula)),
    };
    let files = Files::new(common, input)?;
    common.check()?;
    let mut engine = match device {
        Choice::Auto => Engine::Auto,
        chosen => chosen.open()?.as_gpu().into(),
    };
    let Plot { figure, numbers } = match kind {
        Kind::Heatmap(of) if of.x.is_empty() && of.y.is_empty() && of.bins.is_none() => matrix::heatmap(of),
        Kind::Heatmap(of) => points::density(of, &engine),
        Kind::Scatter(of) => points::scatter(of),
        Kind::Line(of) => series::line(of),
        Kind::Hist(of) => series::hist(of),
        Kind::Field(of) => formulas::field(of, &mut engine),
        Kind::Shape(of) => formulas::shape(of, &mut engine),
        Kind::Curve(of) => formulas::curve(of, &mut engine),
    }?;
    let encoded = common.dress(figure).gpu(engine).keep_grids(common.grid.is_some()).encode(files.format)?;
    let report = encoded.report();
    report.remarks.iter().for_each(|remark| note(format_args!("note: {remark}")));
    if let Some(reason) = &report.fallback {
        note(format_args!("warning: the CPU stood in for the GPU: {reason}"));
    }
    files.write(&encoded, &numbers)?;
    note(format_args!("drawn on {}", report.gpu.as_deref().unwrap_or("the CPU")));
    Ok(())
}
