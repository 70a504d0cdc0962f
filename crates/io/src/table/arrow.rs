//! Arrow's IPC file and stream formats, a record batch at a time. Feather version 2 is the former.

use std::io::{BufReader, Read, Seek, SeekFrom};

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, RecordBatch};
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_ipc::root_as_footer;
use arrow_schema::{ArrowError, DataType, Fields, Schema, TimeUnit};

use super::column::{Cell, Column, Place};
use super::format::{Opened, Stream, decode};
use super::{Remark, Source, annotation};
use crate::{Error, Result};

const FORMAT: &str = "Arrow";

type Reader = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// Makes the reader of the given columns, whose batches have those alone, in that order.
type Start = Box<dyn FnOnce(Vec<usize>) -> Result<Reader, ArrowError> + Send>;

struct Records {
    start: Option<Start>,
    reader: Reader,
    fields: Fields,
    /// The file's columns that the batches have, in order.
    projection: Vec<usize>,
    /// The rows of the last batch that are still to be given.
    rest: Option<RecordBatch>,
    done: u64,
}

fn opened(schema: &Schema, start: Start) -> Opened {
    let source = Records {
        start: Some(start),
        reader: Box::new(std::iter::empty()),
        fields: schema.fields().clone(),
        projection: Vec::new(),
        rest: None,
        done: 0,
    };
    (Box::new(source), schema.fields().iter().map(|field| field.name().clone()).collect())
}

/// Refuses a footer that claims more bytes than the file has, since Arrow's reader would reserve them first.
fn check_footer(input: &mut (impl Read + Seek)) -> Result<(), ArrowError> {
    let (end, mut tail) = (input.seek(SeekFrom::End(-10))?, [0; 10]);
    input.read_exact(&mut tail)?;
    let beyond = || ArrowError::ParseError("its footer points beyond the file".into());
    let start = end.checked_sub(read_footer_length(tail)? as u64).ok_or_else(beyond)?;
    let mut footer = vec![0; (end - start) as usize];
    input.seek(SeekFrom::Start(start))?;
    input.read_exact(&mut footer)?;

    let footer =
        root_as_footer(&footer).map_err(|_| ArrowError::ParseError("its footer is damaged".into()))?;
    let blocks = [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten();
    let mut lengths = blocks.flat_map(|block| [block.metaDataLength().into(), block.bodyLength()]);
    let total = lengths.try_fold(0u64, |total, length| total.checked_add(length.try_into().ok()?));
    total.filter(|&total| total <= start).map(drop).ok_or_else(beyond)
}

pub(super) fn open_file(mut input: impl Read + Seek + Send + 'static) -> Result<Opened> {
    decode(FORMAT, || check_footer(&mut input))?;
    let schema = decode(FORMAT, || FileReader::try_new(&mut input, None))?.schema();
    Ok(opened(&schema, Box::new(|wanted| Ok(Box::new(FileReader::try_new(input, Some(wanted))?)))))
}

pub(super) fn open_stream(stream: Stream) -> Result<Opened> {
    let reader = decode(FORMAT, || StreamReader::try_new(BufReader::new(stream), None))?;
    Ok(opened(
        &reader.schema(),
        Box::new(|wanted| Ok(Box::new(reader.map(move |batch| batch?.project(&wanted))))),
    ))
}

/// The cell in each row of an array.
type Cells<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;

fn numbers<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    cell: impl Fn(T::Native) -> Cell<'a> + 'a,
) -> Cells<'a> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |row| cell(values[row]))
}

fn integers<'a, T: ArrowPrimitiveType<Native: Into<i128>>>(
    array: &'a dyn Array,
    cell: impl Fn(i128) -> Cell<'a> + 'a,
) -> Cells<'a> {
    numbers::<T>(array, move |value| cell(value.into()))
}

