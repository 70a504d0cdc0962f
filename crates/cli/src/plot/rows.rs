//! The numbers that a figure draws, kept so that they can be read once for each pass in bounded memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use warpweft_viz::{Data, Stream};

use super::input::Columns;
use super::progress::Progress;

/// A spool holds so many rows in memory, or fewer if they are wide. A table with no more never reaches the disk.
pub(super) const HELD_ROWS: usize = 1 << 17;

/// Some rows, column by column.
pub(super) type Chunk = Vec<Vec<f64>>;

/// Takes rows, and moves them to a file with no name whenever it is full.
pub(super) struct Spool {
    held: Chunk,
    capacity: usize,
    file: Option<Mutex<File>>,
    /// The rows in the file, in chunks of `capacity`.
    written: u64,
}

impl Spool {
    /// There is at least one column.
    pub(super) fn new(columns: usize, rows: usize) -> Self {
        let capacity = (rows * 4 / columns.max(4)).max(1);
        Self { held: vec![Vec::new(); columns], capacity, file: None, written: 0 }
    }

    pub(super) fn push(&mut self, row: impl IntoIterator<Item = f64>) -> Result<()> {
        if self.held[0].len() == self.capacity {
            self.spill().context("cannot keep the rows in a temporary file; TMPDIR says where it goes")?;
        }
        self.held.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?.into()),
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        for column in &mut self.held {
            file.write_all(bytemuck::cast_slice(column))?;
            column.clear();
        }
        self.written += self.capacity as u64;
        Ok(())
    }

    fn chunks(&self) -> impl Iterator<Item = Result<Chunk>> {
        let starts = (0..self.written).step_by(self.capacity);
        let spilled = starts.zip(self.file.iter().cycle()).map(|(start, file)| {
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            let mut chunk = vec![vec![0.0; self.capacity]; self.held.len()];
            file.seek(SeekFrom::Start(start * (chunk.len() * size_of::<f64>()) as u64))?;
            chunk.iter_mut().try_for_each(|column| file.read_exact(bytemuck::cast_slice_mut(column)))?;
            Ok(chunk)
        });
        spilled.chain(std::iter::once_with(|| Ok(self.held.clone())))
    }
}

/// Columns of one length. Clones share them.
#[derive(Clone)]
pub(super) enum Rows {
    Spooled(Arc<Spool>),
    /// These columns of arrays, which need no copy.
    InPlace(Arc<Columns>, Vec<usize>),
    /// With each value of the last column replaced by the entry that it is the index of.
    Recoded(Arc<Rows>, Arc<[f64]>),
}

impl From<Spool> for Rows {
    fn from(spool: Spool) -> Self {
        Self::Spooled(Arc::new(spool))
    }
}

/// Whether `value` is a whole number that an `i64` holds.
pub(super) fn is_whole(value: f64) -> bool {
    value as i64 as f64 == value && value.abs() <= (1u64 << 53) as f64
}

/// Integers get ticks and bins that suit them.
fn typed(values: Vec<f64>, as_integers: bool) -> Data<'static> {
    if as_integers {
        values.into_iter().map(|value| value as i64).collect::<Vec<_>>().into()
    } else {
        values.into()
    }
}

impl Rows {
    pub(super) fn len(&self) -> Result<u64> {
        match self {
            Self::Spooled(spool) => Ok(spool.written + spool.held[0].len() as u64),
            Self::InPlace(columns, chosen) => Ok(columns.len(chosen)? as u64),
            Self::Recoded(rows, _) => rows.len(),
        }
    }

    fn width(&self) -> usize {
        match self {
            Self::Spooled(spool) => spool.held.len(),
            Self::InPlace(_, chosen) => chosen.len(),
            Self::Recoded(rows, _) => rows.width(),
        }
    }

    fn chunks(&self) -> Result<Box<dyn Iterator<Item = Result<Chunk>> + '_>> {
        Ok(match self {
            Self::Spooled(spool) => Box::new(spool.chunks()),
            Self::InPlace(columns, chosen) => Box::new(columns.chunks(chosen)?),
            Self::Recoded(rows, codes) => Box::new(rows.chunks()?.map(|chunk| {
                let mut chunk = chunk?;
                chunk.last_mut().into_iter().flatten().for_each(|code| *code = codes[*code as usize]);
                Ok(chunk)
            })),
        })
    }

    /// Shows each chunk to `visit` for as long as it wants more.
    pub(super) fn pass(&self, mut visit: impl FnMut(Chunk) -> Result<bool>) -> Result<()> {
        let mut progress = Progress::new("drawing", Some(self.len()?));
        for chunk in self.chunks()? {
            let chunk = chunk?;
            progress.advance(chunk[0].len());
            if !visit(chunk)? {
                break;
            }
        }
        Ok(())
    }

    /// Deals the rows to `groups` by their last column, which they lose.
    pub(super) fn split(&self, groups: usize) -> Result<Vec<Self>> {
        let width = self.width() - 1;
        let mut spools: Vec<_> =
            (0..groups).map(|_| Spool::new(width, HELD_ROWS / groups.clamp(1, 8))).collect();
        self.pass(|chunk| {
            for (row, &group) in chunk[width].iter().enumerate() {
                spools[group as usize].push(chunk.iter().map(|column| column[row]))?;
            }
            Ok(true)
        })?;
        Ok(spools.into_iter().map(Self::from).collect())
    }

    /// Every column: in memory if they are short, and otherwise as a stream.
    pub(super) fn data(&self) -> Result<Vec<Data<'static>>> {
        if self.len()? > HELD_ROWS as u64 {
            let stream = self.stream(|chunk| chunk, false);
            return Ok((0..self.width()).map(|column| stream.column(column)).collect());
        }
        let mut all = vec![Vec::new(); self.width()];
        for chunk in self.chunks()? {
            all.iter_mut().zip(chunk?).for_each(|(all, part)| all.extend(part));
        }
        let data = |values: Vec<f64>| {
            let as_integers = values.iter().all(|&value| is_whole(value));
            typed(values, as_integers)
        };
        Ok(all.into_iter().map(data).collect())
    }

    /// The chunks as `change` leaves them, the first column `as_integers` or not.
    pub(super) fn stream(
        &self,
        change: impl Fn(Chunk) -> Chunk + Send + Sync + 'static,
        as_integers: bool,
    ) -> Stream<'static> {
        let rows = self.clone();
        Stream::new(move |sink| {
            let pass = rows.pass(|chunk| {
                let mut chunk = change(chunk);
                let first = as_integers.then(|| typed(chunk.remove(0), true));
                sink.push(&first.into_iter().chain(chunk.iter().map(Data::from)).collect::<Vec<_>>())?;
                Ok(true)
            });
            Ok(pass?)
        })
    }
}
