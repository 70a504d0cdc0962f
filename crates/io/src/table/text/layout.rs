//! Tells from the start of a text file what separates its cells, and where its header and its data are.

use std::collections::BTreeMap;

use super::records::{Dialect, Records, decode};
use crate::table::column::Readings;
use crate::table::{Options, Remark, number};
use crate::{Error, Result};

/// How many records are looked at.
const SAMPLE_ROWS: usize = 1000;

/// How many rows that look like a header may come before the true one.
const MAX_NOTES: usize = 50;

/// In order of preference: a comma comes last, since it is also a decimal mark.
const DELIMITERS: [u8; 4] = *b"\t;|,";

/// A record of the sample that is not blank.
pub(super) struct Row {
    line: u64,
    pub(super) cells: Vec<String>,
}

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    pub(super) names: Vec<String>,
    /// The first line that may hold data.
    pub(super) first_line: u64,
    /// The first rows of data.
    pub(super) sample: Vec<Row>,
    pub(super) remarks: Vec<Remark>,
}

fn is_value(cell: &str) -> bool {
    cell.parse::<f64>().is_ok_and(f64::is_finite) || Readings::of(cell).is_some()
}

fn is_word(cell: &str) -> bool {
    !number::is_missing(cell) && cell.parse::<f64>().is_err() && !is_value(cell)
}

impl Row {
    fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn is_comment(&self) -> bool {
        let first = self.cell(0);
        first.starts_with("```")
            || first.starts_with('#') && (self.cells.len() == 1 || first.starts_with("# "))
    }

    fn has_value(&self) -> bool {
        self.cells.iter().any(|cell| is_value(cell))
    }
}

/// The sample's records. One that the sample's end cuts short is left out.
fn split(sample: &[u8], dialect: Dialect, first_line: u64) -> Vec<Row> {
    let (mut records, mut rows) = (Records::new(sample, dialect), Vec::new());
    while rows.len() < SAMPLE_ROWS && matches!(records.advance(), Ok(true)) {
        let cells = (0..records.len()).map(|index| decode(records.cell(index)).trim().to_owned()).collect();
        let row = Row { line: records.line(), cells };
        if row.filled() > 0 && row.line >= first_line {
            rows.push(row);
        }
    }
    rows
}

/// The most common number of cells above one, and how many rows have it.
fn common_width(rows: &[Row]) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| row.cells.len() > 1 && !row.is_comment()) {
        *counts.entry(row.cells.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count)
}

fn delimiter(sample: &[u8], line_end: u8, first_line: u64) -> u8 {
    let rows_by = |delimiter| {
        let mut rows = split(sample, Dialect { delimiter, line_end }, first_line);
        rows.retain(|row| !row.is_comment());
        rows
    };
    let score = |delimiter: u8| {
        let rows = sample.contains(&delimiter).then(|| rows_by(delimiter))?;
        let (width, count) = common_width(&rows)?;
        (2 * count > rows.len() || rows.last()?.cells.len() == width).then_some((count, delimiter))
    };
    // A unit separator splits nothing, so the rows are whole lines.
    const NONE: u8 = 0x1f;
    let lines = rows_by(NONE);
    let is_one_column = match &lines[..] {
        [name, rest @ ..] => {
            !name.cell(0).contains(',') && !rest.is_empty() && !rest.iter().any(|row| is_word(row.cell(0)))
        }
        [] => true,
    };
    match DELIMITERS.into_iter().rev().filter_map(score).max_by_key(|&(count, _)| count) {
        Some((_, delimiter)) if delimiter != b',' || !is_one_column => delimiter,
        None if !is_one_column
            && score(b' ').is_some()
            && rows_by(b' ')
                .last()
                .is_some_and(|row| row.cells.iter().filter(|cell| is_value(cell)).count() > 1) =>
        {
            b' '
        }
        _ => NONE,
    }
}

/// The columns in which the rows have values and no words.
fn numeric_columns(rows: &[Row]) -> Vec<usize> {
    let rows = &rows[..rows.len().min(20)];
    let is_numeric = |&index: &usize| {
        rows.iter().any(|row| is_value(row.cell(index))) && !rows.iter().any(|row| is_word(row.cell(index)))
    };
    (0..rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)).filter(is_numeric).collect()
}

/// The header, if the first of `rows` is only a note that happens to fill a narrow table's columns.
///
/// That header is all words, stands right above values, and is set apart from the notes in a way that a row of
/// units is not: by a blank line, by a second note, or in a lone column by a title of several words.
fn header_below_notes(rows: &[Row], used: usize) -> Option<usize> {
    let is_data = |row: &Row| row.has_value() && !row.cells.iter().any(|cell| is_word(cell));
    let above_data = rows.iter().take(MAX_NOTES).take_while(|row| !is_data(row)).count();
    (1..above_data).find(|&index| {
        let row = &rows[index];
        let is_name = |cell: &&String| is_word(cell) && !cell.starts_with(['(', '[', '#']);
        let after_blank = row.line > rows[index - 1].line + 1;
        let after_words = (index > 1 || used == 1 && rows[0].cell(0).contains(' '))
            && !rows[..index].iter().any(Row::has_value);
        (after_blank || after_words)
            && row.cells.iter().filter(is_name).count() == used
            && row.cells != rows[0].cells
            && rows.get(index + 1).is_some_and(Row::has_value)
    })
}

