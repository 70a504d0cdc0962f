//! Chosen ranges with the ticks that they should get, and random ones held to what every scale promises.

use std::collections::HashSet;

use fastrand::Rng;

use super::*;

fn digits(label: &str) -> f64 {
    7.0 * label.chars().count() as f64 + 10.0
}

const ACROSS: Room = Room { length: 600.0, spacing: 85.0, extent: &digits, compact: false };
const BAR: Room = Room { length: 380.0, spacing: 55.0, extent: &|_| 16.0, compact: true };
const SHORT: Room = Room { length: 45.0, ..ACROSS };

fn shown(ticks: Ticks) -> String {
    let labels = ticks.major.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(", ");
    if ticks.note.is_empty() { labels } else { format!("{labels} ({})", ticks.note) }
}

#[test]
fn linear_ticks_are_round() {
    for (low, high, expected) in [
        (0.0, 1.0, "0.0, 0.2, 0.4, 0.6, 0.8, 1.0"),
        (-3.3, 3.1, "−3, −2, −1, 0, 1, 2, 3"),
        (1990.0, 2020.0, "1990, 1995, 2000, 2005, 2010, 2015, 2020"),
        (0.0, 1e5, "0, 20000, 40000, 60000, 80000, 100000"),
        (0.0, 1e-3, "0.0000, 0.0002, 0.0004, 0.0006, 0.0008, 0.0010"),
        (0.0, 6e6, "0, 1, 2, 3, 4, 5, 6 (×10⁶)"),
        (12.5, 12.500006, "0, 1, 2, 3, 4, 5, 6 (×10⁻⁶ + 12.5)"),
        (1.7e12, 1.7e12 + 500.0, "0, 100, 200, 300, 400, 500 (+1.7×10¹²)"),
        (f64::MIN, f64::MAX, "−150, −100, −50, 0, 50, 100, 150 (×10³⁰⁶)"),
    ] {
        assert_eq!(shown(linear(low, high, false, &ACROSS)), expected);
        assert_eq!(shown(linear(low, high, false, &BAR)), expected);
    }
    assert_eq!(linear(0.0, 0.7, false, &ACROSS).major[3].0, 0.3);
    assert_eq!(shown(linear(0.1, 0.9, false, &SHORT)), "0.2, 0.8");
}

#[test]
fn whole_ticks_are_whole_if_any_can_be() {
    assert_eq!(shown(linear(-0.5, 2.5, true, &ACROSS)), "0, 1, 2");
    assert_eq!(shown(linear(6.999, 7.001, true, &ACROSS)), "7");
    assert_eq!(linear(0.2, 0.8, true, &ACROSS), linear(0.2, 0.8, false, &ACROSS));
}

#[test]
fn log_ticks_suit_the_number_of_decades() {
    for (low, high, expected) in [
        (2.0, 8.0, "2, 3, 4, 5, 6, 7, 8"),
        (5.0, 40.0, "5, 7, 10, 20, 30"),
        (1.0, 100.0, "1, 2, 5, 10, 20, 50, 100"),
        (0.1, 1000.0, "0.1, 1, 10, 100, 1000"),
        (1e-12, 1.0, "10⁻¹², 10⁻¹⁰, 10⁻⁸, 10⁻⁶, 10⁻⁴, 10⁻², 10⁰"),
    ] {
        assert_eq!(shown(log(low, high, &ACROSS)), expected);
    }
    assert_eq!(shown(log(2e-16, 9e-15, &BAR)), "2, 5, 10, 20, 50 (×10⁻¹⁶)");
    assert_eq!(log(0.1, 1000.0, &ACROSS).minor[..9], [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 2.0]);
    assert_eq!(log(1e-12, 1.0, &ACROSS).minor, [1e-11, 1e-9, 1e-7, 1e-5, 1e-3, 0.1]);
    assert_eq!(shown(symlog(-100.0, 1000.0, 1.0, &BAR)), "−100, −10, −1, 0, 1, 10, 100, 1000");
}

#[test]
fn time_ticks_follow_the_calendar() {
    const DAY: f64 = 86400.0;
    // The starts are from Python's datetime.
    for (start, length, expected) in [
        (1705329000.0, 0.005, "14:30, :00.001, :00.002, :00.003, :00.004, :00.005 (2024-01-15 14:30)"),
        (1705329000.0, 5400.0, "14:30, 14:45, 15:00, 15:15, 15:30, 15:45, 16:00 (2024-01-15)"),
        (-21600.0, 43200.0, "18:00, 20:00, 22:00, Jan 1, 02:00, 04:00, 06:00 (1969-12-31 to 1970-01-01)"),
        (1706745600.0, 40.0 * DAY, "Feb 1, Feb 8, Feb 15, Feb 22, Mar 1, Mar 8 (2024)"),
        (1703030400.0, 40.0 * DAY, "Dec 22, Jan 1, Jan 8, Jan 15, Jan 22 (2023–2024)"),
        (1697760000.0, 200.0 * DAY, "Nov, Dec, 2024, Feb, Mar, Apr, May"),
        (-11676096000.0, 2e10, "1600, 1700, 1800, 1900, 2000, 2100, 2200"),
    ] {
        for per_second in [1.0, 1e3, 1e6, 1e9] {
            // A little more, lest rounding lose the last tick.
            let (low, high) = (start * per_second, (start + length * 1.001) * per_second);
            assert_eq!(shown(time(low, high, per_second, &ACROSS)), expected);
        }
    }
    assert_eq!(time(1706745600e3, 1710201600e3, 1e3, &ACROSS).major[4], (1709251200e3, "Mar 1".into()));
    assert_eq!(time(0.0, 1e12, 1.0, &ACROSS), linear(0.0, 1e12, false, &ACROSS));
}

