//! Tells from the start of a text file where its header and its data are.

use super::delimiter;
use super::records::{Dialect, Records};
use super::sample::{Row, Sample, common_width, is_value, is_word};
use crate::table::missing::Missing;
use crate::table::{Options, Remark};
use crate::{Error, Result};

/// How many rows that look like a header may come before the true one.
const MAX_NOTES: usize = 50;

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    pub(super) names: Vec<String>,
    pub(super) header_line: Option<u64>,
    /// The first line that may hold data.
    pub(super) first_line: u64,
    /// The first rows of data.
    pub(super) sample: Vec<Row>,
    pub(super) remarks: Vec<Remark>,
}

/// A reading such as `<5`, which is no number, but no unit or name either.
fn is_bound(cell: &str) -> bool {
    cell.strip_prefix(['<', '>', '≤', '≥']).is_some_and(|rest| is_value(rest.trim_start_matches(['=', ' '])))
}

/// Whether two words are of one series, as `S1` and `S2` are, or the same.
fn are_alike(first: &str, second: &str) -> bool {
    let shape = |cell: &str| {
        let mut shape: Vec<char> = cell.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
        shape.dedup_by(|next, last| (*next, *last) == ('0', '0'));
        shape
    };
    !first.is_empty() && shape(first) == shape(second)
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
/// units is not: by a blank line, by a second note, or in a lone column by a title of several words. A row
/// with a word like those around it in its column is data.
fn header_below_notes(rows: &[Row], used: usize) -> Option<usize> {
    let is_data = |row: &Row| row.has_value() && !row.has_word();
    let above_data = rows.iter().take(MAX_NOTES).take_while(|row| !is_data(row)).count();
    (1..above_data).find(|&index| {
        let row = &rows[index];
        let is_name = |cell: &&String| is_word(cell) && !is_bound(cell) && !cell.starts_with(['(', '[', '#']);
        let after_blank = row.line > rows[index - 1].line + 1;
        let after_words = (index > 1 || used == 1 && rows[0].cell(0).contains(' '))
            && !rows[..index].iter().any(Row::has_value);
        let above = if after_blank { &[] } else { &rows[1..index] };
        let is_like =
            |other: &Row| row.cells.iter().zip(&other.cells).any(|(own, other)| are_alike(own, other));
        (after_blank || after_words)
            && row.cells.iter().filter(is_name).count() == used
            && row.cells != rows[0].cells
            && rows.get(index + 1).is_some_and(Row::has_value)
            && !above
                .iter()
                .chain(rows[index + 1..].iter().take(20).filter(|row| row.has_value()))
                .any(is_like)
    })
}

/// The row that names the columns, or else the first row of data as `Err`.
///
/// Titles and notes leave cells empty, so the header is the first row that has something in each column in use.
fn find_header(rows: &[Row], remarks: &mut Vec<Remark>) -> Result<usize, usize> {
    let width = common_width(rows).map_or(1, |(width, _)| width);
    let body = || (0..rows.len()).filter(|&index| !rows[index].is_comment);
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
            && if row.is_comment {
                row.filled() == used + usize::from(row.cell(0) == "#")
            } else {
                half_full(row)
            }
    };
    if let Some(header) = (0..first).rfind(|&index| could_name(&rows[index]) && rows[index].has_word()) {
        return Ok(header);
    }
    if row.has_word() {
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
    let is_unit = |cell: &String| cell == "-" || is_word(cell) && !is_bound(cell);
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
    let start = Sample { bytes: sample, line_end, first_line, missing: Missing::new(&options.missing) };
    let mut remarks = Vec::new();
    let delimiter =
        options.delimiter.or(declared).map_or_else(|| delimiter::find(&start, &mut remarks), Ok)?;
    if !delimiter.is_ascii() || matches!(delimiter, b'"' | b'\r' | b'\n') {
        return Err(Remark::refusal(
            format!("{:?} cannot separate cells", char::from(delimiter)),
            Some("delimiter"),
        ));
    }
    let dialect = Dialect { delimiter, line_end };
    let mut rows = start.rows(delimiter);
    let header = match (options.header, rows.first()) {
        (Some(line @ 1..), first) if first.is_none_or(|row| row.line != line) => {
            return Err(Remark::refusal(format!("no row starts on line {line}"), Some("header")));
        }
        (_, None) => {
            // What ended the sample early is the better message.
            Records::new(sample, dialect).advance()?;
            return Err(Error::Damaged { format: "table", reason: "it is empty".into() });
        }
        (Some(0), _) => Err(rows.iter().position(|row| !row.is_comment).unwrap_or(0)),
        (Some(_), _) => Ok(0),
        (None, _) => find_header(&rows, &mut remarks),
    };
    let (Ok(index) | Err(index)) = header;
    if rows[..index].iter().any(|row| !row.is_comment && row.has_value()) {
        let message = format!(
            "the lines before line {} are taken for notes, though they hold numbers",
            rows[index].line
        );
        remarks.push(Remark::new(message, Some("header")));
    }
    let mut sample = rows.split_off(index);
    let (mut names, mut first_line) = (vec![String::new(); sample[0].cells.len()], sample[0].line);
    let header_line = header.is_ok().then_some(first_line);
    if header == Err(0) {
        // Blank lines at the top may be a lone column's missing values.
        first_line = start.first_line;
    } else if header.is_ok() {
        sample.remove(0);
        names = start.written(delimiter).nth(index).map_or(names, |row| row.cells);
        first_line += 1;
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
    Ok(Layout { dialect, names, header_line, first_line, sample, remarks })
}
