//! Dates and times, as seconds since 1970 began in UTC.

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{NaiveDate, NaiveTime, Timelike};

use super::DateOrder;

const UNAMBIGUOUS: &[&str] =
    &["%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y"];
const TIMES: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Whether `text` has a year, and beside it a month. A table gives dates as numbers, so this tells them apart.
pub fn looks_like_date(text: &str) -> bool {
    let is_digits = |field: &str| !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_digit());
    let day = text.trim().split([' ', 'T', ',']).next().unwrap_or_default();
    let is_numeric = ['-', '/', '.'].into_iter().any(|mark| {
        let fields: Vec<&str> = day.split(mark).collect();
        let lengths: Vec<usize> = fields.iter().map(|field| field.len()).collect();
        fields.iter().all(|field| is_digits(field))
            && matches!((mark, &lengths[..]), ('-', [4, 2]) | (_, [4, 1..=2, 1..=2] | [1..=2, 1..=2, 4]))
    });
    let lower = text.to_ascii_lowercase();
    is_numeric
        || MONTHS.iter().any(|month| lower.contains(month))
            && lower.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() == 4)
}

/// Whole seconds, and nanoseconds after them.
pub(super) type Instant = (i64, u32);

/// A date with perhaps a time and an offset, a year and month, or a time of day alone.
pub(super) fn parse(cell: &str, order: DateOrder) -> Option<Instant> {
    if cell.len() > 64 {
        return None;
    }
    let ordered = if order == DateOrder::DayFirst { DAY_FIRST } else { MONTH_FIRST };
    let dated =
        iso_date(cell).or_else(|| UNAMBIGUOUS.iter().chain(ordered).find_map(|format| date(cell, format)));
    let Some((date, rest)) = dated else {
        return time(cell);
    };
    let midnight = date.and_time(NaiveTime::MIN).and_utc().timestamp();
    if rest.is_empty() {
        return Some((midnight, 0));
    }
    let (seconds, nanoseconds) = time(rest.strip_prefix(['T', ' ', ','])?.trim_start())?;
    Some((midnight + seconds, nanoseconds))
}

/// What is wrong with a cell that [`parse`] refuses, if it is nearly a date.
pub(super) fn fault(cell: &str) -> Option<&'static str> {
    if cell.len() > 64 || !cell.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let has_short_year = UNAMBIGUOUS.iter().chain(DAY_FIRST).chain(MONTH_FIRST).any(|format| {
        NaiveDate::parse_and_remainder(cell, &format.replace("%Y", "%y"))
            .is_ok_and(|(_, rest)| rest.is_empty() || rest.starts_with(['T', ' ']) && rest.contains(':'))
    });
    if has_short_year {
        return Some("looks like a date, but a year needs four digits");
    }
    let (moment, zone) = cell.rsplit_once([' ', '['])?;
    let has_named_zone = moment.contains(':')
        && zone.trim_start_matches('(').starts_with(|c: char| c.is_ascii_uppercase())
        && [DateOrder::DayFirst, DateOrder::MonthFirst]
            .iter()
            .any(|&order| parse(moment.trim_end(), order).is_some());
    has_named_zone.then_some("names a time zone; write its offset, such as -05:00, or UTC")
}

/// The common form, read without interpreting a format.
fn iso_date(cell: &str) -> Option<(NaiveDate, &str)> {
    let field = |from: usize, to: usize| {
        cell.get(from..to).filter(|digits| digits.bytes().all(|b| b.is_ascii_digit()))?.parse::<u32>().ok()
    };
    let (day, rest) = match cell.as_bytes() {
        [_, _, _, _, b'-', _, _] => (1, ""),
        [_, _, _, _, b'-', _, _, b'-', ..] => (field(8, 10)?, &cell[10..]),
        _ => return None,
    };
    Some((NaiveDate::from_ymd_opt(field(0, 4)? as i32, field(5, 7)?, day)?, rest))
}

fn date<'a>(cell: &'a str, format: &str) -> Option<(NaiveDate, &'a str)> {
    let mut parsed = Parsed::new();
    let rest = parse_and_remainder(&mut parsed, cell, StrftimeItems::new(format)).ok()?;
    // A year of two digits could be in any century, or be the day.
    parsed.year().filter(|year| *year >= 1000)?;
    Some((parsed.to_naive_date().ok()?, rest))
}

fn time(text: &str) -> Option<Instant> {
    let formats = if text.ends_with(['M', 'm']) { TIMES } else { &TIMES[2..] };
    let (time, zone) = formats.iter().find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())?;
    let offset = match zone.trim_start() {
        "" | "Z" | "UTC" | "GMT" => 0,
        zone => {
            let mut parsed = Parsed::new();
            chrono::format::parse(&mut parsed, zone, StrftimeItems::new("%#z")).ok()?;
            parsed.offset()?
        }
    };
    Some((i64::from(time.num_seconds_from_midnight()) - i64::from(offset), time.nanosecond()))
}
