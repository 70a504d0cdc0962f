//! Ticks at round times and dates, in UTC.
//!
//! A label gives the finest fields that differ from tick to tick, and the note gives the coarser ones. A
//! tick that starts a day says which, in place of "00:00"; so too for a year among months.

use std::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate};

use super::decimal::Decimal;
use super::linear::linear;
use super::number::is_compact;
use super::{Choice, Room, Ruler, Ticks, is_range, share};

// Times are in nanoseconds since 1970.
const SECOND: i128 = 1_000_000_000;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;
const DAY: i128 = 24 * HOUR;
/// From the start of the year 1 to the end of 9999.
const CALENDAR: RangeInclusive<i128> = -719_162 * DAY..=2_932_897 * DAY - 1;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// Ticks for an axis whose values count 1/`per_second` seconds since 1970. That is a power of ten.
pub(crate) fn time(low: f64, high: f64, per_second: f64, room: &Room) -> Ticks {
    if !is_range(low, high) || !(1.0..=1e9).contains(&per_second) {
        return linear(low, high, false, room);
    }
    let nanosecond = per_second.log10().round() as i32 - 9;
    let (first, last) = (Decimal::of(low).ceil(nanosecond), Decimal::of(high).floor(nanosecond));
    if !CALENDAR.contains(&first) || !CALENDAR.contains(&last) {
        return linear(low, high, false, room);
    }
    let intervals = |step: Step| (last - first) as f64 / step.length() as f64;
    let choice = |step: Step| {
        let (mut marks, mut cost) = (step.marks(first, last), room.cost(intervals(step)));
        if repeats(&marks) {
            cost += 0.5;
            // With no room for longer labels, only one day or year can be marked. That is a last resort.
            if room.compact {
                let (middle, half) = (first.midpoint(last), Field::finest(&marks).period() / 2);
                marks.retain(|mark| (middle - half..middle + half).contains(mark));
                cost += 10.0;
            }
        }
        Choice { marks, cost }
    };
    let steps = Step::all().skip_while(|&step| intervals(step) < 0.3);
    let choices: Vec<_> = steps.take_while(|&step| intervals(step) <= room.most()).map(choice).collect();
    let ruler = Ruler { low, high, at: &|value| share(low, high, value), room };
    let ticks = ruler.best(&choices, |marks| {
        let (labels, note) = labelled(marks, room.compact)?;
        let values = marks.iter().map(|&mark| Decimal::new(mark, nanosecond).value());
        Some(Ticks { major: values.zip(labels).collect(), minor: Vec::new(), note })
    });
    // Finer than a nanosecond, or than a compact label can say.
    if ticks.major.len() < 2 && last - first < SECOND { linear(low, high, false, room) } else { ticks }
}

#[derive(Clone, Copy)]
enum Step {
    Months(i32),
    /// Counted afresh from the first of each month.
    Days(i32),
    Fixed(i128),
}

impl Step {
    /// Longest first.
    fn all() -> impl Iterator<Item = Self> {
        let years = [5000, 2000, 1000, 500, 200, 100, 50, 20, 10, 5, 2, 1].map(|years| 12 * years);
        let months = years.into_iter().chain([6, 3, 2, 1]).map(Self::Months);
        let hours = [24, 12, 6, 3, 2, 1].map(|hours| hours * HOUR);
        let sixtieths = [MINUTE, SECOND].into_iter().flat_map(|unit| [30, 15, 10, 5, 2, 1].map(|n| n * unit));
        let fractions = (0..9).rev().flat_map(|power| [5, 2, 1].map(|n| n * 10i128.pow(power)));
        let fixed = hours.into_iter().chain(sixtieths).chain(fractions).map(Self::Fixed);
        months.chain([14, 7, 4, 2].map(Self::Days)).chain(fixed)
    }

    /// On average.
    fn length(self) -> i128 {
        match self {
            Self::Months(months) => i128::from(months) * 2_629_746 * SECOND,
            Self::Days(days) => i128::from(days) * DAY,
            Self::Fixed(length) => length,
        }
    }

    fn marks(self, first: i128, last: i128) -> Vec<i128> {
        let months = || {
            let [from, to] = [first, last].map(date).map(|date| date.year() * 12 + date.month0() as i32);
            (from, to)
        };
        let mut marks: Vec<_> = match self {
            Self::Months(step) => {
                (months().0 / step..=months().1 / step).map(|n| month_start(n * step)).collect()
            }
            Self::Days(_) => {
                let step = self.length();
                let days = |month| {
                    // The last is left out if it would crowd the first of the next month.
                    let (start, end) = (month_start(month), month_start(month + 1) - step * 3 / 4);
                    (0..=(end - start) / step).map(move |n| start + n * step)
                };
                (months().0..=months().1).flat_map(days).collect()
            }
            Self::Fixed(step) => (first.div_euclid(step)..=last.div_euclid(step)).map(|n| n * step).collect(),
        };
        marks.retain(|mark| (first..=last).contains(mark));
        marks
    }
}

fn date(time: i128) -> NaiveDate {
    NaiveDate::from_epoch_days(time.div_euclid(DAY) as i32).unwrap_or_default()
}

