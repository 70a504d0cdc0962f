//! Plots of functions, which are sampled afresh for each view.

use std::{fmt, sync::Arc};

use bytemuck::Pod;
use warpweft_runtime::{Buffer, Gpu};
use warpweft_shaders::viz::InkKind;

use super::{Cells, Settings, Style, Values};
use crate::{BoxError, Color, Error, Result, Shareable, View, error::require, view::Area};

/// What a sampler is asked for: an element for each pixel of a view, row by row from the top.
#[derive(Clone, Copy, Debug)]
pub struct Samples<'s> {
    view: View,
    gpu: Option<&'s Gpu>,
    reach: f32,
}

impl<'s> Samples<'s> {
    /// The limits and the size. It may be finer than the picture.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// The device that the samples are wanted on, or nothing on the CPU path. They are moved if they are elsewhere.
    pub fn gpu(&self) -> Option<&'s Gpu> {
        self.gpu
    }

    /// For a [`Curve`], the distance in pixels from which a pixel is left blank.
    pub fn reach(&self) -> f32 {
        self.reach
    }
}

trait Sample: Fn(&Samples) -> Result<Buffer<f32>, BoxError> + Shareable {}
impl<F: Fn(&Samples) -> Result<Buffer<f32>, BoxError> + Shareable> Sample for F {}

#[derive(Clone)]
pub(crate) struct Sampler<'a>(Arc<dyn Sample + 'a>);

impl Sampler<'_> {
    /// `fineness` by `fineness` elements of `words` for each pixel of `view`.
    pub(crate) fn sample(
        &self,
        view: &View,
        fineness: u32,
        words: u64,
        gpu: Option<&Gpu>,
        reach: f32,
    ) -> Result<Buffer<f32>> {
        let [width, height] = view.area.size().map(|side| side * fineness);
        let view = View { area: Area::whole([width, height]), ..*view };
        let samples = (self.0)(&Samples { view, gpu, reach }).map_err(Error::Sampler)?;
        require!(
            samples.len() == view.area.pixels() as u64 * words,
            "the sampler was asked for {width}x{height} elements of {} bytes, and gave {} bytes",
            4 * words,
            4 * samples.len()
        );
        Ok(samples)
    }
}

impl fmt::Debug for Sampler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sampler")
    }
}

/// A picture in one colour.
#[derive(Clone, Debug)]
pub(crate) struct Shape<'a> {
    pub(crate) kind: InkKind,
    pub(crate) sampler: Sampler<'a>,
    pub(crate) style: Style,
    /// The direction of sight, and one that is upwards.
    facing: [[f64; 3]; 2],
}

impl<'a> Shape<'a> {
    fn new(kind: InkKind, sampler: impl Sample + 'a) -> Self {
        Self {
            kind,
            sampler: Sampler(Arc::new(sampler)),
            style: Style::default(),
            facing: [[0.0, 0.0, -1.0], [0.0, 1.0, 0.0]],
        }
    }

    /// The viewer's right, up and back.
    pub(crate) fn frame(&self) -> Result<[[f32; 3]; 3]> {
        let cross =
            |a: [f64; 3], b: [f64; 3]| [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]);
        let unit = |v: [f64; 3]| v.map(|part| part / v[0].hypot(v[1]).hypot(v[2]));
        let [sight, up] = self.facing;
        let back = unit(sight.map(|part| -part));
        let right = unit(cross(unit(up), back));
        require!(
            right.iter().all(|part| part.is_finite()),
            "a viewer cannot look along {sight:?} with {up:?} upwards"
        );
        Ok([right, cross(back, right), back].map(|direction| direction.map(|part| part as f32)))
    }
}

/// A function of x and y as colours, from -1 to 1 unless limits or other layers say otherwise.
///
/// ```
/// use warpweft_viz::Field;
///
/// let saddle = Field::new(|samples| {
///     let view = samples.view();
///     let pixels = (0..view.height()).flat_map(|row| (0..view.width()).map(move |column| [column, row]));
///     let points = pixels.map(|pixel| view.to_data(pixel.map(|at| f64::from(at) + 0.5)));
///     Ok(points.map(|[x, y]| (x * y) as f32).collect::<Vec<_>>().into())
/// });
/// saddle.contours(8).build().render()?;
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Field<'a> {
    layer: Cells<'a>,
    settings: Settings,
}

impl<'a> Field<'a> {
    /// `sampler` gives the value at the centre of each pixel.
    pub fn new(sampler: impl Fn(&Samples) -> Result<Buffer<f32>, BoxError> + Shareable + 'a) -> Self {
        Self { layer: Cells::new(Values::Sampled(Sampler(Arc::new(sampler)))), settings: Settings::default() }
    }

    super::heatmap::contour_settings!();
    super::color_settings!();
}
super::builder!(Field: Cells);

/// An anti-aliased curve, such as that of an equation.
#[derive(Clone, Debug)]
#[must_use]
pub struct Curve<'a> {
    layer: Shape<'a>,
    settings: Settings,
}

impl<'a> Curve<'a> {
    /// `sampler` gives the distance in pixels from the centre of each pixel to the curve, as `warpweft_expr::Curve` does.
    /// Beyond [`Samples::reach`] any larger number will do.
    pub fn new(sampler: impl Fn(&Samples) -> Result<Buffer<f32>, BoxError> + Shareable + 'a) -> Self {
        Self { layer: Shape::new(InkKind::Distance, sampler), settings: Settings::default() }
    }

    super::style_settings!(lines);
}
super::builder!(Curve: Shape);

/// A filled region of the plane, with smooth edges.
#[derive(Clone, Debug)]
#[must_use]
pub struct Mask<'a> {
    layer: Shape<'a>,
    settings: Settings,
}

impl<'a> Mask<'a> {
    /// `sampler` gives 1 inside and 0 outside, as `warpweft_expr::Mask` does. It is asked for up to nine samples to a pixel.
    pub fn new(sampler: impl Fn(&Samples) -> Result<Buffer<f32>, BoxError> + Shareable + 'a) -> Self {
        Self { layer: Shape::new(InkKind::Mask, sampler), settings: Settings::default() }
    }

    super::style_settings!();
}
super::builder!(Mask: Shape);

/// A lit solid. It has no axes unless you show them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Solid<'a> {
    layer: Shape<'a>,
    settings: Settings,
}

impl<'a> Solid<'a> {
    /// `sampler` gives four `f32` for each pixel, as `warpweft_expr::Surface` does: a unit normal, and a depth that is not
    /// finite where nothing is seen. It is asked for up to four samples to a pixel.
    pub fn new<Hit: Pod + Send + Sync>(
        sampler: impl Fn(&Samples) -> Result<Buffer<Hit>, BoxError> + Shareable + 'a,
    ) -> Self {
        let floats =
            move |samples: &Samples| -> Result<Buffer<f32>, BoxError> { Ok(sampler(samples)?.cast()?) };
        Self {
            layer: Shape::new(InkKind::Solid, floats),
            settings: Settings { axes: Some(false), ..Settings::default() },
        }
    }

    /// Tells where the camera was, so that the lights stand beside it. Unless set, it looks down z with y upwards.
    pub fn seen_from(mut self, eye: [f64; 3], target: [f64; 3], up: [f64; 3]) -> Self {
        self.layer.facing = [[0, 1, 2].map(|axis| target[axis] - eye[axis]), up];
        self
    }

    super::style_settings!();
}
super::builder!(Solid: Shape);
