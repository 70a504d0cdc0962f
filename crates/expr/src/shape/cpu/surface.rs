//! Depths and normals. `surface.wgsl` is its twin.

use warpweft_shaders::expr::shapes::STEP_PARTS;

use super::{Band, LANES, Painter, Renderer, Tile, gradient::gradient, points::Points};
use crate::{
    interval::tape::Instruction,
    shape::{Hit, lattice::fused},
};

pub(super) fn render(renderer: &Renderer, near: f32, layer_depth: f32, out: &mut [Hit]) {
    out.fill(Hit { normal: [0.0; 3], depth: f32::INFINITY });
    renderer.paint(&Rays { renderer, near, layer_depth }, out);
}

struct Rays<'a> {
    renderer: &'a Renderer<'a>,
    near: f32,
    layer_depth: f32,
}

/// `vector` at length 1, if it has a direction.
fn direction(vector: [f32; 3]) -> Option<[f32; 3]> {
    let length = vector.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
    length.is_normal().then(|| vector.map(|x| (f64::from(x) / length) as f32))
}

fn unmet<'a>(band: &'a mut Band<Hit>, pixel: [u32; 2]) -> Option<&'a mut Hit> {
    band.at(pixel).filter(|hit| hit.depth == f32::INFINITY)
}

impl Rays<'_> {
    fn hit(&self, pixel: [u32; 2], layer: f32, gradient: Option<[f32; 3]>) -> Hit {
        let backwards = || direction(self.renderer.job.lattice.step(pixel).map(|x| -x));
        let normal = gradient.and_then(direction).or_else(backwards).unwrap_or_default();
        Hit { normal, depth: fused(layer, self.layer_depth, self.near) }
    }
}

impl Painter for Rays<'_> {
    type Cell = Hit;

    fn is_hidden(&self, band: &mut Band<Hit>, tile: Tile) -> bool {
        tile.pixels().all(|pixel| unmet(band, pixel).is_none())
    }

    fn inside(&self, band: &mut Band<Hit>, tile: Tile) {
        for pixel in tile.pixels() {
            if let Some(hit) = unmet(band, pixel) {
                *hit = self.hit(pixel, tile.corner[2] as f32, None);
            }
        }
    }

    fn sample(&self, band: &mut Band<Hit>, tile: Tile, tape: &[Instruction]) {
        let (constants, lattice) = (self.renderer.constants, &self.renderer.job.lattice);
        let mut points = Points::<LANES>::new(tape, constants);
        let rays: [_; LANES] =
            std::array::from_fn(|lane| (lattice.start(tile.pixel(lane)), lattice.step(tile.pixel(lane))));
        let position = |lane: usize, layer| {
            std::array::from_fn(|axis| fused(layer, rays[lane].1[axis], rays[lane].0[axis]))
        };
        let open: [bool; LANES] = std::array::from_fn(|lane| unmet(band, tile.pixel(lane)).is_some());

        let mut hits = [None; LANES];
        for layer in
            (tile.corner[2]..lattice.size[2].min(tile.corner[2] + tile.side)).map(|layer| layer as f32)
        {
            let values = points.at(|lane| position(lane, layer));
            for lane in (0..LANES).filter(|&lane| open[lane] && values[lane] < 0.0) {
                hits[lane].get_or_insert(layer);
            }
        }
        if hits == [None; LANES] {
            return;
        }
        for stride in (1..=STEP_PARTS.ilog(4)).map(|round| 0.25f32.powi(round as i32)) {
            let known = hits.map(|hit| hit.unwrap_or(0.0));
            for back in [1.0, 2.0, 3.0].map(|steps| steps * stride) {
                let values = points.at(|lane| position(lane, known[lane] - back));
                for lane in (0..LANES).filter(|&lane| known[lane] > 0.0 && values[lane] < 0.0) {
                    hits[lane] = Some(known[lane] - back);
                }
            }
        }
        let mut duals = Vec::with_capacity(tape.len());
        for (lane, (pixel, layer)) in tile.pixels().zip(hits).enumerate() {
            if let Some((layer, hit)) = layer.zip(band.at(pixel)) {
                let slope =
                    (layer > 0.0).then(|| gradient(tape, constants, position(lane, layer), &mut duals));
                *hit = self.hit(pixel, layer, slope);
            }
        }
    }
}