/// The start of a month, counted from January of the year 0.
fn month_start(month: i32) -> i128 {
    let date = NaiveDate::from_ymd_opt(month / 12, month as u32 % 12 + 1, 1).unwrap_or_default();
    i128::from(date.to_epoch_days()) * DAY
}

/// The finest field that a set of marks needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Year,
    Month,
    Day,
    Minute,
    Second,
    /// So many places of a second.
    Fraction(usize),
}

impl Field {
    fn of(time: i128) -> Self {
        match time.rem_euclid(DAY) as i64 {
            0 if date(time).ordinal() == 1 => Self::Year,
            0 if date(time).day() == 1 => Self::Month,
            0 => Self::Day,
            clock if clock % MINUTE as i64 == 0 => Self::Minute,
            clock if clock % SECOND as i64 == 0 => Self::Second,
            clock => Self::Fraction(-Decimal::new(clock.into(), -9).exponent as usize),
        }
    }

    /// How soon its short labels come round again.
    fn period(self) -> i128 {
        match self {
            Self::Year => i128::MAX,
            Self::Month | Self::Day => 365 * DAY,
            _ => DAY,
        }
    }

    fn finest(marks: &[i128]) -> Self {
        marks.iter().map(|&mark| Self::of(mark)).max().unwrap_or(Self::Year)
    }
}

/// Whether the marks go on for so long that a month's name or a time of day would come twice.
fn repeats(marks: &[i128]) -> bool {
    let field = Field::finest(marks);
    let period = field.period();
    // Those that start a year or a day are named for it.
    let is_named = |mark: i128| {
        if period == DAY { mark % DAY == 0 } else { field == Field::Month && Field::of(mark) == Field::Year }
    };
    let mut others = marks.iter().filter(|&&mark| !is_named(mark));
    others.next().zip(others.next_back()).is_some_and(|(first, last)| last - first >= period)
}

fn day(time: i128) -> String {
    let date = date(time);
    format!("{} {}", MONTHS[date.month0() as usize], date.day())
}

fn iso(time: i128) -> String {
    let date = date(time);
    format!("{:04}-{:02}-{:02}", date.year(), date.month(), date.day())
}

fn clock(time: i128) -> String {
    let minutes = (time.rem_euclid(DAY) / MINUTE) as u32;
    format!("{:02}:{:02}", minutes / 60, minutes % 60)
}

/// What follows [`clock`], down to `field`.
fn seconds(time: i128, field: Field) -> String {
    let (whole, fraction) = (time.rem_euclid(MINUTE) / SECOND, time.rem_euclid(SECOND));
    match field {
        Field::Fraction(places) => {
            format!(":{whole:02}.{:0places$}", fraction / 10i128.pow(9 - places as u32))
        }
        Field::Second => format!(":{whole:02}"),
        _ => String::new(),
    }
}

/// The labels of ascending marks, and their note.
fn labelled(marks: &[i128], compact: bool) -> Option<(Vec<String>, String)> {
    let (&first, &last, field) = (marks.first()?, marks.last()?, Field::finest(marks));
    let is_long = repeats(marks);
    let only_seconds = field > Field::Second || field == Field::Second && compact;
    let label = |&mark: &i128| {
        let (year, month) = (date(mark).year(), MONTHS[date(mark).month0() as usize]);
        match field {
            Field::Year => year.to_string(),
            Field::Month if is_long => format!("{month} {year}"),
            Field::Month if month == "Jan" => year.to_string(),
            Field::Month => month.into(),
            Field::Day if is_long => iso(mark),
            Field::Day => day(mark),
            _ if is_long => format!("{} {}{}", day(mark), clock(mark), seconds(mark, field)),
            _ if only_seconds && mark % MINUTE == 0 => clock(mark),
            _ if only_seconds => seconds(mark, field),
            _ if mark % DAY == 0 => day(mark),
            _ => clock(mark) + &seconds(mark, field),
        }
    };
    let labels: Vec<_> = marks.iter().map(label).collect();
    let is_repeated = |(index, label)| labels[..index].contains(label);
    if compact && !labels.iter().all(|label| is_compact(label)) || labels.iter().enumerate().any(is_repeated)
    {
        return None;
    }
    let range = |from: String, word: &str, to: String| if from == to { from } else { from + word + &to };
    let years = || range(date(first).year().to_string(), "–", date(last).year().to_string());
    let minute = |time| format!("{} {}", iso(time), clock(time));
    let note = match field {
        Field::Year => String::new(),
        Field::Month if marks.iter().any(|&mark| Field::of(mark) == Field::Year) => String::new(),
        Field::Month | Field::Day if is_long => String::new(),
        Field::Month | Field::Day => years(),
        _ if is_long => years(),
        _ if only_seconds && date(first) == date(last) => {
            format!("{} {}", iso(first), range(clock(first), "–", clock(last)))
        }
        _ if only_seconds => range(minute(first), " to ", minute(last)),
        _ => range(iso(first), " to ", iso(last)),
    };
    Some((labels, note))
}
