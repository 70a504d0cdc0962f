//! Ticks at the multiples of a round step.

use super::decimal::{Decimal, Span};
use super::number::aligned;
use super::{Choice, Room, Ruler, Ticks, is_range, share};

/// Ticks for a linear axis. With `whole` they are whole numbers, if any lie in the range.
pub(crate) fn linear(low: f64, high: f64, whole: bool, room: &Room) -> Ticks {
    even(&Ruler { low, high, at: &|value| share(low, high, value), room }, whole)
}

/// Evenly spaced values, wherever the ruler puts them.
pub(super) fn even(ruler: &Ruler, whole: bool) -> Ticks {
    let &Ruler { low, high, room, .. } = ruler;
    if !is_range(low, high) {
        return Ticks::default();
    }
    let span = Span::new(Decimal::of(low), Decimal::of(high));
    let whole = whole && low.ceil() <= high;
    let choice = |step: Decimal| Choice {
        marks: span.multiples(step).collect(),
        cost: room.cost(span.intervals(step)) + awkwardness(step),
    };
    let steps = steps(span).take_while(|&step| span.intervals(step) <= room.most());
    let mut choices: Vec<_> = steps.filter(|step| !whole || step.exponent >= 0).map(choice).collect();
    if whole && choices.is_empty() {
        choices.push(Choice { marks: vec![Decimal::of(low.ceil())], cost: 0.0 });
    }
    ruler.best(&choices, |marks| aligned(marks, room.compact))
}

/// About `count` round levels strictly between `low` and `high`, and never much over a thousand.
pub(crate) fn levels(low: f64, high: f64, count: usize) -> Vec<f64> {
    if !is_range(low, high) || count == 0 {
        return Vec::new();
    }
    let (span, count) = (Span::new(Decimal::of(low), Decimal::of(high)), count.min(1000) as f64);
    let choices = steps(span).take_while(|&step| span.intervals(step) <= 3.0 * (count + 1.0)).map(|step| {
        let mut values: Vec<_> = span.multiples(step).map(Decimal::value).collect();
        values.retain(|&value| low < value && value < high);
        values.dedup();
        ((values.len() as f64 / count).ln().abs() + awkwardness(step) / 2.0, values)
    });
    choices.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, values)| values).unwrap_or_default()
}

fn steps(span: Span) -> impl Iterator<Item = Decimal> {
    span.steps(&[100, 50, 25, 20])
}

/// Halves and quarters cost a digit that the next longer step does without.
fn awkwardness(step: Decimal) -> f64 {
    match step.digits {
        25 => 0.4,
        5 => 0.1,
        _ => 0.0,
    }
}
