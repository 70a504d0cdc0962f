//! Splits bytes into records of cells, and knows the line on which each starts.

use std::borrow::Cow;
use std::io::BufRead;
use std::ops::Range;

use csv_core::{ReadRecordResult, ReaderBuilder};

use crate::Result;
use crate::table::Remark;

/// The longest record. A quotation mark that is never closed reaches this, and not the end of memory.
const MAX_RECORD_BYTES: usize = 16 << 20;
const MAX_CELLS: usize = 1 << 20;

/// What splits a file.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// A space stands for a run of them.
    pub(super) delimiter: u8,
    /// The byte by which lines are counted.
    pub(super) line_end: u8,
}

pub(super) struct Records<R> {
    input: R,
    parser: csv_core::Reader,
    dialect: Dialect,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    cells: usize,
    line: u64,
    next_line: u64,
    /// The line on which the record ends, and the empty lines before it.
    last_line: u64,
    skipped: Range<u64>,
}

/// UTF-8 if it can be. Text in Windows-1252 with any accent almost never is.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from)
}

impl<R: BufRead> Records<R> {
    /// `input` must end with a line break, so that a record left open at its end shows an open quotation.
    pub(super) fn new(input: R, dialect: Dialect) -> Self {
        let parser = ReaderBuilder::new().delimiter(dialect.delimiter).build();
        Self {
            input,
            parser,
            dialect,
            bytes: vec![0; 1024],
            ends: vec![0; 64],
            cells: 0,
            line: 0,
            next_line: 1,
            last_line: 0,
            skipped: 0..0,
        }
    }

    /// Moves to the next record, past empty lines, and says whether there is one.
    pub(super) fn advance(&mut self) -> Result<bool> {
        let (mut written, mut started) = (0, false);
        self.cells = 0;
        loop {
            let input = self.input.fill_buf()?;
            let blank = if started {
                0
            } else {
                input.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
            };
            let (result, read) = match input {
                [] if started => return Err(self.refuse("a quotation mark is never closed")),
                [] => {
                    // The line break that is added to the input is no line of the file.
                    let end = self.next_line - u64::from(self.dialect.line_end == b'\n');
                    self.skipped = self.last_line + 1..end;
                    self.last_line = end;
                    return Ok(false);
                }
                _ if blank > 0 => (ReadRecordResult::InputEmpty, blank),
                _ => {
                    if !std::mem::replace(&mut started, true) {
                        self.line = self.next_line;
                        self.skipped = self.last_line + 1..self.line;
                    }
                    let (result, read, bytes, cells) = self.parser.read_record(
                        input,
                        &mut self.bytes[written..],
                        &mut self.ends[self.cells..],
                    );
                    (written, self.cells) = (written + bytes, self.cells + cells);
                    (result, read)
                }
            };
            self.next_line +=
                input[..read].iter().filter(|&&byte| byte == self.dialect.line_end).count() as u64;
            if started {
                self.last_line =
                    self.next_line - u64::from(input[..read].ends_with(&[self.dialect.line_end]));
            }
            self.input.consume(read);
            match result {
                ReadRecordResult::Record => break,
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
                ReadRecordResult::OutputFull if written < MAX_RECORD_BYTES => {
                    self.bytes.resize(2 * self.bytes.len(), 0)
                }
                ReadRecordResult::OutputEndsFull if self.cells < MAX_CELLS => {
                    self.ends.resize(2 * self.ends.len(), 0)
                }
                _ => {
                    return Err(self
                        .refuse("the row passes 16 MiB or a million cells; is a quotation mark left open?"));
                }
            }
        }
        if self.dialect.delimiter == b' ' {
            self.drop_empty_cells();
        }
        Ok(true)
    }

    fn drop_empty_cells(&mut self) {
        let (mut kept, mut last) = (0, 0);
        for index in 0..self.cells {
            if self.ends[index] > last {
                last = self.ends[index];
                self.ends[kept] = last;
                kept += 1;
            }
        }
        self.cells = kept;
    }

    fn refuse(&self, why: &str) -> crate::Error {
        Remark::refusal(format!("line {}: {why}", self.line), None)
    }

    pub(super) fn line(&self) -> u64 {
        self.line
    }

    /// The empty lines that the last [`advance`](Self::advance) passed.
    pub(super) fn skipped(&self) -> Range<u64> {
        self.skipped.clone()
    }

    pub(super) fn len(&self) -> usize {
        self.cells
    }

    /// A cell without the spaces around it. One past the end of the record is empty.
    pub(super) fn cell(&self, index: usize) -> &[u8] {
        let Some(&end) = self.ends[..self.cells].get(index) else { return &[] };
        let cell = &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..end];
        match cell.trim_ascii() {
            // After a space, the parser takes quotation marks for text.
            [b'"', inside @ .., b'"'] if cell.starts_with(b" ") => inside,
            trimmed => trimmed,
        }
    }

    /// Whether the record is one cell that was written as `""`, which is how a lone column says "missing".
    pub(super) fn is_quoted_nothing(&self) -> bool {
        self.ends[..self.cells] == [0]
    }
}
