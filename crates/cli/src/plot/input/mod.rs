//! The file of a plot: a table, an array, or the tensors of a safetensors file.

mod array;
mod columns;
mod pipe;
mod sheet;

use std::fs::File;
use std::io::{self, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use warpweft_io::table::Options;

use self::pipe::Pipe;
use self::sheet::{Origin, Sheet};
pub(super) use self::{array::Array, columns::Columns};
use super::arguments::OfData;
use crate::formula::bare;
use crate::output::note;
use crate::table;

pub(super) enum Input {
    Sheet(Sheet),
    Array(Array),
    Tensors(Vec<(String, Array)>),
}

/// An input as named columns.
pub(super) enum Source {
    Sheet(Sheet),
    Arrays(Columns),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Numbers,
    Dates,
    Text,
    /// Missing values alone.
    Nothing,
}

/// What the first rows tell of a column.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) content: Content,
    pub(super) rises: bool,
}

impl Sample {
    fn of(values: &[f64]) -> Self {
        let is_blank = !values.is_empty() && values.iter().all(|value| value.is_nan());
        let content = if is_blank { Content::Nothing } else { Content::Numbers };
        Self { content, rises: values.is_sorted() && values.first() < values.last() }
    }
}

/// The first few of `items`, for a message.
pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(40).collect::<Vec<_>>().join(", ");
    match items.count() {
        _ if shown.is_empty() => "none".into(),
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn ask_for_tensor(tensors: &[(String, Array)]) -> anyhow::Error {
    let all = listed(tensors.iter().map(|(name, array)| format!("{name:?} {:?}", array.shape)));
    anyhow!("choose a tensor with --tensor NAME; there are {all}")
}

impl Input {
    pub(super) fn open(of: &OfData) -> Result<Self> {
        let name = || if *of.file == *"-" { "stdin".into() } else { of.file.display().to_string() };
        let origin = match of.file.is_file() {
            _ if *of.file == *"-" => Origin::Pipe(Pipe::new(table::stdin()?)),
            true => Origin::File(of.file.clone()),
            false => Origin::Pipe(Pipe::new(File::open(&of.file).with_context(name)?)),
        };
        let mut start = Vec::new();
        let peeked = match &origin {
            Origin::File(path) => File::open(path).and_then(|file| file.take(9).read_to_end(&mut start)),
            Origin::Pipe(pipe) => pipe.clone().take(9).read_to_end(&mut start),
        };
        peeked.with_context(name)?;
        let is_npy = start.starts_with(b"\x93NUMPY");
        let is_tensors = !is_npy
            && (start.get(4..) == Some(b"\0\0\0\0{")
                || of.file.extension().is_some_and(|end| end == "safetensors"));
        ensure!(
            is_tensors || of.tensor.is_none(),
            "--tensor means nothing for {}, which is no safetensors file",
            name()
        );
        let options = of.table.options();
        let is_plain = options == Options::default();
        ensure!(is_plain || !is_tensors, "the options for tables mean nothing for a safetensors file");
        // The table reader takes an array too, and knows --names and --missing.
        if !(is_tensors || is_npy && is_plain) {
            return Ok(Self::Sheet(Sheet::new(origin, options)?));
        }
        let arrays = || {
            let file = match origin {
                Origin::File(path) => File::open(path)?,
                Origin::Pipe(pipe) => {
                    let mut copy = tempfile::tempfile().context("cannot make a temporary file")?;
                    io::copy(&mut pipe.drain(), &mut copy).map(|_| copy)?
                }
            };
            if is_npy { Array::of_npy(file).map(Self::Array) } else { Self::of_tensors(file, &of.tensor) }
        };
        arrays().with_context(name)
    }

    fn of_tensors(file: File, wanted: &Option<String>) -> Result<Self> {
        let mut tensors = Array::of_safetensors(file)?;
        let Some(wanted) = wanted else {
            let readable = tensors.into_iter().filter_map(|(name, array)| Some((name, array.ok()?)));
            return Ok(Self::Tensors(readable.collect()));
        };
        let Some(at) = tensors.iter().position(|(name, _)| name == wanted) else {
            let all = listed(tensors.iter().map(|(name, _)| format!("{name:?}")));
            bail!("no tensor is called {wanted:?}; there are {all}");
        };
        tensors.swap_remove(at).1.map(Self::Array)
    }

    /// Makes an array of a file's only tensor, or its only one of several axes.
    pub(super) fn prefer_array(self) -> Result<Self> {
        let Self::Tensors(tensors) = &self else { return Ok(self) };
        let matrices: Vec<_> = tensors.iter().filter(|(_, array)| array.squeezed(1).len() > 1).collect();
        match (&tensors[..], &matrices[..]) {
            ([(name, array)], _) | (_, &[(name, array)]) => {
                note(format_args!("note: drawing --tensor {name:?}"));
                Ok(Self::Array(array.clone()))
            }
            (_, []) => Ok(self),
            _ => Err(ask_for_tensor(tensors)),
        }
    }

    pub(super) fn into_source(self) -> Result<Source> {
        Ok(match self {
            Self::Sheet(sheet) => Source::Sheet(sheet),
            Self::Array(array) => Source::Arrays(Columns::of_array(array)?),
            Self::Tensors(tensors) => {
                let (flat, others): (Vec<_>, Vec<_>) =
                    tensors.into_iter().partition(|(_, array)| array.squeezed(1).len() == 1);
                match &others[..] {
                    _ if !flat.is_empty() => Source::Arrays(Columns::named(flat)),
                    [(_, array)] => Source::Arrays(Columns::of_array(array.clone())?),
                    _ => return Err(ask_for_tensor(&others)),
                }
            }
        })
    }
}

impl Source {
    pub(super) fn names(&self) -> &[String] {
        match self {
            Self::Sheet(sheet) => &sheet.names,
            Self::Arrays(columns) => &columns.names,
        }
    }

    fn is_numbered(&self) -> bool {
        matches!(self, Self::Arrays(columns) if columns.is_numbered)
    }

    /// The names that `eval` gives an array's columns, which a formula can use without backticks.
    pub(super) fn aliases(&self) -> Vec<String> {
        match self.names().len() {
            _ if !self.is_numbered() => Vec::new(),
            len @ ..=3 => ["x", "y", "z"][..len].iter().map(|&name| name.into()).collect(),
            len => (1..=len).map(|number| format!("c{number}")).collect(),
        }
    }

    pub(super) fn find(&self, name: &str) -> Result<usize> {
        let place = |names: &[String]| {
            [name, bare(name)].iter().find_map(|name| names.iter().position(|known| known == name))
        };
        place(self.names()).or_else(|| place(&self.aliases())).with_context(|| {
            let all = listed(self.names().iter().map(|name| format!("{name:?}")));
            let hint = match self {
                Self::Arrays(columns) if !columns.is_numbered => "; --tensor takes a tensor of several axes",
                _ => "",
            };
            format!("no column is called {name:?}; there are {all}{hint}")
        })
    }

    /// A column's name on an axis or in a legend.
    pub(super) fn label(&self, column: usize) -> String {
        match self.names() {
            [_] if self.is_numbered() => "value".into(),
            _ if self.is_numbered() => format!("column {column}"),
            names => names[column].clone(),
        }
    }

    pub(super) fn sample(&self, columns: &[usize]) -> Result<Vec<Sample>> {
        let arrays = match self {
            Self::Sheet(sheet) => return sheet.sample(columns),
            Self::Arrays(arrays) => arrays,
        };
        // Only the first column's order is ever asked for.
        let first = arrays.chunks(&[0])?.next().transpose()?;
        let rises = first.is_some_and(|chunk| Sample::of(&chunk[0]).rises);
        Ok(columns.iter().map(|&at| Sample { content: Content::Numbers, rises: rises && at == 0 }).collect())
    }
}
