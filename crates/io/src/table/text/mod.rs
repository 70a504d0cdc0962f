//! Delimited text. The start of the file settles its layout and conventions, and the rest is streamed.

mod layout;
mod records;

use std::io::{BufRead, BufReader, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::layout::Layout;
use self::records::{Records, decode};
use super::column::{Cell, Column, Convention, Place, Readings};
use super::format::{Opened, Stream};
use super::{Options, Remark, Source};
use crate::Result;

/// How much of the file is looked at before the first row is given, up to the end of a line.
const SAMPLE_BYTES: u64 = 256 << 10;
const MAX_SAMPLE_BYTES: u64 = 64 << 20;

struct Text {
    records: Records<Box<dyn BufRead + Send>>,
    layout: Layout,
    /// How many cells a row has, up to the last that the header names.
    named: usize,
    /// The first line of each kind that is worth a remark.
    bare: Option<u64>,
    short: Option<u64>,
    /// The last row's line, if it starts with a word such as "Total".
    total: Option<u64>,
}

pub(super) fn open(stream: Stream, options: &Options) -> Result<Opened> {
    let encoding = options.encoding.as_ref().map(|label| {
        Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Remark::refusal(format!("no encoding is called {label:?}"), Some("encoding")))
    });
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding.transpose()?).bom_override(true).utf8_passthru(true).strip_bom(true);
    let mut stream = BufReader::with_capacity(1 << 16, builder.build(stream).chain(&b"\n"[..]));
    let mut sample = Vec::new();
    // A few lines are needed however wide the table is.
    let lines = |sample: &[u8]| sample.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
    let mut wanted = SAMPLE_BYTES;
    while stream.by_ref().take(wanted).read_to_end(&mut sample)? > 0
        && lines(&sample) < 64
        && wanted < MAX_SAMPLE_BYTES / 2
    {
        wanted = sample.len() as u64;
    }
    let start = &sample[..sample.len().min(1024)];
    if start.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26)).count() > 1 + start.len() / 32 {
        let message = "this is no table in a known format, or is UTF-16 without a byte-order mark";
        return Err(Remark::refusal(message.into(), Some("encoding")));
    }
    let Some(end) = sample.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')) else {
        return Err(Remark::refusal("line 1: the row passes 16 MiB".into(), None));
    };
    let layout = layout::find(&sample[..=end], options)?;
    let names = layout.names.clone();
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(names.len(), |last| last + 1);
    let input: Box<dyn BufRead + Send> = Box::new(Cursor::new(sample).chain(stream));
    let records = Records::new(input, layout.dialect);
    Ok((Box::new(Text { records, layout, named, bare: None, short: None, total: None }), names))
}

impl Text {
    /// For each convention, the sides that some cell of these columns of the sample must be on.
    fn evidence(&self, columns: std::ops::Range<usize>) -> [[bool; 2]; 2] {
        let mut seen = [[false; 2]; 2];
        let cells =
            self.layout.sample.iter().flat_map(|row| row.cells.iter().take(columns.end).skip(columns.start));
        for readings in
            cells.filter(|cell| cell.contains(['.', ',', '/', '-'])).filter_map(|cell| Readings::of(cell))
        {
            if let Some(side) = readings.side() {
                seen[readings.0 as usize][side] = true;
            }
        }
        seen
    }

    /// Whether the current record is a row of data.
    fn check_row(&mut self) -> Result<bool> {
        let (records, width) = (&self.records, self.layout.names.len());
        let (line, cells, first) = (records.line(), records.len(), records.cell(0));
        let is_comment = first.starts_with(b"# ") || first.starts_with(b"#") && width > 1 || first == b"```";
        if line < self.layout.first_line
            || is_comment && (cells == 1 || first == b"#" && self.layout.dialect.delimiter == b' ')
        {
            return Ok(false);
        }
        if (0..cells).all(|index| records.cell(index).is_empty()) {
            self.bare = self.bare.or((cells > 1).then_some(line));
            return Ok(width == 1 && records.is_quoted_nothing());
        }
        if (width..cells).any(|index| !records.cell(index).is_empty()) {
            let message = format!(
                "line {line} has {cells} cells, but the table has {width} columns; a cell that holds the delimiter needs quotation marks"
            );
            return Err(Remark::refusal(message, Some("delimiter")));
        }
        self.short = self.short.or((cells < self.named).then_some(line));
        let is_total = ["total", "totals", "grand total", "sum"]
            .iter()
            .any(|word| first.eq_ignore_ascii_case(word.as_bytes()));
        self.total = is_total.then_some(line);
        Ok(true)
    }
}

impl Source for Text {
    fn prepare(&mut self, columns: &mut [Column]) -> Result<()> {
        let only_side = |seen: [bool; 2]| (seen[0] != seen[1]).then_some(usize::from(seen[1]));
        let whole_file = self.evidence(0..usize::MAX);
        for column in columns {
            let own = self.evidence(column.index..column.index + 1);
            for kind in [Convention::Decimal as usize, Convention::Dates as usize] {
                let seen = if own[kind] == [false; 2] { whole_file[kind] } else { own[kind] };
                column.sides[kind] = column.sides[kind].or(only_side(seen));
            }
            // Semicolons are what a spreadsheet writes where the point groups thousands.
            column.trusts_point =
                self.layout.dialect.delimiter != b';' && !whole_file[Convention::Decimal as usize][1];
        }
        self.layout.sample = Vec::new();
        Ok(())
    }

    fn read(&mut self, columns: &mut [Column], rows: usize, remarks: &mut Vec<Remark>) -> Result<usize> {
        remarks.append(&mut self.layout.remarks);
        let mut found = 0;
        while found < rows && self.records.advance()? {
            if self.check_row()? {
                let place = Place::Line(self.records.line());
                for column in columns.iter_mut() {
                    column.push(Cell::Text(&decode(self.records.cell(column.index))), place)?;
                }
                found += 1;
            }
        }
        if found == 0 {
            let seen = [
                (self.bare, "has only delimiters; such rows are skipped"),
                (self.short, "has too few cells; in such rows the last columns count as missing"),
                (self.total, "looks like a row of totals, but is read as data"),
            ];
            remarks.extend(
                seen.iter()
                    .filter_map(|&(line, what)| Some(Remark::new(format!("line {} {what}", line?), None))),
            );
        }
        Ok(found)
    }
}
