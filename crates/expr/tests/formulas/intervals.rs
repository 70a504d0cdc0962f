//! Intervals hold every value, and their flags miss nothing.

use fastrand::Rng;
use warpweft_expr::{Evaluator, Formula, Inputs, Interval, Intervals, Result, Tier};
use warpweft_runtime::{Buffer, Gpu};

use crate::backends::{BASELINE, GPU};

/// Makes a test of each function of a device, for each device named.
macro_rules! on_devices {
    ($devices:tt: $($test:ident),* $(,)?) => {$(
        mod $test {
            crate::intervals::on_devices!(@each $test $devices);
        }
    )*};
    (@each $test:ident [$($device:ident),*]) => {$(
        #[test]
        fn $device() -> warpweft_expr::Result<()> {
            super::$test(crate::intervals::on_devices!(@$device))
        }
    )*};
    (@cpu) => { None };
    (@gpu) => { Some(&crate::backends::GPU) };
    (@baseline) => { Some(&crate::backends::BASELINE) };
}
pub(crate) use on_devices;

on_devices!([cpu, gpu, baseline]:
    hard_cases, every_op_holds_its_values, small_boxes_are_tight, a_wide_formula_with_two_outputs);

const UNARY: &str = "neg abs square sqrt sign not floor ceil trunc round round_away cbrt exp expm1 ln log1p log2 log10 \
                     sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc";
const BINARY: &str =
    "add sub mul div min max less less_equal equal not_equal and or compare pow atan2 hypot mod mod_euclid";

/// Each op on `a`, `b` and `c`.
pub(crate) fn every_op([a, b, c]: [&str; 3]) -> Vec<String> {
    let unary = UNARY.split_whitespace().map(|op| format!("{op}({a})"));
    let binary = BINARY.split_whitespace().map(|op| format!("{op}({a}, {b})"));
    unary.chain(binary).chain([format!("if({a}, {b}, {c})")]).collect()
}

fn over(gpu: Option<&Gpu>, formula: &Formula, sides: &[[f32; 2]]) -> Result<Vec<Interval>> {
    let ranges = Intervals::new(formula, gpu)?.evaluate(&sides.to_vec().into())?;
    assert_eq!(ranges.gpu().as_ref(), gpu);
    Ok(ranges.to_vec()?)
}

fn hard_cases(gpu: Option<&Gpu>) -> Result<()> {
    let one = |text: &str, sides: &[[f32; 2]]| {
        Ok::<_, warpweft_expr::Error>(over(gpu, &Formula::parse(text)?, sides)?[0])
    };
    let across_zero = one("abs(1/x)", &[[-1.0, 2.0]])?;
    assert!(
        across_zero.contains(0.5) && across_zero.contains(f32::INFINITY) && across_zero.maybe_undefined()
    );
    let pole = one("tan(x)", &[[1.5, 1.6]])?;
    assert!(pole.contains(-1e30) && pole.contains(1e30) && pole.maybe_discontinuous());
    assert!(one("mod(a, b)", &[[2.0, 2.0], [2.0, 2.0]])?.contains(0.0));
    let cone = one("sqrt(x^2 + y^2)", &[[-3.0, 3.0], [-4.0, 4.0]])?;
    assert!(cone.low == 0.0 && (5.0..5.0001).contains(&cone.high) && !cone.maybe_undefined());
    assert!(one("ln(x)", &[[-2.0, -1.0]])?.is_empty() && one("x + 1", &[[2.0, 1.0]])?.is_empty());
    assert!(one("x", &[[f32::NAN, 1.0]])?.maybe_undefined());
    // A constant that no float holds is itself an interval.
    assert!(one("x - 0.1", &[[0.1, 0.1]])?.contains((f64::from(0.1f32) - 0.1) as f32));
    // A branch that never wins has no say.
    assert!(!one("min(x, floor(x) + 5)", &[[0.5, 1.5]])?.maybe_discontinuous());
    Ok(())
}

fn number(rng: &mut Rng) -> f32 {
    const SPECIAL: [f32; 12] =
        [0.0, 0.0, 1.0, 1.0, 0.5, 2.0, 3.0, 1.570_796_4, 88.7, 1e-18, 3e38, f32::INFINITY];
    let size = match rng.u8(..4) {
        0 => SPECIAL[rng.usize(..SPECIAL.len())],
        1 => 10f32.powf(24.0 * rng.f32() - 12.0),
        _ => 4.0 * rng.f32(),
    };
    if rng.bool() { size } else { -size }
}

