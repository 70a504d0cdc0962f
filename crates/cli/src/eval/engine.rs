//! Evaluates batches in f64 on the CPU, or on request in f32 on a GPU, and watches for lost digits.
//!
//! Reading and printing take longer than all but huge formulas, so by default nothing is gained by giving up digits.

use anyhow::Result;
use warpweft_expr::{Evaluator, Formula, Inputs, Real};
use warpweft_io::ElementType;
use warpweft_runtime::Buffer;

use super::narrowing::Watch;
use super::nudging::{self, Doubt};
use crate::device::Choice;
use crate::output::note;

/// A value has lost digits when its error is more than this, relative to its size.
pub(super) const TOLERANCE: f64 = 1e-5;

/// The outputs at some rows: all of the first output, then all of the next.
pub(super) struct Block {
    pub(super) rows: usize,
    pub(super) values: Vec<f64>,
}

pub(super) struct Engine<'a> {
    evaluator: Evaluator,
    columns: &'a [&'a str],
    parameters: &'a [(String, f64)],
    /// Present on a GPU.
    watch: Option<Watch>,
    /// The first result in f64 that may have lost digits.
    doubt: Option<String>,
    rows_before: usize,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        formula: &Formula,
        columns: &'a [&'a str],
        parameters: &'a [(String, f64)],
        choice: Choice,
    ) -> Result<Self> {
        let device = match choice {
            Choice::Auto => {
                note("using the CPU, for its 64-bit floats");
                None
            }
            chosen => Some(chosen.open()?),
        };
        let gpu = device.as_ref().and_then(|device| device.as_gpu());
        let watch = gpu.map(|_| Watch::new(formula.operations()));
        let evaluator = Evaluator::new(formula, gpu)?;
        Ok(Self { evaluator, columns, parameters, watch, doubt: None, rows_before: 0 })
    }

    /// The type that holds the results exactly.
    pub(super) fn element(&self) -> ElementType {
        if self.watch.is_some() { ElementType::F32 } else { ElementType::F64 }
    }

    /// In f32 this runs on the evaluator's device, and in f64 on the CPU.
    fn evaluate<T: Real + Into<f64>>(
        &self,
        columns: Vec<Vec<T>>,
        rows: usize,
        narrow: fn(f64) -> T,
    ) -> Result<Vec<f64>> {
        let mut inputs = Inputs::default();
        for (name, values) in self.columns.iter().zip(columns) {
            inputs = inputs.column(name, &Buffer::from_vec(values));
        }
        for (name, value) in self.parameters {
            inputs = inputs.parameter(name, narrow(*value));
        }
        let values = self.evaluator.run(&inputs)?.into_buffer().to_vec()?.into_iter().map(Into::into);
        // With no column there is one point, which stands for every row.
        Ok(if self.columns.is_empty() {
            values.flat_map(|value| vec![value; rows]).collect()
        } else {
            values.collect()
        })
    }

    /// Each variable's values: one for each row, or one for all.
    fn inputs<'b>(&'b self, columns: &'b [Vec<f64>]) -> Vec<(&'b str, &'b [f64])> {
        let parameters =
            self.parameters.iter().map(|(name, value)| (name.as_str(), std::slice::from_ref(value)));
        self.columns.iter().copied().zip(columns.iter().map(Vec::as_slice)).chain(parameters).collect()
    }

    pub(super) fn run(&mut self, columns: Vec<Vec<f64>>, rows: usize) -> Result<Block> {
        let values = if rows == 0 {
            Vec::new()
        } else if let Some(mut watch) = self.watch.take() {
            let values = self.run_narrow(&columns, rows, &mut watch);
            self.watch = Some(watch);
            values?
        } else if self.doubt.is_some() {
            self.evaluate(columns, rows, |value| value)?
        } else {
            let values = self.evaluate(columns.clone(), rows, |value| value)?;
            self.doubt = self.find_doubt(&columns, &values, rows)?;
            values
        };
        self.rows_before += rows;
        Ok(Block { rows, values })
    }

    fn run_narrow(&self, columns: &[Vec<f64>], rows: usize, watch: &mut Watch) -> Result<Vec<f64>> {
        let narrowed = columns.iter().map(|column| column.iter().map(|&value| value as f32).collect());
        let values = self.evaluate(narrowed.collect(), rows, |value| value as f32)?;

        let sample = columns.iter().map(|column| column.iter().copied().step_by(watch.stride).collect());
        let sampled = rows.div_ceil(watch.stride);
        let exact = self.evaluate(sample.collect(), sampled, |value| value)?;
        let pairs = values.chunks(rows).zip(exact.chunks(sampled));
        for (output, (found, exact)) in self.evaluator.outputs().iter().zip(pairs) {
            watch.compare(output, self.rows_before, found, exact);
        }
        for (name, values) in self.inputs(columns) {
            watch.look_for_rounding(name, values);
        }
        Ok(values)
    }

    fn find_doubt(&self, columns: &[Vec<f64>], values: &[f64], rows: usize) -> Result<Option<String>> {
        let variables = self.inputs(columns);
        let doubt = nudging::first_doubt(&variables, values, rows, |nudged| {
            let mut inputs = Inputs::default();
            for ((name, _), values) in variables.iter().zip(nudged) {
                inputs = inputs.column(name, &Buffer::from_vec(values));
            }
            Ok(self.evaluator.run(&inputs)?.into_buffer().to_vec()?)
        })?;
        Ok(doubt.map(|Doubt { output, row, error }| {
            let (name, value) = (&self.evaluator.outputs()[output], values[output * rows + row]);
            format!(
                "warning: 64-bit floats lose precision here; `{name}` in row {} is {value:?}, but rounding may have moved it by {error:.0e} or so, and later rows likewise",
                self.rows_before + row + 1
            )
        }))
    }

    pub(super) fn warn_of_lost_digits(&self) {
        self.watch.iter().flat_map(Watch::messages).chain(self.doubt.clone()).for_each(note);
    }
}
