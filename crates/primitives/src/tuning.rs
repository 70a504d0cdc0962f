//! The shapes in which kernels run, and why.

use std::hash::Hash;

use warpweft_runtime::{
    AdapterKind, Capabilities, Error, Gpu, Result, Subgroups,
    internal::{Candidate, Choice, Trial, choose, multiprocessors},
};
use warpweft_shaders::primitives::{Algebra, Ballots, Scalar, Scatter, Tile, Values};

use crate::planner::Planner;

/// Overrides for tests and sweeps. No promise of compatibility covers it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// Every tile whose number is a multiple of this stalls, so that its neighbour must fall back. 0 for none.
    pub stall: u32,
    /// How often a tile's state is read again before the reader falls back.
    pub patience: Option<u32>,
    /// Whether a sort looks back, or counts and scans before each pass.
    pub sweep: Option<bool>,
    /// The threads of a workgroup, and the rounds or rows of each.
    pub shape: Option<[u32; 2]>,
    /// Whether tiles go to workgroups in order of arrival.
    pub tickets: Option<bool>,
    /// The parts in which a sort's tile passes through workgroup memory.
    pub windows: Option<u32>,
}

/// A way to run a sort's passes, with workgroups of 256 threads.
struct SortConfig {
    name: &'static str,
    sweep: bool,
    /// The words of keys that each thread holds. At 12, a tile's statuses are a twelfth of its keys.
    words: u32,
    windows: u32,
}

const SORT_CONFIGS: [SortConfig; 6] = [
    SortConfig { name: "sweep 40", sweep: true, words: 40, windows: 2 },
    SortConfig { name: "sweep 32", sweep: true, words: 32, windows: 2 },
    SortConfig { name: "sweep 28", sweep: true, words: 28, windows: 2 },
    SortConfig { name: "sweep 12", sweep: true, words: 12, windows: 1 },
    SortConfig { name: "table 28", sweep: false, words: 28, windows: 2 },
    SortConfig { name: "table 12", sweep: false, words: 12, windows: 1 },
];

/// A scan's tiles that a tuner may choose among: a name, the threads, and the words of each.
#[rustfmt::skip]
const SCAN_CONFIGS: [(&str, u32, u32); 12] = [
    ("128x16", 128, 16), ("128x32", 128, 32), ("128x48", 128, 48), ("128x64", 128, 64),
    ("256x8", 256, 8), ("256x16", 256, 16), ("256x32", 256, 32), ("256x48", 256, 48), ("256x64", 256, 64),
    ("512x8", 512, 8), ("512x16", 512, 16), ("512x32", 512, 32),
];

/// With fewer tiles than this, a large GPU is better filled by smaller ones.
const ENOUGH_TILES: u64 = 256;

/// Discrete GPUs have the registers for large tiles, and in practice let a started workgroup finish.
fn is_large(gpu: &Gpu) -> bool {
    gpu.info().kind == AdapterKind::Discrete
}

/// How many workgroups to use where each can take any amount, given `len` items taken `step` at a time, and the items
/// of each. Few groups mean few global atomics at the end; a cap on the steps keeps each group's time short.
pub(crate) fn spread(len: u64, step: u32) -> (u64, u32) {
    let all = len.div_ceil(step.into());
    let steps = all.div_ceil(2048).max((all / 256).min(8)).clamp(1, 256) as u32;
    (len.div_ceil((steps * step).into()), steps * step)
}

impl Planner {
    /// How often a tile's state is read again before the reader does that tile's work itself.
    pub(crate) fn patience(&self) -> u32 {
        self.tuning.patience.unwrap_or(if is_large(self.gpu()) { 256 } else { 8 })
    }

    /// Discrete GPUs start workgroups in order anyway, and the ticket would cost a sort 4%.
    pub(crate) fn tickets(&self) -> bool {
        self.tuning.tickets.unwrap_or(!is_large(self.gpu()))
    }

    /// Refuses work with 64-bit types on a device that lacks them.
    pub(crate) fn check_wide(&self, wide: bool) -> Result<()> {
        match self.gpu().capabilities() {
            Capabilities { f64: true, i64: true, .. } => Ok(()),
            _ if !wide => Ok(()),
            _ => Err(Error::Limit(format!(
                "{} has no f64 and 64-bit integers in shaders, and this operation computes with them",
                self.gpu().info().name
            ))),
        }
    }

    /// The tile of a scan or a reduction. It depends on nothing but the device and the kind of work, because it fixes
    /// the order in which floats are added.
    pub(crate) fn tile(&self, algebra: &Algebra, segmented: bool, lifted: bool) -> Result<Tile> {
        self.check_wide(algebra.is_wide())?;
        let caps = self.gpu().capabilities();
        let subgroups = caps.subgroups.is_some();
        let mut tile = Tile {
            algebra: algebra.clone(),
            threads: 256,
            rounds: 1,
            vectors: false,
            subgroups,
            segmented,
            lifted,
        };
        if tile.workgroup_bytes() > caps.max_workgroup_bytes {
            tile.threads = 128;
        }
        let words = if is_large(self.gpu()) { 48 } else { 16 };
        tile.rounds = (words / (tile.run() * tile.sum_words())).max(256 / tile.threads);
        if let Some(shape) = self.tuning.shape {
            [tile.threads, tile.rounds] = shape;
        }
        Ok(tile)
    }

