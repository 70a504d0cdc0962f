//! The arithmetic of the chain rule, in which a branch not taken contributes nothing.
//!
//! A derivative is a sum over paths through the graph of products of slopes. A path through a branch not taken may
//! hold infinite or undefined slopes, which a factor of zero would turn into NaN. So each product carries the
//! condition under which its path is live, and is selected away when it joins a sum.

use crate::graph::{Binary, Graph, Id, Node, Unary};

/// Constant factors are gathered only within this ratio to 1, so that they overflow nothing in f32.
const GATHERED: f64 = 65536.0;

#[derive(Clone, Copy)]
pub(super) enum Factor {
    One,
    Times(Id),
    Over(Id),
}

/// The slope of a node with respect to one operand: `scale * factor`, where `live` is not zero.
#[derive(Clone, Copy)]
pub(super) struct Slope {
    pub(super) scale: f64,
    pub(super) factor: Factor,
    pub(super) live: Option<Id>,
}

/// `scale * value` where `live` is not zero, and else nothing.
#[derive(Clone, Copy)]
pub(super) struct Term {
    scale: f64,
    /// `None` is 1.
    value: Option<Id>,
    live: Option<Id>,
    /// Whether `value` is already zero where the term is not live.
    masked: bool,
}

impl Term {
    pub(super) const ONE: Self = Self { scale: 1.0, value: None, live: None, masked: false };

    fn of(value: Id) -> Self {
        Self { value: Some(value), ..Self::ONE }
    }

    fn is_always_live(self) -> bool {
        self.live.is_none()
    }

    fn scaled(self, graph: &mut Graph) -> Id {
        match self.value {
            Some(value) => graph.constant_left(Binary::Mul, self.scale, value),
            None => graph.constant(self.scale),
        }
    }

    /// The term as a node, which is zero where the term is not live.
    pub(super) fn node(self, graph: &mut Graph) -> Id {
        let value = self.scaled(graph);
        match self.live {
            Some(live) if !self.masked => {
                let zero = graph.constant(0.0);
                graph.select(live, value, zero)
            }
            _ => value,
        }
    }

    fn scale(mut self, graph: &mut Graph, by: f64) -> Self {
        if by.abs() == 1.0 || (1.0 / GATHERED..=GATHERED).contains(&(self.scale * by).abs()) {
            self.scale *= by;
        } else {
            let value = self.scaled(graph);
            (self.scale, self.value) = (1.0, Some(graph.constant_left(Binary::Mul, by, value)));
        }
        self
    }

    pub(super) fn times(self, graph: &mut Graph, slope: Slope) -> Self {
        let mut term = self.scale(graph, slope.scale);
        match (slope.factor, term.value) {
            (Factor::One, _) => {}
            (Factor::Times(factor), value) => match (graph.value(factor), value) {
                (Some(constant), _) => term = term.scale(graph, constant),
                (None, Some(value)) => term.value = Some(graph.binary(Binary::Mul, value, factor)),
                (None, None) => term.value = Some(factor),
            },
            (Factor::Over(divisor), Some(value)) => {
                term.value = Some(graph.binary(Binary::Div, value, divisor))
            }
            (Factor::Over(divisor), None) => {
                let above = term.scale.abs();
                (term.scale, term.value) =
                    (term.scale.signum(), Some(graph.constant_left(Binary::Div, above, divisor)));
            }
        }
        term.masked &= matches!(slope.factor, Factor::One) && slope.live.is_none();
        term.live = match (term.live, slope.live) {
            (Some(a), Some(b)) => Some(graph.binary(Binary::And, a, b)),
            (a, b) => a.or(b),
        };
        term
    }

    pub(super) fn plus(self, graph: &mut Graph, other: Self) -> Self {
        if self.live == other.live {
            return Self { live: self.live, masked: self.masked && other.masked, ..self.sum(graph, other) };
        }
        for (then, otherwise) in [(self, other), (other, self)] {
            if let (Some(condition), Some(opposite)) = (then.live, otherwise.live)
                && graph.node(opposite) == Node::Unary(Unary::Not, condition)
            {
                let (then, otherwise) = (then.scaled(graph), otherwise.scaled(graph));
                return Self::of(graph.select(condition, then, otherwise));
            }
        }
        let [a, b] =
            [self, other].map(|term| if term.is_always_live() { term } else { Self::of(term.node(graph)) });
        let live = self.live.zip(other.live).map(|(a, b)| graph.binary(Binary::Or, a, b));
        Self { live, masked: live.is_some(), ..a.sum(graph, b) }
    }

    /// The term whose condition in `wins` holds, or their mean if neither does.
    pub(super) fn winner(graph: &mut Graph, wins: [Id; 2], terms: [Self; 2]) -> Self {
        let pick = |graph: &mut Graph, [first, second]: [Id; 2], tie: Id| {
            let rest = graph.select(wins[1], second, if first == second { first } else { tie });
            graph.select(wins[0], first, rest)
        };
        let values = terms.map(|term| term.node(graph));
        let sum = graph.binary(Binary::Add, values[0], values[1]);
        let mean = graph.constant_left(Binary::Mul, 0.5, sum);
        let lives = terms.map(|term| term.live.unwrap_or_else(|| graph.constant(1.0)));
        let either = graph.binary(Binary::Or, lives[0], lives[1]);
        let live = Some(pick(graph, lives, either)).filter(|&live| graph.value(live).is_none());
        Self { live, masked: live.is_some(), ..Self::of(pick(graph, values, mean)) }
    }

    /// The sum with no regard to conditions. A scale that the terms share stays outside it.
    fn sum(self, graph: &mut Graph, other: Self) -> Self {
        if self.value == other.value && self.scale + other.scale != 0.0 {
            return Self { scale: self.scale + other.scale, value: self.value, ..Self::ONE };
        }
        let shared = if self.scale.abs() == other.scale.abs() { self.scale.abs() } else { 1.0 };
        let [a, b] =
            [self, other].map(|term| Self { scale: term.scale.abs() / shared, ..term }.scaled(graph));
        let (value, sign) = match (self.scale < 0.0, other.scale < 0.0) {
            (false, false) => (graph.binary(Binary::Add, a, b), 1.0),
            (false, true) => (graph.binary(Binary::Sub, a, b), 1.0),
            (true, false) => (graph.binary(Binary::Sub, b, a), 1.0),
            (true, true) => (graph.binary(Binary::Add, a, b), -1.0),
        };
        Self { scale: sign * shared, ..Self::of(value) }
    }
}
