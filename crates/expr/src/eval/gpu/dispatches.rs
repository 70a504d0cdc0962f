//! Cutting an evaluation into dispatches.
//!
//! Consecutive formulas form a job while they need no slots and their rows lie within one binding. A job's points
//! are cut into chunks, so that each column's part lies within one binding, scratch stays small and no dispatch runs
//! long. Rows that no binding can span are computed in scratch, a chunk at a time, and copied to their places.

use std::ops::Range;

use warpweft_runtime::{
    AdapterKind, Buffer,
    internal::{Launch, Overlap, Plan, binding_lead, overlap, pieces},
};
use warpweft_shaders::expr::{Interpreter, PointParams};

use super::{Engine, Part, Shader, table::Table};
use crate::{Error, Result, program::SEGMENT_COST};

/// The most floats in each kind of scratch, unless one workgroup needs more.
const SCRATCH: u64 = 1 << 24;
/// The floats by which a binding may begin before its buffer.
const LEAD: u64 = 64;

/// Formulas that run side by side, or one alone.
struct Job {
    /// The segments of each dispatch.
    passes: Vec<Range<u32>>,
    rows: Range<u64>,
    slots: u64,
    /// Of the dearest dispatch, at one point.
    cost: u64,
    /// Whether the rows are computed in scratch.
    staged: bool,
}

#[derive(Clone, Copy)]
enum Scratch {
    Slots,
    Columns,
    Rows,
}

pub(super) struct Dispatches<'a> {
    engine: &'a Engine,
    shader: Shader,
    table: &'a Table,
    entries: Buffer<u32>,
    points: u64,
    /// The floats in a binding.
    room: u64,
    /// The most work, in additions, for a dispatch or a submission: a few tenths of a second on a slow GPU of its kind.
    budget: u64,
    scratch: [Option<Buffer<f32>>; 3],
    plan: Plan,
    work: u64,
    /// The earlier plans, if there may be several.
    done: Option<Vec<Plan>>,
}

impl<'a> Dispatches<'a> {
    pub(super) fn new(
        engine: &'a Engine,
        shader: Shader,
        table: &'a Table,
        entries: Buffer<u32>,
        points: u64,
        split: bool,
    ) -> Self {
        let gpu = &engine.gpu;
        let room = (gpu.capabilities().max_binding_bytes / 4).min(1 << 30);
        let budget = if gpu.info().kind == AdapterKind::Discrete { 1 << 35 } else { 1 << 32 };
        let (scratch, plan, done) = ([None, None, None], Plan::new(gpu), split.then(Vec::new));
        Self { engine, shader, table, entries, points, room, budget, scratch, plan, work: 0, done }
    }

    /// The plans that fill `out`, which is not empty.
    pub(super) fn fill(mut self, out: &Buffer<f32>) -> Result<Vec<Plan>> {
        let Table { bound, packed, cells, .. } = self.table;
        for (cell, word) in cells {
            self.plan.copy(&cell.cast()?, &self.entries.slice(*word..word + 1)?)?;
        }
        // A dispatch cannot read a buffer that it writes, and a later chunk must not read an earlier one's results.
        let aliased = bound.iter().chain(packed).any(|column| overlap(column, out) != Overlap::None);
        let target = if aliased { self.plan.scratch(out.len())? } else { out.clone() };
        for job in self.jobs(&target)? {
            let row = target.slice(job.rows.start * self.points..(job.rows.start + 1) * self.points)?;
            let most = self.chunk_len(&job)?;
            for piece in self.pieces(self.points, bound.iter().chain((!job.staged).then_some(&row)))? {
                for start in piece.clone().step_by(most as usize) {
                    self.chunk(&job, start..piece.end.min(start + most), &target)?;
                }
            }
        }
        if aliased {
            self.plan.copy(&target, out)?;
        }
        Ok(self.done.into_iter().flatten().chain([self.plan]).collect())
    }

