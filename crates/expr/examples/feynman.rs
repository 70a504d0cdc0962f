//! Checks the formulas of the AI Feynman table and their gradients against NumPy in float64.
//!
//! ```text
//! python crates/expr/examples/feynman_reference.py FeynmanEquations.csv | cargo run --example feynman
//! ```
//!
//! The reference gives each number a bound on how far rounding can move it, in units of the rounding error.

use std::error::Error;

use serde_json::Value;
use warpweft_expr::{Evaluator, Formula, Inputs, Real, Tier};
use warpweft_runtime::{Buffer, Gpu};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The share of its bound by which a result may be off. The bound allows each op half a unit in the last place.
const TOLERANCE: f64 = 4.0;

struct Case {
    name: String,
    formula: Formula,
    columns: Vec<(String, Vec<f32>)>,
    values: Vec<f64>,
    bounds: Vec<f64>,
}

impl Case {
    fn read(mut case: Value) -> Result<Self> {
        let variables: Vec<String> = serde_json::from_value(case["variables"].take())?;
        let columns: Vec<Vec<f32>> = serde_json::from_value(case["columns"].take())?;
        let text = case["formula"].as_str().ok_or("a case has no formula")?;
        Ok(Self {
            formula: Formula::parse(text)?.with_gradient(&variables)?,
            name: serde_json::from_value(case["name"].take())?,
            columns: variables.into_iter().zip(columns).collect(),
            values: serde_json::from_value(case["values"].take())?,
            bounds: serde_json::from_value(case["bounds"].take())?,
        })
    }

    /// The largest error, as a share of its bound.
    fn error<T: Real + From<f32> + Into<f64>>(&self, gpu: &Gpu, tier: Tier, rounding: f64) -> Result<f64> {
        let mut inputs = Inputs::default();
        for (name, column) in &self.columns {
            inputs = inputs.column(name, &Buffer::from_vec(column.iter().copied().map(T::from).collect()));
        }
        let found = Evaluator::new(&self.formula, gpu)?.pin(tier)?.run(&inputs)?.into_buffer().to_vec()?;
        if found.len() != self.values.len() {
            return Err(format!("{}: the reference has another number of values", self.name).into());
        }
        let shares = found.into_iter().zip(&self.values).zip(&self.bounds).map(|((found, value), bound)| {
            // A subnormal f32 may count as zero.
            let share = (found.into() - value).abs() / (rounding * bound + f64::from(f32::MIN_POSITIVE));
            if share.is_nan() { f64::INFINITY } else { share }
        });
        Ok(shares.fold(0.0, f64::max))
    }
}

/// Prints the worst case, and says whether all pass.
fn report(way: &str, cases: &[Case], error: impl Fn(&Case) -> Result<f64>) -> Result<bool> {
    let errors = cases.iter().map(|case| Ok((error(case)?, &case.name))).collect::<Result<Vec<_>>>()?;
    let passed = errors.iter().filter(|(share, _)| *share <= TOLERANCE).count();
    let (share, name) = errors.iter().max_by(|a, b| a.0.total_cmp(&b.0)).ok_or("there are no cases")?;
    println!(
        "{way}: {passed} of {} agree; the worst, {name}, is off by {share:.2} of its bound",
        cases.len()
    );
    Ok(passed == cases.len())
}

fn main() -> Result<()> {
    let cases: Vec<Value> = serde_json::from_reader(std::io::stdin().lock())?;
    let cases = cases.into_iter().map(Case::read).collect::<Result<Vec<_>>>()?;
    let gpu = Gpu::open()?;
    let (single, double) = (f64::from(f32::EPSILON) / 2.0, f64::EPSILON / 2.0);
    let mut agree = report("f64 on the CPU", &cases, |case| case.error::<f64>(&gpu, Tier::Cpu, double))?;
    for tier in [Tier::Cpu, Tier::Interpreted, Tier::Compiled] {
        agree &= report(&format!("f32 {tier}"), &cases, |case| case.error::<f32>(&gpu, tier, single))?;
    }
    if agree { Ok(()) } else { Err("some formulas disagree with the reference".into()) }
}