#[test]
fn placed_ticks_follow_the_scale() {
    let (at, inverse) = (|value: f64| value.log10() / 4.0, |place: f64| 10f64.powf(4.0 * place));
    let room = Room { length: 220.0, ..BAR };
    assert_eq!(shown(placed(1.0, 1e4, &at, &inverse, &room)), "1, 10, 100, 1000, 10000");
    assert_eq!(placed(0.0, 1.0, &|value| value, &|place| place, &BAR), linear(0.0, 1.0, false, &BAR));
    let counts = [1.0, 2.0, 3.0, 900.0];
    let at = |value| (counts.partition_point(|&count| count <= value) - 1) as f64 / 3.0;
    let inverse = |place: f64| counts[(place * 3.0).round() as usize];
    assert_eq!(shown(placed(1.0, 900.0, &at, &inverse, &BAR)), "1, 2, 3, 900");
}

#[test]
fn levels_are_round_and_inside() {
    assert_eq!(levels(0.0, 1.0, 4), [0.2, 0.4, 0.6, 0.8]);
    assert_eq!(levels(-1.0, 1.0, 1), [0.0]);
    assert!(levels(1.0, 1.0, 5).is_empty() && levels(0.0, 1.0, 0).is_empty());
    assert_eq!(levels(0.0, 1.0, usize::MAX).len(), 999);
}

#[test]
fn a_number_is_short() {
    let values = [-0.0, 0.1 + 0.2, -1.0 / 3.0, 123456.0, -12345.0, 1234567.0, 2e-5, f64::NEG_INFINITY];
    assert_eq!(values.map(number), ["0", "0.3", "−0.333", "123456", "−12345", "1.2×10⁶", "2×10⁻⁵", "−∞"]);
}

/// A label, or a part of a note, as digits and a power of ten.
fn read(text: &str) -> (i128, i32) {
    let lower =
        |c| "⁰¹²³⁴⁵⁶⁷⁸⁹⁻".chars().zip("0123456789-".chars()).find(|pair| pair.0 == c).map(|pair| pair.1);
    let exponent: String = text.chars().filter_map(lower).collect();
    let rest: String = text.replace('−', "-").chars().filter(|&c| lower(c).is_none() && c != ' ').collect();
    let mantissa = match rest.split_once('×') {
        Some((mantissa, _)) => mantissa,
        None if exponent.is_empty() => &rest,
        None => rest.strip_suffix('0').unwrap(),
    };
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    (mantissa.replace('.', "").parse().unwrap(), exponent.parse().unwrap_or(0) - places)
}

/// Label × factor + offset, with one rounding.
fn meaning(label: &str, note: &str) -> f64 {
    let (factor, offset) = note.split_at(note.find(['+', '−']).unwrap_or(note.len()));
    let (mut digits, mut exponent) = read(label);
    exponent += factor.strip_prefix('×').map_or(0, |power| read(power).1);
    if !offset.is_empty() {
        let (more, power) = read(offset);
        let unit = exponent.min(power);
        digits = digits * 10i128.pow(exponent.abs_diff(unit)) + more * 10i128.pow(power.abs_diff(unit));
        exponent = unit;
    }
    format!("{digits}e{exponent}").parse().unwrap()
}

/// Of any size and depth of zoom, though most are ordinary.
fn range(rng: &mut Rng) -> (f64, f64) {
    loop {
        let reach = [4.0, 4.0, 20.0, 325.0][rng.usize(..4)];
        let mut any = || 10f64.powf((rng.f64() * 2.0 - 1.0) * reach) * if rng.bool() { 1.0 } else { -1.0 };
        let (a, b) = (any(), any());
        let b = match rng.u8(..8) {
            0 => (0..rng.u8(1..5)).fold(a, |value, _| value.next_up()),
            1 => [0.0, -a, f64::MAX, f64::MIN, 5e-324][rng.usize(..5)],
            2..5 => a * (1.0 + 10f64.powf(1.0 - 17.0 * rng.f64().powi(2))),
            _ => b,
        };
        if is_range(a.min(b), a.max(b)) {
            return (a.min(b), a.max(b));
        }
    }
}

fn for_random_axes(seed: u64, test: impl Fn(f64, f64, &Room, &mut Rng)) {
    let mut rng = Rng::with_seed(seed);
    for _ in 0..3000 {
        let ((low, high), length) = (range(&mut rng), 2f64.powf(12.0 * rng.f64()));
        test(low, high, &Room { length, ..if rng.bool() { ACROSS } else { BAR } }, &mut rng);
    }
}

