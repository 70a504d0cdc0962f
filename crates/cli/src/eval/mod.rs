//! `warpweft eval`: a formula over the rows of a table, a batch at a time.

mod engine;
mod narrowing;
mod nudging;
mod writer;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use warpweft_expr::Formula;
use warpweft_io::table::{Batch, Table};

use self::engine::Engine;
use crate::device::Choice;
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

/// A name in an option, where backticks are allowed but not needed.
fn bare(name: &str) -> &str {
    let name = name.trim();
    name.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(name)
}

/// Whether `error` is about a name that is like no known one.
fn is_unknown_name(error: &warpweft_expr::Error) -> bool {
    error
        .diagnostic()
        .is_some_and(|fault| fault.suggestion.is_none() && fault.message.starts_with("unknown name"))
}

/// Warns of a typed whole number, such as a time in nanoseconds, that f64 rounds.
fn check_literals(text: &str) {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_'));
    for whole in words.filter_map(|word| word.parse::<u64>().ok()) {
        if whole as f64 as u128 != u128::from(whole) {
            note(format_args!("warning: {whole} has more digits than a 64-bit float holds, and is rounded"));
        }
    }
}

impl Arguments {
    fn parameters(&self) -> Result<Vec<(String, f64)>> {
        let mut parameters: Vec<(String, f64)> = Vec::new();
        for setting in &self.set {
            let pair = setting.rsplit_once('=').map(|(name, text)| (bare(name), text));
            let (name, text) = pair
                .filter(|(name, _)| !name.is_empty())
                .with_context(|| format!("--set takes NAME=VALUE, not {setting:?}"))?;
            ensure!(parameters.iter().all(|(earlier, _)| earlier != name), "--set gives `{name}` twice");
            let value = Formula::parse_with(text, [""; 0]).and_then(|constant| constant.at(&[]));
            let [value] = value.with_context(|| format!("--set {name}"))?[..] else {
                bail!("--set {name}: {text:?} is more than one value");
            };
            check_literals(text);
            parameters.push((name.into(), value));
        }
        Ok(parameters)
    }

    /// The formula with its derivatives, over the `known` names, some of which come from the table's `header_line`.
    fn formula(&self, known: &[&str], header_line: Option<u64>) -> Result<Formula> {
        let unknown = |name: &str| anyhow!("`{name}` is no column of --input, and --set gives it no value");
        let formula = if self.formula.to_ascii_lowercase().ends_with(".vm")
            && !known.contains(&&*self.formula)
        {
            let text = std::fs::read_to_string(&self.formula).with_context(|| self.formula.clone())?;
            Formula::parse_vm(&text).with_context(|| self.formula.clone())?
        } else {
            check_literals(&self.formula);
            match Formula::parse_with(&self.formula, known) {
                // With nothing to suggest, say where variables come from.
                Err(_) if known.is_empty() => Formula::parse(&self.formula)?,
                Err(error) if self.input.is_some() && is_unknown_name(&error) => {
                    let source = header_line
                        .map_or(String::new(), |line| format!("Line {line} is taken for the header. "));
                    bail!(
                        "{error}\n{source}If those are not the table's columns, see --header, --delimiter and --names."
                    )
                }
                result => result?,
            }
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
    let mut parameters = arguments.parameters()?;
    let table = arguments.input.as_ref().map(|path| arguments.table.open(path)).transpose()?;

    let header = table.as_ref().map_or(&[][..], Table::columns);
    let known: Vec<&str> =
        header.iter().chain(parameters.iter().map(|(name, _)| name)).map(String::as_str).collect();
    let formula = arguments.formula(&known, table.as_ref().and_then(Table::header_line))?;
    parameters.retain(|(name, _)| {
        let is_used = formula.variables().contains(name);
        if !is_used {
            let near = formula.variables().iter().find(|variable| variable.eq_ignore_ascii_case(name));
            let hint = near.map_or(String::new(), |near| format!("; did you mean `{near}`?"));
            note(format_args!(
                "warning: --set {name} has no effect, since the formula takes no input of that name{hint}"
            ));
        } else if header.contains(name) {
            note(format_args!("note: --set {name} hides the column of that name"));
        }
        is_used
    });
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
        for remark in &batch.remarks {
            note(format_args!("warning: {}", table::describe(remark)));
        }
        engine.run(batch.numbers, batch.rows)
    });
    target.write(names, element, blocks, out)?;
    engine.warn_of_lost_digits();
    Ok(())
}
