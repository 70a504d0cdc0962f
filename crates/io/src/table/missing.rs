//! The caller's own spellings of a missing value. One that is a number matches however a cell writes that number.

use super::column::Cell;
use super::number;

/// What text is as a number, with a decimal point and with a decimal comma.
type Numbers = [Option<f64>; 2];

pub(super) struct Missing {
    texts: Vec<String>,
    numbers: Vec<Numbers>,
}

fn numbers(text: &str) -> Numbers {
    // `false` is no way to write 0.
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    ['.', ','].map(|mark| has_digit.then(|| number::normalise(text, mark)?.parse().ok()).flatten())
}

/// The only reading, or else that on the column's `side`.
fn pick(numbers: Numbers, side: Option<usize>) -> Option<f64> {
    match numbers {
        [Some(point), Some(comma)] if point != comma => numbers[side?],
        [point, comma] => point.or(comma),
    }
}

impl Missing {
    pub(super) fn new(texts: &[String]) -> Self {
        let numbers = texts.iter().map(|text| numbers(text.trim())).filter(|numbers| *numbers != [None; 2]);
        Self { texts: texts.into(), numbers: numbers.collect() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub(super) fn has_text(&self, cell: &str) -> bool {
        self.texts.iter().any(|text| text == cell || text == cell.trim())
    }

    /// `side` is the column's decimal mark, if that is known.
    pub(super) fn has_number(&self, cell: Cell<'_>, side: Option<usize>) -> bool {
        let value = match cell {
            _ if self.numbers.is_empty() => None,
            Cell::Text(text) => match text.parse() {
                Ok(value) if side == Some(0) || !text.contains('.') => Some(value),
                _ => pick(numbers(text.trim()), side),
            },
            Cell::Single(value) => Some(value.into()),
            Cell::Double(value) => Some(value),
            Cell::Integer(value) => Some(value as f64),
            Cell::Decimal(value, scale) => format!("{value}e{}", -i64::from(scale)).parse().ok(),
            Cell::Missing | Cell::Bool(_) | Cell::Instant(..) | Cell::Duration(..) => None,
        };
        let as_stored =
            |number: f64| if matches!(cell, Cell::Single(_)) { (number as f32).into() } else { number };
        value.is_some() && self.numbers.iter().any(|&numbers| pick(numbers, side).map(as_stored) == value)
    }
}
