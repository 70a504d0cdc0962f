//! The sizes of a picture's tiles, dispatches and working memory.

use warpweft_runtime::internal::is_compiled;
use warpweft_shaders::expr::shapes::{EDGE_STEPS, Prune, STEP_PARTS, Sample, THREADS};

use super::Tapes;
use crate::{
    interval::budget::{Budget, Cost, spills},
    shape::{
        Tuning,
        picture::{Job, Kind},
    },
};

/// Enough small workgroups to fill the largest GPUs.
const BUSY_GROUPS: u64 = 4096;
/// The first level has at least this many tiles, since each keeps only one workgroup busy.
const LEAST_TILES: u64 = 128;
/// Past these many, smaller tiles cost more to prune than they save.
const MOST_FLAT_TILES: u64 = 8192;
const MOST_SOLID_TILES: u64 = 1 << 20;
/// Past these many, the list of dispatches would itself take hundreds of megabytes.
const MOST_DISPATCHES: u64 = 1 << 18;

/// One level of tiles.
pub(super) struct Level {
    pub(super) shader: Prune,
    pub(super) shift: u32,
    /// Where its entries begin.
    pub(super) table: u64,
    pub(super) tiles_per_dispatch: u64,
    pub(super) groups: u64,
}

/// One pass over the blocks of pixels.
pub(super) struct Pass {
    pub(super) spills: u32,
    pub(super) blocks_per_dispatch: u64,
    pub(super) groups: u64,
}

pub(super) struct Layout {
    /// The rows of pixels that are rendered together.
    pub(super) band: u32,
    /// The rows that a band's lattice has beyond those.
    pub(super) extra_rows: u32,
    pub(super) levels: Vec<Level>,
    pub(super) passes: Vec<Pass>,
    pub(super) leaf_shift: u32,
    pub(super) layers_per_dispatch: u32,
    pub(super) tiles_len: u64,
    pub(super) arena_len: u64,
    pub(super) scratch_len: u64,
}

pub(super) fn tile_count(size: [u32; 3], shift: u32) -> u64 {
    size.iter().map(|side| u64::from(side.div_ceil(1 << shift))).product()
}

pub(super) fn block_count(size: [u32; 3], shader: Sample) -> u64 {
    size.iter().zip(shader.block()).map(|(side, block)| u64::from(side.div_ceil(block))).product()
}

/// The logarithms of the tiles' sides, from the largest.
fn shifts(size: [u32; 3], tuning: &Tuning) -> Vec<u32> {
    if let Some(sides) = &tuning.tiles {
        return sides.iter().map(|side| side.ilog2()).collect();
    }
    let most = if size[2] == 1 { MOST_FLAT_TILES } else { MOST_SOLID_TILES };
    let leaf =
        (Sample::LEAST_SHIFT..).find(|&shift| tile_count(size, shift) <= most).expect("one tile is few");
    let above =
        (1..).map(|level| leaf + 2 * level).take_while(|&shift| tile_count(size, shift) >= LEAST_TILES);
    let mut shifts: Vec<u32> = [leaf].into_iter().chain(above).collect();
    shifts.reverse();
    shifts
}

