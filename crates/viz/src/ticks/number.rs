//! Numbers as text.

use super::Ticks;
use super::decimal::{Decimal, Span};

/// A short label for one value: exact if that is compact, else rounded, but to no fewer than two digits.
pub(crate) fn number(value: f64) -> String {
    if !value.is_finite() {
        return (if value.is_nan() {
            "NaN"
        } else if value > 0.0 {
            "∞"
        } else {
            "−∞"
        })
        .into();
    }
    // Zeros that stood for dropped digits would look exact.
    let whole_digits =
        Decimal::of(value).magnitude().filter(|m| (0..6).contains(m)).map_or(0, |m| m as usize + 1);
    let fewest = whole_digits.max(2);
    let label = |digits| {
        let number = Decimal::rounded(value, digits);
        if is_moderate(number) { plain(number, 0) } else { scientific(number) }
    };
    (fewest..=6).rev().map(label).find(|label| is_compact(label)).unwrap_or_else(|| label(fewest))
}

/// Whether it is no wider than "100000" in the embedded font, give or take a hair.
pub(super) fn is_compact(label: &str) -> bool {
    let hundredths_of_an_em = |c| match c {
        '0'..='9' => 64,
        '.' | ':' | ' ' => 32,
        '−' | '×' => 84,
        '⁻' => 53,
        'A'..='z' => 70,
        _ => 40,
    };
    label.chars().map(hundredths_of_an_em).sum::<u32>() <= 385
}

/// Whether it reads well with no power of ten.
pub(super) fn is_moderate(number: Decimal) -> bool {
    number.magnitude().is_none_or(|magnitude| (-3..6).contains(&magnitude))
}

/// With every digit, and at least `places` after the point.
pub(super) fn plain(number: Decimal, places: i32) -> String {
    let places = places.max(-number.exponent).max(0);
    let mut text = number.digits.abs().to_string();
    if number.digits != 0 {
        text.extend((0..number.exponent + places).map(|_| '0'));
    }
    if places > 0 {
        while text.len() <= places as usize {
            text.insert(0, '0');
        }
        text.insert(text.len() - places as usize, '.');
    }
    if number.digits < 0 {
        text.insert(0, '−');
    }
    text
}

/// As "2.5×10⁻⁴", or "10³".
pub(super) fn scientific(number: Decimal) -> String {
    let Some(magnitude) = number.magnitude() else { return "0".into() };
    match number.digits {
        1 => power(magnitude),
        -1 => format!("−{}", power(magnitude)),
        _ => format!("{}×{}", plain(number.shifted(-magnitude), 0), power(magnitude)),
    }
}

fn power(exponent: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    "10".chars().chain(exponent.to_string().chars().map(raise)).collect()
}

/// What labels share: a value is its label × 10^`power` + `offset`.
#[derive(Clone, Copy, Default)]
pub(super) struct Notation {
    pub(super) power: i32,
    pub(super) offset: Decimal,
}

impl Notation {
    /// Those that may suit ascending `marks`, simplest first, each with the most digits that it is worth.
    pub(super) fn all(marks: &[Decimal]) -> impl Iterator<Item = (Self, usize)> {
        let ends = [marks.first(), marks.last()].map(|end| end.copied().unwrap_or_default());
        let offsets = [1, 0].into_iter().filter_map(move |slack| offset(ends, slack));
        let about = move |offset: Decimal| {
            let magnitude = ends.iter().filter_map(|end| end.minus(offset)?.magnitude()).max().unwrap_or(0);
            let bare = Self { power: 0, offset };
            // Thousands and millions, which have names and prefixes.
            let scaled = Self { power: magnitude.div_euclid(3) * 3, offset };
            let is_whole = offset.digits == 0;
            let first = (-3..6).contains(&magnitude).then_some((bare, if is_whole { 7 } else { 5 }));
            // 1000001 is still better than an offset.
            let last = (is_whole && magnitude == 6).then_some((bare, 7));
            [first, Some((scaled, 5)), last].into_iter().flatten()
        };
        [Decimal::default()].into_iter().chain(offsets).flat_map(about)
    }

    /// The label of `mark` as a number.
    pub(super) fn reduce(self, mark: Decimal) -> Option<Decimal> {
        Some(mark.minus(self.offset)?.shifted(-self.power))
    }

    /// The places after the point that show every mark in full.
    pub(super) fn places(self, marks: &[Decimal]) -> i32 {
        marks.iter().filter_map(|&mark| Some(-self.reduce(mark)?.exponent)).fold(0, i32::max)
    }

    /// The label of `mark`, unless it has more than `most` digits or is too wide.
    pub(super) fn label(self, mark: Decimal, places: i32, most: usize, compact: bool) -> Option<String> {
        let number = self.reduce(mark)?;
        let digits = number.magnitude().unwrap_or(0).max(0) + 1 + places.max(-number.exponent);
        (digits as usize <= most).then(|| plain(number, places)).filter(|label| !compact || is_compact(label))
    }

    pub(super) fn note(self) -> String {
        let size = Decimal { digits: self.offset.digits.abs(), ..self.offset };
        // A power of ten saves nothing if the point falls among the digits.
        let is_plain = is_moderate(size) || size.exponent <= 2 && size.magnitude() > Some(0);
        let size = if is_plain { plain(size, 0) } else { scientific(size) };
        let sign = if self.offset.digits < 0 { '−' } else { '+' };
        match (self.power, self.offset.digits) {
            (0, 0) => String::new(),
            (0, _) => format!("{sign}{size}"),
            (_, 0) => format!("×{}", power(self.power)),
            _ => format!("×{} {sign} {size}", power(self.power)),
        }
    }
}

/// A round number among the marks or a little nearer to zero: by their spread, rounded up to a power of
/// ten, and `slack` powers more.
fn offset([first, last]: [Decimal; 2], slack: i32) -> Option<Decimal> {
    if last.digits < 0 {
        return offset([last.negated(), first.negated()], slack).map(Decimal::negated);
    }
    let spread = last.minus(first)?.magnitude().unwrap_or(first.exponent);
    let least = first.minus(Decimal::new(1, spread + 1 + slack))?;
    Some(Span::new(least, last).roundest(first)).filter(|offset| offset.digits > 0)
}

/// Ascending marks, labelled to the same number of places in the simplest notation that keeps them short.
pub(super) fn aligned(marks: &[Decimal], compact: bool) -> Option<Ticks> {
    Notation::all(marks).find_map(|(notation, most)| {
        let places = notation.places(marks);
        let tick =
            |&mark: &Decimal| notation.label(mark, places, most, compact).map(|label| (mark.value(), label));
        let major = marks.iter().map(tick).collect::<Option<_>>()?;
        Some(Ticks { major, minor: Vec::new(), note: notation.note() })
    })
}