fn side(rng: &mut Rng) -> [f32; 2] {
    let first = number(rng);
    let second = match rng.u8(..4) {
        0 => first,
        1 => first * (1.0 + 0.1 * rng.f32()),
        2 => first + rng.f32(),
        _ => number(rng),
    };
    [first.min(second), first.max(second)]
}

/// An end, a point between the ends, or a round number if one lies there.
fn sample(rng: &mut Rng, [low, high]: [f32; 2]) -> f32 {
    let [from, to] = [low, high].map(|end| end.clamp(-1e6, 1e6));
    let between = from + (to - from) * rng.f32();
    [low, high, between, between.round(), 0.0][rng.usize(..5)].clamp(low, high)
}

/// The jump that is left after closing in on the steepest place between two points.
fn jump(value: impl Fn([f64; 3]) -> f64, mut from: [f64; 3], mut to: [f64; 3]) -> f64 {
    let (mut first, mut last) = (value(from), value(to));
    for _ in 0..200 {
        let middle = std::array::from_fn(|axis| from[axis].midpoint(to[axis]));
        match value(middle) {
            at if (at - first).abs() > (at - last).abs() => (to, last) = (middle, at),
            at => (from, first) = (middle, at),
        }
    }
    (first - last).abs() / first.abs().max(1.0)
}

fn every_op_holds_its_values(gpu: Option<&Gpu>) -> Result<()> {
    let mut rng = Rng::with_seed(4);
    // The second set gives each op operands that are NaN in part or all of a box.
    for text in [every_op(["x", "y", "z"]), every_op(["acos(x) - 1", "sqrt(y)", "z"])].concat() {
        let formula = Formula::parse(&text)?;
        let names = formula.variables().to_vec();
        let boxes: Vec<[[f32; 2]; 3]> = (0..192).map(|_| [(); 3].map(|()| side(&mut rng))).collect();
        let sides: Vec<_> = boxes.iter().flat_map(|sides| &sides[..names.len()]).copied().collect();
        let value = |point: [f64; 3]| formula.at(&point[..names.len()]).expect("the point fits")[0];
        for (sides, range) in boxes.iter().zip(over(gpu, &formula, &sides)?) {
            let points = [(); 12].map(|()| sides.map(|side| f64::from(sample(&mut rng, side))));
            for (point, value) in points.map(|point| (point, value(point))) {
                // Values too small for a normal float count as zero.
                let slack = f64::from(f32::MIN_POSITIVE);
                let held = f64::from(range.low) - slack <= value && value <= f64::from(range.high) + slack;
                let held = if value.is_nan() { range.maybe_undefined() } else { held };
                assert!(held, "{text} is {value} at {point:?}, but {range:?} over {sides:?}");
            }
            // At zero, a small power rises too steeply for halving to tell it from a jump.
            let moderate = points[..2].as_flattened().iter().all(|x| (1e-9..50.0).contains(&x.abs()));
            if moderate && !range.maybe_undefined() && !range.maybe_discontinuous() {
                let jump = jump(value, points[0], points[1]);
                assert!(
                    jump < 1e-3 || jump.is_nan(),
                    "{text} jumps by {jump}, but is {range:?} over {sides:?}"
                );
            }
        }
    }
    Ok(())
}

/// The padding covers the error of the GPU's own functions, which is what makes pruning exact.
#[test]
fn intervals_hold_what_the_gpu_computes() -> Result<()> {
    let mut rng = Rng::with_seed(5);
    let formula = Formula::parse(&every_op(["x", "y", "z"]).join(", "))?;
    // Within a few floats of each other, values differ less by the function than by its error.
    let sides: Vec<[f32; 2]> = (0..3 * 256)
        .map(|_| number(&mut rng).clamp(-1e38, 1e38))
        .map(|x| if x == 0.0 { [x; 2] } else { [x.next_down(), x.next_up().next_up()] })
        .collect();
    let inputs = formula.variables().iter().enumerate().fold(Inputs::new(), |inputs, (axis, name)| {
        let within = sides[axis..].iter().step_by(3).map(|&[low, high]| low.midpoint(high));
        inputs.column(name, &Buffer::from_vec(within.collect()))
    });
    let values = Evaluator::new(&formula, &*GPU)?.pin(Tier::Interpreted)?.run(&inputs)?;
    let ranges = over(Some(&GPU), &formula, &sides)?;
    for (output, op) in every_op(["x", "y", "z"]).iter().enumerate() {
        let own = ranges[output..].iter().step_by(formula.outputs().len());
        for ((value, range), sides) in values.row(output)?.to_vec()?.into_iter().zip(own).zip(sides.chunks(3))
        {
            let held = range.contains(value) || value.is_subnormal() && range.contains(0.0);
            assert!(
                held || value.is_nan() && range.maybe_undefined(),
                "{op} is {value}, but {range:?} over {sides:?}"
            );
        }
    }
    Ok(())
}