/// `None` for a type that is neither a number nor text.
fn cells(array: &dyn Array) -> Option<Cells<'_>> {
    use TimeUnit::*;
    let instant = |per_second| move |ticks| Cell::Instant(ticks, per_second);
    let duration = |per_second| move |ticks| Cell::Duration(ticks, per_second);
    let decimal = |scale: i8| move |value| Cell::Decimal(value, scale.into());
    let cell: Cells<'_> = match *array.data_type() {
        DataType::Null => Box::new(|_| Cell::Missing),
        DataType::Boolean => Box::new(|row| Cell::Bool(array.as_boolean().value(row))),
        DataType::Utf8 => Box::new(|row| Cell::Text(array.as_string::<i32>().value(row))),
        DataType::LargeUtf8 => Box::new(|row| Cell::Text(array.as_string::<i64>().value(row))),
        DataType::Utf8View => Box::new(|row| Cell::Text(array.as_string_view().value(row))),
        DataType::Float16 => numbers::<Float16Type>(array, |value| Cell::Single(value.into())),
        DataType::Float32 => numbers::<Float32Type>(array, Cell::Single),
        DataType::Float64 => numbers::<Float64Type>(array, Cell::Double),
        DataType::Int8 => integers::<Int8Type>(array, Cell::Integer),
        DataType::Int16 => integers::<Int16Type>(array, Cell::Integer),
        DataType::Int32 => integers::<Int32Type>(array, Cell::Integer),
        DataType::Int64 => integers::<Int64Type>(array, Cell::Integer),
        DataType::UInt8 => integers::<UInt8Type>(array, Cell::Integer),
        DataType::UInt16 => integers::<UInt16Type>(array, Cell::Integer),
        DataType::UInt32 => integers::<UInt32Type>(array, Cell::Integer),
        DataType::UInt64 => integers::<UInt64Type>(array, Cell::Integer),
        DataType::Decimal32(_, scale) => integers::<Decimal32Type>(array, decimal(scale)),
        DataType::Decimal64(_, scale) => integers::<Decimal64Type>(array, decimal(scale)),
        DataType::Decimal128(_, scale) => integers::<Decimal128Type>(array, decimal(scale)),
        DataType::Date32 => integers::<Date32Type>(array, |days| Cell::Instant(days * 86_400, 1)),
        DataType::Date64 => integers::<Date64Type>(array, instant(1_000)),
        DataType::Timestamp(Second, _) => integers::<TimestampSecondType>(array, instant(1)),
        DataType::Timestamp(Millisecond, _) => integers::<TimestampMillisecondType>(array, instant(1_000)),
        DataType::Timestamp(Microsecond, _) => {
            integers::<TimestampMicrosecondType>(array, instant(1_000_000))
        }
        DataType::Timestamp(Nanosecond, _) => {
            integers::<TimestampNanosecondType>(array, instant(1_000_000_000))
        }
        DataType::Duration(Second) => integers::<DurationSecondType>(array, duration(1)),
        DataType::Duration(Millisecond) => integers::<DurationMillisecondType>(array, duration(1_000)),
        DataType::Duration(Microsecond) => integers::<DurationMicrosecondType>(array, duration(1_000_000)),
        DataType::Duration(Nanosecond) => integers::<DurationNanosecondType>(array, duration(1_000_000_000)),
        DataType::Time32(Second) => integers::<Time32SecondType>(array, duration(1)),
        DataType::Time32(Millisecond) => integers::<Time32MillisecondType>(array, duration(1_000)),
        DataType::Time64(Microsecond) => integers::<Time64MicrosecondType>(array, duration(1_000_000)),
        DataType::Time64(Nanosecond) => integers::<Time64NanosecondType>(array, duration(1_000_000_000)),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let (keys, values) = (cells(dictionary.keys())?, cells(dictionary.values())?);
            Box::new(move |row| match keys(row) {
                Cell::Integer(key) => values(key as usize),
                _ => Cell::Missing,
            })
        }
        _ => return None,
    };
    let nulls = array.nulls();
    Some(Box::new(
        move |row| if nulls.is_some_and(|nulls| nulls.is_null(row)) { Cell::Missing } else { cell(row) },
    ))
}

impl Source for Records {
    fn prepare(&mut self, columns: &mut [Column]) -> Result<()> {
        self.projection = columns.iter().map(|column| column.index).collect();
        for column in columns {
            column.remarks.extend(annotation::extension(&self.fields[column.index], &column.name));
        }
        self.projection.sort_unstable();
        self.projection.dedup();
        if let Some(start) = self.start.take() {
            self.reader = decode(FORMAT, || start(self.projection.clone()))?;
        }
        Ok(())
    }

    fn read(&mut self, columns: &mut [Column], rows: usize, _: &mut Vec<Remark>) -> Result<usize> {
        let batch = loop {
            match self.rest.take() {
                Some(batch) if batch.num_rows() > 0 => break batch,
                _ => self.rest = decode(FORMAT, || self.reader.next().transpose())?,
            }
            if self.rest.is_none() {
                return Ok(0);
            }
        };
        let rows = rows.min(batch.num_rows());
        for column in columns {
            let array = batch.column(self.projection.partition_point(|&index| index < column.index));
            let Some(cell) = cells(array) else {
                let (name, kind) = (&column.name, array.data_type());
                return Err(Error::Unsupported(format!(
                    "the column {name:?} holds {kind}, not numbers or text"
                )));
            };
            for row in 0..rows {
                column.push(cell(row), Place::Row(self.done + 1 + row as u64))?;
            }
        }
        self.rest = Some(batch.slice(rows, batch.num_rows() - rows));
        self.done += rows as u64;
        Ok(rows)
    }
}