    fn pieces<'b>(
        &self,
        len: u64,
        buffers: impl IntoIterator<Item = &'b Buffer<f32>>,
    ) -> Result<Vec<Range<u64>>> {
        let bytes = buffers.into_iter().map(Buffer::cast).collect::<Result<Vec<_>, _>>()?;
        Ok(pieces(&self.engine.gpu, len, bytes.iter().map(|buffer| (buffer, 4)))?)
    }

    fn tile(&self) -> u64 {
        match &self.shader {
            Shader::Interpreter(_) => Interpreter::TILE.into(),
            Shader::Compiled(shader) => shader.tile().into(),
        }
    }

    fn jobs(&self, out: &Buffer<f32>) -> Result<Vec<Job>> {
        let pieces = self.pieces(out.len(), [out])?;
        let fits = |rows: Range<u64>| {
            let span = rows.start * self.points..rows.end * self.points;
            let piece = &pieces[pieces.partition_point(|piece| piece.end <= span.start)];
            span.end <= piece.end && span.end - span.start <= self.room
        };
        let (mut jobs, mut open) = (Vec::<Job>::new(), false);
        for &Part { ref segments, ref outputs, slots, cost } in &self.engine.parts {
            let compiled = matches!(self.shader, Shader::Compiled(_));
            let simple = compiled || (segments.len() == 1 && slots == 0);
            match jobs.last_mut().filter(|_| open && simple) {
                Some(job)
                    if fits(job.rows.start..outputs.end)
                        && (job.cost + cost) * self.tile() <= self.budget =>
                {
                    (job.passes[0].end, job.rows.end) = (segments.end, outputs.end);
                    job.cost += cost;
                }
                _ => {
                    let passes =
                        segments.clone().take(if simple { 1 } else { usize::MAX }).map(|at| at..at + 1);
                    jobs.push(Job {
                        passes: passes.collect(),
                        rows: outputs.clone(),
                        slots: if simple { 0 } else { slots },
                        cost: cost.min(SEGMENT_COST.into()),
                        staged: outputs.end - outputs.start > 1 && !fits(outputs.clone()),
                    });
                    open = simple;
                }
            }
        }
        Ok(jobs)
    }

    /// The most points of `job` in one dispatch.
    fn chunk_len(&self, job: &Job) -> Result<u64> {
        let tile = self.tile();
        let rows = if job.staged { job.rows.end - job.rows.start } else { 0 };
        let widest = job.slots.max(rows).max(self.table.packed.len() as u64);
        let mut most = (self.budget / job.cost).min(self.room.saturating_sub(LEAD).max(1));
        if let Some(fitting) = self.room.checked_div(widest) {
            let scratch = SCRATCH.min(self.engine.gpu.memory_budget() / 64);
            most = most.min((scratch / widest).max(tile)).min(fitting);
        }
        if most < self.width(job, 1) {
            let what = "values live at once, the most that this device can bind";
            return Err(Error::TooLarge { what, limit: (self.room / self.width(job, 1)) as usize });
        }
        Ok(if most >= tile { most / tile * tile } else { most / self.width(job, 1) * self.width(job, 1) })
    }

    /// How many tiles a workgroup of the interpreter takes. WGSL clears its registers first, which costs as much as
    /// thirty instructions. Its threads still run no longer than for one segment.
    fn turns(&self, job: &Job, len: u64) -> u32 {
        if job.slots > 0 || matches!(self.shader, Shader::Compiled(_)) {
            return 1;
        }
        let busy = if self.engine.gpu.info().kind == AdapterKind::Discrete { 8192 } else { 128 };
        (len / self.tile() / busy).min(u64::from(SEGMENT_COST) / job.cost).clamp(1, 16) as u32
    }

    /// The points, real or not, of the threads that have any of `len`, and so need slots.
    fn width(&self, job: &Job, len: u64) -> u64 {
        if job.slots == 0 { len } else { len.next_multiple_of(self.tile()) }
    }

    fn scratch(&mut self, kind: Scratch, len: u64) -> Result<Buffer<f32>> {
        let kept = &mut self.scratch[kind as usize];
        match kept.as_ref().filter(|buffer| buffer.len() >= len) {
            Some(buffer) => Ok(buffer.slice(..len)?),
            None => Ok(kept.insert(self.plan.scratch(len)?).clone()),
        }
    }

    fn chunk(&mut self, job: &Job, chunk: Range<u64>, out: &Buffer<f32>) -> Result<()> {
        let (len, points, table) = (chunk.end - chunk.start, self.points, self.table);
        let mut columns =
            table.bound.iter().map(|column| column.slice(chunk.clone())).collect::<Result<Vec<_>, _>>()?;
        if !table.packed.is_empty() {
            let packed = self.scratch(Scratch::Columns, table.packed.len() as u64 * len)?;
            for (row, column) in (0..).zip(&table.packed) {
                self.plan.copy(&column.slice(chunk.clone())?, &packed.slice(row * len..(row + 1) * len)?)?;
            }
            columns.push(packed);
        }
        let (target, pitch) = match job.staged {
            true => (self.scratch(Scratch::Rows, (job.rows.end - job.rows.start) * len)?, len),
            false => (
                out.slice(job.rows.start * points + chunk.start..(job.rows.end - 1) * points + chunk.end)?,
                points,
            ),
        };
        let mut params = PointParams {
            count: len as u32,
            first_point: chunk.start as u32,
            out_start: first_index(&target),
            out_pitch: pitch as u32,
            first_output: job.rows.start as u32,
            column_pitch: len as u32,
            turns: self.turns(job, len),
            ..Default::default()
        };
        for pass in &job.passes {
            (params.first_segment, params.segments) = (pass.start, pass.end - pass.start);
            self.launch(job, &params, &target, &columns)?;
        }
        for (index, row) in (0..).zip(job.rows.clone()).take_while(|_| job.staged) {
            let place = out.slice(row * points + chunk.start..row * points + chunk.end)?;
            self.plan.copy(&target.slice(index * len..(index + 1) * len)?, &place)?;
        }
        Ok(())
    }

    fn launch(
        &mut self,
        job: &Job,
        params: &PointParams,
        out: &Buffer<f32>,
        columns: &[Buffer<f32>],
    ) -> Result<()> {
        let len = u64::from(params.count);
        if let Some(done) = self.done.as_mut().filter(|_| self.work + len * job.cost > self.budget) {
            done.push(std::mem::replace(&mut self.plan, Plan::new(&self.engine.gpu)));
            self.work = 0;
        }
        self.work += len * job.cost;

        let mut launch = Launch::default();
        launch.write(out).read(&self.entries).params(params);
        for column in columns {
            launch.read(column).params(&first_index(column));
        }
        let groups = len.div_ceil(self.tile() * u64::from(params.turns)) * u64::from(params.segments);
        match &self.shader {
            Shader::Compiled(shader) => self.plan.launch(launch, shader, groups)?,
            &Shader::Interpreter(shader) => {
                // Every binding needs a buffer.
                for _ in columns.len()..shader.columns as usize {
                    launch.read(&self.entries).params(&0u32);
                }
                let slots = self.scratch(Scratch::Slots, (job.slots * self.width(job, len)).max(4))?;
                launch.read(&self.engine.words).write(&slots);
                self.plan.launch(launch, &shader, groups)?;
            }
        }
        Ok(())
    }
}

/// The index in its binding of a buffer's first element.
fn first_index(buffer: &Buffer<f32>) -> u32 {
    (binding_lead(buffer) / 4) as u32
}
