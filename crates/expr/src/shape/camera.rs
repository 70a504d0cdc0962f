//! Pictures of solids.

use bytemuck::{Pod, Zeroable};

use super::{
    lattice::{Lattice, MAX_SIDE},
    picture::{Job, Kind, Picture, check_size, sealed::Sealed},
};
use crate::{Error, Result};

type Vector = [f64; 3];

/// Where a solid is seen from, and how much of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    eye: Vector,
    target: Vector,
    up: Vector,
    lens: Lens,
    depths: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Lens {
    Orthographic { height: f64 },
    Perspective { degrees: f64 },
}

impl Camera {
    /// Parallel rays from `eye` towards `target`, over a picture `height` units high.
    pub fn orthographic(eye: [f64; 3], target: [f64; 3], height: f64) -> Self {
        Self { eye, target, up: [0.0, 1.0, 0.0], lens: Lens::Orthographic { height }, depths: None }
    }

    /// Rays that spread from `eye` towards `target`, over `degrees` from the picture's bottom to its top.
    pub fn perspective(eye: [f64; 3], target: [f64; 3], degrees: f64) -> Self {
        Self { lens: Lens::Perspective { degrees }, ..Self::orthographic(eye, target, 0.0) }
    }

    /// Sets the direction that is upwards in the picture, which is `y` unless set.
    #[must_use]
    pub fn up(self, up: [f64; 3]) -> Self {
        Self { up, ..self }
    }

    /// Sets the depths between which the solid is sought: unless set, from the eye to twice the target's depth.
    #[must_use]
    pub fn depths(self, near: f64, far: f64) -> Self {
        Self { depths: Some([near, far]), ..self }
    }
}

/// Where a pixel's ray meets a solid. In a shader it is a `vec4<f32>`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// The formula's gradient at length 1, in the formula's own axes; zero if the ray meets nothing. Where there is
    /// no gradient, or the near depth cuts the solid, it points back along the ray.
    pub normal: [f32; 3],
    /// The distance from the eye along the line of sight; infinite if the ray meets nothing.
    pub depth: f32,
}

/// A [`Hit`] for each pixel of a camera's picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    camera: Camera,
    width: u32,
    height: u32,
    steps: Option<u32>,
}

impl Surface {
    /// A picture of square pixels. A side has at most 32,768.
    pub fn new(camera: Camera, width: u32, height: u32) -> Self {
        Self { camera, width, height, steps: None }
    }

    /// Sets how many points of each ray are tried, from 2 to 32,768: unless set, as many as the longer side has
    /// pixels. A part thinner than a step may be missed; one that is met is placed to a 64th of a step.
    #[must_use]
    pub fn steps(self, steps: u32) -> Self {
        Self { steps: Some(steps), ..self }
    }
}

impl Picture for Surface {
    type Pixel = Hit;
}

fn scaled(v: Vector, by: f64) -> Vector {
    v.map(|x| x * by)
}

fn sum(a: Vector, b: Vector) -> Vector {
    std::array::from_fn(|axis| a[axis] + b[axis])
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn length(v: Vector) -> f64 {
    v[0].hypot(v[1]).hypot(v[2])
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(otherwise())) }
}

impl Sealed for Surface {
    fn job(&self) -> Result<Job> {
        let Self { camera: Camera { eye, target, up, lens, depths }, width, height, steps } = *self;
        check_size(width, height)?;
        let layers = steps.unwrap_or(width.max(height).max(2));
        require((2..=MAX_SIDE).contains(&layers), || {
            format!("a ray has 2 to {MAX_SIDE} steps, not {layers}")
        })?;
        let sight = sum(target, scaled(eye, -1.0));
        require(length(sight).is_normal(), || format!("a camera at {eye:?} cannot look at {target:?}"))?;
        let forward = scaled(sight, length(sight).recip());
        let side = cross(forward, up);
        require(length(side) > 1e-9 * length(up), || {
            format!(
                "the camera's up, {up:?}, does not point across its line of sight; choose another with `up`"
            )
        })?;
        let [near, far] = depths.unwrap_or([0.0, 2.0 * length(sight)]);
        require(near < far, || format!("the camera's near depth, {near}, is not below its far one, {far}"))?;
        let span = match lens {
            Lens::Orthographic { height } => {
                require(height > 0.0, || format!("a camera's height is above 0, not {height}"))?;
                height
            }
            Lens::Perspective { degrees } => {
                require(degrees > 0.0 && degrees < 180.0, || {
                    format!("a camera sees 0 to 180 degrees, not {degrees}")
                })?;
                require(near >= 0.0, || format!("the near depth, {near}, is behind the camera"))?;
                2.0 * (degrees.to_radians() / 2.0).tan()
            }
        };

        let right = scaled(side, span / f64::from(height.max(1)) / length(side));
        let down = cross(forward, right);
        let corner =
            sum(scaled(right, 0.5 - f64::from(width) / 2.0), scaled(down, 0.5 - f64::from(height) / 2.0));
        // Each is affine in a pixel's column and row: where its ray is at depth 0, and its change with depth.
        let (origins, rays) = match lens {
            Lens::Orthographic { .. } => ([right, down, sum(eye, corner)], [[0.0; 3], [0.0; 3], forward]),
            Lens::Perspective { .. } => ([[0.0; 3], [0.0; 3], eye], [right, down, sum(forward, corner)]),
        };
        let layer_depth = (far - near) / f64::from(layers - 1);
        let starts = std::array::from_fn(|term| sum(origins[term], scaled(rays[term], near)));
        let lattice =
            Lattice::new([width, height, layers], starts, rays.map(|term| scaled(term, layer_depth)))?;
        Ok(Job {
            kind: Kind::Surface { near: near as f32, layer_depth: layer_depth as f32 },
            width,
            height,
            lattice,
        })
    }
}
