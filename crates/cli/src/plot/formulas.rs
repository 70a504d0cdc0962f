//! `plot field`, `plot shape` and `plot curve`.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use warpweft_expr::{self as expr, Evaluator, Formula, Inputs, Shape};
use warpweft_viz::{Axis, AxisScale, Curve, Engine, Field, Gpu, Heatmap, Mask, Samples, View};

use super::arguments::{Common, OfFormula, refuse};
use super::condition::Condition;
use super::style::{Side, contoured, with_sides};
use super::{Plot, solid};
use crate::formula;
use crate::output::note;

/// The operations, counted as if at every pixel, that the CPU does in about the time that a GPU takes to start.
/// Intervals spare a flat shape most of them.
const FIELD_WORK: f64 = 1e10;
const SHAPE_WORK: f64 = 2e11;
/// The points that are evaluated at a time in f64.
const BAND: usize = 1 << 18;

/// A formula with one output, whose other variables than its axes have values.
pub(super) struct Typed {
    pub(super) formula: Formula,
    pub(super) parameters: Vec<(String, f64)>,
    condition: Option<Condition>,
}

impl Typed {
    fn new(of: &OfFormula, axes: &[&str]) -> Result<Self> {
        let mut parameters = formula::parameters(&of.common.set)?;
        let is_flat = parameters.iter().all(|(name, _)| name != "x" && name != "y");
        ensure!(is_flat, "--set cannot give x or y a value, since they are the axes");
        let set = parameters.iter().map(|(name, _)| name.as_str());
        let known: Vec<&str> = axes.iter().copied().chain(set).collect();
        let advice = "--set NAME=VALUE gives a value to a name that is no axis";
        let formula = formula::read(&of.formula, &known).map_err(|error| match error.downcast_ref() {
            Some(cause) if formula::is_unknown_name(cause) => anyhow!("{error}\n{advice}"),
            _ => error,
        })?;
        if let Some(name) = formula.variables().iter().find(|name| !known.contains(&name.as_str())) {
            return Err(anyhow!("`{name}` has no value; {advice}"));
        }
        let outputs = formula.outputs();
        ensure!(outputs.len() == 1, "a plot shows one value, but the formula has {}", outputs.join(", "));
        let condition =
            of.common.condition.as_ref().map(|text| Condition::new(text, &known, None)).transpose()?;
        let used = [formula.variables(), condition.as_ref().map_or(&[], Condition::variables)].concat();
        formula::keep_used(&mut parameters, &used, &[]);
        Ok(Self { formula, parameters, condition })
    }

    /// The formula with its value's text passed through `wrap`, which may use the axes.
    pub(super) fn rewritten(&self, wrap: impl Fn(&str) -> String) -> Result<Formula> {
        // A printed formula defines its shared parts first, and ends with its output.
        let text = self.formula.to_string();
        let (shared, value) = text.split_at(text.rfind(';').map_or(0, |end| end + 1));
        let known = self.parameters.iter().map(|(name, _)| name.as_str()).chain(["x", "y", "z"]);
        Ok(Formula::parse_with(&format!("{shared}{}", wrap(value)), known)?)
    }

    /// Opens a GPU under `auto`, if the picture takes more operations than `work`.
    pub(super) fn choose(&self, engine: &mut Engine, common: &Common, work: f64) -> Result<()> {
        let usual = 800.0 * 600.0 * f64::from(common.pixel_scale.unwrap_or(1.0)).powi(2);
        let pixels = common.size.map_or(usual, |[width, height]| f64::from(width * height));
        if *engine == Engine::Auto && pixels * self.formula.operations() as f64 > work {
            *engine = crate::device::Choice::Auto.open_quietly()?.as_gpu().into();
        }
        Ok(())
    }

    pub(super) fn shape(&self, axes: &[&str], gpu: Option<&Gpu>) -> expr::Result<Shape> {
        let mut shape = Shape::with_axes(&self.formula, axes, gpu)?;
        self.parameters.iter().try_for_each(|(name, value)| shape.set(name, *value).map(drop))?;
        Ok(shape)
    }

