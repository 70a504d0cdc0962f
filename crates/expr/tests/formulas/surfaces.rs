//! Depths and normals, against the geometry of a ball and against symbolic gradients.

use warpweft_expr::{Camera, Formula, Result, Shape, Surface};
use warpweft_runtime::Gpu;

use crate::{
    intervals::{every_op, on_devices},
    shapes::{pixels, value},
};

on_devices!([cpu, gpu]:
    a_ball_under_both_cameras, the_near_depth_cuts_a_solid, every_op_has_its_normal);

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn assert_along(normal: [f32; 3], direction: [f64; 3], what: &str) {
    let length = dot(direction, direction).sqrt();
    let close =
        normal.iter().zip(direction).all(|(&found, along)| (f64::from(found) - along / length).abs() < 5e-3);
    assert!(close, "{what}: {normal:?} is not along {direction:?}");
}

fn a_ball_under_both_cameras(gpu: Option<&Gpu>) -> Result<()> {
    let shape = Shape::new(&Formula::parse("(x - 0.1)^2 + (y - 0.3)^2 + (z - 0.2)^2 = 0.49")?, gpu)?;
    // From along x with z upwards, y is to the right.
    let (eye, centre) = ([3.0, 0.0, 0.0], [0.1, 0.3, 0.2]);
    for perspective in [false, true] {
        let camera = if perspective {
            Camera::perspective(eye, [0.0; 3], 40.0)
        } else {
            Camera::orthographic(eye, [0.0; 3], 2.0)
        };
        let hits = pixels(
            gpu,
            &shape,
            &Surface::new(camera.up([0.0, 0.0, 1.0]).depths(1.0, 4.0), 37, 26).steps(70),
        )?;
        for (pixel, hit) in (0..).zip(hits) {
            let (right, up) = ((f64::from(pixel % 37) - 18.0) / 13.0, (12.5 - f64::from(pixel / 37)) / 13.0);
            let spread = 20f64.to_radians().tan();
            let (start, ray) = if perspective {
                (eye, [-1.0, right * spread, up * spread])
            } else {
                ([3.0, right, up], [-1.0, 0.0, 0.0])
            };
            let from_centre: [f64; 3] = std::array::from_fn(|axis| start[axis] - centre[axis]);
            let middle = -dot(from_centre, ray) / dot(ray, ray);
            let half_chord =
                (middle * middle - (dot(from_centre, from_centre) - 0.49) / dot(ray, ray)).sqrt();
            if half_chord.is_nan() {
                assert_eq!((hit.depth, hit.normal), (f32::INFINITY, [0.0; 3]));
            } else if half_chord > 0.03 {
                let depth = middle - half_chord;
                assert!((f64::from(hit.depth) - depth).abs() < 1e-3, "{hit:?} is not at {depth}");
                assert_along(
                    hit.normal,
                    std::array::from_fn(|axis| from_centre[axis] + depth * ray[axis]),
                    "the ball",
                );
            }
        }
    }
    Ok(())
}

fn the_near_depth_cuts_a_solid(gpu: Option<&Gpu>) -> Result<()> {
    let camera = Camera::orthographic([0.0, 0.0, 2.0], [0.0; 3], 2.0).depths(1.5, 3.0);
    let hits = pixels(gpu, &Shape::new(&Formula::parse("x - 0.5")?, gpu)?, &Surface::new(camera, 40, 40))?;
    for (pixel, hit) in hits.into_iter().enumerate() {
        assert_eq!(hit.depth, if pixel % 40 < 30 { 1.5 } else { f32::INFINITY });
        assert!(hit.depth.is_infinite() || hit.normal[2] > 0.999);
    }
    Ok(())
}

fn every_op_has_its_normal(gpu: Option<&Gpu>) -> Result<()> {
    let [x, y] = [0.7, 0.3];
    let camera = Camera::orthographic([x, y, 5.0], [x, y, 0.0], 1.0);
    for op in every_op(["x", "y", "x*y"]) {
        let formula = Formula::parse(&format!("z - {}", op.replace("acosh(x", "acosh(1 + x")))?;
        let hit = pixels(gpu, &Shape::new(&formula, gpu)?, &Surface::new(camera, 1, 1).steps(16))?[0];
        let slopes = ["x", "y", "z"]
            .map(|axis| formula.derivative(axis).map_or(0.0, |slope| value(&slope, [x, y, 0.0])));
        assert_along(hit.normal, slopes, &op);
        assert!((f64::from(hit.depth) - 5.0 - value(&formula, [x, y, 0.0])).abs() < 0.011, "{op}: {hit:?}");
    }
    Ok(())
}
