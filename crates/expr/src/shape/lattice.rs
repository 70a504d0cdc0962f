//! The points that a picture samples. `lattice.wgsl` places them in the same way.

use warpweft_shaders::expr::shapes::LatticeParams;

use crate::{
    Error, Result,
    interval::{Interval, rules},
};

/// The most pixels along a side of a picture, and the most steps along a ray.
pub(super) const MAX_SIDE: u32 = 1 << 15;

/// A vector that is affine in a column and a row: its change with each, and its value where both are 0.
type Affine<T> = [[T; 3]; 3];

#[derive(Clone, Copy, Debug)]
pub(super) struct Lattice {
    /// Columns, rows and layers.
    pub(super) size: [u32; 3],
    /// The point in the first layer.
    starts: Affine<f32>,
    /// The step from layer to layer.
    steps: Affine<f32>,
}

/// A product and a sum, with the rounding of a fused one but without its cost where the CPU has none.
pub(super) fn fused(a: f32, b: f32, c: f32) -> f32 {
    (f64::from(a) * f64::from(b) + f64::from(c)) as f32
}

fn affine([right, down, origin]: &Affine<f32>, [column, row]: [u32; 2]) -> [f32; 3] {
    std::array::from_fn(|axis| fused(column as f32, right[axis], fused(row as f32, down[axis], origin[axis])))
}

impl Lattice {
    pub(super) fn new(size: [u32; 3], starts: Affine<f64>, steps: Affine<f64>) -> Result<Self> {
        let [starts, steps] = [starts, steps].map(|map| map.map(|vector| vector.map(|x| x as f32)));
        let lattice = Self { size, starts, steps };
        match lattice.extent(size).iter().all(|x| x.is_finite()) {
            true => Ok(lattice),
            false => Err(Error::Invalid("the picture's coordinates are not all finite in f32".into())),
        }
    }

    pub(super) fn start(&self, pixel: [u32; 2]) -> [f32; 3] {
        affine(&self.starts, pixel)
    }

    pub(super) fn step(&self, pixel: [u32; 2]) -> [f32; 3] {
        affine(&self.steps, pixel)
    }

    pub(super) fn position(&self, pixel: [u32; 2], layer: f32) -> [f32; 3] {
        let (start, step) = (self.start(pixel), self.step(pixel));
        std::array::from_fn(|axis| fused(layer, step[axis], start[axis]))
    }

    /// A bound on every term of the coordinates up to `last`.
    fn extent(&self, last: [u32; 3]) -> [f32; 3] {
        let [starts, steps] = [self.starts, self.steps].map(|map| map.map(|vector| vector.map(f32::abs)));
        Self { starts, steps, ..*self }.position([last[0], last[1]], last[2] as f32)
    }

    /// A box around the points from `first` to `last`, with their rounding.
    pub(super) fn bounds(&self, first: [u32; 3], last: [u32; 3]) -> [Interval; 3] {
        let corners: [[f32; 3]; 8] = std::array::from_fn(|which| {
            let [column, row, layer] = std::array::from_fn(|axis| [first, last][which >> axis & 1][axis]);
            self.position([column, row], layer as f32)
        });
        let extent = self.extent(last);
        std::array::from_fn(|axis| {
            let (along, slack) = (corners.map(|corner| corner[axis]), 4.0 * f32::EPSILON * extent[axis]);
            let [low, high] = [f32::min, f32::max].map(|pick| along.into_iter().fold(along[0], pick));
            rules::between(low - slack, high + slack)
        })
    }

    /// The shaders' view of `rows` rows from `top`.
    pub(super) fn params(&self, top: u32, rows: u32) -> LatticeParams {
        let mut params =
            LatticeParams { columns: self.size[0], rows, layers: self.size[2], top, ..Default::default() };
        // The struct begins with the six vectors, in this order.
        let maps = [self.starts, self.steps];
        bytemuck::bytes_of_mut(&mut params)[..size_of_val(&maps)].copy_from_slice(bytemuck::bytes_of(&maps));
        params
    }
}
