//! Evaluating formulas at points.

mod axis;
mod cpu;
mod gpu;
mod inputs;
mod outputs;

use std::{fmt, sync::Arc};

use rustc_hash::FxHashMap;
use warpweft_runtime::{
    Buffer, Capture, Gpu,
    internal::{check_writable, offload},
};

pub(crate) use self::gpu::variants;
use self::inputs::Bound;
pub use self::{axis::Axis, cpu::Real, inputs::Inputs, outputs::Outputs};
use crate::{
    Error, Formula, Result,
    program::{Program, REGISTERS, used_variables},
};

/// How a formula is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tier {
    /// As bytecode, on the CPU's threads.
    Cpu,
    /// As bytecode, by a shader that serves every formula.
    Interpreted,
    /// As a shader of its own.
    Compiled,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cpu => "on the CPU",
            Self::Interpreted => "interpreted",
            Self::Compiled => "compiled",
        })
    }
}

/// The programs of some formulas, over one list of variables.
#[derive(Debug)]
struct Code {
    programs: Vec<Program>,
    /// Those that are used.
    variables: Vec<String>,
    outputs: Arc<[String]>,
}

/// A formula, or several, ready to run on a GPU or on the CPU. Clones are cheap.
///
/// Making one compiles no shader of its own: on a GPU its bytecode is uploaded for an interpreter. If it stays in
/// use, a shader is compiled for it in the background, and takes over when it is ready.
///
/// ```
/// use warpweft_expr::{Axis, Evaluator, Formula, Inputs};
/// use warpweft_runtime::Gpu;
///
/// let gpu = Gpu::open()?;
/// let bowl = Evaluator::new(&Formula::parse("k * (x^2 + y^2)")?, &gpu)?;
/// let axis = Axis::linspace(0.0..=1.0, 2);
/// let outputs = bowl.run(&Inputs::new().axis("x", axis).axis("y", axis).parameter("k", 3.0))?;
/// assert_eq!(outputs.get("value")?.to_vec()?, [0.0, 3.0, 3.0, 6.0]);
/// # Ok::<(), warpweft_expr::Error>(())
/// ```
#[derive(Clone)]
pub struct Evaluator {
    code: Arc<Code>,
    engine: Option<Arc<gpu::Engine>>,
    pinned: Option<Tier>,
}