impl Layout {
    /// `None` where the formula is beyond the device's budget.
    pub(super) fn new(tapes: &Tapes, constants: u64, job: &Job, tuning: &Tuning) -> Option<Self> {
        let mut budget = Budget::of(&tapes.gpu);
        (budget.work, budget.bytes) =
            (tuning.work.unwrap_or(budget.work), tuning.bytes.unwrap_or(budget.bytes));
        let [columns, rows, layers] = job.lattice.size;
        let (extra_rows, len) = (rows - job.height, u64::from(tapes.len));
        // A curve's lattice takes eight bytes a point.
        let band = match job.kind {
            Kind::Curve { .. } => {
                (budget.bytes / 8 / u64::from(columns)).saturating_sub(extra_rows.into()) as u32
            }
            _ => job.height,
        };
        let band = band.clamp(1, job.height);
        let size = [columns, band + extra_rows, layers];
        let shifts = shifts(size, tuning);
        let leaf_shift = shifts.last().copied().unwrap_or(Sample::LEAST_SHIFT);

        // A first long formula does not wait for the shader that suits it better.
        let large_levels = tuning.large_levels.unwrap_or_else(|| {
            (tapes.len > Prune::LARGE.near_cells() && is_compiled(&tapes.gpu, &Prune::LARGE) == Ok(true))
                .into()
        });
        let (mut levels, mut tiles_len, mut scratch_len) = (Vec::new(), 0, 1);
        for (number, &shift) in shifts.iter().enumerate() {
            let shader = if number < large_levels { Prune::LARGE } else { Prune::SMALL };
            let (tiles, share) = (tile_count(size, shift), len.next_multiple_of(32));
            let groups = tiles.min(BUSY_GROUPS);
            // Fewer workgroups run if the level above left tapes that need `scratch`.
            let mut sure_groups = groups;
            if tapes.len > shader.near_cells() {
                sure_groups = groups.min(budget.groups(share)?);
                scratch_len = scratch_len.max(sure_groups * share);
            }
            let tiles_per_dispatch = budget.items(tapes.pruning_cost(shader), shader.threads, sure_groups)?;
            levels.push(Level { shader, shift, table: tiles_len, tiles_per_dispatch, groups });
            tiles_len += tiles;
        }

        let (cost, layers_per_dispatch) = sampling_cost(tapes.walk, job, leaf_shift, &budget);
        let blocks = block_count(size, job.kind.shader());
        let mut passes = vec![Pass {
            spills: 0,
            blocks_per_dispatch: budget.items(cost, THREADS, blocks)?,
            groups: blocks,
        }];
        if let (spills @ 1.., share) = spills(tapes.registers) {
            let groups = budget.groups(share)?.min(blocks);
            passes.push(Pass { spills, blocks_per_dispatch: budget.items(cost, THREADS, groups)?, groups });
            scratch_len = scratch_len.max(groups * share);
        }

        let arena_len = tuning.arena.unwrap_or(tiles_len * len).clamp(1, (budget.bytes / 16).max(1));
        let crossings = u64::from(job.kind.overlap() * columns) * u64::from(size[1]);
        let largest = (16 * constants.max(2 * len)).max(8 * tiles_len.max(crossings));
        let slabs = u64::from(job.height.div_ceil(band)) * u64::from(layers.div_ceil(layers_per_dispatch));
        let dispatches = passes.iter().map(|pass| slabs * blocks.div_ceil(pass.blocks_per_dispatch));
        (largest <= budget.binding && dispatches.sum::<u64>() <= MOST_DISPATCHES).then_some(Self {
            band,
            extra_rows,
            levels,
            passes,
            leaf_shift,
            layers_per_dispatch,
            tiles_len: tiles_len.max(1),
            arena_len,
            scratch_len,
        })
    }
}

/// What a thread may spend on one block in one dispatch, and the layers that such a dispatch covers.
fn sampling_cost(walk: Cost, job: &Job, leaf_shift: u32, budget: &Budget) -> (Cost, u32) {
    match job.kind {
        Kind::Mask => (walk, 1),
        Kind::Curve { .. } => (walk.times(2 * u64::from(EDGE_STEPS)), 1),
        Kind::Surface { .. } => {
            // Placing the hit, and its gradient.
            let finish = u64::from(STEP_PARTS.ilog(4)) + 1;
            // A walk for every four layers; one more stands for the loops around them.
            let side = 1 << leaf_shift;
            let each_tile = u64::from(side / 4) + 1;
            // Thin slabs of many blocks fill the GPU better than whole rays of a few.
            let blocks = block_count(job.lattice.size, Sample::Surface).min(BUSY_GROUPS);
            let walks = budget.items(walk, THREADS, blocks).unwrap_or(0) / blocks;
            let all = u64::from(job.lattice.size[2].div_ceil(side));
            let tiles = (walks.saturating_sub(finish) / each_tile).clamp(1, all);
            (walk.times(tiles * each_tile + finish), tiles as u32 * side)
        }
    }
}
