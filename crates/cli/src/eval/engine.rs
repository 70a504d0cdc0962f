//! Evaluates batches in f64 on the CPU, or on request in f32 on a GPU, watched for lost digits.
//!
//! Reading and printing take longer than all but huge formulas, so by default nothing is gained by giving up digits.

use anyhow::Result;
use warpweft_expr::{Evaluator, Formula, Inputs, Real};
use warpweft_io::ElementType;
use warpweft_runtime::Buffer;

use crate::device::Choice;
use crate::output::note;

/// A value in f32 has lost digits when it is further than this from that in f64, relative to its size.
const TOLERANCE: f64 = 1e-5;

/// The operations that checking may cost for each row. A larger formula is checked on a sample of rows.
const CHECKED_OPERATIONS: usize = 500;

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
}

#[derive(Default)]
struct Watch {
    stride: usize,
    rows_before: usize,
    checked: u64,
    wrong: u64,
    /// The first value that lost digits, or failing that the first whole number that f32 rounded.
    first_wrong: Option<String>,
    first_rounded: Option<String>,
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
        let watch = gpu
            .map(|_| Watch { stride: 1 + formula.operations() / CHECKED_OPERATIONS, ..Default::default() });
        Ok(Self { evaluator: Evaluator::new(formula, gpu)?, columns, parameters, watch })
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

    pub(super) fn run(&mut self, columns: Vec<Vec<f64>>, rows: usize) -> Result<Block> {
        let Some(mut watch) = self.watch.take() else {
            return Ok(Block { rows, values: self.evaluate(columns, rows, |value| value)? });
        };
        let narrowed = columns.iter().map(|column| column.iter().map(|&value| value as f32).collect());
        let values = self.evaluate(narrowed.collect(), rows, |value| value as f32)?;

        let sample = columns.iter().map(|column| column.iter().copied().step_by(watch.stride).collect());
        let sampled = rows.div_ceil(watch.stride);
        for (index, exact) in self.evaluate(sample.collect(), sampled, |value| value)?.into_iter().enumerate()
        {
            let (output, row) = (index / sampled, index % sampled * watch.stride);
            watch.compare(&self.evaluator.outputs()[output], row, values[output * rows + row], exact);
        }
        let parameters =
            self.parameters.iter().map(|(name, value)| (name.as_str(), std::slice::from_ref(value)));
        for (name, values) in
            self.columns.iter().copied().zip(columns.iter().map(Vec::as_slice)).chain(parameters)
        {
            watch.look_for_rounding(name, values);
        }
        watch.rows_before += rows;
        self.watch = Some(watch);
        Ok(Block { rows, values })
    }

    pub(super) fn warn_of_lost_digits(&self) {
        let loss = match &self.watch {
            Some(Watch { first_wrong: Some(first), wrong, checked, .. }) => {
                format!("{wrong} of {checked} values checked have fewer than five right digits: {first}")
            }
            Some(Watch { first_rounded: Some(first), .. }) => first.clone(),
            _ => return,
        };
        note(format_args!(
            "warning: the GPU's 32-bit floats lose precision here; {loss}. --device cpu uses 64-bit floats"
        ));
    }
}

impl Watch {
    fn compare(&mut self, output: &str, row: usize, found: f64, exact: f64) {
        self.checked += 1;
        let is_near = exact.is_finite() && (found - exact).abs() <= TOLERANCE * exact.abs();
        if !(is_near || found == exact || found.is_nan() && exact.is_nan()) {
            self.wrong += 1;
            let row = self.rows_before + row + 1;
            self.first_wrong.get_or_insert_with(|| {
                format!("`{output}` in row {row} is {:?}, not {exact:?}", found as f32)
            });
        }
    }

    /// Every digit of a count, a time or an identifier matters, however near the rounded value is.
    fn look_for_rounding(&mut self, name: &str, values: &[f64]) {
        let is_rounded =
            |value: &&f64| value.fract() == 0.0 && value.abs() < 1e19 && f64::from(**value as f32) != **value;
        if self.first_rounded.is_none() {
            self.first_rounded =
                values.iter().find(is_rounded).map(|value| format!("they cannot hold {value} of `{name}`"));
        }
    }
}
