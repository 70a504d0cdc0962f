//! The pictures that can be made of a shape, and the flat ones among them.

use bytemuck::Pod;
use warpweft_shaders::expr::shapes::Sample;

use super::lattice::{Lattice, MAX_SIDE};
use crate::{Error, Result};

/// A picture of a [`Shape`](super::Shape): a [`Mask`], a [`Curve`] or a [`Surface`](super::Surface).
pub trait Picture: sealed::Sealed {
    /// What the picture holds for each pixel, row by row from the top.
    type Pixel: Pod + Send + Sync;
}

#[allow(unreachable_pub, reason = "a sealed trait is public but cannot be named")]
pub(super) mod sealed {
    use super::{Kind, Lattice, Result};

    pub trait Sealed {
        fn job(&self) -> Result<Job>;
    }

    /// A picture that has been checked, as the renderers take it.
    #[derive(Clone, Copy, Debug)]
    pub struct Job {
        pub(in crate::shape) kind: Kind,
        pub(in crate::shape) width: u32,
        pub(in crate::shape) height: u32,
        pub(in crate::shape) lattice: Lattice,
    }
}
pub(super) use sealed::Job;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// The lattice is the centres of the pixels.
    Mask,
    /// The lattice is the corners of the pixels, and of `margin` more on every side.
    Curve { reach: f32, margin: u32 },
    /// The lattice is the steps of the pixels' rays.
    Surface { near: f32, layer_depth: f32 },
}

impl Kind {
    pub(super) fn shader(self) -> Sample {
        match self {
            Self::Mask => Sample::Mask,
            Self::Curve { .. } => Sample::Crossings,
            Self::Surface { .. } => Sample::Surface,
        }
    }

    /// The columns and rows past its own that a tile's tape must serve.
    pub(super) fn overlap(self) -> u32 {
        matches!(self, Self::Curve { .. }).into()
    }
}

impl Job {
    pub(super) fn pixels(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }
}

pub(super) fn check_size(width: u32, height: u32) -> Result<()> {
    match width.max(height) <= MAX_SIDE {
        true => Ok(()),
        false => {
            Err(Error::Invalid(format!("a picture of {width}x{height} has a side over {MAX_SIDE} pixels")))
        }
    }
}

/// A rectangle of the plane, cut into pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    width: u32,
    height: u32,
    x: [f64; 2],
    y: [f64; 2],
    z: f64,
}

impl View {
    /// The square from -1 to 1 at `z = 0`. A side has at most 32,768 pixels.
    pub fn new(width: u32, height: u32) -> Self {
        Self { width, height, x: [-1.0, 1.0], y: [-1.0, 1.0], z: 0.0 }
    }

    /// Sets `x` at the left and right edges.
    #[must_use]
    pub fn x(self, left: f64, right: f64) -> Self {
        Self { x: [left, right], ..self }
    }

    /// Sets `y` at the bottom and top edges.
    #[must_use]
    pub fn y(self, bottom: f64, top: f64) -> Self {
        Self { y: [bottom, top], ..self }
    }

    /// Sets the plane in which a solid is sliced.
    #[must_use]
    pub fn z(self, z: f64) -> Self {
        Self { z, ..self }
    }

    /// A job whose lattice begins `inset` pixels from the top left corner, and has `extra` more points than pixels.
    fn job(&self, kind: Kind, inset: f64, extra: u32) -> Result<Job> {
        let Self { width, height, x, y, z } = *self;
        check_size(width, height)?;
        for (name, [from, to]) in [("x", x), ("y", y)] {
            if from == to || !(to - from).is_finite() {
                return Err(Error::Invalid(format!(
                    "the view's {name} runs from {from} to {to}, which is no range"
                )));
            }
        }
        let (right, down) =
            ((x[1] - x[0]) / f64::from(width.max(1)), (y[0] - y[1]) / f64::from(height.max(1)));
        let starts = [[right, 0.0, 0.0], [0.0, down, 0.0], [x[0] + inset * right, y[1] + inset * down, z]];
        let lattice = Lattice::new([width + extra, height + extra, 1], starts, Default::default())?;
        Ok(Job { kind, width, height, lattice })
    }
}

/// 1 where the centre of a pixel is inside, and 0 elsewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mask(View);

impl Mask {
    /// The mask of `view`.
    pub fn new(view: View) -> Self {
        Self(view)
    }
}

impl Picture for Mask {
    type Pixel = f32;
}

impl sealed::Sealed for Mask {
    fn job(&self) -> Result<Job> {
        self.0.job(Kind::Mask, 0.5, 0)
    }
}

/// The distance in pixels from the centre of each pixel to the curve where the formula passes through zero.
///
/// A line `w` pixels wide covers `(w / 2 + 0.5 - distance).clamp(0, 1)` of a pixel. A change of sign at a pole or
/// a jump is no part of the curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    view: View,
    reach: f32,
}

impl Curve {
    const MAX_REACH: f32 = 16.0;

    /// The distances in `view`, up to 2.5 pixels: enough for a line 4 pixels wide.
    pub fn new(view: View) -> Self {
        Self { view, reach: 2.5 }
    }

    /// Sets the distance that pixels further from the curve are given, at most 16.
    #[must_use]
    pub fn reach(self, reach: f32) -> Self {
        Self { reach, ..self }
    }
}

impl Picture for Curve {
    type Pixel = f32;
}

impl sealed::Sealed for Curve {
    fn job(&self) -> Result<Job> {
        let (reach, most) = (self.reach, Self::MAX_REACH);
        if !(reach > 0.0 && reach <= most) {
            return Err(Error::Invalid(format!(
                "a curve's reach is above 0 and at most {most} pixels, not {reach}"
            )));
        }
        let margin = (reach - 0.5).ceil() as u32;
        self.view.job(Kind::Curve { reach, margin }, -f64::from(margin), 2 * margin + 1)
    }
}
