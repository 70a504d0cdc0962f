//! Evaluating on a GPU: the uploaded bytecode, and the choice between the interpreter and a compiled shader.

mod dispatches;
mod shaders;
mod table;

use std::{ops::Range, sync::Arc};

use parking_lot::Mutex;
use warpweft_runtime::{
    Buffer, Capture, Gpu,
    internal::{Plan, is_compiled},
};
use warpweft_shaders::expr::{Compiled, Interpreter};

pub(crate) use self::shaders::variants;
pub(super) use self::shaders::{check_compilable, warm_up};
use self::{dispatches::Dispatches, table::Table};
use super::{Code, Tier, inputs::Bound};
use crate::{Error, Result};

/// A formula is compiled after so many runs, which at 60 a second outlasts the gap between two keystrokes,
const HOT_RUNS: u32 = 16;
/// or after so much work, in additions: about a second's on an integrated GPU.
const HOT_WORK: u64 = 1 << 35;

/// One formula's part of the uploaded code.
struct Part {
    segments: Range<u32>,
    outputs: Range<u64>,
    slots: u64,
    cost: u64,
}

#[derive(Default)]
struct State {
    runs: u32,
    work: u64,
    /// The shader for the last run's kinds of input, once the formula is hot.
    compiled: Option<Compiled>,
    /// Whether the last run used it.
    promoted: bool,
    /// The last run's table, which the next need not upload if it is the same.
    table: Option<(Vec<u32>, Buffer<u32>)>,
}

/// The shader of one run.
enum Shader {
    Interpreter(Interpreter),
    Compiled(Compiled),
}

/// Some formulas on one GPU.
pub(super) struct Engine {
    gpu: Gpu,
    code: Arc<Code>,
    /// The range of each segment, all the instructions, and a spare one.
    words: Buffer<[u32; 2]>,
    parts: Vec<Part>,
    interpreter: Interpreter,
    state: Mutex<State>,
}

impl Engine {
    pub(super) fn new(gpu: &Gpu, code: &Arc<Code>) -> Result<Self> {
        warm_up(gpu)?;
        let segments: usize = code.programs.iter().map(|program| program.segments.len()).sum();
        let instructions: usize = code.programs.iter().map(|program| program.instructions.len()).sum();
        let room = (gpu.capabilities().max_binding_bytes / 8) as usize;
        if segments + instructions >= room {
            return Err(Error::TooLarge {
                what: "instructions, the most that this device can bind",
                limit: room,
            });
        }

        let (mut words, mut parts) = (vec![[0; 2]; segments], Vec::with_capacity(code.programs.len()));
        let (mut segment, mut output) = (0, 0);
        for program in &code.programs {
            let (base, first) = (words.len() as u32, segment);
            for range in &program.segments {
                words[segment as usize] = [base + range.start, base + range.end];
                segment += 1;
            }
            words.extend(program.instructions.iter().map(|instruction| instruction.encode(output)));
            let outputs = output.into()..(output + program.outputs).into();
            parts.push(Part {
                segments: first..segment,
                outputs,
                slots: program.slots.into(),
                cost: program.cost(),
            });
            output += program.outputs;
        }
        words.push([0; 2]);

        let (words, interpreter) = (Buffer::from_vec(words), shaders::interpreter(gpu));
        Ok(Self { gpu: gpu.clone(), code: code.clone(), words, parts, interpreter, state: Mutex::default() })
    }

    pub(super) fn tier(&self) -> Tier {
        if self.state.lock().promoted { Tier::Compiled } else { Tier::Interpreted }
    }

    /// A buffer that a run will fill, and which is therefore not cleared.
    pub(super) fn allocate(&self, len: u64) -> Result<Buffer<f32>> {
        Ok(Plan::new(&self.gpu).scratch(len)?)
    }

    pub(super) fn run(&self, bound: &Bound<f32>, out: &Buffer<f32>, pinned: Option<Tier>) -> Result<()> {
        for (index, plan) in self.plans(bound, out, pinned, true)?.into_iter().enumerate() {
            // Some watchdogs time a whole submission.
            if index > 0 {
                self.gpu.flush()?;
            }
            plan.run()?;
        }
        Ok(())
    }

    pub(super) fn capture(
        &self,
        bound: &Bound<f32>,
        out: &Buffer<f32>,
        pinned: Option<Tier>,
    ) -> Result<Capture> {
        let plan = self.plans(bound, out, pinned, false)?.pop();
        Ok(plan.unwrap_or_else(|| Plan::new(&self.gpu)).into_capture())
    }

    /// The work, in one plan, or if it may be `split` in as many as should be submitted apart.
    fn plans(
        &self,
        bound: &Bound<f32>,
        out: &Buffer<f32>,
        pinned: Option<Tier>,
        split: bool,
    ) -> Result<Vec<Plan>> {
        if out.is_empty() {
            return Ok(Vec::new());
        }
        let mut state = self.state.lock();
        let (shader, table) = match self.promote(&mut state, bound, pinned) {
            Some((compiled, table)) => (Shader::Compiled(compiled), table),
            None => (Shader::Interpreter(self.interpreter), Table::new(bound, self.interpreter.columns)),
        };
        let entries = match &state.table {
            // A table that gets copies is written by its plan, and so is that plan's alone.
            _ if !table.cells.is_empty() => Buffer::from_vec(table.words.clone()),
            Some((words, buffer)) if *words == table.words => buffer.clone(),
            _ => state.table.insert((table.words.clone(), Buffer::from_vec(table.words.clone()))).1.clone(),
        };
        drop(state);
        Dispatches::new(self, shader, &table, entries, bound.points, split).fill(out)
    }

    /// Counts this run, and gives the compiled shader if it is the one to use.
    fn promote(
        &self,
        state: &mut State,
        bound: &Bound<f32>,
        pinned: Option<Tier>,
    ) -> Option<(Compiled, Table)> {
        if pinned == Some(Tier::Interpreted) {
            return None;
        }
        state.runs = state.runs.saturating_add(1);
        state.work = state.work.saturating_add(bound.points.saturating_mul(self.parts[0].cost));
        let hot = (state.runs >= HOT_RUNS || state.work >= HOT_WORK) && check_compilable(&self.code).is_ok();
        if !hot && pinned.is_none() {
            return None;
        }
        let table = Table::new(bound, shaders::compiled_columns(&self.gpu));
        let known = state.compiled.take().filter(|compiled| compiled.sources() == table.sources);
        let compiled =
            known.unwrap_or_else(|| shaders::compiled(&self.code.programs[0], table.sources.clone()));
        state.compiled = Some(compiled.clone());
        // If a driver refuses the shader, the interpreter carries on.
        state.promoted = is_compiled(&self.gpu, &compiled).unwrap_or(false);
        (state.promoted || pinned.is_some()).then_some((compiled, table))
    }
}
