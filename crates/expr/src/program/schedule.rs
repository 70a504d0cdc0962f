//! Ordering a formula's nodes so that few values are live at once.
//!
//! The order is depth first, the hungrier operand first, which is the best one for a tree. Derivatives share much,
//! so one rule is added: an op that is the last to need some value runs as soon as it can. That never adds a live
//! value, and it lets a term's slope be finished while its parts are at hand.

use warpweft_shaders::expr::Action;

use super::SEGMENT_COST;
use crate::{
    Formula,
    graph::{Id, Node},
};

/// One thing to do. Each leaves its node's value in the accumulator.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) node: Id,
    /// Writes the node to this output, rather than computing it.
    pub(super) output: Option<u32>,
    pub(super) segment: u32,
}

impl Step {
    /// The values that it reads.
    pub(super) fn operands(self, nodes: &[Node]) -> impl Iterator<Item = Id> {
        let computed = nodes[self.node.index()].operands().filter(move |_| self.output.is_none());
        computed.chain(self.output.map(|_| self.node))
    }
}

/// What computes `node`.
pub(super) fn action(node: Node) -> Action {
    match node {
        Node::Const(_) | Node::Var(_) => Action::Load,
        Node::Unary(op, _) => Action::Unary(op),
        Node::Binary(op, ..) => Action::Binary(op),
        Node::Select(..) => Action::Select,
    }
}

/// The most instructions that one step needs besides its own: a hold, a load and a spill.
const MOVES: u32 = 3;

/// For each node, a list of numbers, all in one allocation.
struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    fn new(nodes: usize, pairs: impl Iterator<Item = (Id, u32)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 2];
        pairs.clone().for_each(|(id, _)| starts[id.index() + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut items = vec![0; starts[nodes + 1] as usize];
        for (id, item) in pairs {
            items[starts[id.index() + 1] as usize] = item;
            starts[id.index() + 1] += 1;
        }
        Self { starts, items }
    }

    fn of(&self, id: Id) -> &[u32] {
        &self.items[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// A constant, or a variable that is read once: an operand of the instruction that uses it.
    Inline,
    Waiting,
    Done,
}

struct Scheduler<'a> {
    nodes: &'a [Node],
    users: Lists,
    outputs: Lists,
    states: Vec<State>,
    /// How many of each node's users are still waiting.
    unserved: Vec<u32>,
    steps: Vec<Step>,
    segment: u32,
    cost: u32,
}

fn distinct_operands(node: Node) -> impl Iterator<Item = Id> + Clone {
    let mut ids = [None; 3];
    for (at, id) in node.operands().enumerate() {
        ids[at] = Some(id).filter(|id| !ids.contains(&Some(*id)));
    }
    ids.into_iter().flatten()
}

pub(super) fn schedule(formula: &Formula) -> Vec<Step> {
    let (nodes, roots) = (formula.nodes(), formula.roots());
    let ids = (0..nodes.len() as u32).map(Id);
    let uses =
        ids.clone().flat_map(|user| distinct_operands(nodes[user.index()]).map(move |id| (id, user.0)));
    let users = Lists::new(nodes.len(), uses);
    let outputs = Lists::new(nodes.len(), roots.iter().copied().zip(0..));
    let state = |id: Id| match nodes[id.index()] {
        _ if !outputs.of(id).is_empty() => State::Waiting,
        Node::Const(_) => State::Inline,
        Node::Var(_) if users.of(id).len() == 1 => State::Inline,
        _ => State::Waiting,
    };
    let (states, unserved) = ids.map(|id| (state(id), users.of(id).len() as u32)).unzip();
    let mut scheduler =
        Scheduler { nodes, users, outputs, states, unserved, steps: Vec::new(), segment: 0, cost: 0 };

    let (needs, mut eager) = (needs(nodes), Vec::new());
    let mut stack: Vec<Id> = roots.iter().rev().copied().collect();
    while let Some(&id) = stack.last() {
        let waiting = nodes[id.index()].operands().filter(|&id| scheduler.is_waiting(id));
        // Of equals the first is taken, so a long sum adds each term as it comes.
        match waiting.rev().max_by_key(|id| needs[id.index()]) {
            Some(operand) => stack.push(operand),
            None => {
                stack.pop();
                if scheduler.is_waiting(id) {
                    scheduler.run(id, &mut eager);
                }
                while let Some(id) = eager.pop() {
                    if scheduler.frees_a_value(id) {
                        scheduler.run(id, &mut eager);
                    }
                }
            }
        }
    }
    scheduler.steps
}

/// The registers that each node would need if nothing were shared: its Sethi-Ullman number.
fn needs(nodes: &[Node]) -> Vec<u32> {
    let mut needs: Vec<u32> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let mut of = [0; 3];
        node.operands().zip(&mut of).for_each(|(id, need)| *need = needs[id.index()]);
        of.sort_unstable();
        let leaf = node.operands().len() == 0;
        needs.push(if leaf { 0 } else { of[2].max(of[1] + 1) });
    }
    needs
}

impl Scheduler<'_> {
    fn is_waiting(&self, id: Id) -> bool {
        self.states[id.index()] == State::Waiting
    }

    fn frees_a_value(&self, id: Id) -> bool {
        let operands = || self.nodes[id.index()].operands();
        self.is_waiting(id)
            && !operands().any(|id| self.is_waiting(id))
            && operands().any(|id| self.states[id.index()] == State::Done && self.unserved[id.index()] == 1)
    }

    /// Schedules `id`, and adds the nodes that may now free a value to `eager`: last, those that can take it from
    /// the accumulator.
    fn run(&mut self, id: Id, eager: &mut Vec<Id>) {
        let node = self.nodes[id.index()];
        self.states[id.index()] = State::Done;
        self.push(id, None, action(node).cost());
        for at in 0..self.outputs.of(id).len() {
            self.push(id, Some(self.outputs.of(id)[at]), 1);
        }
        for operand in distinct_operands(node) {
            self.unserved[operand.index()] -= 1;
            if self.unserved[operand.index()] == 1 {
                eager.extend(
                    self.users.of(operand).iter().map(|&user| Id(user)).find(|&user| self.is_waiting(user)),
                );
            }
        }
        eager.extend(self.users.of(id).iter().rev().map(|&user| Id(user)));
    }

    fn push(&mut self, node: Id, output: Option<u32>, cost: u32) {
        if self.cost + cost + MOVES > SEGMENT_COST {
            (self.segment, self.cost) = (self.segment + 1, 0);
        }
        self.cost += cost + MOVES;
        self.steps.push(Step { node, output, segment: self.segment });
    }
}