/// The row that names the columns, or else the first row of data as `Err`.
///
/// Titles and notes leave cells empty, so the header is the first row that has something in each column in use.
fn find_header(rows: &[Row], remarks: &mut Vec<Remark>) -> Result<usize, usize> {
    let width = common_width(rows).map_or(1, |(width, _)| width);
    let body = || (0..rows.len()).filter(|&index| !rows[index].is_comment());
    let is_used = |&column: &usize| {
        body().any(|index| rows[index].cells.len() == width && !rows[index].cell(column).is_empty())
    };
    let used = (0..width).filter(is_used).count();
    // A column of row labels often has no name.
    let is_full = |row: &Row| row.filled() + usize::from(row.cell(0).is_empty()) >= used;
    let half_full = |row: &Row| 2 * row.filled() >= used;
    let first =
        body().find(|&index| is_full(&rows[index])).or_else(|| body().find(|&index| half_full(&rows[index])));
    let first = first.unwrap_or(0);
    if let Some(header) = header_below_notes(&rows[first..], used) {
        return Ok(first + header);
    }
    let (row, numeric) = (&rows[first], numeric_columns(&rows[first + 1..]));
    if !row.has_value() || numeric.iter().any(|&column| is_word(row.cell(column))) {
        return Ok(first);
    }
    // That row looks like data. The header may have unnamed columns, or be a comment as NumPy writes it.
    let could_name = |row: &Row| {
        !row.has_value()
            && if row.is_comment() {
                row.filled() == used + usize::from(row.cell(0) == "#")
            } else {
                half_full(row)
            }
    };
    if let Some(header) = (0..first)
        .rfind(|&index| could_name(&rows[index]) && rows[index].cells.iter().any(|cell| is_word(cell)))
    {
        return Ok(header);
    }
    if row.cells.iter().any(|cell| is_word(cell)) {
        let message = format!("line {} is taken for the header, though it holds numbers", row.line);
        remarks.push(Remark::new(message, Some("header")));
        return Ok(first);
    }
    Err(body().find(|&index| rows[index].cells.len() == width && rows[index].has_value()).unwrap_or(first))
}

/// Whether the first of `rows` gives units: no values, and words or dashes over every column of numbers.
fn starts_with_units(rows: &[Row]) -> bool {
    let Some((first, rest)) = rows.split_first().filter(|(first, _)| !first.has_value()) else {
        return false;
    };
    let (numeric, cells) = (numeric_columns(rest), || first.cells.iter().filter(|cell| !cell.is_empty()));
    let is_unit = |cell: &String| cell == "-" || is_word(cell);
    let labels_nothing_else =
        numeric.iter().filter(|&&column| !first.cell(column).is_empty()).count() == first.filled();
    let bracketed = cells().all(|cell| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']));
    !numeric.is_empty() && cells().all(is_unit) && (bracketed || labels_nothing_else && first.filled() > 1)
}

/// `sample` is the start of the file, and ends with a whole line.
pub(super) fn find(sample: &[u8], options: &Options) -> Result<Layout> {
    let line_end = if sample[..sample.len() - 1].contains(&b'\n') { b'\n' } else { b'\r' };
    // Excel takes the delimiter from such a first line.
    let declared = match sample {
        [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => Some(*delimiter),
        _ => None,
    };
    let first_line = options.header.unwrap_or(0).max(1 + u64::from(declared.is_some()));
    let delimiter = options.delimiter.or(declared).unwrap_or_else(|| delimiter(sample, line_end, first_line));
    if !delimiter.is_ascii() || matches!(delimiter, b'"' | b'\r' | b'\n') {
        return Err(Remark::refusal(
            format!("{:?} cannot separate cells", char::from(delimiter)),
            Some("delimiter"),
        ));
    }
    let dialect = Dialect { delimiter, line_end };
    let mut rows = split(sample, dialect, first_line);
    let mut remarks = Vec::new();
    let header = match (options.header, rows.first()) {
        (Some(line @ 1..), first) if first.is_none_or(|row| row.line != line) => {
            return Err(Remark::refusal(format!("no row starts on line {line}"), Some("header")));
        }
        (_, None) => {
            // What ended the sample early is the better message.
            Records::new(sample, dialect).advance()?;
            return Err(Error::Invalid { format: "table", reason: "it is empty".into() });
        }
        (Some(0), _) => Err(rows.iter().position(|row| !row.is_comment()).unwrap_or(0)),
        (Some(_), _) => Ok(0),
        (None, _) => find_header(&rows, &mut remarks),
    };
    let (Ok(index) | Err(index)) = header;
    if rows[..index].iter().any(|row| !row.is_comment() && row.has_value()) {
        let message = format!(
            "the lines before line {} are taken for notes, though they hold numbers",
            rows[index].line
        );
        remarks.push(Remark::new(message, Some("header")));
    }
    let mut sample = rows.split_off(index);
    let (mut names, mut first_line) = (vec![String::new(); sample[0].cells.len()], sample[0].line);
    if header.is_ok() {
        (names, first_line) = (sample.remove(0).cells, first_line + 1);
        match names[0].strip_prefix("# ") {
            Some(name) => names[0] = name.trim_start().into(),
            None if names[0] == "#" && delimiter == b' ' => drop(names.remove(0)),
            None => {}
        }
        if options.header.is_none() && starts_with_units(&sample) {
            let line = sample.remove(0).line;
            remarks.push(Remark::new(format!("line {line} is taken for units, and skipped"), Some("header")));
            first_line = line + 1;
        }
    }
    Ok(Layout { dialect, names, first_line, sample, remarks })
}