    /// The value at the centre of each pixel, in f64 and then through `narrow`.
    fn sample<T>(&self, view: &View, narrow: fn(f64) -> T) -> Result<Vec<T>> {
        let centres = |axis: Axis, len: u32| {
            (0..len).map(|pixel| axis.at((f64::from(pixel) + 0.5) / f64::from(len))).collect::<Vec<_>>()
        };
        let (xs, mut ys) = (centres(view.x(), view.width()), centres(view.y(), view.height()));
        ys.reverse();
        let evaluator = Evaluator::new(&self.formula, None)?;
        let mut all = Vec::with_capacity(xs.len() * ys.len());
        for band in ys.chunks(BAND.div_ceil(xs.len())) {
            let y: Vec<f64> = band.iter().flat_map(|&y| std::iter::repeat_n(y, xs.len())).collect();
            let inputs = Inputs::default().column("x", &xs.repeat(band.len()).into()).column("y", &y.into());
            let inputs =
                self.parameters.iter().fold(inputs, |all, (name, value)| all.parameter(name, *value));
            let mut values = evaluator.run(&inputs)?.into_buffer().to_vec()?;
            if let Some(condition) = &self.condition {
                let holds = condition.holds(&inputs, values.len())?;
                values
                    .iter_mut()
                    .zip(holds)
                    .filter(|(_, holds)| !holds)
                    .for_each(|(value, _)| *value = f64::NAN);
            }
            all.extend(values.into_iter().map(narrow));
        }
        Ok(all)
    }

    fn sample_on(&self, gpu: &Gpu, view: &View) -> expr::Result<warpweft_viz::Buffer<f32>> {
        let ([left, right], [bottom, top]) = (view.x().limits(), view.y().limits());
        let grid = Inputs::new()
            .axis("x", expr::Axis::centers(left..right, view.width().into()))
            .axis("y", expr::Axis::centers(top..bottom, view.height().into()));
        let inputs =
            self.parameters.iter().fold(grid, |all, (name, value)| all.parameter(name, *value as f32));
        Ok(Evaluator::new(&self.formula, gpu)?.run(&inputs)?.into_buffer())
    }
}

/// The ends that are given, and for the others those of `usual`, moved on if the given end lies beyond them.
pub(super) fn complete(limits: [Option<f64>; 2], usual: [f64; 2]) -> [f64; 2] {
    let beyond = |end: f64| (usual[1] - usual[0]).max(end.abs());
    match limits {
        [Some(from), None] if from >= usual[1] => [from, from + beyond(from)],
        [None, Some(to)] if to <= usual[0] => [to - beyond(to), to],
        [from, to] => [from.unwrap_or(usual[0]), to.unwrap_or(usual[1])],
    }
}

/// The axes, which run `reach` to each side of zero unless the options say otherwise, and a coarse view of them.
fn plane(of: &OfFormula, reach: f64) -> Result<([Side; 2], View)> {
    refuse("a flat plot", &[("--turn", of.turn.is_some()), ("--zlim", of.zlim.is_some())])?;
    let mut sides = of.common.sides([Some("x".into()), Some("y".into())], [false; 2], None)?;
    let [x, y] = sides.each_mut().map(|side| {
        let [from, to] = match side.scale {
            AxisScale::Log if side.limits.contains(&None) => {
                let powers = complete(side.limits.map(|end| end.map(f64::log10)), [-1.0, 1.0]);
                [0, 1].map(|end| side.limits[end].unwrap_or(10f64.powf(powers[end])))
            }
            _ => complete(side.limits, [-reach, reach]),
        };
        side.limits = [Some(from), Some(to)];
        Axis::new(from, to, side.scale)
    });
    Ok((sides, View::new(x.context("--xlim")?, y.context("--ylim")?, 61, 59)))
}

/// Whether f32 tells apart so many `steps` between two numbers.
pub(super) fn fits_f32([from, to]: [f64; 2], steps: f64) -> bool {
    let size = from.abs().max(to.abs());
    (1e-30..1e30).contains(&size) && (to - from).abs() > steps * size * f64::from(f32::EPSILON)
}

