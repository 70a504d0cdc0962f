//! What a frame shows, in buffers that either painter takes: the field, and sprites for the bodies and their trails.

use bytemuck::{Pod, Zeroable};
use warpweft_expr::{Evaluator, Formula, Inputs};
use warpweft_runtime::{Buffer, Gpu};
use warpweft_viz::{Color, Colormap};
use warpweft_web::{
    failure::Result,
    system::{PLANETS, System, interpreted},
};

pub(crate) const BODIES: u64 = 3000;
/// The steps that a planet's trail lasts.
pub(crate) const TRAIL: u32 = 160;
/// The distance from the middle of the canvas to its nearer edges.
pub(crate) const REACH: f32 = 1.15;

/// The field's colours, for `asinh` of the potential from `-TONES` to `TONES`. The page's legend repeats them.
const COLORS: [[u8; 3]; 9] = [
    [255, 244, 200],
    [250, 160, 80],
    [190, 60, 100],
    [62, 28, 98],
    [8, 10, 26],
    [16, 56, 92],
    [24, 122, 136],
    [96, 196, 170],
    [226, 250, 232],
];
pub(crate) const TONES: f32 = 3.6;
/// The difference in tone between level lines.
pub(crate) const LEVEL: f32 = 0.2;

const PLANET_LOOKS: [(f32, [u8; 3]); PLANETS as usize] = [
    (0.011, [225, 215, 205]),
    (0.016, [255, 226, 160]),
    (0.017, [110, 190, 255]),
    (0.013, [255, 140, 105]),
    (0.028, [244, 204, 160]),
    (0.023, [240, 226, 150]),
    (0.019, [150, 236, 236]),
];

/// A disc.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sprite {
    /// Where its x and y are among the places.
    pub(crate) place: [u32; 2],
    pub(crate) radius: f32,
    pub(crate) color: [u8; 4],
    /// Its slot in the ring of trails, or [`TRAIL`] if it does not fade.
    pub(crate) slot: u32,
    /// The share of its radius over which its edge fades.
    pub(crate) blur: f32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Frame {
    pub(crate) size: [u32; 2],
    pub(crate) pixels_per_unit: f32,
    /// The slot of the ring that was last written.
    pub(crate) newest: u32,
}

pub(crate) struct Scene {
    pub(crate) frame: Frame,
    /// The potential at each pixel.
    pub(crate) field: Buffer<f32>,
    /// The sun's x and y; the bodies' x and then their y; and those of the planets again for each slot of the ring.
    pub(crate) places: Buffer<f32>,
    /// From back to front.
    pub(crate) sprites: Vec<Sprite>,
    pub(crate) palette: Vec<[u8; 4]>,
    from_the_sun: Evaluator,
}

const RING: u64 = 2 + 2 * BODIES;

fn sprites() -> Vec<Sprite> {
    let sprite =
        |first: u64, count: u64, index: u64, (radius, [r, g, b]): (f32, [u8; 3]), alpha: u8| Sprite {
            place: [first + index, first + count + index].map(|at| at as u32),
            radius,
            color: [r, g, b, alpha],
            slot: TRAIL,
            blur: 0.0,
        };
    let planets = || (0..).zip(PLANET_LOOKS);
    let dust = (PLANETS..BODIES).map(|index| sprite(2, BODIES, index, (0.0022, [235, 225, 255]), 150));
    let trails = (0..TRAIL).flat_map(|slot| {
        planets().map(move |(index, (radius, color))| {
            let first = RING + u64::from(slot) * 2 * PLANETS;
            Sprite { slot, ..sprite(first, PLANETS, index, (0.003 + radius / 7.0, color), 150) }
        })
    });
    let shadows =
        planets().map(|(index, (radius, _))| sprite(2, BODIES, index, (radius + 0.004, [8, 10, 26]), 170));
    let halo = Sprite { blur: 1.0, ..sprite(0, 1, 0, (0.13, [255, 236, 170]), 255) };
    let bodies = planets().map(|(index, look)| sprite(2, BODIES, index, look, 255));
    dust.chain(trails)
        .chain(shadows)
        .chain(bodies)
        .chain([halo, sprite(0, 1, 0, (0.04, [255; 3]), 255)])
        .collect()
}

impl Scene {
    pub(crate) fn new(gpu: Option<&Gpu>) -> Result<Self> {
        let map = Colormap::from_colors(&COLORS.map(|[r, g, b]| Color::rgb(r, g, b)))?;
        let scene = Self {
            frame: Frame::default(),
            field: Buffer::zeros(0)?,
            places: Buffer::zeros(RING + u64::from(TRAIL) * 2 * PLANETS)?,
            sprites: sprites(),
            palette: (0..=255)
                .map(|at| map.at(f64::from(at) / 255.0))
                .map(|it| [it.r, it.g, it.b, it.a])
                .collect(),
            from_the_sun: interpreted(&Formula::parse("x + a, y + b")?, gpu)?,
        };
        scene.forget_trails().map(|()| scene)
    }

    pub(crate) fn forget_trails(&self) -> Result<()> {
        const OUT_OF_SIGHT: f32 = 1e3;
        Ok(self.places.write(&vec![OUT_OF_SIGHT; self.places.len() as usize])?)
    }

    pub(crate) fn leave_trails(&mut self, system: &System) -> Result<()> {
        self.frame.newest = (self.frame.newest + 1) % TRAIL;
        self.place(system, PLANETS, RING + u64::from(self.frame.newest) * 2 * PLANETS)
    }

    pub(crate) fn update(&mut self, system: &System, size: [u32; 2]) -> Result<()> {
        if size != self.frame.size {
            self.field = Buffer::zeros(u64::from(size[0]) * u64::from(size[1]))?;
            (self.frame.size, self.frame.pixels_per_unit) = (size, size[0].min(size[1]) as f32 / 2.0 / REACH);
        }
        self.places.slice(..2)?.write(&system.sun())?;
        self.place(system, BODIES, 2)?;
        Ok(system.field(size, self.frame.pixels_per_unit, &self.field)?)
    }

    /// Writes where the first `count` bodies are, from `first` on.
    fn place(&self, system: &System, count: u64, first: u64) -> Result<()> {
        let ([x, y], [a, b]) = (system.places()?, system.sun());
        let inputs = Inputs::new().column("x", &x.slice(..count)?).column("y", &y.slice(..count)?);
        let out = self.places.slice(first..first + 2 * count)?;
        Ok(self.from_the_sun.run_into(&inputs.parameter("a", a).parameter("b", b), &out)?)
    }
}
