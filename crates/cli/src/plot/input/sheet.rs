//! A table that can be opened several times, and what its first rows tell of its columns.

use std::path::PathBuf;

use anyhow::Result;
use warpweft_io::table::{Batch, Batches, Options, Table};

use super::pipe::Pipe;
use super::{Content, Sample};
use crate::table::explain;

/// Text takes far more memory than numbers, so it is tried for few columns at a time, and few in all.
const TEXTS_AT_ONCE: usize = 4;
const MOST_TEXTS: usize = 32;

pub(super) enum Origin {
    File(PathBuf),
    Pipe(Pipe),
}

pub(in crate::plot) struct Sheet {
    origin: Origin,
    options: Options,
    pub(super) names: Vec<String>,
}

impl Sheet {
    pub(super) fn new(origin: Origin, options: Options) -> Result<Self> {
        let sheet = Self { origin, options, names: Vec::new() };
        Ok(Self { names: sheet.open(false)?.columns().to_vec(), ..sheet })
    }

    fn open(&self, is_last: bool) -> Result<Table> {
        let table = match &self.origin {
            Origin::File(path) => Table::open(path, &self.options),
            Origin::Pipe(pipe) if is_last => Table::from_reader(pipe.drain(), &self.options),
            Origin::Pipe(pipe) => Table::from_reader(pipe.clone(), &self.options),
        };
        table.map_err(explain)
    }

    fn batches(&self, numbers: &[usize], texts: &[usize], is_last: bool) -> Result<Batches> {
        let [numbers, texts] = [numbers, texts]
            .map(|columns| columns.iter().map(|&column| self.names[column].as_str()).collect::<Vec<_>>());
        self.open(is_last)?.read(&numbers, &texts).map_err(explain)
    }

    pub(in crate::plot) fn read(self, numbers: &[usize], texts: &[usize]) -> Result<Batches> {
        self.batches(numbers, texts, true)
    }

    fn first(&self, numbers: &[usize], texts: &[usize]) -> Result<Batch> {
        Ok(self.batches(numbers, texts, false)?.next().transpose().map_err(explain)?.unwrap_or_default())
    }

    /// Adds a sample for each column, or nothing if it fails as numbers. Halving finds those among thousands quickly.
    fn try_numbers(&self, columns: &[usize], samples: &mut Vec<Option<Sample>>) {
        match self.first(columns, &[]) {
            Ok(Batch { mut numbers, .. }) => {
                numbers.resize(columns.len(), Vec::new());
                samples.extend(numbers.iter().map(|values| Some(Sample::of(values))));
            }
            Err(_) if columns.len() == 1 => samples.push(None),
            Err(_) => {
                columns.chunks(columns.len().div_ceil(2)).for_each(|half| self.try_numbers(half, samples))
            }
        }
    }

    pub(super) fn sample(&self, columns: &[usize]) -> Result<Vec<Sample>> {
        // A fault of the rows themselves would otherwise pass for text in every column.
        self.first(&[], &[])?;
        let mut samples = Vec::new();
        if !columns.is_empty() {
            self.try_numbers(columns, &mut samples);
        }
        let failed = (MOST_TEXTS..columns.len()).filter(|&at| samples[at].is_none()).take(MOST_TEXTS);
        let tried: Vec<usize> = (0..columns.len().min(MOST_TEXTS)).chain(failed).collect();
        for group in tried.chunks(TEXTS_AT_ONCE) {
            let texts = |group: &[usize]| {
                let group: Vec<usize> = group.iter().map(|&at| columns[at]).collect();
                self.first(&[], &group).map(|batch| batch.texts)
            };
            let alone = |&at: &usize| texts(&[at]).ok().and_then(|mut texts| texts.pop()).unwrap_or_default();
            let cells = texts(group).unwrap_or_else(|_| group.iter().map(alone).collect());
            group.iter().zip(cells).for_each(|(&at, cells)| samples[at] = Some(judge(samples[at], &cells)));
        }
        let text = Sample { content: Content::Text, rises: false };
        Ok(samples.into_iter().map(|sample| sample.unwrap_or(text)).collect())
    }
}

/// Refines what a column's `numbers` told, by how its `cells` are written.
fn judge(numbers: Option<Sample>, cells: &[String]) -> Sample {
    let filled: Vec<&str> = cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty()).collect();
    let has_digit = |cell: &&&str| cell.contains(|c: char| c.is_ascii_digit());
    let is_dates =
        filled.iter().find(has_digit).is_some_and(|cell| warpweft_io::table::looks_like_date(cell));
    let numeric =
        || filled.iter().filter(has_digit).filter(|cell| !cell.contains(char::is_alphabetic)).count();
    let content = match numbers {
        _ if is_dates => Content::Dates,
        Some(sample) => sample.content,
        // Numbers with a bad cell among them are not passed over, so that reading them names the cell.
        None if 2 * numeric() > filled.len() => Content::Numbers,
        None => Content::Text,
    };
    Sample { content, rises: numbers.is_some_and(|sample| sample.rises) }
}
