//! Choosing a configuration, and how far to split K, from a model of the time that each would take.

use smallvec::SmallVec;
use warpweft_runtime::{AdapterKind, Error, Gpu, Result, internal::choose};

use super::{
    Product,
    configs::{CONFIGS, Config},
    factor::Access,
};
use crate::DType;

// Costs in cycles.
/// From a workgroup's start to its first slab, and from its last to its end.
const START: f32 = 1500.0;
/// A step that waits for its slabs.
const STEP_LATENCY: f32 = 500.0;
/// One more dispatch in a chain.
const DISPATCH: f32 = 6000.0;
/// Bytes a cycle into one multiprocessor from the cache, and to and from memory when all are busy.
const CACHE_RATE: f32 = 24.0;
const MEMORY_RATE: f32 = 11.0;

/// The longest sum that one workgroup takes. It bounds the rounding error, and a dispatch's loops.
const LONGEST_CHUNK: usize = 1 << 16;

pub(super) struct Plan {
    pub(super) config: Config,
    /// The part of K that one workgroup sums.
    pub(super) chunk: usize,
    cycles: f32,
}

/// wgpu does not tell the number of multiprocessors, so this is that of a large GPU of the kind.
fn multiprocessors(gpu: &Gpu) -> f32 {
    match gpu.info().kind {
        AdapterKind::Discrete => 132.0,
        AdapterKind::Software => 4.0,
        _ => 24.0,
    }
}

impl Plan {
    pub(super) fn new(gpu: &Gpu, product: &Product) -> Result<Self> {
        let halves = product.factors.iter().all(|factor| factor.dtype == DType::F16);
        let configs = CONFIGS.iter().filter_map(|config| config.on(gpu.capabilities(), halves));
        let model = Model::new(gpu, product);
        let mut plans: SmallVec<[Self; 24]> = configs.map(|config| model.plan(config)).collect();
        let best = (0..plans.len()).min_by(|&a, &b| plans[a].cycles.total_cmp(&plans[b].cycles));
        let best =
            best.ok_or_else(|| Error::Limit("matmul: this device's workgroups are too small".into()))?;

        let family = match product.dtype() {
            _ if halves => "matmul_f16",
            DType::F32 => "matmul_f32",
            _ => "matmul_int",
        };
        let problem = [product.matrices(), product.m, product.n, product.k].map(|size| size as u64);
        let chosen =
            choose(gpu, family, &problem, || plans.iter().map(|plan| plan.config.name).collect(), best);
        Ok(plans.swap_remove(chosen))
    }
}

struct Model<'a> {
    product: &'a Product,
    units: f32,
    /// The most partial results that fit in a binding.
    most_splits: usize,
    /// The cycles that it takes to copy the factors into a form that matrix units can load.
    repack: f32,
}

impl<'a> Model<'a> {
    fn new(gpu: &Gpu, product: &'a Product) -> Self {
        let units = multiprocessors(gpu);
        let most_splits = (gpu.capabilities().max_binding_bytes / 2 / (4 * product.len() as u64))
            .clamp(1, 1 << 16) as usize;
        let copy = |side: usize| {
            let elements: f32 =
                product.axes(side).filter(|&(_, stride)| stride > 0).map(|(size, _)| size as f32).product();
            DISPATCH + 4.0 * elements / (units * MEMORY_RATE)
        };
        let ragged = (0..2).filter(|&side| {
            product.factors[side].dtype == DType::F16 && !Access::of(product, side, 8).vector
        });
        Self { product, units, most_splits, repack: ragged.map(copy).sum() }
    }

    /// The faster of K whole and K split enough to fill the GPU.
    fn plan(&self, config: Config) -> Plan {
        let Product { m, n, k, .. } = *self.product;
        let [tile_m, tile_n, depth] = config.engine.extent().map(|size| size as usize);
        let tiles = (m.div_ceil(tile_m) * n.div_ceil(tile_n)) as f32 * self.product.matrices() as f32;
        let with = |splits: usize| {
            let chunk = k.div_ceil(splits.min(self.most_splits)).next_multiple_of(depth);
            Plan { config, chunk, cycles: self.cycles(&config, tiles, chunk) }
        };
        let fewest = k.div_ceil(LONGEST_CHUNK);
        let to_fill = ((self.units * config.resident as f32 / tiles) as usize).min(k / (2 * depth)).min(256);
        let whole = with(fewest);
        (to_fill > fewest).then(|| with(to_fill)).filter(|split| split.cycles < whole.cycles).unwrap_or(whole)
    }

    fn cycles(&self, config: &Config, tiles: f32, chunk: usize) -> f32 {
        let Product { m, n, k, ref factors, .. } = *self.product;
        let [tile_m, tile_n, depth] = config.engine.extent().map(|size| size as f32);
        let (splits, steps) = (k.div_ceil(chunk) as f32, chunk as f32 / depth);
        let each_unit = (tiles * splits / self.units).ceil();
        let rounds = (each_unit / config.resident as f32).ceil();

        let [a_size, b_size] = [0, 1].map(|side| factors[side].dtype.size() as f32);
        let slab_bytes = depth * (tile_m.min(m as f32) * a_size + tile_n.min(n as f32) * b_size);
        let step = (tile_m * tile_n * depth / config.rate).max(slab_bytes / CACHE_RATE);
        let busy = each_unit * (steps * step + tile_m * tile_n * 2.0 / MEMORY_RATE);
        let waiting = rounds * steps * STEP_LATENCY;

        let partial_bytes = 8.0 * splits * self.product.len() as f32;
        let finish = if splits > 1.0 {
            DISPATCH + 40.0 * splits + partial_bytes / (self.units * MEMORY_RATE)
        } else {
            0.0
        };
        // Work and waiting overlap, but never wholly.
        busy.hypot(waiting)
            + rounds * START
            + finish
            + if config.is_cooperative() { self.repack } else { 0.0 }
    }
}
