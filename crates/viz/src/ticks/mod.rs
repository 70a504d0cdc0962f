//! Where an axis has ticks, and what they say.
//!
//! Each scale offers a few sets of marks, from coarse to fine, each with a cost for how far its spacing is
//! from the best and how awkward its numbers are. The cheapest set whose labels do not collide is taken.
//! Marks are exact decimals until the last moment, so no label is the victim of rounding.

mod decimal;
mod linear;
mod log;
mod number;
mod placed;
#[cfg(test)]
mod tests;
mod time;

pub(crate) use linear::{levels, linear};
pub(crate) use log::{log, symlog};
pub(crate) use number::number;
pub(crate) use placed::placed;
pub(crate) use time::time;

/// An axis's ticks, ascending.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Ticks {
    pub(crate) major: Vec<(f64, String)>,
    pub(crate) minor: Vec<f64>,
    /// What the labels leave out: a factor and an offset, such as "×10⁻⁶ + 1.5", or a date.
    pub(crate) note: String,
}

/// The space that labels have, in pixels.
pub(crate) struct Room<'a> {
    pub(crate) length: f64,
    /// The distance between major ticks that looks best.
    pub(crate) spacing: f64,
    /// What a label, centred on its tick, takes along the axis, gap included.
    pub(crate) extent: &'a dyn Fn(&str) -> f64,
    /// Whether labels must be no wider than "100000", as beside a colour bar.
    pub(crate) compact: bool,
}

impl Room<'_> {
    /// How many intervals look best. The bounds keep every search short.
    fn intervals(&self) -> f64 {
        let intervals = self.length / self.spacing;
        if intervals.is_nan() { 1.0 } else { intervals.clamp(1.0, 200.0) }
    }

    /// The most intervals worth a look. The finest sets serve a short axis, which keeps only their ends.
    fn most(&self) -> f64 {
        (3.0 * self.intervals()).max(30.0)
    }

    /// The cost of so many intervals. Too many look worse than too few.
    fn cost(&self, intervals: f64) -> f64 {
        let excess = (intervals / self.intervals()).ln();
        if excess > 0.0 { 1.4 * excess } else { -excess }
    }
}

/// One way to mark an axis.
struct Choice<Mark> {
    marks: Vec<Mark>,
    cost: f64,
}

/// An axis, with the map from its values to 0..=1.
struct Ruler<'a> {
    low: f64,
    high: f64,
    at: &'a dyn Fn(f64) -> f64,
    room: &'a Room<'a>,
}

impl Ruler<'_> {
    /// The centre of a tick's label, and half its extent.
    fn place(&self, (value, label): &(f64, String)) -> (f64, f64) {
        ((self.at)(*value) * self.room.length, (self.room.extent)(label) / 2.0)
    }

    fn fits(&self, ticks: &Ticks) -> bool {
        ticks.major.is_sorted_by(|a, b| a.0 < b.0)
            && ticks.major.iter().map(|tick| self.place(tick)).is_sorted_by(|&a, &b| are_clear(a, b))
    }

    /// The cheapest choice that fits, or else the ends of one, or else one mark. Choices run coarse to fine.
    fn best<Mark: Copy>(&self, choices: &[Choice<Mark>], label: impl Fn(&[Mark]) -> Option<Ticks>) -> Ticks {
        let attempt = |marks: &[Mark]| label(marks).filter(|ticks| self.fits(ticks));
        // Two ticks do not show what kind of scale it is, and three barely do.
        let cost = |choice: &Choice<Mark>| match choice.marks.len() {
            2 => choice.cost + 1.0,
            3 => choice.cost + 0.25,
            _ => choice.cost,
        };
        let several = || choices.iter().filter(|choice| choice.marks.len() > 1);
        let mut ranked: Vec<_> = several().collect();
        ranked.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        let ends = |Choice { marks, .. }: &Choice<Mark>| attempt(&[marks[0], marks[marks.len() - 1]]);
        let middle = |Choice { marks, .. }: &Choice<Mark>| attempt(&[*marks.get(marks.len() / 2)?]);
        let whole = ranked.iter().find_map(|choice| attempt(&choice.marks));
        whole
            .or_else(|| several().find_map(ends))
            .or_else(|| choices.iter().find_map(middle))
            .unwrap_or_default()
    }
}

/// Whether two labels, as [`Ruler::place`] gives them, keep apart.
fn are_clear(a: (f64, f64), b: (f64, f64)) -> bool {
    (a.0 - b.0).abs() >= a.1 + b.1
}

/// How far `value` is from `low` to `high`, even if their difference overflows.
fn share(low: f64, high: f64, value: f64) -> f64 {
    let scale = if (high - low).is_finite() { 1.0 } else { 0.5 };
    (value * scale - low * scale) / (high * scale - low * scale)
}

fn is_range(low: f64, high: f64) -> bool {
    low < high && low.is_finite() && high.is_finite()
}
