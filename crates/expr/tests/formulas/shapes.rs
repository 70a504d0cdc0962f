//! Masks, and what all pictures of shapes share: pruning changes no pixel.

use fastrand::Rng;
use warpweft_expr::{
    Camera, Curve, Formula, Intervals, Mask, Picture, Result, Shape, Surface, View, internal::Tuning,
};
use warpweft_runtime::{
    AdapterKind, Gpu,
    wgpu31::{self, Record},
};

use crate::{
    backends::{BASELINE, GPU, SMALL_BINDING},
    intervals::{on_devices, wide},
};

on_devices!([cpu, gpu, baseline]: masks_match_the_formula, parameters_are_data, pruning_changes_no_mask);
// A software driver takes seconds to compile each of their shaders, which have no path for optional features.
on_devices!([cpu, gpu]: pruning_changes_no_curve_or_surface);

/// The pixels of `picture`, which must have been made on `gpu`.
pub(crate) fn pixels<P: Picture>(gpu: Option<&Gpu>, shape: &Shape, picture: &P) -> Result<Vec<P::Pixel>> {
    let pixels = shape.render(picture)?;
    assert_eq!(pixels.gpu().as_ref(), gpu);
    Ok(pixels.to_vec()?)
}

/// A picture's size, and its ranges of x and y.
#[derive(Clone, Copy)]
pub(crate) struct Frame(pub(crate) [u32; 2], pub(crate) [f64; 2], pub(crate) [f64; 2]);

impl Frame {
    pub(crate) fn view(self) -> View {
        let Self([width, height], x, y) = self;
        View::new(width, height).x(x[0], x[1]).y(y[0], y[1])
    }

    pub(crate) fn centres(self) -> impl Iterator<Item = [f64; 2]> {
        let Self([width, height], x, y) = self;
        let at = |index: u32, len: u32, from: f64, to: f64| {
            from + (f64::from(index) + 0.5) / f64::from(len) * (to - from)
        };
        (0..width * height)
            .map(move |pixel| [at(pixel % width, width, x[0], x[1]), at(pixel / width, height, y[1], y[0])])
    }
}

pub(crate) fn value(formula: &Formula, point: [f64; 3]) -> f64 {
    let ordered =
        formula.variables().iter().map(|name| point["xyz".find(name.as_str()).expect("it is an axis")]);
    formula.at(&ordered.collect::<Vec<_>>()).expect("the point fits")[0]
}

/// Holds every pixel that rounding does not decide to the formula in f64.
fn assert_mask(formula: &Formula, frame: Frame, mask: &[f32]) {
    assert_eq!(mask.len() as u32, frame.0[0] * frame.0[1]);
    for ([x, y], &pixel) in frame.centres().zip(mask) {
        let value = value(formula, [x, y, 0.0]);
        assert!(
            value.abs() < 1e-5 || pixel == f32::from(value < 0.0),
            "{pixel} at {x}, {y}, where it is {value}"
        );
    }
}

/// A union of discs and boxes, some with holes and some undefined in places.
fn scene(seed: u64, parts: usize, solid: bool) -> Result<Formula> {
    let mut rng = Rng::with_seed(seed);
    let parts = (0..parts).map(|_| {
        let [x, y, z] = ["x", "y", "z"].map(|axis| format!("({axis} - {:.3})", 2.0 * rng.f32() - 1.0));
        let (z, size) =
            (if solid { z } else { "(0)".into() }, 0.05 + (0.2 + 0.3 * f32::from(solid)) * rng.f32());
        let ball = format!("(sqrt({x}^2 + {y}^2 + {z}^2) - {size})");
        match rng.u8(..4) {
            0 => ball,
            1 => format!("max({ball}, -{ball} - 0.04)"),
            2 => format!("(max(abs{x}, abs{y}, abs{z}) - {size})"),
            _ => format!("max({ball}, if({x} < 0, {y}, -{y}))"),
        }
    });
    Formula::parse(&format!("min({}, sqrt(x + 0.9) + 0.1)", parts.collect::<Vec<_>>().join(", ")))
}

