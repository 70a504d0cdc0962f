//! Streams chosen columns of a table in batches: delimited text, `.npy`, Parquet or Arrow, gzipped or not.
//!
//! The format is told from the first bytes, never from a name. Text is taken as people save it, and what cannot be
//! told from the file is an [`Error::Table`] that names the place and the field of [`Options`] that settles it.
//!
//! ```
//! use warpweft_io::table::{Options, Table};
//!
//! let file = "Rainfall\n\ntown;mm\nGenève;1.234,5\nBern;NA\n";
//! let table = Table::from_reader(file.as_bytes(), &Options::new())?;
//! assert_eq!(table.columns(), ["town", "mm"]);
//! for batch in table.read(&["mm"], &["town"])? {
//!     let batch = batch?;
//!     assert_eq!(batch.texts[0], ["Genève", "Bern"]);
//!     assert!(batch.numbers[0][0] == 1234.5 && batch.numbers[0][1].is_nan());
//! }
//! # Ok::<(), warpweft_io::Error>(())
//! ```

#[cfg(feature = "arrow")]
mod annotation;
#[cfg(feature = "npy")]
mod array;
#[cfg(feature = "arrow")]
mod arrow;
mod column;
mod date;
mod format;
mod missing;
mod number;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod text;

use std::collections::HashSet;
use std::fmt;
use std::io::Read;
use std::path::PathBuf;

use self::column::Column;
#[doc(hidden)]
pub use self::date::looks_like_date;
pub use self::options::{DateOrder, DecimalMark, Options};
use crate::{Error, Result};

/// The most rows in a batch.
pub const BATCH_ROWS: usize = 65_536;

/// The most cells in a batch, unless one row has more.
const BATCH_CELLS: usize = 1 << 22;

/// Something to tell the user about a table: why it was refused, or what was assumed or lost in reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// What was found, and in which row and column.
    pub message: String,
    /// The field of [`Options`] that bears on it.
    pub option: Option<&'static str>,
}

impl Remark {
    fn new(message: String, option: Option<&'static str>) -> Self {
        Self { message, option }
    }

    fn refusal(message: String, option: Option<&'static str>) -> Error {
        Error::Table(Self::new(message, option))
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.option.map_or(Ok(()), |option| write!(f, " (see the option `{option}`)"))
    }
}

/// One format's reader.
trait Source: Send {
    /// The line that names the columns, in a format that has lines.
    fn header_line(&self) -> Option<u64> {
        None
    }

    /// Learns which columns are wanted, before the first [`read`](Self::read).
    fn prepare(&mut self, _columns: &mut [Column]) -> Result<()> {
        Ok(())
    }

    /// Adds up to `rows` rows to `columns` and says how many. Zero is the end.
    fn read(&mut self, columns: &mut [Column], rows: usize, remarks: &mut Vec<Remark>) -> Result<usize>;
}

/// A table whose header has been read.
pub struct Table {
    source: Box<dyn Source>,
    names: Vec<String>,
    options: Options,
    path: Option<PathBuf>,
}

/// Consecutive rows of the columns that were asked for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Batch {
    /// How many rows each column has. It is zero only in a last batch that brings remarks.
    pub rows: usize,
    /// The columns read as numbers. A missing value is NaN, a date is seconds since 1970 in UTC, and true is 1.
    pub numbers: Vec<Vec<f64>>,
    /// The columns read as text. An empty or null cell is the empty string.
    pub texts: Vec<Vec<String>>,
    /// What was assumed or lost since the last batch, such as digits that f64 cannot hold. Show these to the user.
    pub remarks: Vec<Remark>,
}

/// The batches of a table. It ends after an error.
pub struct Batches {
    source: Option<Box<dyn Source>>,
    columns: Vec<Column>,
    path: Option<PathBuf>,
}

impl Table {
    /// Opens the file at `path`.
    ///
    /// # Errors
    ///
    /// As [`from_reader`](Self::from_reader), inside an [`Error::File`].
    #[cfg(not(target_family = "wasm"))]
    pub fn open(path: impl AsRef<std::path::Path>, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        let open = || Self::new(format::open_file(std::fs::File::open(path)?, options)?, options);
        Ok(Self { path: Some(path.into()), ..open().map_err(|error| error.in_file(path))? })
    }

