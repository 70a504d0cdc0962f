//! Implicit shapes: pictures of where a formula is below zero.
//!
//! Intervals decide most tiles of a picture without sampling them. In the rest they decide most `min`s, `max`s and
//! conditions, so each tile hands a shorter tape to the smaller tiles within it, and at last to its pixels.

mod camera;
mod condition;
mod cpu;
mod gpu;
mod lattice;
mod picture;

use std::sync::Arc;

pub use camera::{Camera, Hit, Surface};
pub(crate) use gpu::variants;
pub use picture::{Curve, Mask, Picture, View};
use warpweft_runtime::{
    Buffer, Capture, Gpu,
    internal::{offload, zeroed},
};

use self::picture::Job;
use crate::{
    Error, Formula, Result,
    error::listed,
    interval::{
        budget,
        tape::{Constant, Program},
    },
};

/// A formula as a shape: inside where it is below zero or, if it is a condition, where it holds. Cloning is cheap.
///
/// ```
/// use warpweft_expr::{Formula, Mask, Shape, View};
/// use warpweft_runtime::Gpu;
///
/// let mut disc = Shape::new(&Formula::parse("hypot(x, y) - r")?, &Gpu::open()?)?;
/// disc.set("r", 0.5)?;
/// let mask = disc.render(&Mask::new(View::new(4, 4)))?.to_vec()?;
/// assert_eq!(mask[4..8], [0.0, 1.0, 1.0, 0.0]);
/// # Ok::<(), warpweft_expr::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shape {
    formula: Formula,
    inputs: Arc<[Option<u32>]>,
    program: Arc<Program>,
    on_gpu: Option<Arc<gpu::Tapes>>,
    values: Vec<Option<f64>>,
    /// Made at the first picture after a parameter changes.
    constants: Arc<std::sync::OnceLock<(Vec<Constant>, Buffer<Constant>)>>,
    tuning: Tuning,
}

/// Settings that change a picture's time and nothing else, for tests and for sweeps.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// The sides of the tiles on each level. With no levels, the whole formula is evaluated everywhere.
    pub tiles: Option<Vec<u32>>,
    /// The instructions that all pruned tapes may take.
    pub arena: Option<u64>,
    /// The work in a dispatch.
    pub work: Option<u64>,
    /// The size of a working buffer.
    pub bytes: Option<u64>,
    /// How many levels, from the first, give a tile the large workgroup.
    pub large_levels: Option<usize>,
}

