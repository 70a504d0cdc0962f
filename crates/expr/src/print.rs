//! Writes a formula as text that parses back to the same values.
//!
//! A node that is used twice gets a name, so the text grows as the graph does and not as its tree would.

use std::f64::consts::PI;
use std::fmt::{self, Write};

use rustc_hash::FxHashSet;

use crate::Formula;
use crate::graph::{Binary, Id, Node, Unary, as_power};
use crate::parse::{Level, spelled};

/// What remains to be written, kept on a stack so that depth costs no recursion.
enum Piece {
    Text(&'static str),
    Exponent(u32),
    /// A node, in brackets if it binds less tightly than the level.
    Value(Id, Level),
}

struct Printer<'a> {
    formula: &'a Formula,
    /// The number in the name of each shared node that has been defined; 0 for the others.
    numbers: Vec<u32>,
    prefix: String,
}

/// The sign of `op`, and the levels that its operands must have to go without brackets.
fn operator(op: Binary) -> Option<(&'static str, Level, Level)> {
    Some(match op {
        Binary::Or => (" or ", Level::Or, Level::And),
        Binary::And => (" and ", Level::And, Level::Comparison),
        Binary::Less => (" < ", Level::Sum, Level::Sum),
        Binary::LessEqual => (" <= ", Level::Sum, Level::Sum),
        Binary::Equal => (" == ", Level::Sum, Level::Sum),
        Binary::NotEqual => (" != ", Level::Sum, Level::Sum),
        Binary::Add => (" + ", Level::Sum, Level::Product),
        Binary::Sub => (" - ", Level::Sum, Level::Product),
        Binary::Mul => ("*", Level::Product, Level::Power),
        Binary::Div => ("/", Level::Product, Level::Power),
        Binary::Pow => ("^", Level::Atom, Level::Atom),
        _ => return None,
    })
}

impl Printer<'_> {
    fn level(&self, id: Id) -> Level {
        match self.formula.nodes()[id.index()] {
            _ if self.numbers[id.index()] != 0 => Level::Atom,
            _ if as_power(self.formula.nodes(), id).is_some() => Level::Power,
            Node::Const(value) if value.is_sign_negative() => Level::Prefix,
            Node::Unary(Unary::Neg, _) => Level::Prefix,
            Node::Binary(op, ..) if operator(op).is_some() => Level::of(op),
            _ => Level::Atom,
        }
    }

    fn number(&self, f: &mut fmt::Formatter<'_>, value: f64) -> fmt::Result {
        let size = value.abs();
        let is_free = |name: &str| !self.formula.variables().iter().any(|variable| variable == name);
        if value.is_sign_negative() {
            f.write_char('-')?;
        }
        match size {
            PI if is_free("pi") => f.write_str("pi"),
            f64::INFINITY => f.write_str(if is_free("inf") { "inf" } else { "(1/0)" }),
            _ if size.is_nan() => f.write_str(if is_free("nan") { "nan" } else { "(0/0)" }),
            0.0 | 1e-4..1e16 => write!(f, "{size}"),
            _ => write!(f, "{size:e}"),
        }
    }

    fn expression(&self, f: &mut fmt::Formatter<'_>, root: Id) -> fmt::Result {
        use Piece::*;
        let nodes = self.formula.nodes();
        let mut stack = vec![Value(root, Level::Or)];
        while let Some(piece) = stack.pop() {
            match piece {
                Text(text) => f.write_str(text)?,
                Exponent(exponent) => write!(f, "^{exponent}")?,
                Value(id, _) if self.numbers[id.index()] != 0 => {
                    write!(f, "{}{}", self.prefix, self.numbers[id.index()])?
                }
                Value(id, least) if self.level(id) < least => {
                    stack.extend([Text(")"), Value(id, Level::Or), Text("(")])
                }
                Value(id, _) => match (nodes[id.index()], as_power(nodes, id)) {
                    (_, Some((base, exponent))) => {
                        stack.extend([Exponent(exponent), Value(base, Level::Atom)])
                    }
                    (Node::Const(value), _) => self.number(f, value)?,
                    (Node::Var(index), _) => {
                        f.write_str(&spelled(&self.formula.variables()[index as usize]))?
                    }
                    (Node::Unary(Unary::Neg, a), _) => stack.extend([Value(a, Level::Power), Text("-")]),
                    (Node::Binary(op, a, b), _) if let Some((sign, left, right)) = operator(op) => {
                        stack.extend([Value(b, right), Text(sign), Value(a, left)]);
                    }
                    (call, _) => {
                        stack.push(Text(")"));
                        stack.extend(
                            call.operands().rev().flat_map(|operand| [Value(operand, Level::Or), Text(", ")]),
                        );
                        stack.pop();
                        match call {
                            Node::Unary(op, _) => write!(f, "{}(", op.name())?,
                            Node::Binary(op, ..) => write!(f, "{}(", op.name())?,
                            _ => f.write_str("if(")?,
                        }
                    }
                },
            }
        }
        Ok(())
    }
}

/// Whether each node would be written more than once, if it had no name.
fn shared(formula: &Formula) -> Vec<bool> {
    let nodes = formula.nodes();
    let mut uses = vec![0u32; nodes.len()];
    formula.roots().iter().for_each(|root| uses[root.index()] += 1);
    for index in (0..nodes.len()).rev() {
        match as_power(nodes, Id(index as u32)) {
            _ if uses[index] == 0 => {}
            Some((base, _)) => uses[base.index()] += 1,
            None => nodes[index].operands().for_each(|operand| uses[operand.index()] += 1),
        }
    }
    nodes.iter().zip(uses).map(|(node, uses)| uses > 1 && node.operands().len() > 0).collect()
}

/// Text that [`Formula::parse`] reads back as the same outputs, named if there are several.
impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.variables().iter().chain(self.outputs());
        let stems: FxHashSet<_> = names
            .filter_map(|name| name.strip_suffix(|c: char| c.is_ascii_digit()))
            .map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()))
            .collect();
        let mut prefix = String::from("t");
        while stems.contains(prefix.as_str()) {
            prefix.push('_');
        }
        let mut printer = Printer { formula: self, numbers: vec![0; self.nodes().len()], prefix };
        let shared = shared(self);
        for (index, number) in (0..shared.len()).filter(|&index| shared[index]).zip(1..) {
            write!(f, "{}{number} = ", printer.prefix)?;
            printer.expression(f, Id(index as u32))?;
            f.write_str("; ")?;
            printer.numbers[index] = number;
        }
        if let [root] = self.roots() {
            return printer.expression(f, *root);
        }
        // An output that took the name of a variable not yet used would hide it from the outputs after.
        let variables: FxHashSet<_> = self.variables().iter().collect();
        for (index, (name, root)) in self.outputs().iter().zip(self.roots()).enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            if !variables.contains(name) {
                write!(f, "{} = ", spelled(name))?;
            }
            printer.expression(f, *root)?;
        }
        Ok(())
    }
}
