//! An axis cut into bins, as NumPy cuts it: a bin holds its lower edge, and the last holds both.

use std::f64::consts::LN_2;

use crate::{Axis, View, view::ln_ratio};

#[derive(Clone, Copy)]
pub(crate) struct Bins {
    /// Ascending.
    pub(crate) axis: Axis,
    pub(crate) count: u32,
    /// Whether the highest bin comes first in a grid.
    pub(crate) flips: bool,
}

impl Bins {
    /// Bins in the axis's own direction.
    pub(crate) fn along(axis: Axis, count: u32) -> Self {
        let [from, to] = axis.sorted();
        Self { axis: Axis { from, to, ..axis }, count, flips: axis.from > axis.to }
    }

    /// The columns and rows of a grid over `view` whose cells are about `side` pixels wide, top row first.
    pub(crate) fn over(view: &View, side: u32) -> [Self; 2] {
        let rows = Self::along(view.y, view.height().div_ceil(side));
        [Self::along(view.x, view.width().div_ceil(side)), Self { flips: !rows.flips, ..rows }]
    }

    /// Ascending. On a linear axis they are `numpy.linspace`'s, bit for bit.
    pub(crate) fn edges(&self) -> Vec<f64> {
        let (Axis { from, to, .. }, count) = (self.axis, f64::from(self.count));
        let step = (to - from) / count;
        let is_plain = !self.axis.is_log() && step.is_normal();
        let mut last = from;
        let edge = |index: u32| {
            let index = f64::from(index);
            last = if is_plain { index * step + from } else { self.axis.at(index / count) }.clamp(last, to);
            last
        };
        (0..self.count).map(edge).chain([to]).collect()
    }

    /// The axis's length: in binades, or else in its units times [`Axis::shrink`].
    pub(crate) fn length(&self) -> f64 {
        let (Axis { from, to, .. }, shrink) = (self.axis, self.axis.shrink());
        if self.axis.is_log() { ln_ratio(to, from) / LN_2 } else { to * shrink - from * shrink }
    }

    /// The most bins by which rounding moves an edge from its true place.
    pub(crate) fn blur(&self) -> f64 {
        let (Axis { from, to, .. }, tiniest) = (self.axis, f64::from_bits(1));
        let error = match self.axis.is_log() {
            true => f64::EPSILON * (2.0 + self.length()) + tiniest / from,
            false => f64::EPSILON * from.abs().max(to.abs()) + tiniest,
        };
        (4.0 * error / self.length()).min(1.0) * f64::from(self.count)
    }

    /// The edges of a line's strips: one for each bin, and one on each side for what is out of view. Unlike a bin, the
    /// last strip does not hold its upper edge.
    pub(crate) fn strip_edges(&self) -> Vec<f64> {
        let mut edges = self.edges();
        edges[self.count as usize] = self.axis.to.next_up();
        [floor(self.axis.is_log())].into_iter().chain(edges).chain([f64::INFINITY]).collect()
    }
}

/// The least value that has a place on a scale.
pub(crate) fn floor(is_log: bool) -> f64 {
    if is_log { f64::from_bits(1) } else { f64::MIN }
}
