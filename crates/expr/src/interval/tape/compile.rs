//! From a graph to a plain tape.

use warpweft_shaders::expr::shapes::{CONSTANT, NONE, SIGN_ONLY};

use super::{Constant, Instruction, Op};
use crate::{
    graph::{self, Binary, Id, Node},
    scalar,
};

/// One output of a formula. Whatever depends on no input is left to the host, and reaches the tape as a constant.
#[derive(Debug)]
pub(crate) struct Program {
    /// A plain tape, in an order that needs few registers.
    pub(crate) tape: Vec<Instruction>,
    /// The zeros that begin the table of constants, so that an input's operand is a place in it too.
    zeros: usize,
    /// The graph of the constants, and the node of each.
    fixed: (Vec<Node>, Vec<Id>),
}

impl Program {
    /// `inputs` gives each variable's number as an input, or `None` for a parameter.
    pub(crate) fn new(nodes: &[Node], root: Id, inputs: &[Option<u32>]) -> Self {
        let (nodes, _) = graph::compact(nodes, &[root]);
        let zeros = inputs.iter().flatten().max().map_or(1, |&last| last as usize + 1);
        let (mut varies, mut uses) = (Vec::with_capacity(nodes.len()), vec![0u32; nodes.len()]);
        for node in &nodes {
            node.operands().for_each(|id| uses[id.index()] += 1);
            varies.push(match node {
                Node::Var(index) => inputs[*index as usize].is_some(),
                _ => node.operands().any(|id| varies[id.index()]),
            });
        }
        // A `min` used only by another `min` is a link in a chain, and so for `max`.
        let mut is_link = vec![false; nodes.len()];
        for node in &nodes {
            let Node::Binary(op @ (Binary::Min | Binary::Max), ..) = *node else { continue };
            for at in node.operands().map(Id::index) {
                is_link[at] =
                    varies[at] && uses[at] == 1 && matches!(nodes[at], Node::Binary(own, ..) if own == op);
            }
        }

        let mut lowering =
            Lowering { code: Vec::new(), places: vec![NONE; nodes.len()], fixed: Vec::new(), zeros };
        for (at, &node) in nodes.iter().enumerate().filter(|&(at, _)| varies[at] && !is_link[at]) {
            lowering.places[at] = match node {
                Node::Const(_) => unreachable!("a constant does not vary"),
                Node::Var(index) => {
                    let input = inputs[index as usize].expect("only an input varies");
                    lowering.push(Op::Input, [CONSTANT + input, CONSTANT, CONSTANT])
                }
                Node::Binary(op @ (Binary::Min | Binary::Max), ..) => {
                    lowering.tree(op, &chain_terms(&nodes, &is_link, node))
                }
                Node::Binary(op, ..) => lowering.node(Op::Binary(op), node),
                Node::Unary(op, _) => lowering.node(Op::Unary(op), node),
                Node::Select(..) => lowering.node(Op::Select, node),
            };
        }
        if lowering.code.is_empty() {
            lowering.tree(Binary::Max, &[Id(nodes.len() as u32 - 1); 2]);
        }
        let mut tape = depth_first(&lowering.code);
        mark_signs(&mut tape);
        Self { tape, zeros, fixed: graph::compact(&nodes, &lowering.fixed) }
    }

    /// The variables that are parameters and are used.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = usize> {
        self.fixed
            .0
            .iter()
            .filter_map(|node| if let Node::Var(index) = node { Some(*index as usize) } else { None })
    }

    /// The table of constants, computed in f64 from the value of each parameter.
    pub(crate) fn constants(&self, parameter: impl Fn(usize) -> f64) -> Vec<Constant> {
        let (nodes, roots) = &self.fixed;
        let values = scalar::values(nodes, parameter);
        let used = roots.iter().map(|root| values[root.index()]);
        std::iter::repeat_n(0.0, self.zeros).chain(used).map(Constant::new).collect()
    }
}

struct Lowering {
    code: Vec<Instruction>,
    /// The operand that names each node.
    places: Vec<u32>,
    fixed: Vec<Id>,
    zeros: usize,
}

impl Lowering {
    /// A node with no place yet is one that does not vary.
    fn operand(&mut self, id: Id) -> u32 {
        if self.places[id.index()] == NONE {
            self.places[id.index()] = CONSTANT + (self.zeros + self.fixed.len()) as u32;
            self.fixed.push(id);
        }
        self.places[id.index()]
    }

    fn push(&mut self, op: Op, operands: [u32; 3]) -> u32 {
        self.code.push(Instruction::new(op, operands));
        self.code.len() as u32 - 1
    }

    fn node(&mut self, op: Op, node: Node) -> u32 {
        let mut operands = [CONSTANT; 3];
        operands.iter_mut().zip(node.operands()).for_each(|(operand, id)| *operand = self.operand(id));
        self.push(op, operands)
    }

    /// Joins `terms` as a balanced tree. That changes no value, and a union of 1,000 parts is then 10 waves deep.
    fn tree(&mut self, op: Binary, terms: &[Id]) -> u32 {
        if let [term] = terms {
            return self.operand(*term);
        }
        let (left, right) = terms.split_at(terms.len() / 2);
        let operands = [self.tree(op, left), self.tree(op, right), CONSTANT];
        self.push(Op::Binary(op), operands)
    }
}

/// What the chain that ends in `last` joins, from left to right.
fn chain_terms(nodes: &[Node], is_link: &[bool], last: Node) -> Vec<Id> {
    let (mut terms, mut waiting) = (Vec::new(), last.operands().rev().collect::<Vec<_>>());
    while let Some(id) = waiting.pop() {
        match is_link[id.index()] {
            true => waiting.extend(nodes[id.index()].operands().rev()),
            false => terms.push(id),
        }
    }
    terms
}

/// Orders `code` depth first, with the operand that needs the most registers first (Sethi and Ullman's rule).
fn depth_first(code: &[Instruction]) -> Vec<Instruction> {
    let mut needs: Vec<u32> = Vec::with_capacity(code.len());
    for instruction in code {
        let most = instruction.sources().map(|source| needs[source]).max().unwrap_or(0);
        let ties = instruction.sources().filter(|&source| needs[source] == most).count();
        needs.push(most + u32::from(ties != 1));
    }
    let (mut tape, mut places) = (Vec::with_capacity(code.len()), vec![NONE; code.len()]);
    let mut path = vec![code.len() - 1];
    while let Some(&at) = path.last() {
        let waiting = code[at].sources().filter(|&source| places[source] == NONE);
        match waiting.min_by_key(|&source| std::cmp::Reverse(needs[source])) {
            Some(source) => path.push(source),
            None => {
                places[at] = tape.len() as u32;
                tape.push(code[at].map(|source| places[source]));
                path.pop();
            }
        }
    }
    tape
}

/// Marks the instructions that reach the result only through `min` and `max`, whose signs follow from signs.
fn mark_signs(tape: &mut [Instruction]) {
    let mut value_matters = vec![false; tape.len()];
    for (at, instruction) in tape.iter_mut().enumerate().rev() {
        if !value_matters[at] && matches!(instruction.op(), Op::Binary(Binary::Min | Binary::Max)) {
            instruction.head |= SIGN_ONLY;
        } else {
            instruction.sources().for_each(|source| value_matters[source] = true);
        }
    }
}
