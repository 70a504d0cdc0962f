//! Conservative bounds on a formula over boxes.

pub(crate) mod budget;
pub(crate) mod rules;
pub(crate) mod tape;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use warpweft_runtime::{
    Buffer, Capture, Gpu,
    internal::{Launch, Plan, binding_lead, offload, pieces, zeroed},
};
use warpweft_shaders::expr::shapes::{Boxes, BoxesParams, DISCONTINUOUS, THREADS, UNDEFINED};

use self::{
    budget::{Budget, Cost},
    tape::{Constant, Instruction, Program},
};
use crate::{Error, Formula, Result, threads};

/// Bounds on a formula's values over a box, and what else may happen there.
///
/// In a shader it is two `f32` and a `u32`, whose bit 0 is "maybe undefined" and bit 1 "maybe discontinuous".
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Interval {
    /// No value is less. It may be infinite.
    pub low: f32,
    /// No value is greater. It may be infinite.
    pub high: f32,
    flags: u32,
}

impl Interval {
    /// Whether `value` lies within the bounds.
    pub fn contains(self, value: f32) -> bool {
        self.low <= value && value <= self.high
    }

    /// Whether the formula is NaN all over the box.
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    /// Whether the formula may be NaN, or at a pole, somewhere in the box. If not, it surely is not.
    pub fn maybe_undefined(self) -> bool {
        self.flags & UNDEFINED != 0
    }

    /// Whether the formula may jump, or have a pole, where it is defined in the box. If not, it surely does not.
    pub fn maybe_discontinuous(self) -> bool {
        self.flags & DISCONTINUOUS != 0
    }
}

/// Evaluates a formula over many boxes. Cloning is cheap.
///
/// ```
/// use warpweft_expr::{Formula, Intervals};
/// use warpweft_runtime::{Buffer, Gpu};
///
/// let intervals = Intervals::new(&Formula::parse("tan(x)")?, &Gpu::open()?)?;
/// let ranges = intervals.evaluate(&Buffer::from_vec(vec![[0.0, 1.0], [1.0, 2.0]]))?.to_vec()?;
/// assert!(ranges[0].high < 1.56 && !ranges[0].maybe_discontinuous());
/// assert!(ranges[1].maybe_discontinuous());
/// # Ok::<(), warpweft_expr::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Intervals {
    gpu: Option<Gpu>,
    variables: u64,
    outputs: Arc<[Output]>,
}

#[derive(Debug)]
struct Output {
    plain: Vec<Instruction>,
    constants: Vec<Constant>,
    registers: u32,
    cost: Cost,
    /// The register tape and the constants, for the GPU.
    uploads: (Buffer<Instruction>, Buffer<Constant>),
}

