//! Delimited text. The start of the file settles its layout and conventions, and the rest is streamed.

mod conventions;
mod delimiter;
mod layout;
mod records;
mod sample;

use std::io::{BufRead, BufReader, Cursor, Read};
use std::ops::Range;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::layout::Layout;
use self::records::{Records, decode};
use super::column::{Cell, Column, Place};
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
    /// A lone column's blank lines that are still to be given: the first, and how many.
    blanks: Option<(u64, u64)>,
    /// Whether the options say that a blank line is a missing value.
    expects_blanks: bool,
    /// Whether the current record is a row that is still to be given.
    holds_row: bool,
    /// The first line of each kind that is worth a remark.
    blank: Option<u64>,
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
    let text = Text {
        records,
        layout,
        named,
        blanks: None,
        expects_blanks: options.missing.iter().any(String::is_empty),
        holds_row: false,
        blank: None,
        bare: None,
        short: None,
        total: None,
    };
    Ok((Box::new(text), names))
}

impl Text {
    /// Notes blank lines, which in a lone column are how most programs write missing values.
    fn note_blanks(&mut self, lines: Range<u64>) {
        let lines = lines.start.max(self.layout.first_line)..lines.end;
        if self.layout.names.len() == 1 && !lines.is_empty() {
            self.blanks.get_or_insert((lines.start, 0)).1 += lines.end - lines.start;
        }
    }

    /// Moves to the next row of data, and says whether there is one.
    fn next_row(&mut self) -> Result<bool> {
        loop {
            let found = self.records.advance()?;
            self.note_blanks(self.records.skipped());
            if !found || self.check_row()? {
                return Ok(found);
            }
        }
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
            let is_row = width == 1 && records.is_quoted_nothing();
            if !is_row && cells <= 1 {
                self.note_blanks(line..line + 1);
            }
            return Ok(is_row);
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
    fn header_line(&self) -> Option<u64> {
        self.layout.header_line
    }

    fn prepare(&mut self, columns: &mut [Column]) -> Result<()> {
        conventions::settle(&self.layout, columns);
        self.layout.sample = Vec::new();
        Ok(())
    }

    fn read(&mut self, columns: &mut [Column], rows: usize, remarks: &mut Vec<Remark>) -> Result<usize> {
        remarks.append(&mut self.layout.remarks);
        let mut found = 0;
        while found < rows {
            self.holds_row = self.holds_row || self.next_row()?;
            match self.blanks {
                Some((line, count)) if self.holds_row || self.expects_blanks => {
                    self.blanks = (count > 1).then_some((line + 1, count - 1));
                    self.blank = self.blank.or((!self.expects_blanks).then_some(line));
                    columns
                        .iter_mut()
                        .try_for_each(|column| column.push(Cell::Missing, Place::Line(line)))?;
                }
                _ if std::mem::take(&mut self.holds_row) => {
                    let place = Place::Line(self.records.line());
                    for column in columns.iter_mut() {
                        column.push(Cell::Text(&decode(self.records.cell(column.index))), place)?;
                    }
                }
                _ => break,
            }
            found += 1;
        }
        if found == 0 {
            let seen = [
                (self.blank, "is blank; in a lone column such lines count as missing values"),
                (self.bare, "has only delimiters; such rows are skipped"),
                (self.short, "has too few cells; in such rows the last columns count as missing"),
                (self.total, "looks like a row of totals, but is read as data"),
            ];
            remarks.extend(
                seen.iter()
                    .filter_map(|&(line, what)| Some(Remark::new(format!("line {} {what}", line?), None))),
            );
            remarks.extend(self.blanks.map(|(line, _)| {
                let message = format!(
                    "the blank lines from line {line} to the end are skipped, unless the empty text is given as a missing value"
                );
                Remark::new(message, Some("missing"))
            }));
        }
        Ok(found)
    }
}
