//! Ticks for a scale of any shape, such as an equalised histogram's.

use super::decimal::{Decimal, Span};
use super::linear::even;
use super::number::{Notation, is_compact, is_moderate, plain, scientific};
use super::{Room, Ruler, Ticks, are_clear, is_range};

/// How far a tick may stray from its even place for the sake of a rounder value, in intervals.
const LEEWAY: f64 = 0.3;

/// Round values spread about evenly. `at` is monotone from values to 0..=1, and `inverse` leads back.
pub(crate) fn placed(
    low: f64,
    high: f64,
    at: &dyn Fn(f64) -> f64,
    inverse: &dyn Fn(f64) -> f64,
    room: &Room,
) -> Ticks {
    if !is_range(low, high) {
        return Ticks::default();
    }
    let ruler = Ruler { low, high, at, room };
    let even = even(&ruler, false);
    if is_spread(&even, at) {
        return even;
    }
    let value = |place: f64| inverse(place.clamp(0.0, 1.0)).max(low).min(high);
    let intervals = room.intervals().round().max(2.0);
    let mark = |index: usize| {
        let [a, target, b] = [-LEEWAY, 0.0, LEEWAY].map(|stray| value((index as f64 + stray) / intervals));
        // Where many values are equal the window closes on one, whose digits may be endless.
        let margin = if a == b { (target.abs() * 0.005).min(high * 0.001 - low * 0.001) } else { 0.0 };
        let (from, to) = ((a.min(b) - margin).max(low), (a.max(b) + margin).min(high));
        Span::new(Decimal::of(from), Decimal::of(to)).roundest(Decimal::of(target))
    };
    let mut marks: Vec<_> = (0..=intervals as usize).map(mark).map(|mark| (mark.value(), mark)).collect();
    marks.sort_by(|a, b| a.0.total_cmp(&b.0));
    marks.dedup_by_key(|mark| mark.0);
    let marks: Vec<_> = marks.into_iter().map(|(_, mark)| mark).collect();
    let mut ticks = labelled(&marks, room.compact);
    ticks.major = thinned(ticks.major, &ruler);
    if ticks.major.len() < even.major.len().min(2) { even } else { ticks }
}

/// Whether the scale is near enough to linear that these ticks cover it, with no gap twice another.
fn is_spread(ticks: &Ticks, at: &dyn Fn(f64) -> f64) -> bool {
    let mut places: Vec<_> = ticks.major.iter().map(|tick| at(tick.0)).collect();
    places.sort_by(f64::total_cmp);
    let [first, _, .., last] = places[..] else { return false };
    let gaps = || places.windows(2).map(|pair| pair[1] - pair[0]);
    gaps().fold(first.max(1.0 - last), f64::max) < 2.0 * gaps().fold(1.0, f64::min)
}

/// In the simplest notation that has a short label for the most marks. The others are dropped.
fn labelled(marks: &[Decimal], compact: bool) -> Ticks {
    let ticks = |note, label: &dyn Fn(Decimal) -> Option<String>| {
        let major = marks.iter().filter_map(|&mark| Some((mark.value(), label(mark)?))).collect();
        Ticks { major, minor: Vec::new(), note }
    };
    let shared = Notation::all(marks).map(|(notation, most)| {
        // "0.10, 0.25" is tidy, but "0.001, 100.000" is not.
        let places = notation.places(marks);
        let pads = |&mark: &Decimal| {
            let is_near = notation.reduce(mark).is_some_and(|n| n.digits == 0 || n.exponent + places <= 1);
            is_near && notation.label(mark, places, most, compact).is_some()
        };
        let places = if marks.iter().all(pads) { places } else { 0 };
        ticks(notation.note(), &|mark| notation.label(mark, places, most, compact))
    });
    let own = |mark: Decimal| {
        let is_short = |label: &String| mark.digits.abs() < 10_000 && (!compact || is_compact(label));
        let fixed = is_moderate(mark).then(|| plain(mark, 0));
        fixed.filter(is_short).or_else(|| Some(scientific(mark)).filter(is_short))
    };
    let mut best = Ticks::default();
    for ticks in shared.chain(std::iter::once_with(|| ticks(String::new(), &own))) {
        if ticks.major.len() == marks.len() {
            return ticks;
        } else if ticks.major.len() > best.major.len() {
            best = ticks;
        }
    }
    best
}

/// Without those that crowd their neighbours. The ends say the most, so they go last.
fn thinned(mut major: Vec<(f64, String)>, ruler: &Ruler) -> Vec<(f64, String)> {
    let Some(last) = major.pop() else { return major };
    let (end, mut before) = (ruler.place(&last), None);
    major.retain(|tick| {
        let place = ruler.place(tick);
        let is_kept = are_clear(place, end) && before.is_none_or(|before| are_clear(before, place));
        before = if is_kept { Some(place) } else { before };
        is_kept
    });
    major.push(last);
    major
}