fn masks_match_the_formula(gpu: Option<&Gpu>) -> Result<()> {
    let frame = Frame([83, 45], [2.1, -1.3], [-1.7, 1.2]);
    let texts = [
        "x^2 + y^2 = 1",
        "sin(3x) * cos(4y) - 0.2",
        "ln(x) + y",
        "1/x - y",
        "mod(x, 0.7) - y^2",
        "x",
        "-1",
        "1",
        "0/0",
    ];
    for formula in
        texts.map(Formula::parse).into_iter().chain([scene(1, 12, false), Formula::parse(&wide(30))])
    {
        let formula = formula?;
        assert_mask(&formula, frame, &pixels(gpu, &Shape::new(&formula, gpu)?, &Mask::new(frame.view()))?);
    }
    // The centres of the diagonal lie on the boundary.
    let frame = Frame([32, 32], [-1.0, 1.0], [-1.0, 1.0]);
    for text in ["y < x", "y <= x", "y >= x and x > 0", "x < -0.5 or sqrt(x) < y", "x == y"] {
        let formula = Formula::parse(text)?;
        let holds: Vec<f32> = frame.centres().map(|[x, y]| value(&formula, [x, y, 0.0]) as f32).collect();
        assert_eq!(pixels(gpu, &Shape::new(&formula, gpu)?, &Mask::new(frame.view()))?, holds, "{text}");
    }
    Ok(())
}

fn parameters_are_data(gpu: Option<&Gpu>) -> Result<()> {
    let mut ball = Shape::with_axes(&Formula::parse("u^2 + v^2 + w^2 - (2r)^2")?, &["u", "v", "w"], gpu)?;
    for (r, w, radius) in [(0.25, 0.0, 0.5f32), (0.5, 0.6, 0.8), (0.1, 0.5, 0.0)] {
        let mask = pixels(gpu, ball.set("r", r)?, &Mask::new(View::new(100, 100).z(w)))?;
        let area = mask.iter().sum::<f32>() * 4.0 / 1e4;
        assert!(
            (area - std::f32::consts::PI * radius * radius).abs() < 0.01,
            "{area} for a radius of {radius}"
        );
    }
    Ok(())
}

fn assert_pruning_changes_nothing<P: Picture>(
    gpu: Option<&Gpu>,
    formula: &Formula,
    picture: &P,
) -> Result<()> {
    let shape = Shape::new(formula, gpu)?;
    let with = |tiles: &[u32], rest: Tuning| -> Result<Vec<f32>> {
        let shape = shape.tuned(Tuning { tiles: Some(tiles.into()), large_levels: Some(0), ..rest })?;
        Ok(bytemuck::pod_collect_to_vec(&pixels(gpu, &shape, picture)?))
    };
    let whole = with(&[], Tuning::default())?;
    assert!(whole.iter().any(|&pixel| pixel != whole[0]), "the picture shows something");
    assert!(with(&[64, 32, 16], Tuning::default())? == whole, "pruned");
    let cramped = Tuning { work: Some(1 << 15), bytes: Some(1 << 13), ..Tuning::default() };
    assert!(with(&[32], cramped)? == whole, "in many dispatches and little memory");
    assert!(with(&[32, 16], Tuning { arena: Some(150), ..Tuning::default() })? == whole, "with a tiny arena");
    Ok(())
}

fn pruning_changes_no_mask(gpu: Option<&Gpu>) -> Result<()> {
    assert_pruning_changes_nothing(gpu, &scene(2, 40, false)?, &Mask::new(View::new(90, 70)))?;
    let partly_wide = Formula::parse(&format!("min({}, max(x - 0.3, y, 0.1 - x))", wide(24)))?;
    assert_pruning_changes_nothing(gpu, &partly_wide, &Mask::new(View::new(64, 40)))
}

fn pruning_changes_no_curve_or_surface(gpu: Option<&Gpu>) -> Result<()> {
    assert_pruning_changes_nothing(gpu, &scene(3, 4, false)?, &Curve::new(View::new(32, 24)))?;
    let camera = Camera::perspective([1.0, 1.0, 3.0], [0.0; 3], 45.0).depths(1.5, 5.0);
    assert_pruning_changes_nothing(gpu, &scene(4, 4, true)?, &Surface::new(camera, 24, 20).steps(40))?;
    let partly_wide = Formula::parse(&format!("min(max({}, z), hypot(x, z - 1) - 0.3)", wide(20)))?;
    assert_pruning_changes_nothing(gpu, &partly_wide, &Surface::new(camera, 16, 8).steps(40))
}

/// The longest formula that is given to lavapipe, which ends long loops silently, and one that would be too long.
#[test]
fn loops_are_never_cut_short() -> Result<()> {
    for (terms, on_gpu) in [(3990, true), (4500, false)] {
        let sum: Vec<String> = (1..=terms).map(|k| format!("abs(x - {k}/{terms})")).collect();
        let formula = Formula::parse(&format!("({}) / {terms} - 0.8 + y", sum.join(" + ")))?;
        let (frame, tuning) =
            (Frame([5, 4], [-1.0, 1.0], [-1.0, 1.0]), Tuning { tiles: Some(vec![]), ..Tuning::default() });
        let mask = Shape::new(&formula, &*GPU)?.tuned(tuning)?.render(&Mask::new(frame.view()))?;
        let ranges = Intervals::new(&formula, &*GPU)?.evaluate(&vec![[0.0; 2]; 2].into())?;
        assert!(!on_gpu || mask.gpu().is_some() && ranges.gpu().is_some());
        assert_mask(&formula, frame, &mask.to_vec()?);
        let range = ranges.to_vec()?[0];
        assert!(
            range.contains(value(&formula, [0.0; 3]) as f32) && range.high - range.low < 1e-3,
            "{range:?}"
        );
    }
    Ok(())
}

