//! Gathers one column's cells, from any format, as numbers or as text.
//!
//! A cell of text may have two readings: `1,234` by its decimal mark, and `01/02/2024` by the order of its fields.
//! A column keeps to one convention of each kind, which it takes from the options, or else from a cell that has only
//! one reading. With neither, a cell with two readings is refused.

use std::fmt;

use super::missing::Missing;
use super::{Batch, DateOrder, DecimalMark, Options, Remark, date, number};
use crate::Result;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "arrow"), allow(dead_code, reason = "only typed formats make some"))]
pub(super) enum Cell<'a> {
    Missing,
    Text(&'a str),
    Bool(bool),
    Single(f32),
    Double(f64),
    Integer(i128),
    /// An integer over this power of ten.
    Decimal(i128, i32),
    /// Ticks since 1970, and how many make a second.
    Instant(i128, u32),
    /// Ticks, and how many make a second.
    Duration(i128, u32),
}

/// Where a cell is, counting from 1.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Line(u64),
    #[cfg(any(feature = "arrow", feature = "npy"))]
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            #[cfg(any(feature = "arrow", feature = "npy"))]
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

/// A kind of convention, each with two sides: point and comma, and day first and month first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    Decimal,
    Dates,
}

/// A value, and whether it lacks digits of the cell's.
type Value = (f64, bool);

/// What a cell of text means on each side of a convention.
pub(super) struct Readings(pub(super) Convention, [Option<Value>; 2]);

impl Readings {
    /// `None` if the cell is no number or date.
    pub(super) fn of(cell: &str) -> Option<Self> {
        let numbers = ['.', ','].map(|mark| {
            let text = number::normalise(cell, mark)?;
            text.parse().ok().map(|value| (value, number::lost_digits(&text, value)))
        });
        if numbers.iter().any(Option::is_some) {
            return Some(Self(Convention::Decimal, numbers));
        }
        let read = |order| {
            date::parse(cell, order).map(|(seconds, nanos)| {
                in_seconds(i128::from(seconds) * 1_000_000_000 + i128::from(nanos), 1_000_000_000)
            })
        };
        let day_first = read(DateOrder::DayFirst);
        let starts_with_year = cell.bytes().take(4).all(|byte| byte.is_ascii_digit());
        let dates = [day_first, if starts_with_year { day_first } else { read(DateOrder::MonthFirst) }];
        dates.iter().any(Option::is_some).then_some(Self(Convention::Dates, dates))
    }

    /// The side on which alone the cell has a meaning.
    pub(super) fn side(&self) -> Option<usize> {
        match self.1 {
            [Some(_), None] => Some(0),
            [None, Some(_)] => Some(1),
            _ => None,
        }
    }
}

/// Today's dates are held to a quarter of a microsecond, so finer ticks count as lost digits.
fn in_seconds(ticks: i128, per_second: u32) -> Value {
    let per_second = i128::from(per_second);
    let seconds = (ticks / per_second) as f64 + (ticks % per_second) as f64 / per_second as f64;
    (seconds, ticks.unsigned_abs() > 1 << 53 && ticks % (per_second / 1_000_000).max(1) != 0)
}

pub(super) struct Column {
    /// Its place in the file.
    pub(super) index: usize,
    pub(super) name: String,
    /// The side that it keeps to for each [`Convention`].
    pub(super) sides: [Option<usize>; 2],
    /// Whether `1.234` may be taken for a fraction with no more evidence.
    pub(super) trusts_point: bool,
    /// Whether its decimal mark is only a guess from other columns, so that grouped thousands need a remark.
    pub(super) guesses_mark: bool,
    pub(super) remarks: Vec<Remark>,
    as_text: bool,
    missing: Missing,
    numbers: Vec<f64>,
    texts: Vec<String>,
    has_lost_digits: bool,
    has_left_range: bool,
}

impl Column {
    pub(super) fn new(index: usize, name: &str, as_text: bool, options: &Options) -> Self {
        let decimal = options.decimal.map(|mark| usize::from(mark == DecimalMark::Comma));
        let dates = options.dates.map(|order| usize::from(order == DateOrder::MonthFirst));
        Self {
            index,
            name: name.into(),
            sides: [decimal, dates],
            trusts_point: true,
            guesses_mark: false,
            remarks: Vec::new(),
            as_text,
            missing: Missing::new(&options.missing),
            numbers: Vec::new(),
            texts: Vec::new(),
            has_lost_digits: false,
            has_left_range: false,
        }
    }

    pub(super) fn move_into(&mut self, batch: &mut Batch) {
        if self.as_text {
            batch.texts.push(std::mem::take(&mut self.texts));
        } else {
            batch.numbers.push(std::mem::take(&mut self.numbers));
        }
        batch.remarks.append(&mut self.remarks);
    }

    pub(super) fn push(&mut self, cell: Cell<'_>, place: Place) -> Result<()> {
        let cell = if self.is_missing(cell) { Cell::Missing } else { cell };
        if self.as_text {
            self.texts.push(text(cell));
            return Ok(());
        }
        let (value, lost) = match cell {
            Cell::Missing => (f64::NAN, false),
            Cell::Text(text) => self.parse(text.trim(), place)?,
            Cell::Bool(value) => (value.into(), false),
            Cell::Single(value) => (value.into(), false),
            Cell::Double(value) => (value, false),
            Cell::Integer(value) => (value as f64, value as f64 as i128 != value),
            Cell::Decimal(..) => {
                let text = text(cell);
                let value = text.parse().unwrap_or(f64::NAN);
                (value, number::lost_digits(&text, value))
            }
            Cell::Instant(ticks, per_second) | Cell::Duration(ticks, per_second) => {
                in_seconds(ticks, per_second)
            }
        };
        if lost {
            self.remark_on_loss(cell, value, place);
        }
        self.numbers.push(value);
        Ok(())
    }

