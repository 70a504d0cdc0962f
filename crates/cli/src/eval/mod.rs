//! `warpweft eval`: a formula over the rows of a table, a batch at a time.

mod engine;
mod narrowing;
mod nudging;
mod writer;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use warpweft_expr::Formula;
use warpweft_io::table::{Batch, Table};

use self::engine::Engine;
use crate::device::Choice;
use crate::formula::{self, bare, is_unknown_name};
use crate::output::note;
use crate::table;

const EXAMPLES: &str = "\
Examples:
  warpweft eval '2^10 / sqrt(2)'
  warpweft eval '-m / hypot(x, y)' --input points.csv --set m=3 --grad x,y -o field.npy
  warpweft eval 'bmi = `weight (kg)` / height^2' --input people.parquet
  cat log.csv.gz | warpweft eval 't - 1700000000' --input -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// The formula, or a Fidget .vm file. A column's name with spaces or symbols goes in `backticks`
    #[arg(allow_hyphen_values = true)]
    formula: String,

    /// A CSV, Parquet, Arrow or .npy file, gzipped or not, whose columns are the variables; - for stdin
    #[arg(long, value_name = "TABLE")]
    input: Option<PathBuf>,

    /// Give a variable one value for all rows, such as 2.5 or pi/4; may be repeated
    #[arg(long, value_name = "NAME=VALUE", allow_hyphen_values = true)]
    set: Vec<String>,

    /// Add the derivatives by these variables
    #[arg(long, value_name = "X,Y", value_delimiter = ',')]
    grad: Vec<String>,

    /// Write to this .csv or .npy file, not to stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    #[command(flatten)]
    table: table::Arguments,
}

impl Arguments {
    /// The formula with its derivatives, over the `known` names, some of which come from the table's `header_line`.
    fn formula(&self, known: &[&str], header_line: Option<u64>) -> Result<Formula> {
        let unknown = |name: &str| anyhow!("`{name}` is no column of --input, and --set gives it no value");
        let formula = match formula::read(&self.formula, known) {
            Err(error) if self.input.is_some() && error.downcast_ref().is_some_and(is_unknown_name) => {
                let source = header_line
                    .map_or(String::new(), |line| format!("Line {line} is taken for the header. "));
                bail!(
                    "{error}\n{source}If those are not the table's columns, see --header, --delimiter and --names."
                )
            }
            result => result?,
        };
        if let Some(name) = formula.variables().iter().find(|name| !known.contains(&name.as_str())) {
            return Err(unknown(name));
        }
        if formula.is_equation() {
            note("note: this is an equation, so its value is the left side minus the right");
        }
        let by: Vec<&str> = self.grad.iter().map(|name| bare(name)).collect();
        if let Some(name) = by.iter().find(|name| !known.contains(name)) {
            return Err(unknown(name).context("--grad"));
        }
        Ok(formula.with_gradient(by)?)
    }
}

pub(crate) fn run(arguments: &Arguments, device: Choice, out: &mut impl Write) -> Result<()> {
    let target = writer::Target::new(arguments.output.as_deref())?;
    let mut parameters = formula::parameters(&arguments.set)?;
    let table = arguments.input.as_ref().map(|path| arguments.table.open(path)).transpose()?;

    let header = table.as_ref().map_or(&[][..], Table::columns);
    let known: Vec<&str> =
        header.iter().chain(parameters.iter().map(|(name, _)| name)).map(String::as_str).collect();
    let formula = arguments.formula(&known, table.as_ref().and_then(Table::header_line))?;
    formula::keep_used(&mut parameters, formula.variables(), header);
    let set = || parameters.iter().map(|(name, _)| name.as_str());
    let columns: Vec<&str> =
        formula.variables().iter().map(String::as_str).filter(|name| set().all(|one| one != *name)).collect();

    let batches: Box<dyn Iterator<Item = _>> = match table {
        Some(table) => Box::new(table.read(&columns, &[]).map_err(table::explain)?),
        None => {
            let mut one_row = Batch::default();
            one_row.rows = 1;
            Box::new(std::iter::once(Ok(one_row)))
        }
    };
    let mut engine = Engine::new(&formula, &columns, &parameters, device)?;
    let (element, names) = (engine.element(), formula.outputs());
    let blocks = batches.map(|batch| {
        let batch = batch.map_err(table::explain)?;
        table::warn(&batch.remarks);
        engine.run(batch.numbers, batch.rows)
    });
    target.write(names, element, blocks, out)?;
    engine.warn_of_lost_digits();
    Ok(())
}
