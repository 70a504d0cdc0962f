//! Ticks at powers of ten and their small multiples, on one side of zero or both.

use super::decimal::Decimal;
use super::linear::{even, linear};
use super::number::{Notation, is_compact, plain, scientific};
use super::{Choice, Room, Ruler, Ticks, is_range, share};
use crate::scale::LINEAR_PART;

const DIGITS: &[i128] = &[1, 2, 3, 4, 5, 6, 7, 8, 9];

/// Coarse to fine: the decades from one marked power to the next, its marked multiples, and their cost.
const PATTERNS: [(i32, &[i128], f64); 14] = [
    (200, &[1], 0.15),
    (100, &[1], 0.15),
    (50, &[1], 0.15),
    (20, &[1], 0.15),
    (10, &[1], 0.15),
    (5, &[1], 0.2),
    (4, &[1], 0.4),
    (3, &[1], 0.3),
    (2, &[1], 0.2),
    (1, &[1], 0.0),
    (1, &[1, 3], 1.0),
    (1, &[1, 2, 5], 0.6),
    (1, &[1, 2, 3, 5, 7], 0.9),
    (1, DIGITS, 1.3),
];

/// Ends within this ratio have too few round multiples between them, and get linear ticks.
const NARROW: f64 = 5.0;

/// Ticks for a logarithmic axis.
pub(crate) fn log(low: f64, high: f64, room: &Room) -> Ticks {
    if low > 0.0 { Scale { low, high, threshold: 0.0 }.ticks(room) } else { Ticks::default() }
}

/// Ticks for an axis that is linear within `threshold` of zero and logarithmic beyond.
pub(crate) fn symlog(low: f64, high: f64, threshold: f64, room: &Room) -> Ticks {
    if threshold > 0.0 && threshold < high.max(-low) {
        Scale { low, high, threshold }.ticks(room)
    } else {
        linear(low, high, false, room)
    }
}

/// A logarithmic axis is a symmetric one with no linear part.
struct Scale {
    low: f64,
    high: f64,
    threshold: f64,
}

impl Scale {
    /// Where a value lies, in decades.
    fn place(&self, value: f64) -> f64 {
        if self.threshold == 0.0 {
            value.log10()
        } else if value.abs() <= self.threshold {
            value / self.threshold * LINEAR_PART
        } else {
            (LINEAR_PART + value.abs().log10() - self.threshold.log10()).copysign(value)
        }
    }

    /// The least and greatest size of a value in range.
    fn sizes(&self) -> (f64, f64) {
        (self.low.max(-self.high).max(0.0), self.high.max(-self.low))
    }

    /// The multiples of every `stride`th power of ten that are in range, and zero.
    fn marks(&self, stride: i32, multiples: &[i128]) -> Vec<Decimal> {
        let (least, greatest) = self.sizes();
        let first = least.max(self.threshold / 2.0).log10().floor().max(-324.0) as i32 - 1;
        let powers = (first..=greatest.log10().floor() as i32 + 1).filter(|power| power % stride == 0);
        // In the linear part they would crowd around zero.
        let nearest = if multiples.len() > 1 { 0.99 * LINEAR_PART } else { 0.6 * f64::from(stride) };
        let is_clear = |size| least >= self.threshold || self.place(size) >= nearest;
        let sizes = powers.flat_map(|power| multiples.iter().map(move |&digit| Decimal::new(digit, power)));
        let sizes = sizes.map(|mark| (mark, mark.value())).filter(|&(_, size)| size > 0.0 && is_clear(size));
        let above: Vec<_> = sizes.collect();
        let below = above.iter().rev().map(|&(mark, size)| (mark.negated(), -size));
        let all = below.chain([(Decimal::default(), 0.0)]).chain(above.iter().copied());
        all.filter(|(_, value)| (self.low..=self.high).contains(value)).map(|(mark, _)| mark).collect()
    }

    fn ticks(&self, room: &Room) -> Ticks {
        let &Self { low, high, threshold } = self;
        if !is_range(low, high) {
            return Ticks::default();
        }
        let (start, end) = (self.place(low), self.place(high));
        let decades = end - start;
        // Logarithms cannot tell near floats apart, and between those the scale is as good as linear.
        let at = |value| {
            if decades < 1e-7 { share(low, high, value) } else { (self.place(value) - start) / decades }
        };
        let ruler = Ruler { low, high, at: &at, room };
        let (least, greatest) = self.sizes();
        let is_narrow = greatest / least < NARROW || greatest / threshold < 2.0;
        let mut ticks = if is_narrow { Ticks::default() } else { self.powers(&ruler, decades) };
        if ticks.major.len() < 2 {
            let even = even(&ruler, false);
            if even.major.len() > ticks.major.len() {
                return even;
            }
        }
        ticks.minor = self.minor(&ticks, room.length / decades);
        ticks
    }

    fn powers(&self, ruler: &Ruler, decades: f64) -> Ticks {
        let room = ruler.room;
        let choice = |&(stride, multiples, cost): &(i32, &[i128], f64)| {
            let intervals = decades * multiples.len() as f64 / f64::from(stride);
            (0.3..=room.most()).contains(&intervals).then(|| {
                let marks = self.marks(stride, multiples);
                // "2×10⁻⁷" is clutter where "10⁻⁷" would do.
                let clutter = if multiples.len() > 1 && !are_short(&marks) { 0.4 } else { 0.0 };
                Choice { marks, cost: room.cost(intervals) + cost + clutter }
            })
        };
        let choices: Vec<_> = PATTERNS.iter().filter_map(choice).collect();
        ruler.best(&choices, |marks| labelled(marks, room.compact))
    }

    /// Every digit, or else every decade, if a decade of so many pixels keeps them apart.
    fn minor(&self, ticks: &Ticks, decade: f64) -> Vec<f64> {
        // Digits between labels that skip decades would read as one decade's.
        let skips = |pair: &[(f64, String)]| {
            let ratio = pair[1].0 / pair[0].0;
            ratio.is_normal() && ratio.log10().abs() > 1.5
        };
        let multiples = match decade {
            30.0.. if !ticks.major.windows(2).any(skips) => DIGITS,
            5.0.. => &[1],
            _ => return Vec::new(),
        };
        let mut minor: Vec<_> = self.marks(1, multiples).into_iter().map(Decimal::value).collect();
        minor.retain(|&value| ticks.major.iter().all(|tick| tick.0 != value));
        minor.dedup();
        minor
    }
}

/// Whether all can be read without counting zeros.
fn are_short(marks: &[Decimal]) -> bool {
    marks.iter().all(|mark| (-3..=4).contains(&mark.exponent))
}

/// All plain, or all as powers, or else with a power in the note.
fn labelled(marks: &[Decimal], compact: bool) -> Option<Ticks> {
    let all = |notation: Notation, label: &dyn Fn(Decimal) -> Option<String>| {
        let tick =
            |&mark: &Decimal| Some((mark.value(), label(mark).filter(|text| !compact || is_compact(text))?));
        Some(Ticks {
            major: marks.iter().map(tick).collect::<Option<_>>()?,
            minor: Vec::new(),
            note: notation.note(),
        })
    };
    let power = marks.iter().filter_map(|mark| mark.magnitude()).min().unwrap_or(0);
    let (bare, scaled) = (Notation::default(), Notation { power, ..Notation::default() });
    all(bare, &|mark| are_short(&[mark]).then(|| plain(mark, 0)))
        .or_else(|| all(bare, &|mark| Some(scientific(mark))))
        .or_else(|| all(scaled, &|mark| scaled.label(mark, 0, 5, compact)))
}
