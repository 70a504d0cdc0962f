//! Laying out a picture's dispatches: a level of `prune.wgsl` after another, then `sample.wgsl`.

mod layout;

use bytemuck::Pod;
use warpweft_runtime::{
    Buffer, Gpu,
    internal::{Launch, Plan, is_compiled, pieces},
};
use warpweft_shaders::Variant;
use warpweft_shaders::expr::shapes::{
    Boxes, COUNTERS, Distance, DistanceParams, LatticeParams, NONE, Prune, PruneParams, REGISTERS, SIGN_ONLY,
    Sample, SampleParams, THREADS, WIDE,
};

use self::layout::{Layout, block_count, tile_count};
use super::{
    Tuning,
    picture::{Job, Kind},
};
use crate::{
    Result,
    interval::{
        budget::{Cost, runs},
        tape::{self, Constant, Instruction},
    },
};

const PRUNERS: [Prune; 2] = [Prune::SMALL, Prune::LARGE];
const SAMPLERS: [Sample; 3] = [Sample::Mask, Sample::Crossings, Sample::Surface];

/// Every shader of shapes and intervals.
pub(crate) fn variants() -> Vec<Variant> {
    let others = [Variant::of(&Distance), Variant::of(&Boxes)];
    PRUNERS.iter().map(Variant::of).chain(SAMPLERS.iter().map(Variant::of)).chain(others).collect()
}

pub(super) fn warm_up(gpu: &Gpu) -> Result<bool> {
    let pruners = PRUNERS.iter().map(|shader| is_compiled(gpu, shader));
    let mut all = pruners.chain(SAMPLERS.iter().map(|shader| is_compiled(gpu, shader)));
    all.try_fold(is_compiled(gpu, &Distance)?, |ready, this| Ok(ready & this?))
}

/// A formula as the shaders take it.
#[derive(Debug)]
pub(super) struct Tapes {
    pub(super) gpu: Gpu,
    /// The tape in waves, and then with registers.
    program: Buffer<Instruction>,
    zeros: Buffer<u32>,
    len: u32,
    depth: u32,
    registers: u32,
    walk: Cost,
    /// The turns of the longest instruction.
    most_turns: u64,
}

impl Tapes {
    pub(super) fn new(gpu: &Gpu, plain: &[Instruction]) -> Self {
        let ((waves, depth), (code, registers)) = (tape::in_waves(plain), tape::with_registers(plain));
        Self {
            gpu: gpu.clone(),
            program: [waves, code].concat().into(),
            zeros: vec![0; COUNTERS as usize].into(),
            len: plain.len() as u32,
            depth,
            registers,
            walk: Cost::of_walk(plain),
            most_turns: plain.iter().map(|instruction| Cost::of(instruction).turns).fold(0, u64::max),
        }
    }

    /// What each thread of a workgroup may spend on one tile.
    fn pruning_cost(&self, shader: Prune) -> Cost {
        let len = u64::from(self.len);
        let strides = len.div_ceil(shader.threads.into());
        let waves = u64::from(self.depth) + strides;
        // A wave is a few barriers and trips to memory. Registers are given out by one thread while the rest
        // hold their places idle, and the remaining loops stride over the tape.
        Cost {
            work: 8 * waves + len / 4,
            latency: 20 * waves + 4 * len,
            turns: (self.most_turns + 1) * waves + len + 4 * strides + 32,
        }
    }

    /// The work of `job` and the buffer that it fills, or `None` where the formula is beyond the device's budget.
    pub(super) fn plan<Pixel: Pod + Send + Sync>(
        &self,
        constants: &Buffer<Constant>,
        job: &Job,
        tuning: &Tuning,
    ) -> Result<Option<(Plan, Buffer<Pixel>)>> {
        let plan = Plan::new(&self.gpu);
        if job.pixels() == 0 {
            return Ok(Some((plan, Buffer::zeros(0)?)));
        }
        let Some(layout) = Layout::new(self, constants.len(), job, tuning) else { return Ok(None) };
        let out = plan.scratch::<Pixel>(job.pixels())?;
        let lattice_points = u64::from(job.lattice.size[0]) * u64::from(layout.band + layout.extra_rows);
        let mut planner = Planner {
            arena: plan.scratch(layout.arena_len)?,
            tiles: plan.scratch(layout.tiles_len)?,
            words: plan.scratch(u64::from(COUNTERS) + layout.scratch_len / 8)?,
            scratch: plan.scratch(layout.scratch_len)?,
            crossings: plan.scratch(if job.kind.overlap() == 0 { 0 } else { lattice_points })?,
            plan,
            tapes: self,
            constants,
            job,
            layout: &layout,
        };
        let width = u64::from(job.width);
        for piece in pieces(&self.gpu, out.len(), [(&out.cast()?, size_of::<Pixel>() as u64)])? {
            let top = piece.start / width;
            let target = Target {
                start: piece.start as u32,
                len: (piece.end - piece.start) as u32,
                bytes: out.slice(piece.clone())?.cast()?,
            };
            for band in runs(piece.end.div_ceil(width) - top, layout.band.into()) {
                planner.band((top + band.start) as u32, (band.end - band.start) as u32, &target)?;
            }
        }
        Ok(Some((planner.plan, out)))
    }
}

