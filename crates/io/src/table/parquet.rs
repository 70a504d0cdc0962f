//! Parquet, a page at a time through the readers of the wanted columns.

use arrow_schema::DataType as ArrowType;
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::column::{Cell, Column, Place};
use super::format::{Opened, decode};
use super::{Remark, Source, annotation};
use crate::{Error, Result};

const FORMAT: &str = "Parquet";

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Half,
    Decimal(i32),
    Days,
    Instant(u32),
    Duration(u32),
}

struct Groups {
    file: Box<dyn FileReader>,
    next_group: usize,
    /// For each wanted column, its meaning and the definition level of a cell that is not null.
    meanings: Vec<(Meaning, i16)>,
    readers: Vec<ColumnReader>,
    left_in_group: usize,
    done: u64,
}

pub(super) fn open(input: impl ChunkReader + 'static) -> Result<Opened> {
    let file = Box::new(decode(FORMAT, || SerializedFileReader::new(input))?);
    let leaves = file.metadata().file_metadata().schema_descr().columns().iter();
    let names = leaves.map(|leaf| {
        if leaf.max_rep_level() > 0 { leaf.path().parts()[0].clone() } else { leaf.path().string() }
    });
    let names = names.collect();
    let source =
        Groups { file, next_group: 0, meanings: Vec::new(), readers: Vec::new(), left_in_group: 0, done: 0 };
    Ok((Box::new(source), names))
}

fn meaning(leaf: &ColumnDescriptor) -> Option<Meaning> {
    use ConvertedType::*;
    let ticks = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => 1_000_000_000,
    };
    Some(match (leaf.logical_type_ref(), leaf.converted_type()) {
        _ if leaf.max_rep_level() > 0 => return None,
        (Some(LogicalType::Timestamp(timestamp)), _) => Meaning::Instant(ticks(&timestamp.unit)),
        (Some(LogicalType::Time(time)), _) => Meaning::Duration(ticks(&time.unit)),
        (Some(LogicalType::Float16), _) => Meaning::Half,
        (_, TIMESTAMP_MILLIS) => Meaning::Instant(1_000),
        (_, TIMESTAMP_MICROS) => Meaning::Instant(1_000_000),
        (_, TIME_MILLIS) => Meaning::Duration(1_000),
        (_, TIME_MICROS) => Meaning::Duration(1_000_000),
        (_, DATE) => Meaning::Days,
        (_, DECIMAL) if leaf.type_precision() <= 38 => Meaning::Decimal(leaf.type_scale()),
        (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Meaning::Unsigned,
        (_, DECIMAL) => return None,
        _ if leaf.physical_type() == Type::FIXED_LEN_BYTE_ARRAY => return None,
        _ => Meaning::Plain,
    })
}

/// The meaning of integers that Parquet has no type for, and so stores bare.
fn meaning_in_arrow(kind: &ArrowType) -> Meaning {
    use arrow_schema::TimeUnit::*;
    let ticks = |unit| match unit {
        Second => 1,
        Millisecond => 1_000,
        Microsecond => 1_000_000,
        Nanosecond => 1_000_000_000,
    };
    match *kind {
        ArrowType::Duration(unit) | ArrowType::Time32(unit) | ArrowType::Time64(unit) => {
            Meaning::Duration(ticks(unit))
        }
        ArrowType::Timestamp(unit, _) => Meaning::Instant(ticks(unit)),
        ArrowType::Date64 => Meaning::Instant(1_000),
        ArrowType::Dictionary(_, ref values) => meaning_in_arrow(values),
        _ => Meaning::Plain,
    }
}

impl Meaning {
    fn of_integer(self, signed: i128, unsigned: u64) -> Cell<'static> {
        match self {
            Self::Plain | Self::Half => Cell::Integer(signed),
            Self::Unsigned => Cell::Integer(unsigned.into()),
            Self::Decimal(scale) => Cell::Decimal(signed, scale),
            Self::Days => Cell::Instant(signed * 86_400, 1),
            Self::Instant(per_second) => Cell::Instant(signed, per_second),
            Self::Duration(per_second) => Cell::Duration(signed, per_second),
        }
    }

    fn of_bytes(self, bytes: &[u8]) -> Cell<'_> {
        match (self, bytes) {
            (Self::Half, &[low, high]) => Cell::Single(half::f16::from_le_bytes([low, high]).into()),
            (Self::Decimal(scale), [first, rest @ ..]) => {
                let join = |value: i128, byte: &u8| value << 8 | i128::from(*byte);
                Cell::Decimal(rest.iter().fold(i128::from(*first as i8), join), scale)
            }
            _ => Cell::Text(str::from_utf8(bytes).unwrap_or("\u{fffd}")),
        }
    }
}

/// The next rows of one column.
struct Run<'a> {
    column: &'a mut Column,
    defined: i16,
    first: u64,
    rows: usize,
}

impl Run<'_> {
    fn read<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        cell: impl Fn(&T::T) -> Cell<'_>,
    ) -> Result<()> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (found, ..) =
            decode(FORMAT, || reader.read_records(self.rows, Some(&mut levels), None, &mut values))?;
        if found != self.rows {
            let reason = format!("the column {:?} has too few rows", self.column.name);
            return Err(Error::Damaged { format: FORMAT, reason });
        }
        let mut values = values.iter();
        for row in 0..self.rows {
            // A column that cannot be null has no levels.
            let is_null = levels.get(row).is_some_and(|&level| level < self.defined);
            let value = if is_null { None } else { values.next() };
            self.column.push(value.map_or(Cell::Missing, &cell), Place::Row(self.first + row as u64))?;
        }
        Ok(())
    }
}

