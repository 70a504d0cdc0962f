//! `plot shape` of a formula in x, y and z: finds the solid, and points a camera at it.

use anyhow::{Result, ensure};
use warpweft_expr::{Camera, Mask, Shape, Surface, View};
use warpweft_viz::{Engine, Solid};

use super::Plot;
use super::arguments::{OfFormula, refuse};
use super::formulas::{Typed, complete, fits_f32};
use super::style::numbers;
use crate::output::note;

const AXES: [&str; 3] = ["x", "y", "z"];
/// As `FIELD_WORK`: each pixel's ray takes many samples.
const WORK: f64 = 2e9;
/// The solid is sought in cubes about the origin, whose half sides are 2 to these powers, with so many samples a side.
const POWERS: std::ops::RangeInclusive<i32> = -4..=10;
const SAMPLES: u32 = 32;
/// Half the camera's angle of view across the shorter side of the picture, in degrees.
const HALF_ANGLE: f64 = 13.0;

type Point = [f64; 3];

/// Points inside the solid, each with the distance between samples there, or nothing if it has no end.
fn probe(shape: &Shape) -> Result<Option<Vec<(Point, f64)>>> {
    let mut inside = Vec::new();
    for power in POWERS {
        let reach = 2f64.powi(power);
        let step = 2.0 * reach / f64::from(SAMPLES);
        let at = |index: u32| (f64::from(index) + 0.5) * step - reach;
        for z in (0..SAMPLES).map(at) {
            let slice = View::new(SAMPLES, SAMPLES).x(-reach, reach).y(reach, -reach).z(z);
            let mask = shape.render(&Mask::new(slice))?.to_vec()?;
            for (index, _) in (0..).zip(mask).filter(|&(_, value)| value > 0.0) {
                let point = [at(index % SAMPLES), at(index / SAMPLES), z];
                let distance = point.iter().fold(0.0, |most, part| part.abs().max(most));
                if power == *POWERS.end() && distance > reach - step {
                    return Ok(None);
                }
                // The last cube has sampled the middle more finely.
                if power == *POWERS.start() || distance > reach / 2.0 {
                    inside.push((point, step));
                }
            }
        }
    }
    Ok(Some(inside))
}

fn bounds(points: &[(Point, f64)]) -> [[f64; 2]; 3] {
    [0, 1, 2].map(|axis| {
        let ends = || points.iter().flat_map(|(point, step)| [point[axis] - step, point[axis] + step]);
        [ends().reduce(f64::min).unwrap_or(-1.0), ends().reduce(f64::max).unwrap_or(1.0)]
    })
}

/// Whether the solid passes through a box well outside `bounds`, as a rod does that the larger cubes' samples miss.
fn goes_on(typed: &Typed, bounds: [[f64; 2]; 3]) -> Result<bool> {
    let walls = bounds.map(|[from, to]| [from - (to - from) / 2.0, to + (to - from) / 2.0]);
    for [across, up, out] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
        let shape = typed.shape(&[across, up, out].map(|axis| AXES[axis]), None)?;
        let ([left, right], [bottom, top]) = (walls[across], walls[up]);
        let face = View::new(4 * SAMPLES, 4 * SAMPLES).x(left, right).y(bottom, top);
        for wall in walls[out] {
            if shape.render(&Mask::new(face.z(wall)))?.to_vec()?.contains(&1.0) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
}

/// Cuts the solid to a box.
fn cut(typed: &mut Typed, ends: [[f64; 2]; 3]) -> Result<()> {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let [from, to] = ends[axis];
        format!("abs({} - ({:?})) - {:?}", AXES[axis], from.midpoint(to), (to - from).abs() / 2.0)
    });
    let walls = format!("max({x}, max({y}, {z}))");
    // Only a condition is 0 or 1 wherever it is tried.
    let is_condition = (1..=64).all(|trial| {
        let point: Vec<f64> =
            (1..=typed.formula.variables().len()).map(|at| ((trial * 7 + at * at) as f64).tan()).collect();
        typed.formula.at(&point).is_ok_and(|value| value == [0.0] || value == [1.0])
    });
    typed.formula = typed.rewritten(|value| match is_condition {
        true => format!("({value}) and {walls} < 0"),
        false => format!("max({value}, {walls})"),
    })?;
    Ok(())
}

pub(super) fn solid(of: &OfFormula, mut typed: Typed, engine: &mut Engine) -> Result<Plot> {
    let common = &of.common;
    refuse(
        "a solid, which has no axes",
        &[("--xlabel", common.xlabel.is_some()), ("--ylabel", common.ylabel.is_some())],
    )?;
    let given =
        [numbers("--xlim", &common.xlim)?, numbers("--ylim", &common.ylim)?, numbers("--zlim", &of.zlim)?];
    let found = match probe(&typed.shape(&AXES, None)?)? {
        Some(points) if goes_on(&typed, bounds(&points))? => None,
        found => found,
    };
    let points = found.as_deref().unwrap_or_default();
    let usual = bounds(points);
    let ends = [0, 1, 2].map(|axis| complete(given[axis], usual[axis]));
    for (axis, limits @ [from, to]) in AXES.into_iter().zip(ends) {
        ensure!(
            fits_f32(limits, 1000.0),
            "--{axis}lim: 32-bit floats cannot divide {from:?} to {to:?} into pixels"
        );
    }
    let centre = ends.map(|[from, to]| from.midpoint(to));
    let mut radius = distance(centre, ends.map(|[from, _]| from));
    if given != [[None; 2]; 3] || found.is_none() {
        cut(&mut typed, ends)?;
        if given == [[None; 2]; 3] {
            note(
                "note: no end of the solid was found, so it is cut at -1 and 1; --xlim, --ylim and --zlim move the cuts",
            );
        }
    } else if let Some(furthest) =
        points.iter().map(|&(point, step)| distance(centre, point) + step).reduce(f64::max)
    {
        radius = furthest;
    } else {
        note("warning: no part of the solid was found; --xlim, --ylim and --zlim say where to look");
    }

    // From 0,0 the camera looks along y, with x to the right and z upwards.
    let [(side, front), (rise, level)] =
        of.turn.unwrap_or([30.0, 25.0]).map(|angle| angle.to_radians().sin_cos());
    let (back, up) = ([side * level, -front * level, rise], [-side * rise, front * rise, level]);
    let range = radius / HALF_ANGLE.to_radians().sin();
    let eye = [0, 1, 2].map(|axis| centre[axis] + range * back[axis]);
    typed.choose(engine, common, WORK)?;
    let solid = Solid::new(move |samples| {
        let (width, height) = (samples.view().width(), samples.view().height());
        let tallness = (f64::from(height) / f64::from(width)).max(1.0);
        let degrees = 2.0 * (HALF_ANGLE.to_radians().tan() * tallness).atan().to_degrees();
        let camera = Camera::perspective(eye, centre, degrees)
            .up(up)
            .depths(range - 1.2 * radius, range + 1.2 * radius);
        Ok(typed.shape(&AXES, samples.gpu())?.render(&Surface::new(camera, width, height).steps(512))?)
    });
    Ok(solid.seen_from(eye, centre, up).build().into())
}
