//! Tells what separates the cells of a text file.

use super::sample::{Row, Sample, common_width, is_readable, is_value, is_word};
use crate::Result;
use crate::table::{Remark, date};

/// In order of preference: a comma comes last, since it is also a decimal mark.
const DELIMITERS: [u8; 4] = *b"\t;|,";

/// A unit separator splits nothing, so the rows are whole lines.
const NONE: u8 = 0x1f;

fn body(sample: &Sample<'_>, delimiter: u8) -> Vec<Row> {
    let mut rows = sample.rows(delimiter);
    rows.retain(|row| !row.is_comment);
    rows
}

/// How many rows the delimiter splits alike, if most do or the last is among them.
fn score(sample: &Sample<'_>, delimiter: u8) -> Option<(usize, u8)> {
    let rows = sample.bytes.contains(&delimiter).then(|| body(sample, delimiter))?;
    let (width, count) = common_width(&rows)?;
    (2 * count > rows.len() || rows.last()?.cells.len() == width).then_some((count, delimiter))
}

pub(super) fn find(sample: &Sample<'_>, remarks: &mut Vec<Remark>) -> Result<u8> {
    let scores = DELIMITERS.into_iter().rev().filter_map(|delimiter| score(sample, delimiter));
    let best = scores.max_by_key(|&(count, _)| count).map(|(_, delimiter)| delimiter);
    if let Some(delimiter) = best.filter(|&delimiter| delimiter != b',') {
        return Ok(delimiter);
    }
    let spaced = if sample.bytes.contains(&b' ') { sample.rows(b' ') } else { Vec::new() };
    if spaces_separate_numbers(sample, &spaced, best, remarks)? {
        return Ok(b' ');
    }
    let lines = body(sample, NONE);
    // Names over a date that is refused may be those of its parts, so `spaces_separate_words` decides that case.
    let is_cell = |row: &Row| !is_word(row.cell(0)) && date::fault(row.cell(0)).is_none();
    let is_one_column = match &lines[..] {
        [name, rest @ ..] => !name.cell(0).contains(',') && !rest.is_empty() && rest.iter().all(is_cell),
        [] => true,
    };
    Ok(match best {
        _ if is_one_column => NONE,
        Some(comma) => comma,
        None if score(sample, b' ').is_some() && spaces_separate_words(&spaced) => b' ',
        None => NONE,
    })
}

fn values(row: &Row) -> usize {
    row.cells.iter().filter(|cell| is_value(cell)).count()
}

/// How many names a row that is split at spaces has.
fn names(row: &Row) -> usize {
    row.cells.len() - usize::from(row.cell(0) == "#")
}

/// Decides for a file of nothing but numbers and spaces, where `1 137` is two cells or one with its thousands grouped.
///
/// `rival` is the delimiter that would be taken otherwise.
fn spaces_separate_numbers(
    sample: &Sample<'_>,
    spaced: &[Row],
    rival: Option<u8>,
    remarks: &mut Vec<Remark>,
) -> Result<bool> {
    let is_number = |cell: &String| !is_word(cell) && !cell.contains(':') && cell.trim_matches(',') == cell;
    let is_numbers = |row: &Row| row.has_value() && row.cells.iter().all(is_number);
    let Some(start) = spaced.iter().position(|row| !row.is_comment && is_numbers(row)) else {
        return Ok(false);
    };
    let heading = spaced[..start].last();
    let data = || spaced[start..].iter().filter(|row| !row.is_comment);
    let Some(split) = data().find(|row| values(row) > 1) else { return Ok(false) };
    let heads_commas =
        rival.is_some() && heading.is_some_and(|row| row.cells.iter().any(|cell| cell.contains(',')));
    if heads_commas || !data().all(|row| row.cells.iter().all(is_number)) {
        return Ok(false);
    }
    let width = split.cells.len();
    let is_even = data().all(|row| row.cells.len() == width);
    let unsplit = body(sample, rival.unwrap_or(NONE));
    let is_grouped =
        |row: &Row| !row.has_word() && (rival.is_some() || is_readable(row.cell(0)) || !row.has_value());
    if !unsplit.iter().filter(|row| row.line >= spaced[start].line).all(is_grouped) {
        return Ok(is_even);
    }
    let place = format!("line {}: {:?}", split.line, split.cells[..width.min(8)].join(" "));
    match heading {
        Some(heading) if is_even && names(heading) == width => {
            if !heading.is_comment {
                let message =
                    format!("{place} is read as {width} cells, though the spaces could group thousands");
                remarks.push(Remark::new(message, Some("delimiter")));
            }
            Ok(true)
        }
        Some(heading) if !heading.is_comment => Ok(false),
        _ => Err(Remark::refusal(
            format!("{place} could be {width} cells, or have spaces between thousands"),
            Some("delimiter"),
        )),
    }
}

/// Whether the rows hold several values each. Among words, as in `2024-01-15 10:00 EST`, they need a name each too.
fn spaces_separate_words(spaced: &[Row]) -> bool {
    let is_data = |row: &Row| !row.is_comment && values(row) > 1;
    let Some(last) = spaced.iter().rfind(|row| !row.is_comment).filter(|row| is_data(row)) else {
        return false;
    };
    let width = last.cells.len();
    let above =
        &spaced[..spaced.iter().position(|row| is_data(row) && row.cells.len() == width).unwrap_or(0)];
    let is_named = above.iter().any(|row| names(row) == width && row.has_word() && !row.has_value());
    let is_date = date::fault(&last.cells.join(" ")).is_some();
    is_named
        || !is_date
            && (!last.has_word() || !matches!(above, [only] if !only.is_comment && only.cells.len() == 1))
}