    fn is_missing(&self, cell: Cell<'_>) -> bool {
        let side = self.sides[Convention::Decimal as usize].or(self.trusts_point.then_some(0));
        !self.missing.is_empty()
            && (self.missing.has_text(&text(cell)) || !self.as_text && self.missing.has_number(cell, side))
    }

    /// Remarks on the first loss of each kind.
    fn remark_on_loss(&mut self, cell: Cell<'_>, value: f64, place: Place) {
        let is_in_range = value.is_finite() && value != 0.0;
        let seen = if is_in_range { &mut self.has_lost_digits } else { &mut self.has_left_range };
        if !std::mem::replace(seen, true) {
            let loss = if is_in_range {
                "has more digits than a 64-bit float holds, and is rounded".into()
            } else {
                format!("is outside the range of a 64-bit float, and is read as {value}")
            };
            let message = format!("{} {loss}, as later cells may be", self.about(&text(cell), place));
            self.remarks.push(Remark::new(message, None));
        }
    }

    fn about(&self, cell: &str, place: Place) -> String {
        let shown: String = cell.chars().take(40).collect();
        format!(
            "{place}, column {:?}: {shown:?}{}",
            self.name,
            if shown.len() < cell.len() { "..." } else { "" }
        )
    }

    fn parse(&mut self, cell: &str, place: Place) -> Result<Value> {
        let decimal = self.sides[Convention::Decimal as usize];
        if let Ok(value) = cell.parse::<f64>()
            && (decimal == Some(0) || !cell.contains('.'))
        {
            let is_news = !self.has_lost_digits || !value.is_normal();
            return Ok((value, is_news && number::lost_digits(cell, value)));
        }
        if number::is_missing(cell) {
            return Ok((f64::NAN, false));
        }
        let refuse =
            |why: &str, option| Remark::refusal(format!("{} {why}", self.about(cell, place)), Some(option));
        let readings = Readings::of(cell).ok_or_else(|| match date::fault(cell) {
            Some(why) => Remark::refusal(format!("{} {why}", self.about(cell, place)), None),
            None => refuse("is no number or date", "missing"),
        })?;
        let Readings(convention, values) = readings;
        if let [Some(first), Some(second)] = values
            && first == second
        {
            return Ok(first);
        }
        let is_plain = self.trusts_point && cell.parse::<f64>().is_ok();
        let side = self.sides[convention as usize].or(readings.side()).or(is_plain.then_some(0));
        let value = match (convention, side.map(|side| values[side])) {
            (_, Some(Some(value))) => value,
            (Convention::Decimal, None) => return Err(refuse("could have decimals or thousands", "decimal")),
            (Convention::Dates, None) => {
                return Err(refuse("could have the day or the month first", "dates"));
            }
            (Convention::Decimal, _) => {
                let mark = if side == Some(0) { "point" } else { "comma" };
                return Err(refuse(&format!("is no number in a column with a decimal {mark}"), "decimal"));
            }
            (Convention::Dates, _) => {
                let first = if side == Some(0) { "day" } else { "month" };
                return Err(refuse(&format!("is no date in a column with the {first} first"), "dates"));
            }
        };
        let may_be_fraction = values.iter().flatten().any(|other| other.0.abs() < value.0.abs());
        if convention == Convention::Decimal && may_be_fraction && std::mem::take(&mut self.guesses_mark) {
            let about = self.about(cell, place);
            let message = format!("{about} is read as {}, by the decimal mark of other columns", value.0);
            self.remarks.push(Remark::new(message, Some("decimal")));
        }
        self.sides[convention as usize] = side;
        Ok(value)
    }
}

fn text(cell: Cell<'_>) -> String {
    match cell {
        Cell::Missing => String::new(),
        Cell::Text(text) => text.into(),
        Cell::Bool(value) => value.to_string(),
        Cell::Single(value) => value.to_string(),
        Cell::Double(value) => value.to_string(),
        Cell::Integer(value) | Cell::Decimal(value, 0) => value.to_string(),
        Cell::Decimal(value, scale @ 1..=100) => {
            let digits = format!("{:01$}", value.unsigned_abs(), scale as usize + 1);
            let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
            format!("{}{whole}.{fraction}", if value < 0 { "-" } else { "" })
        }
        Cell::Decimal(value, scale) => format!("{value}e{}", -i64::from(scale)),
        Cell::Duration(ticks, per_second) => text(Cell::Decimal(ticks, per_second.ilog10() as i32)),
        Cell::Instant(ticks, per_second) => {
            let seconds = i64::try_from(ticks.div_euclid(per_second.into())).ok();
            let nanoseconds = ticks.rem_euclid(per_second.into()) as u32 * (1_000_000_000 / per_second);
            match seconds.and_then(|seconds| chrono::DateTime::from_timestamp(seconds, nanoseconds)) {
                Some(time) => time.naive_utc().to_string().trim_end_matches(" 00:00:00").into(),
                None => text(Cell::Duration(ticks, per_second)),
            }
        }
    }
}