    /// `usual`, or the tile that a tuner prefers for `len` integers, whose sums are the same in any order.
    pub(crate) fn tuned_tile(
        &self,
        usual: Tile,
        len: u64,
        variant: impl Hash,
        trial: &dyn Fn() -> Trial,
        launch: impl Fn(&mut Self, &Tile) -> Result<()>,
    ) -> Tile {
        let Algebra::Builtin(_, scalar) = usual.algebra else { return usual };
        if scalar.is_float() || usual.segmented || self.tuning.shape.is_some() {
            return usual;
        }
        let caps = self.gpu().capabilities();
        let tile = |&Candidate { knobs: [threads, words, ..], .. }: &Candidate| Tile {
            threads,
            rounds: words / (usual.run() * usual.sum_words()),
            ..usual.clone()
        };
        let all = SCAN_CONFIGS.map(|(name, threads, words)| candidate(name, [threads, words, 1]));
        let candidates: Vec<_> =
            all.into_iter().filter(|it| it.knobs[0] <= caps.max_workgroup_threads).collect();
        let Some(default) = candidates.iter().position(|candidate| tile(candidate) == usual) else {
            return usual;
        };
        let choice = Choice {
            family: "scan",
            kind: scalar.words(),
            sizes: &[len],
            candidates: &candidates,
            usual: candidates.len(),
            default,
            trial,
        };
        let rehearse =
            |gpu: &Gpu, index| launch(&mut Self::new(gpu, self.tuning)?, &tile(&candidates[index]));
        tile(&candidates[choose(self.gpu(), &choice, (&usual, variant), rehearse)])
    }

    /// The shader for a sort's passes over `len` keys, and whether they look back.
    pub(crate) fn scatter(
        &self,
        (scalar, values, len): (Scalar, Values, u64),
        trial: &dyn Fn() -> Trial,
        launch: impl Fn(&mut Self, &Scatter, bool) -> Result<()>,
    ) -> (Scatter, bool) {
        let (gpu, tuning) = (self.gpu(), self.tuning);
        let shader = |config: &SortConfig| {
            let [threads, rows] = tuning.shape.unwrap_or([256, config.words / scalar.words()]);
            let windows = tuning.windows.unwrap_or(config.windows);
            fit(gpu.capabilities(), Scatter { scalar, values, threads, rows, windows, ballots: None })
        };
        let fitting: Vec<_> =
            SORT_CONFIGS.iter().filter_map(|config| Some((config, shader(config)?))).collect();
        let sweep = tuning.sweep.unwrap_or(is_large(gpu));
        let suits = |(config, shader): &(&SortConfig, Scatter)| {
            let fills = multiprocessors(gpu) >= 64 && len >= ENOUGH_TILES * u64::from(shader.items());
            // Longer runs of a digit make the writes cheaper, until registers run out for a multiprocessor's second or
            // third workgroup.
            let most = match (values, scalar.words()) {
                (Values::None, 1) => 28,
                (Values::None, _) => 40,
                _ => 32,
            };
            config.sweep == sweep && config.words <= if fills { most } else { 12 }
        };
        let candidates: Vec<_> = fitting
            .iter()
            .map(|(it, _)| candidate(it.name, [it.words, it.windows, 1 + u32::from(it.sweep)]))
            .collect();
        let choice = Choice {
            family: "sort",
            kind: u32::from_le_bytes([scalar as u8, values as u8, 0, 0]),
            sizes: &[len],
            candidates: &candidates,
            usual: candidates.len(),
            default: fitting.iter().position(suits).expect("the smallest tile fits every device"),
            trial,
        };
        let rehearse = |gpu: &Gpu, index: usize| {
            let (config, shader) = &fitting[index];
            launch(&mut Self::new(gpu, tuning)?, shader, config.sweep)
        };
        let (config, shader) = &fitting[choose(gpu, &choice, (), rehearse)];
        (shader.clone(), config.sweep)
    }
}

fn candidate(name: &'static str, [a, b, c]: [u32; 3]) -> Candidate {
    Candidate { name: name.into(), knobs: [a, b, c, 1, 1, 1, 1, 1] }
}

/// `shader` with the best way of ranking that the device has the memory for, if there is one.
fn fit(caps: &Capabilities, shader: Scatter) -> Option<Scatter> {
    let ways = caps.subgroups.map_or([None; 2], |Subgroups { min, max, .. }| {
        [
            (min >= 8).then_some(Ballots { fewest: min, most: max, or_fewer: false }),
            (max >= 32).then_some(Ballots { fewest: 32, most: max, or_fewer: true }),
        ]
    });
    let shaders =
        ways.into_iter().flatten().map(Some).chain([None]).map(|ballots| Scatter { ballots, ..shader });
    shaders.into_iter().find(|shader| shader.workgroup_bytes() <= caps.max_workgroup_bytes)
}
