//! A solid under a camera that circles it.

use warpweft_expr::{Camera, Shape, Surface};
use warpweft_runtime::js::object;
use warpweft_viz::{Color, Figure};
use warpweft_web::{argument::Options, failure::Result};
use wasm_bindgen::JsValue;

use super::describe::color;

/// The camera's distance, in radii.
const DISTANCE: f64 = 3.5;
/// The least and the most along a ray. Between them there is one for each sample of the longer side.
const STEPS: [u32; 2] = [96, 512];

#[derive(Clone, Copy)]
pub(super) struct Pose {
    yaw: f64,
    pitch: f64,
    zoom: f64,
}

impl Default for Pose {
    fn default() -> Self {
        Self { yaw: 0.6, pitch: 0.45, zoom: 1.0 }
    }
}

impl Pose {
    pub(super) fn read(it: &mut Options) -> Result<Self> {
        Ok(Self { yaw: it.need("yaw")?, pitch: it.need("pitch")?, zoom: it.need("zoom")? }
            .moved([0.0; 2], 1.0))
    }

    pub(super) fn to_js(self) -> JsValue {
        object([("yaw", self.yaw.into()), ("pitch", self.pitch.into()), ("zoom", self.zoom.into())])
    }

    /// After a drag of so many picture heights, and a magnification. It stops short of the poles.
    pub(super) fn moved(self, [right, down]: [f64; 2], factor: f64) -> Self {
        Self {
            yaw: self.yaw - 4.0 * right,
            pitch: (self.pitch + 4.0 * down).clamp(-1.5, 1.5),
            zoom: (self.zoom * factor).clamp(0.2, 200.0),
        }
    }
}

pub(super) struct Solid {
    shape: Shape,
    color: Option<Color>,
    /// Of the ball around the origin that is looked at.
    radius: f64,
}

impl Solid {
    pub(super) fn read(shape: Shape, it: &mut Options) -> Result<Self> {
        Ok(Self { shape, color: color(it, "color")?, radius: it.get("radius")?.unwrap_or(1.75) })
    }

    pub(super) fn layer(&self, Pose { yaw, pitch, zoom }: Pose) -> Figure<'static> {
        let (shape, distance, radius) = (self.shape.clone(), DISTANCE * self.radius, self.radius);
        let eye = [yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos()].map(|part| part * distance);
        let plot = warpweft_viz::Solid::new(move |samples| {
            let (width, height) = (samples.view().width(), samples.view().height());
            let tall = (f64::from(height) / f64::from(width)).max(1.0);
            let camera =
                Camera::perspective(eye, [0.0; 3], 2.0 * (0.85 * tall / DISTANCE / zoom).atan().to_degrees());
            Ok(shape.render(
                &Surface::new(camera.depths(distance - radius, distance + radius), width, height)
                    .steps(width.max(height).clamp(STEPS[0], STEPS[1])),
            )?)
        });
        self.color
            .into_iter()
            .fold(plot.seen_from(eye, [0.0; 3], [0.0, 1.0, 0.0]), warpweft_viz::Solid::color)
            .build()
    }
}
