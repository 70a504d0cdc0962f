//! The cases that evaluate a typed-in formula: three wells and some ripples.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{SystemTime, UNIX_EPOCH},
};

use warpweft_expr::{Axis, Evaluator, Formula, Inputs, Tier};
use warpweft_tensor::{Device, Tensor, runtime::Buffer};

use crate::{
    Case, Failure,
    case::{sampled_error, values},
};

const WIDTH: u64 = 1920;
const HEIGHT: u64 = 1080;
const POINTS: usize = 1 << 24;

/// The formula with its wells made `depth` times as deep.
fn text(depth: f64) -> String {
    let [a, b, c] = [3.0, 1.0, 0.5].map(|mass| mass * depth);
    format!(
        "-{a}/sqrt((x-0.2)^2 + (y+0.1)^2 + 0.01) - {b}/sqrt((x+0.6)^2 + (y-0.4)^2 + 0.02) \
         - {c}/sqrt((x-0.7)^2 + (y-0.6)^2 + 0.03) + 0.2*sin(6*x + 2*y)*cos(5*y - x)*exp(-0.5*(x^2 + y^2)) \
         + 0.1*tanh(3*x*y) + 0.05*ln(1 + x^4 + y^4)"
    )
}

fn exact(depth: f64, x: f64, y: f64) -> f64 {
    let well = |mass: f64, across: f64, up: f64, soft: f64| mass / (across * across + up * up + soft).sqrt();
    let wells = well(3.0, x - 0.2, y + 0.1, 0.01)
        + well(1.0, x + 0.6, y - 0.4, 0.02)
        + well(0.5, x - 0.7, y - 0.6, 0.03);
    let ripples = 0.2 * (6.0 * x + 2.0 * y).sin() * (5.0 * y - x).cos() * (-0.5 * (x * x + y * y)).exp();
    -depth * wells + ripples + 0.1 * (3.0 * x * y).tanh() + 0.05 * (1.0 + x.powi(4) + y.powi(4)).ln()
}

/// With no `tier`, the evaluator chooses, as it does by default.
fn prepare(formula: &Formula, device: &Device, tier: Option<Tier>) -> Result<Evaluator, Failure> {
    let evaluator = Evaluator::new(formula, device.as_gpu())?;
    Ok(match tier.filter(|_| device.as_gpu().is_some()) {
        Some(tier) => evaluator.pin(tier)?,
        None => evaluator,
    })
}

/// As [`prepare`], and then keeps the formula in use until its tier will change no more.
fn settle(
    formula: &Formula,
    inputs: &Inputs,
    device: &Device,
    tier: Option<Tier>,
) -> Result<Evaluator, Failure> {
    let evaluator = prepare(formula, device, tier)?;
    for _ in 0..1_000_000 {
        if tier.is_some() || evaluator.tier() != Tier::Interpreted {
            return Ok(evaluator);
        }
        evaluator.run(inputs)?;
        device.synchronize()?;
    }
    Err("the formula is never compiled".into())
}

/// A case whose `run` gives an output and the depth that it is for.
fn case(
    device: &Device,
    run: impl Fn() -> Result<(Buffer<f32>, f64), Failure> + 'static,
    error: impl Fn(&[f32], f64) -> f64 + 'static,
) -> Case {
    let last = Rc::new(RefCell::new(None));
    let kept = last.clone();
    let start = move || {
        // Dropped first, so that the pool can lend its memory to this run.
        kept.take();
        run().map(|output| drop(kept.replace(Some(output))))
    };
    Case::custom(device, start, move || {
        let (output, depth) = last.take().ok_or("nothing has run")?;
        Ok(error(&output.to_vec()?, depth))
    })
}

fn pixels() -> Inputs {
    Inputs::new().axis("x", Axis::centers(-1.6..1.6, WIDTH)).axis("y", Axis::centers(0.9..-0.9, HEIGHT))
}

fn field_error(field: &[f32], depth: f64) -> f64 {
    let offset = |index: u64| (index as f64 + 0.5) / 600.0;
    sampled_error(field, |at| exact(depth, offset(at as u64 % WIDTH) - 1.6, 0.9 - offset(at as u64 / WIDTH)))
}

/// From new text to a finished field.
pub(crate) fn edit(device: &Device, tier: Option<Tier>) -> Result<Case, Failure> {
    // Drivers keep shaders on disk, so the constants must be new to them too.
    let (edits, on) =
        (Cell::new(SystemTime::now().duration_since(UNIX_EPOCH)?.subsec_micros()), device.clone());
    let run = move || {
        let depth = 1.0 + f64::from(edits.replace(edits.get() + 1)) / 1e6;
        let evaluator = prepare(&Formula::parse(&text(depth))?, &on, tier)?;
        Ok((evaluator.run(&pixels())?.into_buffer(), depth))
    };
    Ok(case(device, run, field_error).latency())
}

/// One more field of a formula that is not new.
pub(crate) fn frame(device: &Device, tier: Option<Tier>) -> Result<Case, Failure> {
    let evaluator = settle(&Formula::parse(&text(1.0))?, &pixels(), device, tier)?;
    Ok(case(device, move || Ok((evaluator.run(&pixels())?.into_buffer(), 1.0)), field_error).latency())
}

/// The value and the gradient at scattered points.
pub(crate) fn gradient(device: &Device, tier: Option<Tier>) -> Result<Case, Failure> {
    let column = || Tensor::rand([POINTS], device)?.mul(2.0)?.sub(1.0)?.eval();
    let (x, y) = (column()?, column()?);
    let (inputs, xs, ys) =
        (Inputs::new().column("x", &x.buffer()?).column("y", &y.buffer()?), values(&x)?, values(&y)?);
    let evaluator = settle(&Formula::parse(&text(1.0))?.with_gradient(["x", "y"])?, &inputs, device, tier)?;
    let expected = move |index: usize| {
        const STEP: f64 = 1e-6;
        let at = |dx, dy| exact(1.0, f64::from(xs[index % POINTS]) + dx, f64::from(ys[index % POINTS]) + dy);
        match index / POINTS {
            0 => at(0.0, 0.0),
            1 => (at(STEP, 0.0) - at(-STEP, 0.0)) / (2.0 * STEP),
            _ => (at(0.0, STEP) - at(0.0, -STEP)) / (2.0 * STEP),
        }
    };
    let run = move || Ok((evaluator.run(&inputs)?.into_buffer(), 1.0));
    Ok(case(device, run, move |rows, _| sampled_error(rows, &expected)))
}