impl Shape {
    /// Prepares `formula` for `gpu`, or with `None` for the CPU. Its axes are `x`, `y` and `z`, and any other
    /// variable is a parameter.
    ///
    /// # Errors
    /// If the formula has several outputs.
    pub fn new<'a>(formula: &Formula, gpu: impl Into<Option<&'a Gpu>>) -> Result<Self> {
        Self::with_axes(formula, &["x", "y", "z"], gpu)
    }

    /// As [`Self::new`], with other names for the axes, in that order. The formula need not use them all.
    ///
    /// # Errors
    /// If the formula has several outputs, there are more than three axes, or one is named twice.
    pub fn with_axes<'a>(formula: &Formula, axes: &[&str], gpu: impl Into<Option<&'a Gpu>>) -> Result<Self> {
        if formula.outputs().len() != 1 {
            return Err(Error::Invalid(format!("a shape has one output, not {}", listed(formula.outputs()))));
        }
        if axes.len() > 3 || (1..axes.len()).any(|at| axes[..at].contains(&axes[at])) {
            return Err(Error::Invalid(format!("a shape has up to three different axes, not {axes:?}")));
        }
        let axis = |name: &String| axes.iter().position(|axis| axis == name).map(|axis| axis as u32);
        let inputs: Arc<[_]> = formula.variables().iter().map(axis).collect();
        let program = match condition::field(formula) {
            Some((graph, root)) => Program::new(graph.nodes(), root, &inputs),
            None => Program::new(formula.nodes(), formula.roots()[0], &inputs),
        };
        Ok(Self {
            formula: formula.clone(),
            on_gpu: gpu.into().map(|gpu| Arc::new(gpu::Tapes::new(gpu, &program.tape))),
            values: vec![None; inputs.len()],
            inputs,
            program: Arc::new(program),
            constants: Arc::default(),
            tuning: Tuning::default(),
        })
    }

    /// Starts compiling the shaders that all shapes share, as the first picture of each kind otherwise would, and
    /// tells whether they are ready. It never waits.
    ///
    /// # Errors
    /// If the device is lost.
    pub fn warm_up(gpu: &Gpu) -> Result<bool> {
        gpu::warm_up(gpu)
    }

    /// Sets a parameter for later pictures. Nothing is compiled again. A name that the formula lacks is allowed.
    ///
    /// # Errors
    /// If it is an axis.
    pub fn set(&mut self, name: &str, value: f64) -> Result<&mut Self> {
        let Ok(index) = self.formula.variable_index(name) else { return Ok(self) };
        if self.inputs[index].is_some() {
            return Err(Error::Invalid(format!("`{name}` is an axis of the shape, which the picture sets")));
        }
        (self.values[index], self.constants) = (Some(value), Arc::default());
        Ok(self)
    }

    #[doc(hidden)]
    pub fn tuned(&self, tuning: Tuning) -> Result<Self> {
        if let Some(tiles) = &tuning.tiles {
            let sides = tiles.iter().all(|side| side.is_power_of_two() && (16..=1 << 15).contains(side));
            if !sides || !tiles.is_sorted_by(|a, b| a > b) {
                return Err(Error::Invalid(format!(
                    "tiles are falling powers of two from 16, not {tiles:?}"
                )));
            }
        }
        Ok(Self { tuning, ..self.clone() })
    }

    /// Makes `picture`: on the GPU, where it stays, or else on the CPU's threads.
    ///
    /// # Errors
    /// If a parameter has no value, the picture's settings have no meaning, or the device fails.
    pub async fn render_async<P: Picture>(&self, picture: &P) -> Result<Buffer<P::Pixel>> {
        let (this, job) = (self.clone(), picture.job()?);
        offload(move || this.run(&job)).await
    }

    /// The blocking form of [`Self::render_async`]. On a GPU it records the work and does not wait for it, so a browser has it
    /// too.
    ///
    /// # Errors
    /// As [`Self::render_async`].
    pub fn render<P: Picture>(&self, picture: &P) -> Result<Buffer<P::Pixel>> {
        self.run(&picture.job()?)
    }

    /// The work of `picture` with the present parameters, not yet run, and the buffer that it fills. Record it into
    /// your own encoder, or replay it.
    ///
    /// # Errors
    /// As [`Self::render_async`]; also if the shape is for the CPU, or the formula is too long for the GPU.
    pub fn capture<P: Picture>(&self, picture: &P) -> Result<(Capture, Buffer<P::Pixel>)> {
        let tapes = self
            .on_gpu
            .as_ref()
            .ok_or_else(|| Error::Invalid("only work on a GPU can be captured".into()))?;
        let planned = tapes.plan(&self.constants()?.1, &picture.job()?, &self.tuning)?;
        let (plan, out) = planned.ok_or_else(|| budget::too_long(&tapes.gpu))?;
        Ok((plan.into_capture(), out))
    }

    fn constants(&self) -> Result<&(Vec<Constant>, Buffer<Constant>)> {
        if let Some(constants) = self.constants.get() {
            return Ok(constants);
        }
        let unset = self.program.parameters().filter(|&index| self.values[index].is_none());
        let unset: Vec<String> = unset.map(|index| self.formula.variables()[index].clone()).collect();
        if !unset.is_empty() {
            return Err(Error::Invalid(format!(
                "no value is set for {}, and no axis is so named",
                listed(&unset)
            )));
        }
        let constants = self.program.constants(|index| self.values[index].expect("it was checked above"));
        Ok(self.constants.get_or_init(|| (constants.clone(), constants.into())))
    }

    fn run<Pixel: bytemuck::Pod + Send + Sync>(&self, job: &Job) -> Result<Buffer<Pixel>> {
        let (constants, uploaded) = self.constants()?;
        if let Some(tapes) = &self.on_gpu
            && let Some((plan, out)) = tapes.plan(uploaded, job, &self.tuning)?
        {
            plan.run()?;
            return Ok(out);
        }
        let mut out = zeroed::<Pixel>(job.pixels())?;
        if !out.is_empty() {
            let prunes = self.tuning.tiles.as_ref().is_none_or(|tiles| !tiles.is_empty());
            cpu::Renderer { tape: &self.program.tape, constants, job, prunes }
                .render(bytemuck::cast_slice_mut(&mut out))?;
        }
        Ok(out.into())
    }
}
