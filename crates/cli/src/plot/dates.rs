//! Reading dates that are typed.

use std::io::Cursor;

use anyhow::{Result, anyhow};
use warpweft_io::table::{DateOrder, Options, Table, looks_like_date};

/// The seconds since 1970 that `text` would be as a table's cell.
pub(super) fn seconds(text: &str, order: Option<DateOrder>) -> Result<f64> {
    let options = Options::new().header(1).delimiter(b'\t').dates(order);
    let read = || {
        let table = Table::from_reader(Cursor::new(format!("date\n{text}\n")), &options).ok()?;
        table.read(&["date"], &[]).ok()?.next()?.ok()?.numbers.pop()?.pop()
    };
    read()
        .filter(|seconds| seconds.is_finite())
        .ok_or_else(|| anyhow!("{text:?} is no date, or could be either of two; write it as 2024-01-31"))
}

/// `formula` with its dates as seconds: any in quotes, and a bare `2024-01-31`, which would be a subtraction.
pub(super) fn replace_in(formula: &str, order: Option<DateOrder>) -> Result<String> {
    let is_iso = |text: &str| {
        text.bytes()
            .zip(*b"0000-00-00")
            .all(|(byte, like)| byte == like || like == b'0' && byte.is_ascii_digit())
    };
    let (mut done, mut rest) = (String::new(), formula);
    while let Some(first) = rest.chars().next() {
        let quoted = rest.strip_prefix(['"', '\'', '`']).and_then(|inside| Some(inside.split_once(first)?.0));
        let starts_word = !done.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '_'));
        let (len, date) = match (quoted, rest.get(..10)) {
            (Some(inside), _) => {
                (inside.len() + 2, (first != '`' && looks_like_date(inside)).then_some(inside))
            }
            (_, Some(day)) if starts_word && is_iso(day) => (day.len(), Some(day)),
            _ => (first.len_utf8(), None),
        };
        match date {
            Some(date) => done += &format!("({})", seconds(date, order)?),
            None => done += &rest[..len],
        }
        rest = &rest[len..];
    }
    Ok(done)
}