impl Intervals {
    /// Prepares `formula` for `gpu`, or with `None` for the CPU.
    ///
    /// # Errors
    /// If the formula has no variables, and so no boxes.
    pub fn new<'a>(formula: &Formula, gpu: impl Into<Option<&'a Gpu>>) -> Result<Self> {
        let inputs: Vec<_> = (0..formula.variables().len() as u32).map(Some).collect();
        if inputs.is_empty() {
            return Err(Error::Invalid("intervals need a formula with a variable".into()));
        }
        let outputs = formula.roots().iter().map(|&root| {
            let program = Program::new(formula.nodes(), root, &inputs);
            let constants = program.constants(|_| unreachable!("every variable is an input"));
            let (code, registers) = tape::with_registers(&program.tape);
            let (cost, uploads) = (Cost::of_walk(&code), (code.into(), constants.clone().into()));
            Output { plain: program.tape, constants, registers, cost, uploads }
        });
        Ok(Self { gpu: gpu.into().cloned(), variables: inputs.len() as u64, outputs: outputs.collect() })
    }

    /// An interval for each output of each box. A box is a `[low, high]` for each of the formula's variables in
    /// order; a side that is reversed or NaN counts as NaN.
    ///
    /// # Errors
    /// If `boxes` holds no whole number of boxes, or the device fails.
    pub async fn evaluate_async(&self, boxes: &Buffer<[f32; 2]>) -> Result<Buffer<Interval>> {
        if let Some(out) = self.on_gpu(boxes)? {
            return Ok(out);
        }
        let (this, boxes) = (self.clone(), boxes.to_vec_async().await?);
        offload(move || this.on_cpu(&boxes)).await
    }

    /// The blocking form of [`Self::evaluate_async`]. On a GPU it records the work and does not wait for it.
    ///
    /// # Errors
    /// As [`Self::evaluate_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn evaluate(&self, boxes: &Buffer<[f32; 2]>) -> Result<Buffer<Interval>> {
        self.on_gpu(boxes)?.map_or_else(|| self.on_cpu(&boxes.to_vec()?), Ok)
    }

    /// The work of [`Self::evaluate_async`], not yet run, and the buffer that it fills from `boxes` at each replay.
    ///
    /// # Errors
    /// As [`Self::evaluate_async`]; also if this is for the CPU, or the formula is too long for the GPU.
    pub fn capture(&self, boxes: &Buffer<[f32; 2]>) -> Result<(Capture, Buffer<Interval>)> {
        let gpu =
            self.gpu.as_ref().ok_or_else(|| Error::Invalid("only work on a GPU can be captured".into()))?;
        let (plan, out) = self.plan(gpu, boxes, self.count(boxes)?)?.ok_or_else(|| budget::too_long(gpu))?;
        Ok((plan.into_capture(), out))
    }

    fn count(&self, boxes: &Buffer<[f32; 2]>) -> Result<u64> {
        let (sides, variables) = (boxes.len(), self.variables);
        match sides % variables {
            0 => Ok(sides / variables),
            _ => Err(Error::Invalid(format!(
                "{sides} sides are no whole number of boxes of {variables} variables"
            ))),
        }
    }

    fn on_gpu(&self, boxes: &Buffer<[f32; 2]>) -> Result<Option<Buffer<Interval>>> {
        let count = self.count(boxes)?;
        let Some(gpu) = &self.gpu else { return Ok(None) };
        self.plan(gpu, boxes, count)?.map(|(plan, out)| Ok(plan.run().map(|()| out)?)).transpose()
    }

    /// `None` where the formula is beyond the device's budget.
    fn plan(
        &self,
        gpu: &Gpu,
        boxes: &Buffer<[f32; 2]>,
        count: u64,
    ) -> Result<Option<(Plan, Buffer<Interval>)>> {
        let (budget, outputs, threads) = (Budget::of(gpu), self.outputs.len() as u64, u64::from(THREADS));
        // A binding may begin up to 256 bytes before its buffer.
        let most_boxes = budget.binding.min(1 << 30).saturating_sub(256) / (8 * self.variables);
        let sizes = self.outputs.iter().map(|output| {
            let groups = budget.groups(budget::spills(output.registers).1)?;
            let fits =
                16 * output.uploads.0.len().max(output.uploads.1.len()) <= budget.binding && most_boxes > 0;
            let groups = budget.items(output.cost, THREADS, groups)?.min(groups);
            fits.then_some(most_boxes.min(groups * threads).min(count.max(1)))
        });
        let Some(sizes) = sizes.collect::<Option<Vec<u64>>>() else { return Ok(None) };
        let spilled =
            |(output, size): (&Output, &u64)| budget::spills(output.registers).1 * size.div_ceil(threads);

        let mut plan = Plan::new(gpu);
        let scratch =
            plan.scratch::<[f32; 4]>(self.outputs.iter().zip(&sizes).map(spilled).fold(1, u64::max))?;
        let out = plan.scratch::<Interval>(count.saturating_mul(outputs))?;
        for piece in pieces(gpu, out.len(), [(&out.cast()?, size_of::<Interval>() as u64)])? {
            let (part, first) = (out.slice(piece.clone())?, piece.start / outputs);
            for (number, (output, &size)) in (0..).zip(self.outputs.iter().zip(&sizes)) {
                for run in budget::runs(piece.end.div_ceil(outputs) - first, size) {
                    let sides = boxes
                        .slice((first + run.start) * self.variables..(first + run.end) * self.variables)?;
                    let mut launch = Launch::default();
                    launch.read(&output.uploads.0).read(&output.uploads.1).read(&sides);
                    launch.update(&scratch).update(&part).params(&BoxesParams {
                        count: (run.end - run.start) as u32,
                        len: output.plain.len() as u32,
                        spills: budget::spills(output.registers).0,
                        variables: self.variables as u32,
                        outputs: outputs as u32,
                        first_side: (binding_lead(&sides) / 8) as u32,
                        first_out: ((first + run.start) * outputs + number).wrapping_sub(piece.start) as u32,
                        out_len: part.len() as u32,
                    });
                    plan.launch(launch, &Boxes, (run.end - run.start).div_ceil(threads))?;
                }
            }
        }
        Ok(Some((plan, out)))
    }

    fn on_cpu(&self, sides: &[[f32; 2]]) -> Result<Buffer<Interval>> {
        const RUN: usize = 256;
        let (variables, outputs) = (self.variables as usize, self.outputs.len());
        let mut out = zeroed::<Interval>((sides.len() / variables) as u64 * outputs as u64)?;
        threads::for_each_run(&mut out, RUN * outputs, |run, out| {
            let mut cells = Vec::new();
            for (out, sides) in out.chunks_mut(outputs).zip(sides[run * RUN * variables..].chunks(variables))
            {
                let input = |variable: usize| rules::between(sides[variable][0], sides[variable][1]);
                for (out, output) in out.iter_mut().zip(self.outputs.iter()) {
                    *out = tape::walk_intervals(&output.plain, &output.constants, input, false, &mut cells).0;
                }
            }
        });
        Ok(out.into())
    }
}
