//! Distances to the curves of equations.

use std::f64::consts::PI;

use warpweft_expr::{Curve, Formula, Result, Shape};
use warpweft_runtime::Gpu;

use crate::{
    intervals::on_devices,
    shapes::{Frame, pixels},
};

on_devices!([cpu, gpu]:
    distances_are_in_pixels,
    no_line_crosses_a_jump,
    no_line_crosses_a_pole,
    a_curve_ends_with_its_domain
);

const REACH: f64 = 2.5;

/// Holds each pixel to `distance`, which is in pixels.
fn assert_curve(
    gpu: Option<&Gpu>,
    text: &str,
    frame: Frame,
    within: f64,
    distance: impl Fn(f64, f64) -> f64,
) -> Result<()> {
    let found = pixels(gpu, &Shape::new(&Formula::parse(text)?, gpu)?, &Curve::new(frame.view()))?;
    for ([x, y], found) in frame.centres().zip(found) {
        let expected = distance(x, y).min(REACH);
        assert!((f64::from(found) - expected).abs() <= within, "{text}: {found} at {x}, {y}, not {expected}");
    }
    Ok(())
}

/// The distance in pixels to the nearest of many points of a curve.
fn to_points(Frame(size, xs, ys): Frame, points: impl Iterator<Item = [f64; 2]>) -> impl Fn(f64, f64) -> f64 {
    let scale = [f64::from(size[0]) / (xs[1] - xs[0]), f64::from(size[1]) / (ys[1] - ys[0])];
    let points: Vec<_> = points.collect();
    move |x, y| {
        let squares = points
            .iter()
            .map(|point| ((point[0] - x) * scale[0]).powi(2) + ((point[1] - y) * scale[1]).powi(2));
        squares.fold(f64::INFINITY, f64::min).sqrt()
    }
}

fn distances_are_in_pixels(gpu: Option<&Gpu>) -> Result<()> {
    // The circle leaves the picture, and the lines pass through the corners of pixels.
    let frame = Frame([48, 32], [-1.5, 1.5], [-0.5, 1.5]);
    for text in ["x^2 + y^2 = 1", "1e12 * (x^2 + y^2 - 1)", "hypot(x, y) < 1"] {
        assert_curve(gpu, text, frame, 0.02, |x, y| 16.0 * (x.hypot(y) - 1.0).abs())?;
    }
    assert_curve(gpu, "y = x", frame, 0.01, |x, y| 16.0 * (y - x).abs() / 2f64.sqrt())?;
    assert_curve(gpu, "y = 0", frame, 0.01, |_, y| 16.0 * y.abs())
}

fn no_line_crosses_a_jump(gpu: Option<&Gpu>) -> Result<()> {
    // A step ends at the last edge of a pixel before its jump, which lies on an edge or between two.
    for frame in [Frame([32, 32], [-2.0, 2.0], [-2.0, 2.0]), Frame([37, 29], [-2.2, 1.9], [-2.3, 1.6])] {
        let steps = (-300..300).map(|at| (f64::from(at) + 0.5) / 100.0).map(|x| [x, x.floor()]);
        assert_curve(gpu, "y = floor(x)", frame, 1.01, to_points(frame, steps))?;
    }
    Ok(())
}

fn no_line_crosses_a_pole(gpu: Option<&Gpu>) -> Result<()> {
    // In the taller view the curve comes within a hundredth of a pixel of its poles.
    for top in [3.0, 500.0] {
        let frame = Frame([40, 24], [-4.1, 4.0], [-top, top]);
        let by_height = (-200..200).map(|at| (f64::from(at) / 160.0 * top).atan());
        let angles = by_height.chain((-100..100).map(|at| f64::from(at) / 64.0));
        let points = angles.flat_map(|angle| [-PI, 0.0, PI].map(|turn| [angle + turn, angle.tan()]));
        assert_curve(
            gpu,
            "y = tan(x)",
            frame,
            if top < 10.0 { 0.15 } else { 1.0 },
            to_points(frame, points),
        )?;
    }
    let frame = Frame([24, 24], [-1.0, 1.1], [-0.4, 0.4]);
    assert_curve(
        gpu,
        "y = 1/x",
        frame,
        0.1,
        to_points(
            frame,
            (800..1500).map(|at| f64::from(at) / 1e3).flat_map(|x| [[x, 1.0 / x], [-x, -1.0 / x]]),
        ),
    )
}

fn a_curve_ends_with_its_domain(gpu: Option<&Gpu>) -> Result<()> {
    let frame = Frame([40, 24], [-1.23, 1.3], [-0.31, 1.2]);
    let arc = (0..=300).map(|at| f64::from(at) / 300.0 * PI).map(|angle| [angle.cos(), angle.sin()]);
    assert_curve(gpu, "y = sqrt(1 - x^2)", frame, 1.0, to_points(frame, arc))
}