impl Source for Groups {
    fn prepare(&mut self, columns: &mut [Column]) -> Result<()> {
        let metadata = self.file.metadata().file_metadata();
        let entry =
            metadata.key_value_metadata().into_iter().flatten().find(|pair| pair.key == "ARROW:schema");
        let arrow = entry.map(|entry| annotation::embedded_schema(entry.value.as_ref()?));
        for column in columns {
            let leaf = metadata.schema_descr().column(column.index);
            let Some(mut meaning) = meaning(&leaf) else {
                let name = &column.name;
                return Err(Error::Unsupported(format!(
                    "the column {name:?} holds lists, raw bytes or decimals of over 38 digits"
                )));
            };
            let is_bare =
                matches!((meaning, leaf.physical_type()), (Meaning::Plain, Type::INT32 | Type::INT64));
            let place = metadata.schema_descr().get_column_root_idx(column.index);
            match &arrow {
                Some(Some(schema)) => {
                    if let Some(field) = annotation::field(schema.fields(), place, leaf.path().parts()) {
                        column.remarks.extend(annotation::extension(field, &column.name));
                        meaning = if is_bare { meaning_in_arrow(field.data_type()) } else { meaning };
                    }
                }
                Some(None) if is_bare => {
                    let message = format!(
                        "the file's Arrow schema cannot be read, so if the column {:?} holds durations, they are in ticks",
                        column.name
                    );
                    column.remarks.push(Remark::new(message, None));
                }
                _ => {}
            }
            self.meanings.push((meaning, leaf.max_def_level()));
        }
        Ok(())
    }

    fn read(&mut self, columns: &mut [Column], rows: usize, _: &mut Vec<Remark>) -> Result<usize> {
        while self.left_in_group == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(0);
            }
            let group = decode(FORMAT, || self.file.get_row_group(self.next_group))?;
            if !group.metadata().columns().iter().all(is_within_file) {
                return Err(Error::Damaged {
                    format: FORMAT,
                    reason: "a column has a negative offset or size".into(),
                });
            }
            for column in columns.iter() {
                group
                    .metadata()
                    .columns()
                    .get(column.index)
                    .map_or(Ok(()), |chunk| check_codec(chunk, &column.name))?;
            }
            self.readers = decode(FORMAT, || {
                columns.iter().map(|column| group.get_column_reader(column.index)).collect()
            })?;
            self.left_in_group = decode(FORMAT, || usize::try_from(group.metadata().num_rows()))?;
            self.next_group += 1;
        }
        let rows = rows.min(self.left_in_group);
        for ((column, reader), &(meaning, defined)) in
            columns.iter_mut().zip(&mut self.readers).zip(&self.meanings)
        {
            let run = Run { column, defined, first: self.done + 1, rows };
            match reader {
                ColumnReader::BoolColumnReader(reader) => run.read(reader, |&x| Cell::Bool(x)),
                ColumnReader::FloatColumnReader(reader) => run.read(reader, |&x| Cell::Single(x)),
                ColumnReader::DoubleColumnReader(reader) => run.read(reader, |&x| Cell::Double(x)),
                ColumnReader::Int32ColumnReader(reader) => {
                    run.read(reader, |&x| meaning.of_integer(x.into(), (x as u32).into()))
                }
                ColumnReader::Int64ColumnReader(reader) => {
                    run.read(reader, |&x| meaning.of_integer(x.into(), x as u64))
                }
                ColumnReader::Int96ColumnReader(reader) => run.read(reader, |x| legacy_instant(x.data())),
                ColumnReader::ByteArrayColumnReader(reader) => {
                    run.read(reader, |x| meaning.of_bytes(x.data()))
                }
                ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                    run.read(reader, |x| meaning.of_bytes(x.data()))
                }
            }?;
        }
        self.left_in_group -= rows;
        self.done += rows as u64;
        Ok(rows)
    }
}

fn check_codec(chunk: &ColumnChunkMetaData, column: &str) -> Result<()> {
    let codec = match chunk.compression() {
        Compression::BROTLI(_) => "Brotli",
        Compression::LZO => "LZO",
        _ => return Ok(()),
    };
    Err(Error::Unsupported(format!(
        "the column {column:?} is compressed with {codec}, which is not supported; write the file with snappy, gzip, zstd, lz4 or no compression"
    )))
}

/// The decoder asserts this, and would print a panic.
fn is_within_file(chunk: &ColumnChunkMetaData) -> bool {
    chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) >= 0 && chunk.compressed_size() >= 0
}

/// Spark's timestamp: two words of nanoseconds, then a Julian day.
fn legacy_instant(words: &[u32]) -> Cell<'static> {
    const DAY_OF_1970: i128 = 2_440_588;
    let nanoseconds = i128::from(words[1]) << 32 | i128::from(words[0]);
    Cell::Instant((i128::from(words[2]) - DAY_OF_1970) * 86_400_000_000_000 + nanoseconds, 1_000_000_000)
}