/// The pixels of the picture that one binding holds.
struct Target {
    bytes: Buffer<u8>,
    start: u32,
    len: u32,
}

struct Planner<'a> {
    plan: Plan,
    tapes: &'a Tapes,
    constants: &'a Buffer<Constant>,
    job: &'a Job,
    layout: &'a Layout,
    arena: Buffer<Instruction>,
    tiles: Buffer<[u32; 2]>,
    words: Buffer<u32>,
    scratch: Buffer<[u32; 4]>,
    crossings: Buffer<[f32; 2]>,
}

fn size(lattice: &LatticeParams) -> [u32; 3] {
    [lattice.columns, lattice.rows, lattice.layers]
}

impl Planner<'_> {
    fn band(&mut self, top: u32, rows: u32, target: &Target) -> Result<()> {
        let lattice = LatticeParams {
            root_len: self.tapes.len,
            root_wide: if self.tapes.registers > REGISTERS { WIDE } else { 0 },
            ..self.job.lattice.params(top, rows + self.layout.extra_rows)
        };
        self.plan.copy(&self.tapes.zeros, &self.words.slice(..u64::from(COUNTERS))?)?;
        (0..self.layout.levels.len()).try_for_each(|level| self.prune(&lattice, level))?;

        let table = self.layout.levels.last().map_or(NONE, |leaves| leaves.table as u32);
        let (shift, out_start, out_len) = (self.layout.leaf_shift, target.start, target.len);
        let params = SampleParams { table, shift, out_start, out_len, ..Default::default() };
        match self.job.kind {
            Kind::Mask => self.sample(&lattice, params, &target.bytes),
            Kind::Surface { near, layer_depth } => {
                self.sample(&lattice, SampleParams { near, layer_depth, ..params }, &target.bytes)
            }
            Kind::Curve { reach, margin } => {
                self.sample(&lattice, params, &self.crossings.cast()?)?;
                let (width, mut launch) = (self.job.width, Launch::default());
                let count = rows * width;
                launch.read(&self.tiles).read(&self.crossings).update(&target.bytes);
                launch.params(&DistanceParams {
                    count,
                    width,
                    top,
                    margin,
                    reach,
                    table,
                    shift,
                    out_start,
                    out_len,
                });
                Ok(self.plan.launch(launch, &Distance, count.div_ceil(THREADS).into())?)
            }
        }
    }

    fn prune(&mut self, lattice: &LatticeParams, number: usize) -> Result<()> {
        let levels = &self.layout.levels;
        let (level, parent) = (&levels[number], &levels[number.saturating_sub(1)]);
        for run in runs(tile_count(size(lattice), level.shift), level.tiles_per_dispatch) {
            let mut launch = Launch::default();
            launch.read(&self.tapes.program).read(self.constants);
            launch.update(&self.arena).update(&self.tiles).update(&self.words).update(&self.scratch);
            launch.params(lattice).params(&PruneParams {
                first: run.start as u32,
                end: run.end as u32,
                level: number as u32,
                leaves: (number + 1 == levels.len()).into(),
                table: level.table as u32,
                shift: level.shift,
                parent_table: parent.table as u32,
                parent_shift: parent.shift,
                overlap: self.job.kind.overlap(),
                sign_only: if self.job.kind == Kind::Mask { SIGN_ONLY } else { 0 },
                arena_len: self.layout.arena_len as u32,
                scratch_len: self.layout.scratch_len as u32,
            });
            self.plan.launch(launch, &level.shader, level.groups.min(run.end - run.start))?;
        }
        Ok(())
    }

    fn sample(&mut self, lattice: &LatticeParams, params: SampleParams, out: &Buffer<u8>) -> Result<()> {
        let shader = self.job.kind.shader();
        for layers in runs(lattice.layers.into(), self.layout.layers_per_dispatch.into()) {
            for pass in &self.layout.passes {
                for run in runs(block_count(size(lattice), shader), pass.blocks_per_dispatch) {
                    let mut launch = Launch::default();
                    launch.read(&self.tapes.program).read(self.constants);
                    launch
                        .read(&self.arena)
                        .read(&self.tiles)
                        .read(&self.words)
                        .update(&self.scratch)
                        .update(out);
                    launch.params(lattice).params(&SampleParams {
                        first: run.start as u32,
                        end: run.end as u32,
                        spills: pass.spills,
                        first_layer: layers.start as u32,
                        end_layer: layers.end as u32,
                        ..params
                    });
                    self.plan.launch(launch, &shader, pass.groups.min(run.end - run.start))?;
                }
            }
        }
        Ok(())
    }
}