/// The promises that hold for dates too.
fn check_layout(ticks: &Ticks, low: f64, high: f64, at: &dyn Fn(f64) -> f64, room: &Room) {
    let case = || format!("{low:e}..{high:e} in {} px, compact {}: {ticks:?}", room.length, room.compact);
    let values: Vec<_> = ticks.major.iter().map(|tick| tick.0).collect();
    for values in [&values, &ticks.minor] {
        assert!(values.is_sorted_by(|a, b| a < b), "{}", case());
        assert!(values.iter().all(|value| (low..=high).contains(value)), "{}", case());
    }
    assert!(values.len() >= if room.length > 350.0 { 2 } else { 1 }, "{}", case());
    let labels: HashSet<_> = ticks.major.iter().map(|tick| &tick.1).collect();
    assert_eq!(labels.len(), values.len(), "{}", case());
    assert!(!room.compact || labels.iter().all(|label| number::is_compact(label)), "{}", case());
    for pair in ticks.major.windows(2) {
        let needed = ((room.extent)(&pair[0].1) + (room.extent)(&pair[1].1)) / 2.0;
        assert!((at(pair[1].0) - at(pair[0].0)) * room.length > needed - 0.01, "{}", case());
    }
}

fn check(ticks: &Ticks, low: f64, high: f64, at: &dyn Fn(f64) -> f64, room: &Room) {
    check_layout(ticks, low, high, at, room);
    for (value, label) in &ticks.major {
        assert_eq!(meaning(label, &ticks.note), *value, "{ticks:?}");
        assert!(!label.starts_with('−') || read(label).0 != 0, "{ticks:?}");
    }
}

/// The position under `f`, which is taken as linear where rounding would swamp it.
fn under(f: impl Fn(f64) -> f64, low: f64, high: f64) -> impl Fn(f64) -> f64 {
    let (start, end) = (f(low), f(high));
    move |value| if end - start < 1e-7 { share(low, high, value) } else { share(start, end, f(value)) }
}

#[test]
fn linear_ticks_keep_their_promises() {
    for_random_axes(1, |low, high, room, rng| {
        check(&linear(low, high, false, room), low, high, &|value| share(low, high, value), room);
        let whole = linear(low, high, true, room).major;
        assert!(!whole.is_empty() && (low.ceil() > high || whole.iter().all(|tick| tick.0.fract() == 0.0)));
        assert!(levels(low, high, rng.usize(..20)).iter().all(|&level| low < level && level < high));
        assert!((meaning(&number(low / 2.0), "") - low / 2.0).abs() <= 0.03 * low.abs());
    });
}

#[test]
fn log_ticks_keep_their_promises() {
    for_random_axes(2, |low, high, room, rng| {
        if low > 0.0 {
            check(&log(low, high, room), low, high, &under(f64::log10, low, high), room);
        }
        let c = (high.max(-low) * 10f64.powf(1.0 - 12.0 * rng.f64())).clamp(1e-300, 1e300);
        let f =
            |v: f64| if v.abs() <= c { v / c / 0.9 } else { (1.0 / 0.9 + (v.abs() / c).log10()).copysign(v) };
        check(&symlog(low, high, c, room), low, high, &under(f, low, high), room);
    });
}

#[test]
fn placed_ticks_keep_their_promises() {
    for_random_axes(3, |low, high, room, rng| {
        let power = 0.3 + 8.0 * rng.f64();
        let at = |value| share(low, high, value).powf(1.0 / power);
        let inverse = |place: f64| low * (1.0 - place.powf(power)) + high * place.powf(power);
        check(&placed(low, high, &at, &inverse, room), low, high, &at, room);
    });
}

#[test]
fn time_ticks_keep_their_promises() {
    for_random_axes(4, |low, high, room, rng| {
        let per_second = 1000f64.powi(rng.i32(0..4));
        let start = (rng.f64() - 0.3) * [6e9, 4e11][rng.usize(..2)] * per_second;
        let end = (start + 10f64.powf(17.0 * rng.f64() - 6.0) * per_second).next_up();
        for (low, high) in [(low, high), (start, end)] {
            check_layout(&time(low, high, per_second, room), low, high, &|v| share(low, high, v), room);
        }
    });
}

#[test]
fn nonsense_ends_without_a_panic() {
    let odd = [0.0, -1.0, 5e-324, 1.0, f64::MAX, f64::INFINITY, f64::NAN];
    for (a, b, c) in odd.iter().flat_map(|&a| odd.iter().flat_map(move |&b| odd.map(|c| (a, b, c)))) {
        for room in [Room { length: c, ..BAR }, Room { spacing: c, extent: &|_| c, ..ACROSS }] {
            let all =
                [linear(a, b, true, &room), log(a, b, &room), symlog(a, b, c, &room), time(a, b, c, &room)];
            assert!(
                all.iter()
                    .chain([&placed(a, b, &|_| c, &|_| c, &room)])
                    .all(|ticks| ticks.major.len() < 1000)
            );
        }
    }
}
