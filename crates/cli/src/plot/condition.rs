//! `--where`: a formula that is true or false at each point, in f64.

use anyhow::{Context, Result, ensure};
use warpweft_expr::{Evaluator, Formula, Inputs};
use warpweft_io::table::DateOrder;

use super::dates;
use crate::formula;

pub(super) struct Condition {
    formula: Formula,
    evaluator: Evaluator,
}

impl Condition {
    pub(super) fn new(text: &str, known: &[&str], order: Option<DateOrder>) -> Result<Self> {
        let read = || {
            let formula = formula::read(&dates::replace_in(text, order)?, known)?;
            ensure!(formula.outputs() == ["value"], "give one condition, such as `a > 0 and b == 1`");
            Ok(Self { evaluator: Evaluator::new(&formula, None)?, formula })
        };
        read().context("--where")
    }

    pub(super) fn variables(&self) -> &[String] {
        self.formula.variables()
    }

    /// Whether it holds at each of the `len` points of `inputs`. Where it has no value it does not.
    pub(super) fn holds(&self, inputs: &Inputs<f64>, len: usize) -> Result<Vec<bool>> {
        let values = self.evaluator.run(inputs)?.into_buffer().to_vec()?;
        // An equation's value is the difference of its sides.
        let is_true = |&value: &f64| !value.is_nan() && (value == 0.0) == self.formula.is_equation();
        // With no column there is one point, which stands for every row.
        Ok(values.iter().map(is_true).cycle().take(len).collect())
    }
}