impl Evaluator {
    /// Prepares `formula` for a GPU, or with `None` for the CPU.
    ///
    /// # Errors
    /// If the device is lost, or the bytecode is larger than it can bind.
    pub fn new<'a>(formula: &Formula, gpu: impl Into<Option<&'a Gpu>>) -> Result<Self> {
        Self::many(std::slice::from_ref(formula), gpu)
    }

    /// Prepares `formulas` to run over the same inputs, side by side in one dispatch. Their outputs follow one another.
    ///
    /// # Errors
    /// As [`Self::new`].
    pub fn many<'a>(formulas: &[Formula], gpu: impl Into<Option<&'a Gpu>>) -> Result<Self> {
        let (mut variables, mut places) = (Vec::new(), FxHashMap::default());
        let mut programs = Vec::with_capacity(formulas.len());
        for formula in formulas {
            let mut numbers = vec![0; formula.variables().len()];
            for index in used_variables(formula) {
                let name = &formula.variables()[index];
                numbers[index] = *places.entry(name).or_insert_with(|| {
                    variables.push(name.clone());
                    variables.len() as u32 - 1
                });
            }
            programs.push(Program::new(formula, &numbers, REGISTERS)?);
        }
        let outputs = formulas.iter().flat_map(Formula::outputs).cloned().collect();
        let code = Arc::new(Code { programs, variables, outputs });
        let engine = gpu.into().map(|gpu| gpu::Engine::new(gpu, &code).map(Arc::new)).transpose()?;
        Ok(Self { code, engine, pinned: None })
    }

    /// Starts compiling the interpreter, as the first evaluator for `gpu` otherwise would, and tells whether it is
    /// ready. It never waits.
    ///
    /// # Errors
    /// If the device is lost.
    pub fn warm_up(gpu: &Gpu) -> Result<bool> {
        gpu::warm_up(gpu)
    }

    /// Always runs in `tier`. The first run that is pinned to [`Tier::Compiled`] has to wait for the compiler.
    ///
    /// # Errors
    /// If the tier needs a GPU and there is none, or is [`Tier::Compiled`] for several formulas or a very large one.
    pub fn pin(self, tier: Tier) -> Result<Self> {
        match (tier, &self.engine) {
            (Tier::Cpu, _) | (Tier::Interpreted, Some(_)) => {}
            (Tier::Compiled, Some(_)) => gpu::check_compilable(&self.code)?,
            (_, None) => return Err(Error::Invalid(format!("a formula cannot be {tier} without a GPU"))),
        }
        Ok(Self { pinned: Some(tier), ..self })
    }

    /// The tier that is pinned, or else that of the last run in f32.
    pub fn tier(&self) -> Tier {
        self.pinned.unwrap_or_else(|| self.engine.as_ref().map_or(Tier::Cpu, |engine| engine.tier()))
    }

    /// The names of the outputs, in the order of their rows.
    pub fn outputs(&self) -> &[String] {
        &self.code.outputs
    }

    /// Evaluates every output at every point. On a GPU this records the work and does not wait for it.
    ///
    /// # Errors
    /// If a variable has no input, columns and the grid differ in length, a column is on another GPU, memory runs
    /// out, or the device is lost.
    pub async fn run_async<T: Real>(&self, inputs: &Inputs<T>) -> Result<Outputs<T>> {
        let (this, bound) = (self.clone(), self.fetch(inputs).await?);
        offload(move || this.evaluate(&bound)).await
    }

    /// The blocking form of [`Self::run_async`].
    ///
    /// # Errors
    /// As [`Self::run_async`]; also in a browser, which cannot wait, if the CPU needs a column that only a GPU has.
    pub fn run<T: Real>(&self, inputs: &Inputs<T>) -> Result<Outputs<T>> {
        self.evaluate(&self.fetch_now(inputs)?)
    }

    /// As [`Self::run_async`], into `out`, which holds a row for each output. It may overlap the columns.
    ///
    /// # Errors
    /// As [`Self::run_async`]; also if `out` has another length, or is a tensor's.
    pub async fn run_into_async<T: Real>(&self, inputs: &Inputs<T>, out: &Buffer<T>) -> Result<()> {
        let (this, bound, out) = (self.clone(), self.fetch(inputs).await?, out.clone());
        offload(move || this.evaluate_into(&bound, &out)).await
    }

    /// The blocking form of [`Self::run_into_async`].
    ///
    /// # Errors
    /// As [`Self::run_into_async`] and [`Self::run`].
    pub fn run_into<T: Real>(&self, inputs: &Inputs<T>, out: &Buffer<T>) -> Result<()> {
        self.evaluate_into(&self.fetch_now(inputs)?, out)
    }

    /// The work of [`Self::run_into_async`], not yet run: replay it, or record it into your own encoder with
    /// [`Record`](warpweft_runtime::wgpu31::Record). It keeps the tier that it was made in.
    ///
    /// # Errors
    /// As [`Self::run_into_async`]; also if the evaluator is on the CPU.
    pub fn capture(&self, inputs: &Inputs, out: &Buffer<f32>) -> Result<Capture> {
        let engine = self.engine::<f32>().ok_or_else(|| Error::Invalid("a capture needs a GPU".into()))?;
        let bound = inputs.bind(&self.code.variables)?;
        self.check_target(&bound, out)?;
        engine.capture(&bound, out, self.pinned)
    }

    fn engine<T: Real>(&self) -> Option<&gpu::Engine> {
        self.engine.as_deref().filter(|_| size_of::<T>() == 4 && self.pinned != Some(Tier::Cpu))
    }

    /// Binds `inputs`, and reads back whatever the CPU will need.
    async fn fetch<T: Real>(&self, inputs: &Inputs<T>) -> Result<Bound<T>> {
        let bound = inputs.bind(&self.code.variables)?;
        if self.engine::<T>().is_some() { Ok(bound) } else { cpu::to_host(bound).await }
    }

    #[cfg(not(target_family = "wasm"))]
    fn fetch_now<T: Real>(&self, inputs: &Inputs<T>) -> Result<Bound<T>> {
        pollster::block_on(self.fetch(inputs))
    }

    #[cfg(target_family = "wasm")]
    fn fetch_now<T: Real>(&self, inputs: &Inputs<T>) -> Result<Bound<T>> {
        use std::task::{Context, Poll, Waker};
        match std::pin::pin!(self.fetch(inputs)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(bound) => bound,
            Poll::Pending => {
                Err(Error::Invalid("a column has to be read from the GPU, which needs the async form".into()))
            }
        }
    }

    fn len(&self, points: u64) -> u64 {
        points.saturating_mul(self.code.outputs.len() as u64)
    }

    fn check_target<T: Real>(&self, bound: &Bound<T>, out: &Buffer<T>) -> Result<()> {
        if out.len() != self.len(bound.points) {
            let (outputs, points, len) = (self.code.outputs.len(), bound.points, out.len());
            return Err(Error::Invalid(format!(
                "{outputs} outputs at {points} points do not fill a buffer of {len}"
            )));
        }
        Ok(check_writable(out, "evaluating a formula")?)
    }

    fn evaluate<T: Real>(&self, bound: &Bound<T>) -> Result<Outputs<T>> {
        let buffer = match self.engine::<T>().zip(bound.as_f32()) {
            Some((engine, bound)) => {
                let out = engine.allocate(self.len(bound.points))?;
                engine.run(bound, &out, self.pinned)?;
                out.cast()?
            }
            None => Buffer::from_vec(cpu::run(&self.code, bound)?),
        };
        Ok(Outputs { buffer, names: self.code.outputs.clone() })
    }

    fn evaluate_into<T: Real>(&self, bound: &Bound<T>, out: &Buffer<T>) -> Result<()> {
        self.check_target(bound, out)?;
        match self.engine::<T>().zip(bound.as_f32()) {
            Some((engine, bound)) => engine.run(bound, &out.cast()?, self.pinned),
            None => Ok(out.write(&cpu::run(&self.code, bound)?)?),
        }
    }
}

impl fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Code { variables, outputs, .. } = &*self.code;
        write!(f, "Evaluator({} variables, {} outputs, {})", variables.len(), outputs.len(), self.tier())
    }
}
