//! The one reading of the input: it filters the rows, counts the categories and keeps the columns that are drawn.

use std::sync::Arc;

use anyhow::{Result, ensure};
use warpweft_expr::Inputs;
use warpweft_io::table::Batch;

use super::arguments::OfData;
use super::categories::{Categories, Census};
use super::condition::Condition;
use super::input::{Source, listed};
use super::progress::Progress;
use super::rows::{HELD_ROWS, Rows, Spool};
use crate::output::note;
use crate::{formula, table};

/// A column of the input, or with `None` the number of the row, from 0.
pub(super) type Column = Option<usize>;

/// `--where`, with its inputs.
struct Filter {
    condition: Condition,
    parameters: Vec<(String, f64)>,
    columns: Vec<(String, usize)>,
}

impl Filter {
    fn new(of: &OfData, source: &Source) -> Result<Option<Self>> {
        let Some(text) = &of.common.condition else {
            ensure!(of.common.set.is_empty(), "--set means nothing without --where");
            return Ok(None);
        };
        let (mut parameters, aliases) = (formula::parameters(&of.common.set)?, source.aliases());
        let names = source.names().iter().chain(&aliases).chain(parameters.iter().map(|(name, _)| name));
        let condition = Condition::new(text, &names.map(String::as_str).collect::<Vec<_>>(), of.table.dates)?;
        formula::keep_used(&mut parameters, condition.variables(), source.names());
        let unset =
            condition.variables().iter().filter(|name| parameters.iter().all(|(set, _)| set != *name));
        let columns = unset.map(|name| Ok((name.clone(), source.find(name)?))).collect::<Result<_>>()?;
        Ok(Some(Self { condition, parameters, columns }))
    }

    /// Which rows stay, given the values of its columns.
    fn apply(&self, values: Vec<Vec<f64>>, rows: usize) -> Result<Vec<bool>> {
        let mut inputs = Inputs::default();
        for ((name, _), values) in self.columns.iter().zip(values) {
            inputs = inputs.column(name, &values.into());
        }
        for (name, value) in &self.parameters {
            inputs = inputs.parameter(name, *value);
        }
        self.condition.holds(&inputs, rows)
    }
}

/// Shows `visit` each batch of the columns `numbers`, and of `text` as text.
fn read(
    source: Source,
    numbers: &[usize],
    text: Option<usize>,
    mut visit: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    match source {
        Source::Sheet(sheet) => {
            let mut progress = Progress::new("reading", None);
            for batch in sheet.read(numbers, text.as_slice())? {
                let batch = batch.map_err(table::explain)?;
                if !batch.remarks.is_empty() {
                    progress.suspend(|| table::warn(&batch.remarks));
                }
                progress.advance(batch.rows);
                visit(batch)?;
            }
        }
        Source::Arrays(arrays) => {
            let chosen = [numbers, text.as_slice()].concat();
            let mut progress = Progress::new("reading", Some(arrays.len(&chosen)? as u64));
            let spell = |value: &f64| if value.is_nan() { String::new() } else { value.to_string() };
            for chunk in arrays.chunks(&chosen)? {
                let mut batch = Batch::default();
                batch.numbers = chunk?;
                batch.rows = batch.numbers[0].len();
                let codes = batch.numbers.split_off(numbers.len());
                batch.texts = codes.iter().map(|codes| codes.iter().map(spell).collect()).collect();
                progress.advance(batch.rows);
                visit(batch)?;
            }
        }
    }
    Ok(())
}

/// Shows `visit` each row that `--where` keeps: its batch, which starts with `numbers`, its place there, and its number.
fn each_row(
    of: &OfData,
    source: Source,
    numbers: &[usize],
    text: Option<usize>,
    mut visit: impl FnMut(&Batch, usize, u64) -> Result<()>,
) -> Result<()> {
    let filter = Filter::new(of, &source)?;
    let mut wanted = numbers.to_vec();
    let mut place = |&(_, column): &(String, usize)| {
        wanted.iter().position(|&known| known == column).unwrap_or_else(|| {
            wanted.push(column);
            wanted.len() - 1
        })
    };
    let places: Vec<usize> = filter.iter().flat_map(|filter| &filter.columns).map(&mut place).collect();
    let (mut seen, mut kept) = (0, 0u64);
    read(source, &wanted, text, |batch| {
        let stays = match &filter {
            Some(filter) if batch.rows > 0 => filter
                .apply(places.iter().map(|&place| batch.numbers[place].clone()).collect(), batch.rows)?,
            _ => vec![true; batch.rows],
        };
        for row in (0..batch.rows).filter(|&row| stays[row]) {
            visit(&batch, row, seen + row as u64)?;
            kept += 1;
        }
        seen += batch.rows as u64;
        Ok(())
    })?;
    if seen == 0 {
        note("warning: the input has no rows");
    } else if filter.is_some() {
        note(format_args!(
            "{}: --where keeps {kept} of {seen} rows",
            if kept == 0 { "warning" } else { "note" }
        ));
    }
    Ok(())
}

/// The `columns` of the rows that stay. If there are categories, a last column has their indices.
pub(super) fn columns(of: &OfData, source: Source, columns: &[Column]) -> Result<(Rows, Categories)> {
    let by = of.by.as_ref().map(|name| source.find(name)).transpose()?;
    let numbers: Vec<usize> = columns.iter().flatten().copied().collect();
    let is_as_stored = by.is_none() && of.common.condition.is_none() && of.common.set.is_empty();
    let source = match source {
        Source::Arrays(arrays)
            if is_as_stored && numbers.len() == columns.len() && arrays.len(&numbers)? > 0 =>
        {
            return Ok((Rows::InPlace(Arc::new(arrays), numbers), Categories::default()));
        }
        other => other,
    };
    let (mut spool, mut census) = (Spool::new(columns.len() + by.iter().len(), HELD_ROWS), Census::default());
    each_row(of, source, &numbers, by, |batch, row, number| {
        let mut stored = batch.numbers.iter();
        let values = columns
            .iter()
            .map(|column| column.and_then(|_| stored.next()).map_or(number as f64, |of| of[row]));
        spool.push(values.chain(batch.texts.first().map(|texts| census.code(&texts[row]))))
    })?;
    let Some(name) = &of.by else { return Ok((spool.into(), Categories::default())) };
    let (categories, indices) = census.finish(name);
    if of.common.grid.is_some() && !categories.names.is_empty() {
        let names = listed(categories.names.iter().map(|name| format!("{name:?}")));
        note(format_args!("note: the categories are, in order, {names}"));
    }
    Ok((Rows::Recoded(Arc::new(spool.into()), indices.into()), categories))
}

/// The cells of `columns`, row by row, as one column.
pub(super) fn cells(of: &OfData, source: Source, columns: &[usize]) -> Result<Rows> {
    let mut spool = Spool::new(1, HELD_ROWS);
    each_row(of, source, columns, None, |batch, row, _| {
        batch.numbers[..columns.len()].iter().try_for_each(|column| spool.push([column[row]]))
    })?;
    Ok(spool.into())
}