    /// Reads from a stream. Parquet and Arrow files have their index at the end, so they are then held in memory.
    ///
    /// # Errors
    ///
    /// If the reader fails, or the input is empty, damaged or in a format whose feature is off.
    pub fn from_reader(reader: impl Read + Send + 'static, options: &Options) -> Result<Self> {
        Self::new(format::open_stream(Box::new(reader), options)?, options)
    }

    fn new((source, found): format::Opened, options: &Options) -> Result<Self> {
        let names = match &options.names {
            Some(names) if names.len() != found.len() => {
                let message = format!("{} names were given for {} columns", names.len(), found.len());
                return Err(Remark::refusal(message, Some("names")));
            }
            Some(names) => names.clone(),
            None => fill_names(found),
        };
        Ok(Self { source, names, options: options.clone(), path: None })
    }

    /// The names of the columns.
    ///
    /// With no header, up to three columns are `x`, `y` and `z`. Other unnamed columns are `c1`, `c2` and so on.
    pub fn columns(&self) -> &[String] {
        &self.names
    }

    /// The line of a text file that is taken for its header, from 1.
    pub fn header_line(&self) -> Option<u64> {
        self.source.header_line()
    }

    /// Streams the columns named in `numbers` as numbers and those in `texts` as text. No other is converted.
    ///
    /// # Errors
    ///
    /// If no column or several have one of these names, or a column is of a type that cannot be read.
    pub fn read(mut self, numbers: &[&str], texts: &[&str]) -> Result<Batches> {
        let wanted = numbers.iter().map(|name| (name, false)).chain(texts.iter().map(|name| (name, true)));
        let columns =
            wanted.map(|(name, as_text)| Ok(Column::new(self.find(name)?, name, as_text, &self.options)));
        let columns = columns.collect::<Result<Vec<_>>>().and_then(|mut columns| {
            self.source.prepare(&mut columns)?;
            Ok(columns)
        });
        let columns = columns.map_err(|error| in_file(error, self.path.as_ref()))?;
        Ok(Batches { source: Some(self.source), columns, path: self.path })
    }

    fn find(&self, name: &str) -> Result<usize> {
        let mut places = (0..self.names.len()).filter(|&index| self.names[index] == name);
        match (places.next(), places.next()) {
            (Some(index), None) => Ok(index),
            (Some(first), Some(second)) => {
                let message = format!("columns {} and {} are both called {name:?}", first + 1, second + 1);
                Err(Remark::refusal(message, Some("names")))
            }
            _ => {
                let (shown, more) = self.names.split_at(self.names.len().min(20));
                let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
                Err(Remark::refusal(format!("no column is called {name:?}; there are {shown:?}{more}"), None))
            }
        }
    }
}

fn fill_names(mut names: Vec<String>) -> Vec<String> {
    if names.len() <= 3 && names.iter().all(String::is_empty) {
        return ["x", "y", "z"][..names.len()].iter().map(|&name| name.into()).collect();
    }
    let taken: HashSet<String> = names.iter().cloned().collect();
    for (name, number) in names.iter_mut().zip(1..).filter(|(name, _)| name.is_empty()) {
        *name = format!("c{number}");
        while taken.contains(name) {
            name.push('_');
        }
    }
    names
}

fn in_file(error: Error, path: Option<&PathBuf>) -> Error {
    match path {
        Some(path) => error.in_file(path),
        None => error,
    }
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        let mut source = self.source.take()?;
        let mut batch = Batch::default();
        let rows = (BATCH_CELLS / self.columns.len().max(1)).clamp(1, BATCH_ROWS);
        batch.rows = match source.read(&mut self.columns, rows, &mut batch.remarks) {
            Ok(rows) => rows,
            Err(error) => return Some(Err(in_file(error, self.path.as_ref()))),
        };
        self.columns.iter_mut().for_each(|column| column.move_into(&mut batch));
        self.source = (batch.rows > 0).then_some(source);
        (batch.rows > 0 || !batch.remarks.is_empty()).then_some(Ok(batch))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("columns", &self.names).finish_non_exhaustive()
    }
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("path", &self.path).finish_non_exhaustive()
    }
}