/// Its cells and marks outgrow workgroup memory.
#[test]
fn a_long_tape_is_pruned_in_storage() -> Result<()> {
    let (formula, frame) = (scene(5, 260, false)?, Frame([48, 32], [-1.2, -0.2], [0.0, 0.7]));
    assert!(formula.operations() > 2100);
    // The large workgroup is the same source, which a software driver would take seconds to compile again.
    for large_levels in 0..=usize::from(GPU.info().kind != AdapterKind::Software) {
        let tuning =
            Tuning { tiles: Some(vec![32, 16]), large_levels: Some(large_levels), ..Tuning::default() };
        let shape = Shape::new(&formula, &*GPU)?.tuned(tuning)?;
        assert_mask(&formula, frame, &pixels(Some(&GPU), &shape, &Mask::new(frame.view()))?);
    }
    Ok(())
}

#[test]
fn a_picture_may_be_larger_than_a_binding() -> Result<()> {
    let formula = Formula::parse("abs(x - 0.3) + abs(y + 0.9) - 0.08")?;
    let frame = Frame([1001, (SMALL_BINDING / 4 / 1001) as u32 + 70], [-1.0, 1.0], [-1.0, 1.0]);
    let shape =
        Shape::new(&formula, &*BASELINE)?.tuned(Tuning { tiles: Some(vec![128]), ..Tuning::default() })?;
    assert_mask(&formula, frame, &pixels(Some(&BASELINE), &shape, &Mask::new(frame.view()))?);
    Ok(())
}

#[test]
fn a_picture_is_recorded_into_the_callers_encoder() -> Result<()> {
    let (formula, frame) = (scene(6, 8, false)?, Frame([40, 40], [-1.0, 1.0], [-1.0, 1.0]));
    let (capture, mask) = Shape::new(&formula, &*GPU)?.capture(&Mask::new(frame.view()))?;
    for _ in 0..2 {
        mask.write(&[7.0; 1600])?;
        let mut encoder = wgpu31::device(&GPU).create_command_encoder(&Default::default());
        capture.record(&mut encoder)?;
        wgpu31::queue(&GPU).submit([encoder.finish()]);
        assert_mask(&formula, frame, &mask.to_vec()?);
    }
    Ok(())
}

#[test]
fn mistakes_are_named() -> Result<()> {
    fn says<T>(result: Result<T>, words: &str) {
        let message = result.err().expect("it is refused").to_string();
        assert!(message.contains(words), "{message}");
    }
    let (view, mut shape) = (View::new(8, 8), Shape::new(&Formula::parse("x - radius")?, &*GPU)?);
    says(shape.set("raduis", 1.0)?.render(&Mask::new(view)), "no value is set for `radius`");
    says(shape.set("x", 1.0), "is an axis");
    shape.set("radius", 1.0)?;
    assert!(pollster::block_on(shape.render_async(&Curve::new(View::new(0, 8))))?.is_empty());
    says(shape.render(&Mask::new(View::new(u32::MAX, 1))), "over 32768 pixels");
    says(shape.render(&Mask::new(view.x(1.0, 1.0))), "no range");
    says(shape.render(&Mask::new(view.y(0.0, f64::NAN))), "no range");
    says(shape.render(&Mask::new(view.x(0.0, 1e300))), "not all finite");
    says(shape.render(&Curve::new(view).reach(f32::NAN)), "reach");
    let seen_by = |camera| shape.render(&Surface::new(camera, 8, 8));
    let camera = Camera::perspective([0.0, 0.0, 2.0], [0.0; 3], 40.0);
    says(seen_by(camera.up([0.0, 0.0, 1.0])), "line of sight");
    says(seen_by(camera.depths(2.0, 1.0)), "near depth");
    says(seen_by(Camera::perspective([0.0, 0.0, 2.0], [0.0; 3], 180.0)), "degrees");
    says(seen_by(Camera::orthographic([0.0; 3], [0.0; 3], 1.0)), "cannot look at");
    says(shape.render(&Surface::new(camera, 8, 8).steps(1)), "steps");
    says(Shape::new(&Formula::parse("x, y")?, None), "one output");
    says(Shape::with_axes(&Formula::parse("x")?, &["x", "x"], None), "different axes");
    says(Shape::new(&Formula::parse("x")?, None)?.capture(&Mask::new(view)), "on a GPU");
    Ok(())
}
