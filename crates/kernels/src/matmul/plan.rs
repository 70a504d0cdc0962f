//! Choosing a configuration, and how far to split K, from a model of the time that each would take.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use warpweft_runtime::{
    Error, Gpu, Result,
    internal::{Choice, choose, multiprocessors},
};

use super::{
    Product, Right,
    configs::{Config, Hardware},
    factor::{Access, repacked_len},
    menu::{Menu, Range},
    trial,
};
use crate::{DType, Format, Program, weights};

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

/// The configurations that can run a problem, and the index and the plan of the one that should be fastest.
struct Plans {
    menu: Rc<Menu>,
    best: Option<(usize, Plan)>,
}

impl Plan {
    /// The plan to `launch` `product` with.
    pub(super) fn new(
        gpu: &Gpu,
        product: &Product,
        right: Right<'_>,
        epilogue: &Program,
        launch: impl Fn(&Gpu, &Self) -> Result<()>,
    ) -> Result<Self> {
        thread_local!(static KNOWN: RefCell<HashMap<Problem, Rc<Plans>>> = RefCell::default());
        let problem = Problem::new(gpu, product);
        let plans = KNOWN.with_borrow_mut(|known| {
            if known.len() >= REMEMBERED {
                known.clear();
            }
            known.entry(problem).or_insert_with(|| Rc::new(problem.plans())).clone()
        });
        let (default, best) = plans
            .best
            .ok_or_else(|| Error::Limit("matmul: this device's workgroups are too small".into()))?;

        let family = match (product.dtype(), right) {
            (DType::F64, _) => "matmul_f64",
            (_, Right::Planes(_)) => "matmul_quantized",
            (_, Right::Patches(_)) if problem.is_halves() => "conv_f16",
            (_, Right::Patches(_)) => "conv_f32",
            _ if problem.is_halves() => "matmul_f16",
            (DType::F32, _) => "matmul_f32",
            _ => "matmul_int",
        };
        let (sizes, Menu { configs, candidates, usual }) =
            ([problem.matrices, problem.m, problem.n, problem.k], &*plans.menu);
        let (dtypes, along_k) = (problem.dtypes, [0, 1].map(|side| Access::is_along_k(product, side)));
        let stored = match right {
            Right::Planes(projection) if let Format::Quantized(format) = projection.matrix.format => {
                format as u8
            }
            _ => dtypes[1] as u8,
        };
        let choice = Choice {
            family,
            kind: u32::from_le_bytes([dtypes[0] as u8, stored, along_k[0].into(), along_k[1].into()]),
            sizes: &sizes.map(|size| size as u64),
            candidates,
            usual: *usual,
            default,
            trial: &|| match right {
                Right::Patches(geometry) => trial::convolution(geometry, dtypes[0]),
                Right::Planes(projection) => weights::made_up(projection),
                Right::Matrix => trial::product(sizes, dtypes, along_k),
            },
        };
        let plan = |index| if index == default { best } else { problem.plan(configs[index]) };
        Ok(plan(choose(gpu, &choice, &epilogue.steps, |gpu, index| launch(gpu, &plan(index)))))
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
            multiprocessors: multiprocessors(gpu),
            binding_bytes,
        }
    }

    fn is_halves(&self) -> bool {
        self.dtypes == [DType::F16; 2]
    }

    fn plans(&self) -> Plans {
        let matrix_units =
            self.is_halves() && self.ragged.iter().all(|&elements| elements as u64 <= self.binding_bytes / 4);
        let range = match self.dtypes[0].widened() {
            _ if matrix_units && self.hardware.has_matrix_units() => Range::MatrixUnits,
            DType::F32 => Range::Wide,
            _ => Range::Plain,
        };
        let menu = Menu::of(self.hardware, range);
        let usual = menu.configs[..menu.usual].iter().map(|&config| self.plan(config)).enumerate();
        Plans { best: usual.min_by(|(_, a), (_, b)| a.cycles.total_cmp(&b.cycles)), menu }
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
