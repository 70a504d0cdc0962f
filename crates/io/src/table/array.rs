//! An `.npy` array of one or two axes as a table, with a row for each index of the first.

use std::io::Cursor;

use super::column::{Cell, Column, Place};
use super::format::{Opened, Stream};
use super::{Remark, Source};
use crate::array::byte_len;
use crate::stream::read_part;
use crate::{ElementType, Error, Result, npy};

const MAX_COLUMNS: usize = 1 << 20;

/// How much is read at once, unless one row is more.
const CHUNK_BYTES: usize = 1 << 24;

struct Rows {
    stream: Stream,
    element: ElementType,
    big_endian: bool,
    row_bytes: usize,
    done: usize,
    rows: usize,
}

pub(super) fn open(mut stream: Stream) -> Result<Opened> {
    let (header, _) = npy::read_header(&mut stream)?;
    let (element, mut big_endian) = (header.element, header.big_endian);
    let (rows, columns) = match header.shape[..] {
        [] => (1, 1),
        [rows] => (rows, 1),
        [rows, columns @ 1..=MAX_COLUMNS] => (rows, columns),
        _ => {
            let limit = format!("one axis, or two with 1 to {MAX_COLUMNS} columns");
            return Err(Error::Invalid(format!(
                "an array of shape {:?} is no table, which has {limit}",
                header.shape
            )));
        }
    };
    byte_len(element, &header.shape)?;
    // Stored by columns, the first row is complete only at the end of the file.
    if header.fortran_order && columns > 1 {
        stream = Box::new(Cursor::new(npy::read_data(stream, header, None)?.into_bytes()));
        big_endian = false;
    }
    let source = Rows { stream, element, big_endian, row_bytes: columns * element.size(), done: 0, rows };
    Ok((Box::new(source), vec![String::new(); columns]))
}

impl Rows {
    fn cell(&self, bytes: &[u8]) -> Cell<'static> {
        let join = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = if self.big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rfold(0, join) };
        let unused = 64 - 8 * bytes.len();
        match self.element {
            ElementType::Bool => Cell::Bool(bits != 0),
            ElementType::U8 | ElementType::U16 | ElementType::U32 | ElementType::U64 => {
                Cell::Integer(bits.into())
            }
            ElementType::I8 | ElementType::I16 | ElementType::I32 | ElementType::I64 => {
                Cell::Integer(((bits << unused) as i64 >> unused).into())
            }
            ElementType::F16 => Cell::Single(half::f16::from_bits(bits as u16).into()),
            ElementType::BF16 => Cell::Single(half::bf16::from_bits(bits as u16).into()),
            ElementType::F32 => Cell::Single(f32::from_bits(bits as u32)),
            ElementType::F64 => Cell::Double(f64::from_bits(bits)),
        }
    }
}

impl Source for Rows {
    fn read(&mut self, columns: &mut [Column], rows: usize, _: &mut Vec<Remark>) -> Result<usize> {
        let rows = rows.min((CHUNK_BYTES / self.row_bytes).max(1)).min(self.rows - self.done);
        let bytes =
            read_part(&mut self.stream, "data", rows * self.row_bytes, None).map_err(
                |error| match error {
                    Error::Truncated { part, found, .. } => {
                        let [expected, before] =
                            [self.rows, self.done].map(|rows| (rows * self.row_bytes) as u64);
                        Error::Truncated { part, expected, found: before + found }
                    }
                    other => other,
                },
            )?;
        let size = self.element.size();
        for column in columns {
            for (row, number) in bytes.chunks_exact(self.row_bytes).zip(self.done as u64 + 1..) {
                column.push(self.cell(&row[column.index * size..][..size]), Place::Row(number))?;
            }
        }
        self.done += rows;
        Ok(rows)
    }
}
