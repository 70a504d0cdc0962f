//! Choosing a configuration, and how far to split K, from a model of the time that each would take.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use warpweft_runtime::{AdapterKind, Error, Gpu, Result, internal::choose};

use super::{
    Product,
    configs::{CONFIGS, Config, Hardware},
    factor::{Access, repacked_len},
};
use crate::DType;

// Costs in cycles, fitted on an H100.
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

/// How many problems a thread remembers the plans of. Weighing them takes as long as recording a dispatch.
const REMEMBERED: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) config: Config,
    /// The part of K that one workgroup sums.
    pub(super) chunk: usize,
    cycles: f32,
}

/// Everything that plans depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Problem {
    matrices: usize,
    m: usize,
    n: usize,
    k: usize,
    dtypes: [DType; 2],
    /// The elements of the copy that each factor needs before matrix units can load it.
    ragged: [usize; 2],
    hardware: Hardware,
    multiprocessors: u32,
    binding_bytes: u64,
}

/// A plan for each configuration that can run a problem, and which is fastest.
struct Plans {
    all: Vec<Plan>,
    best: Option<usize>,
}

impl Plan {
    /// `patches` says that it is a convolution.
    pub(super) fn new(gpu: &Gpu, product: &Product, patches: bool) -> Result<Self> {
        thread_local!(static KNOWN: RefCell<HashMap<Problem, Rc<Plans>>> = RefCell::default());
        let problem = Problem::new(gpu, product);
        let plans = KNOWN.with_borrow_mut(|known| {
            if known.len() >= REMEMBERED {
                known.clear();
            }
            known.entry(problem).or_insert_with(|| Rc::new(problem.plans())).clone()
        });
        let best = plans
            .best
            .ok_or_else(|| Error::Limit("matmul: this device's workgroups are too small".into()))?;

        let family = match product.dtype() {
            DType::F64 => "matmul_f64",
            _ if patches && problem.is_halves() => "conv_f16",
            _ if patches => "conv_f32",
            _ if problem.is_halves() => "matmul_f16",
            DType::F32 => "matmul_f32",
            _ => "matmul_int",
        };
        let sizes = [problem.matrices, problem.m, problem.n, problem.k].map(|size| size as u64);
        Ok(plans.all
            [choose(gpu, family, &sizes, || plans.all.iter().map(|plan| plan.config.name).collect(), best)])
    }
}

impl Problem {
    fn new(gpu: &Gpu, product: &Product) -> Self {
        let Product { m, n, k, ref factors, .. } = *product;
        let dtypes = [factors[0].dtype, factors[1].dtype];
        let ragged = [0, 1].map(|side| {
            let access = (dtypes[side] == DType::F16).then(|| Access::of(product, side, 8));
            access
                .filter(|access| !access.vector)
                .map_or(0, |access| repacked_len(product, side, access.along_k, 8))
        });
        // wgpu does not tell their number, so this is that of a large GPU of the kind.
        let multiprocessors = match gpu.info().kind {
            AdapterKind::Discrete => 132,
            AdapterKind::Software => 4,
            _ => 24,
        };
        let (hardware, binding_bytes) =
            (Hardware::of(gpu, product.dtype()), gpu.capabilities().max_binding_bytes);
        Self {
            matrices: product.matrices(),
            m,
            n,
            k,
            dtypes,
            ragged,
            hardware,
            multiprocessors,
            binding_bytes,
        }
    }

    fn is_halves(&self) -> bool {
        self.dtypes == [DType::F16; 2]
    }

    fn plans(&self) -> Plans {
        let matrix_units =
            self.is_halves() && self.ragged.iter().all(|&elements| elements as u64 <= self.binding_bytes / 4);
        let configs = CONFIGS.iter().filter_map(|config| config.on(self.hardware, matrix_units));
        let all: Vec<_> = configs.map(|config| self.plan(config)).collect();
        Plans { best: (0..all.len()).min_by(|&a, &b| all[a].cycles.total_cmp(&all[b].cycles)), all }
    }

    fn results(&self) -> usize {
        self.matrices * self.m * self.n
    }

    /// The faster of K whole and K split enough to fill the GPU.
    fn plan(&self, config: Config) -> Plan {
        let [tile_m, tile_n, depth] = config.engine.extent().map(|size| size as usize);
        let tiles = self.m.div_ceil(tile_m) * self.n.div_ceil(tile_n) * self.matrices;
        let most_splits =
            (self.binding_bytes / 2 / (self.dtypes[0].widened().size() as u64 * self.results() as u64))
                .clamp(1, 1 << 16) as usize;
        let with = |splits: usize| {
            let chunk = self.k.div_ceil(splits.min(most_splits)).next_multiple_of(depth);
            Plan { config, chunk, cycles: self.cycles(&config, tiles as f32, chunk) }
        };
        let fewest = self.k.div_ceil(LONGEST_CHUNK);
        let to_fill =
            ((self.multiprocessors * config.resident) as usize / tiles).min(self.k / (2 * depth)).min(256);
        let whole = with(fewest);
        (to_fill > fewest).then(|| with(to_fill)).filter(|split| split.cycles < whole.cycles).unwrap_or(whole)
    }

    fn cycles(&self, config: &Config, tiles: f32, chunk: usize) -> f32 {
        let units = self.multiprocessors as f32;
        let [tile_m, tile_n, depth] = config.engine.extent().map(|size| size as f32);
        let (splits, steps) = (self.k.div_ceil(chunk) as f32, chunk as f32 / depth);
        let each_unit = (tiles * splits / units).ceil();
        let rounds = (each_unit / config.resident as f32).ceil();

        let [a_size, b_size] = self.dtypes.map(|dtype| dtype.size() as f32);
        let slab_bytes = depth * (tile_m.min(self.m as f32) * a_size + tile_n.min(self.n as f32) * b_size);
        let step = (tile_m * tile_n * depth / config.rate).max(slab_bytes / CACHE_RATE);
        let busy = each_unit * (steps * step + tile_m * tile_n * 2.0 / MEMORY_RATE);
        let waiting = rounds * steps * STEP_LATENCY;

        let pass_over = |bytes: f32| DISPATCH + bytes / (units * MEMORY_RATE);
        let finish =
            if splits > 1.0 { pass_over(8.0 * splits * self.results() as f32) + 40.0 * splits } else { 0.0 };
        let copies = self.ragged.iter().filter(|&&elements| elements > 0 && config.is_cooperative());
        // Work and waiting overlap, but never wholly.
        busy.hypot(waiting)
            + rounds * START
            + finish
            + copies.map(|&elements| pass_over(4.0 * elements as f32)).sum::<f32>()
    }
}
