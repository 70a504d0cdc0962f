//! The first records of a file, and what kind of thing each of their cells is.

use std::collections::BTreeMap;

use super::records::{Dialect, Records, decode};
use crate::table::column::{Cell, Readings};
use crate::table::missing::Missing;
use crate::table::{date, number};

/// How many records are looked at.
const SAMPLE_ROWS: usize = 1000;

/// The start of a file, which ends with a whole line.
pub(super) struct Sample<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) line_end: u8,
    /// Lines before this one are left out.
    pub(super) first_line: u64,
    pub(super) missing: Missing,
}

/// A record of the sample that is not blank.
pub(super) struct Row {
    pub(super) line: u64,
    pub(super) cells: Vec<String>,
    pub(super) is_comment: bool,
}

pub(super) fn is_readable(cell: &str) -> bool {
    cell.parse::<f64>().is_ok_and(f64::is_finite) || Readings::of(cell).is_some()
}

/// A date that will be refused is data all the same, and no name.
pub(super) fn is_value(cell: &str) -> bool {
    is_readable(cell) || date::fault(cell).is_some()
}

pub(super) fn is_word(cell: &str) -> bool {
    !number::is_missing(cell) && cell.parse::<f64>().is_err() && !is_value(cell)
}

impl Row {
    pub(super) fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }

    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub(super) fn has_value(&self) -> bool {
        self.cells.iter().any(|cell| is_value(cell))
    }

    pub(super) fn has_word(&self) -> bool {
        self.cells.iter().any(|cell| is_word(cell))
    }
}

impl Sample<'_> {
    /// The records as they are written. One that the sample's end cuts short is left out.
    pub(super) fn written(&self, delimiter: u8) -> impl Iterator<Item = Row> {
        let mut records = Records::new(self.bytes, Dialect { delimiter, line_end: self.line_end });
        let rows = std::iter::from_fn(move || {
            matches!(records.advance(), Ok(true)).then(|| {
                let cells: Vec<String> =
                    (0..records.len()).map(|index| decode(records.cell(index)).trim().to_owned()).collect();
                let first = cells.first().map_or("", String::as_str);
                let is_comment = first.starts_with("```")
                    || first.starts_with('#') && (cells.len() == 1 || first.starts_with("# "))
                    || first == "#" && delimiter == b' ';
                Row { line: records.line(), cells, is_comment }
            })
        });
        rows.filter(|row| row.filled() > 0 && row.line >= self.first_line).take(SAMPLE_ROWS)
    }

    /// The records, with 0 for each of the caller's missing values: it is data, and shows no convention.
    pub(super) fn rows(&self, delimiter: u8) -> Vec<Row> {
        let mut rows: Vec<Row> = self.written(delimiter).collect();
        for cell in rows.iter_mut().flat_map(|row| &mut row.cells).filter(|cell| !cell.is_empty()) {
            if self.missing.has_text(cell) || self.missing.has_number(Cell::Text(cell), None) {
                *cell = "0".into();
            }
        }
        rows
    }
}

/// The most common number of cells above one, and how many rows have it.
pub(super) fn common_width(rows: &[Row]) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| row.cells.len() > 1 && !row.is_comment) {
        *counts.entry(row.cells.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count)
}
