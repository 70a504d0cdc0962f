//! The graph of a formula: an arena in which equal expressions are one node.
//!
//! A node's operands come before it, so every pass is a loop and none recurses. Nodes are simplified as they are
//! made, by rules that change no result, NaN and infinity included: `x * 1` is `x`, but `x * 0` and `x - x` stay.
//! Nothing is reassociated. The one licence taken is that a small constant power becomes products, and a power
//! of one half a square root.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
pub(crate) use warpweft_shaders::expr::{Binary, Unary};

use crate::{Error, Result, scalar};

/// The most nodes in a graph.
pub(crate) const MAX_NODES: usize = 1 << 22;

/// The largest whole exponent that becomes products, each of which may add half a unit in the last place.
const MAX_PRODUCT_POWER: f64 = 16.0;

/// A node's place in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub(crate) u32);

impl Id {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// One value. Nodes are equal when their constants have the same bits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Const(f64),
    /// An index into the formula's variables.
    Var(u32),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    /// The second operand unless the first is zero, else the third.
    Select(Id, Id, Id),
}

impl Node {
    pub(crate) fn operands(self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator {
        let (ids, count) = match self {
            Self::Const(_) | Self::Var(_) => ([Id(0); 3], 0),
            Self::Unary(_, a) => ([a; 3], 1),
            Self::Binary(_, a, b) => ([a, b, b], 2),
            Self::Select(c, a, b) => ([c, a, b], 3),
        };
        ids.into_iter().take(count)
    }

    /// The same op on other operands.
    pub(crate) fn map(self, mut to: impl FnMut(Id) -> Id) -> Self {
        match self {
            Self::Const(_) | Self::Var(_) => self,
            Self::Unary(op, a) => Self::Unary(op, to(a)),
            Self::Binary(op, a, b) => Self::Binary(op, to(a), to(b)),
            Self::Select(c, a, b) => Self::Select(to(c), to(a), to(b)),
        }
    }

    /// What identifies the node. The operands of a symmetric op keep their order, for printing, but not here.
    fn key(self) -> (u64, u64) {
        let pair = |a: Id, b: Id| u64::from(a.0) << 32 | u64::from(b.0);
        match self {
            Self::Const(value) => (0, value.to_bits()),
            Self::Var(index) => (1, index.into()),
            Self::Unary(op, a) => (2 | (op as u64) << 8, a.0.into()),
            Self::Binary(op, a, b) if is_symmetric(op) => (3 | (op as u64) << 8, pair(a.min(b), a.max(b))),
            Self::Binary(op, a, b) => (3 | (op as u64) << 8, pair(a, b)),
            Self::Select(c, a, b) => (4 | u64::from(c.0) << 8, pair(a, b)),
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// Whether the operands of `op` may change places.
pub(crate) fn is_symmetric(op: Binary) -> bool {
    use Binary::*;
    matches!(op, Add | Mul | Min | Max | Equal | NotEqual | Hypot)
}

/// A graph being built.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    ids: FxHashMap<Node, Id>,
}

impl Graph {
    pub(crate) fn with_capacity(nodes: usize) -> Self {
        let ids = FxHashMap::with_capacity_and_hasher(nodes, Default::default());
        Self { nodes: Vec::with_capacity(nodes), ids }
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(crate) fn node(&self, id: Id) -> Node {
        self.nodes[id.index()]
    }

    /// The value of `id`, if it is a constant.
    pub(crate) fn value(&self, id: Id) -> Option<f64> {
        match self.node(id) {
            Node::Const(value) => Some(value),
            _ => None,
        }
    }

    /// Refuses a graph past [`MAX_NODES`]. Loops that can multiply a graph's size call this as they go.
    pub(crate) fn check_size(&self) -> Result<()> {
        if self.nodes.len() > MAX_NODES {
            return Err(Error::TooLarge { what: "operations", limit: MAX_NODES });
        }
        Ok(())
    }

    fn intern(&mut self, node: Node) -> Id {
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Id(self.nodes.len() as u32 - 1)
        })
    }

    /// Adds `node`, simplified.
    pub(crate) fn add(&mut self, node: Node) -> Id {
        match node {
            Node::Const(value) => self.constant(value),
            Node::Var(index) => self.variable(index),
            Node::Unary(op, a) => self.unary(op, a),
            Node::Binary(op, a, b) => self.binary(op, a, b),
            Node::Select(c, a, b) => self.select(c, a, b),
        }
    }

    /// Adds another graph's `nodes` with `variables` put for its variables, and gives the place of each here.
    pub(crate) fn import(&mut self, nodes: &[Node], variables: &[Id]) -> Vec<Id> {
        let mut placed: Vec<Id> = Vec::with_capacity(nodes.len());
        for &node in nodes {
            placed.push(match node {
                Node::Var(index) => variables[index as usize],
                _ => self.add(node.map(|id| placed[id.index()])),
            });
        }
        placed
    }

    pub(crate) fn constant(&mut self, value: f64) -> Id {
        self.intern(Node::Const(if value.is_nan() { f64::NAN } else { value }))
    }

    pub(crate) fn variable(&mut self, index: u32) -> Id {
        self.intern(Node::Var(index))
    }

    pub(crate) fn unary(&mut self, op: Unary, a: Id) -> Id {
        use Unary::*;
        match (op, self.node(a)) {
            (_, Node::Const(value)) => self.constant(scalar::unary(op, value)),
            (Neg, Node::Unary(Neg, inner)) => inner,
            (Abs, Node::Unary(Abs | Square, _)) => a,
            (Abs | Square | Cos | Cosh, Node::Unary(Neg | Abs, inner)) => self.intern(Node::Unary(op, inner)),
            _ => self.intern(Node::Unary(op, a)),
        }
    }

    pub(crate) fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        use Binary::*;
        match (op, self.node(a), self.node(b)) {
            (_, Node::Const(x), Node::Const(y)) => self.constant(scalar::binary(op, x, y)),
            (Mul | Div, _, Node::Const(1.0)) => a,
            (Mul, Node::Const(1.0), _) => b,
            (Mul | Div, _, Node::Const(-1.0)) => self.unary(Unary::Neg, a),
            (Mul, Node::Const(-1.0), _) => self.unary(Unary::Neg, b),
            (Mul, ..) if a == b => self.unary(Unary::Square, a),
            // `x + 0` stays, since it turns -0 into 0.
            (Sub, _, Node::Const(zero)) if zero.to_bits() == 0 => a,
            (Add, _, Node::Unary(Unary::Neg, b)) => self.binary(Sub, a, b),
            (Add, Node::Unary(Unary::Neg, a), _) => self.binary(Sub, b, a),
            (Sub, _, Node::Unary(Unary::Neg, b)) => self.binary(Add, a, b),
            (Mul | Div, Node::Unary(Unary::Neg, a), Node::Unary(Unary::Neg, b)) => self.binary(op, a, b),
            (Min | Max | And | Or, ..) if a == b => a,
            (And, Node::Const(_), _) => self.select(a, b, a),
            (Or, Node::Const(_), _) => self.select(a, a, b),
            (Pow, Node::Const(std::f64::consts::E), _) => self.unary(Unary::Exp, b),
            (Pow, _, Node::Const(0.5)) => self.unary(Unary::Sqrt, a),
            (Pow, _, Node::Const(n)) if n.fract() == 0.0 && n.abs() <= MAX_PRODUCT_POWER => {
                self.power(a, n as i32)
            }
            _ => self.intern(Node::Binary(op, a, b)),
        }
    }

    /// `op(value, b)`.
    pub(crate) fn constant_left(&mut self, op: Binary, value: f64, b: Id) -> Id {
        let a = self.constant(value);
        self.binary(op, a, b)
    }

    /// `op(a, value)`.
    pub(crate) fn constant_right(&mut self, op: Binary, a: Id, value: f64) -> Id {
        let b = self.constant(value);
        self.binary(op, a, b)
    }

    pub(crate) fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        match self.node(condition) {
            _ if then == otherwise => then,
            Node::Const(0.0) => otherwise,
            Node::Const(_) => then,
            _ => self.intern(Node::Select(condition, then, otherwise)),
        }
    }