fn small_boxes_are_tight(gpu: Option<&Gpu>) -> Result<()> {
    for text in every_op(["x", "y", "z"]) {
        let formula = Formula::parse(&text)?;
        let centre =
            &[if text.starts_with("acosh") { 1.7 } else { 0.7 }, 0.3, 2.0][..formula.variables().len()];
        let sides: Vec<_> = centre.iter().map(|&x| [x as f32 - 1e-4, x as f32 + 1e-4]).collect();
        let (range, value) = (over(gpu, &formula, &sides)?[0], formula.at(centre)?[0]);
        let clean = !range.maybe_undefined() && !range.maybe_discontinuous();
        assert!(clean && range.contains(value as f32) && range.high - range.low < 3e-3, "{text}: {range:?}");
    }
    Ok(())
}

/// A formula in which `terms` values are live at once, as each is used in a sum and again in a product.
pub(crate) fn wide(terms: usize) -> String {
    let each = |separator| {
        (1..=terms).map(|k| format!("(1 + (x + {k}*y)/{terms}/{terms})")).collect::<Vec<_>>().join(separator)
    };
    format!("({}) / {terms} - {}", each(" + "), each(" * "))
}

fn a_wide_formula_with_two_outputs(gpu: Option<&Gpu>) -> Result<()> {
    let formula = Formula::parse(&format!("{}, x - y", wide(40)))?;
    let points: Vec<[f32; 2]> = (0..200).map(|at| [at as f32 / 100.0, 1.0 - at as f32 / 50.0]).collect();
    let mut sides = vec![[0.0; 2]];
    sides.extend(points.as_flattened().iter().map(|&x| [x, x]));
    let ranges = Intervals::new(&formula, gpu)?.evaluate(&Buffer::from_vec(sides).slice(1..)?)?.to_vec()?;
    assert_eq!(ranges.len(), 400);
    for (point, ranges) in points.iter().zip(ranges.chunks(2)) {
        for (value, range) in formula.at(&point.map(f64::from))?.into_iter().zip(ranges) {
            assert!(range.contains(value as f32) && range.high - range.low < 1e-3, "{value} and {range:?}");
        }
    }
    Ok(())
}

#[test]
fn results_larger_than_a_binding_are_cut_between_outputs() -> Result<()> {
    let formula = Formula::parse("x, -x, 2x, 7, x + 1")?;
    let sides: Vec<[f32; 2]> = (0..80_000).map(|at| [at as f32; 2]).collect();
    assert_eq!(over(Some(&BASELINE), &formula, &sides)?, over(None, &formula, &sides)?);
    Ok(())
}

#[test]
fn a_capture_reads_its_boxes_at_each_replay() -> Result<()> {
    let boxes = Buffer::upload(&GPU, &[[1.0, 2.0]])?;
    let (capture, ranges) = Intervals::new(&Formula::parse("-x")?, &*GPU)?.capture(&boxes)?;
    boxes.write(&[[3.0, 4.0]])?;
    capture.replay()?;
    assert_eq!(
        ranges.to_vec()?.iter().map(|range| [range.low, range.high]).collect::<Vec<_>>(),
        [[-4.0, -3.0]]
    );
    Ok(())
}

#[test]
fn boxes_must_fit_the_formula() -> Result<()> {
    let intervals = Intervals::new(&Formula::parse("x + y")?, &*GPU)?;
    assert!(pollster::block_on(intervals.evaluate_async(&Vec::new().into()))?.is_empty());
    let error = intervals.evaluate(&vec![[0.0; 2]; 3].into()).unwrap_err();
    assert_eq!(error.to_string(), "3 sides are no whole number of boxes of 2 variables");
    assert!(Intervals::new(&Formula::parse("2")?, None).unwrap_err().to_string().contains("a variable"));
    Ok(())
}