pub(super) fn field(of: &OfFormula, engine: &mut Engine) -> Result<Plot> {
    let (common, (sides, coarse)) = (&of.common, plane(of, 1.0)?);
    let typed = Arc::new(Typed::new(of, &["x", "y"])?);
    if typed.formula.is_equation() {
        note("note: this is an equation, so its value is the left side minus the right");
    }
    let label = typed.formula.outputs().first().filter(|name| *name != "value").cloned();
    let is_linear = sides.iter().all(|side| side.scale == AxisScale::Linear);
    let values = typed.sample(&coarse, |value| value)?;
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let range = finite().reduce(f64::min).zip(finite().reduce(f64::max));
    let needs_doubles =
        range.is_some_and(|(low, high)| (low, high) != (0.0, 0.0) && !fits_f32([low, high], 4096.0));
    let [[left, right], [bottom, top]] = [coarse.x().limits(), coarse.y().limits()];

    if needs_doubles && is_linear {
        // A field's samples are f32, so these go in a matrix with a cell for each pixel that the field would have.
        let blank = Field::new(|samples| {
            Ok(vec![0.0; samples.view().width() as usize * samples.view().height() as usize].into())
        });
        let is_even = !common.bare && (1.0 / 3.0..=3.0).contains(&((right - left) / (top - bottom)).abs());
        let blank = with_sides(contoured!(blank, common, label.clone()), &sides).equal_aspect(is_even);
        let view = common.dress(blank).gpu(false).render()?.report().view();
        let map =
            Heatmap::new(typed.sample(&view, |value| value)?, view.height() as usize, view.width() as usize);
        let map = contoured!(map.extent(left, right, bottom, top), common, label);
        return Ok(with_sides(map, &sides).equal_aspect(is_even).into());
    }
    if needs_doubles && range.is_some_and(|(low, high)| low != high) {
        note("warning: on log axes the values are rounded to 32-bit floats, which cannot hold these well");
    }
    let suits_gpu = is_linear
        && typed.condition.is_none()
        && [[left, right], [bottom, top]].into_iter().all(|limits| fits_f32(limits, 1e5));
    if suits_gpu {
        typed.choose(engine, common, FIELD_WORK)?;
    }
    let field = Field::new(move |samples| match samples.gpu().filter(|_| suits_gpu) {
        Some(gpu) => Ok(typed.sample_on(gpu, samples.view())?),
        None => Ok(typed.sample(samples.view(), |value| value as f32)?.into()),
    });
    Ok(with_sides(contoured!(field, common, label), &sides).into())
}

/// Refuses what shapes and curves cannot do, since they are traced in f32 on an even lattice.
fn check_traced(of: &OfFormula, kind: &str) -> Result<()> {
    let common = &of.common;
    refuse(kind, &[&[("--where", common.condition.is_some())][..], &common.of_colors()].concat())?;
    ensure!(
        common.log.is_empty(),
        "a {kind} cannot have log axes; `plot field --contours 0` draws its outline on them"
    );
    Ok(())
}

fn traced_plane(of: &OfFormula, reach: f64) -> Result<[Side; 2]> {
    let (sides, coarse) = plane(of, reach)?;
    let pixels = of.common.size.unwrap_or([800, 600]);
    ensure!(
        fits_f32(coarse.x().limits(), pixels[0].into()) && fits_f32(coarse.y().limits(), pixels[1].into()),
        "shapes and curves are traced in 32-bit floats, which cannot tell these pixels apart; \
         `plot field --contours 0` computes in 64 bits"
    );
    Ok(sides)
}

fn lattice(samples: &Samples) -> expr::View {
    let view = samples.view();
    let ([left, right], [bottom, top]) = (view.x().limits(), view.y().limits());
    expr::View::new(view.width(), view.height()).x(left, right).y(bottom, top)
}

pub(super) fn shape(of: &OfFormula, engine: &mut Engine) -> Result<Plot> {
    check_traced(of, "shape")?;
    let typed = Typed::new(of, &["x", "y", "z"])?;
    if typed.formula.variable_index("z").is_ok() && typed.parameters.iter().all(|(name, _)| name != "z") {
        return solid::solid(of, typed, engine);
    }
    let sides = traced_plane(of, 1.0)?;
    typed.choose(engine, &of.common, SHAPE_WORK)?;
    let mask = Mask::new(move |samples| {
        let inside = typed.shape(&["x", "y"], samples.gpu())?.render(&expr::Mask::new(lattice(samples)))?;
        if inside.to_vec()?.iter().all(|&inside| inside == 0.0) {
            note("warning: nothing of the shape is in view; try --xlim and --ylim");
        }
        Ok(inside)
    });
    Ok(with_sides(mask, &sides).into())
}

pub(super) fn curve(of: &OfFormula, engine: &mut Engine) -> Result<Plot> {
    check_traced(of, "curve")?;
    let (sides, mut typed) = (traced_plane(of, 5.0)?, Typed::new(of, &["x", "y"])?);
    // `sin(x)` means its graph, not the upright lines where it is zero.
    if !typed.formula.is_equation() && typed.formula.variable_index("y").is_err() {
        typed.formula = typed.rewritten(|value| format!("y - ({value})"))?;
        note("note: this is no equation, so it is drawn as y = FORMULA");
    }
    typed.choose(engine, &of.common, SHAPE_WORK)?;
    let curve = Curve::new(move |samples| {
        let picture = expr::Curve::new(lattice(samples)).reach(samples.reach().min(16.0));
        let distances = typed.shape(&["x", "y"], samples.gpu())?.render(&picture)?;
        if !distances.to_vec()?.iter().any(|&distance| distance < 1.0) {
            note(
                "warning: the two sides cross nowhere in view; try --xlim and --ylim. Where they only touch, nothing is drawn",
            );
        }
        Ok(distances)
    });
    Ok(with_sides(curve, &sides).grid_lines(!of.common.bare).into())
}