    /// `base^exponent` by squaring.
    fn power(&mut self, base: Id, exponent: i32) -> Id {
        let size = exponent.unsigned_abs();
        if size == 0 {
            return self.constant(1.0);
        }
        let mut power = base;
        for bit in (0..size.ilog2()).rev() {
            power = self.unary(Unary::Square, power);
            if size >> bit & 1 == 1 {
                power = self.binary(Binary::Mul, power, base);
            }
        }
        if exponent > 0 {
            return power;
        }
        let one = self.constant(1.0);
        self.binary(Binary::Div, one, power)
    }
}

/// The base and exponent, if `id` is the products that a whole power from 2 up becomes.
pub(crate) fn as_power(nodes: &[Node], id: Id) -> Option<(Id, u32)> {
    let (mut base, mut exponent, mut weight) = (id, 0, 1);
    let (mut factor, mut found) = (None, None);
    loop {
        // Each turn peels one bit of the exponent: a square, perhaps times the base.
        if let Node::Binary(Binary::Mul, a, b) = nodes[base.index()] {
            if factor.is_some_and(|factor| factor != a.min(b)) {
                return found;
            }
            (factor, base, exponent) = (Some(a.min(b)), a.max(b), exponent + weight);
        }
        let Node::Unary(Unary::Square, root) = nodes[base.index()] else { return found };
        (base, weight) = (root, 2 * weight);
        if f64::from(exponent + weight) > MAX_PRODUCT_POWER {
            return found;
        }
        if factor.is_none_or(|factor| factor == base) {
            found = Some((base, exponent + weight));
        }
    }
}

/// The nodes that `roots` need, renumbered in their old order, and the roots' new places.
pub(crate) fn compact(nodes: &[Node], roots: &[Id]) -> (Vec<Node>, Vec<Id>) {
    const DEAD: Id = Id(u32::MAX);
    let mut places = vec![DEAD; roots.iter().max().map_or(0, |last| last.index() + 1)];
    for root in roots {
        places[root.index()] = *root;
    }
    for index in (0..places.len()).rev() {
        if places[index] != DEAD {
            nodes[index].operands().for_each(|id| places[id.index()] = id);
        }
    }
    let mut kept = Vec::with_capacity(places.len());
    for index in 0..places.len() {
        if places[index] != DEAD {
            places[index] = Id(kept.len() as u32);
            kept.push(nodes[index].map(|id| places[id.index()]));
        }
    }
    (kept, roots.iter().map(|root| places[root.index()]).collect())
}
