//! Finding a home for each value that is needed after it has left the accumulator.
//!
//! A linear scan gives out the registers. When none is free, the value whose last use is furthest lives in a slot
//! instead, for all its life: any operand can name a slot, so nothing is ever reloaded. Variables and constants
//! need no slot, since they can be read again.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::schedule::Step;
use crate::graph::{Id, Node};

/// Where a node's value is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Home {
    Nowhere,
    Register(u8),
    Slot(u32),
}

/// The node in the accumulator when the step at `position` begins.
pub(super) fn accumulated(steps: &[Step], position: usize) -> Option<Id> {
    let before = steps[position.checked_sub(1)?];
    (before.segment == steps[position].segment).then_some(before.node)
}

/// The home of each node.
pub(super) fn allocate(nodes: &[Node], steps: &[Step], registers: u8) -> Vec<Home> {
    let mut ends: Vec<Option<usize>> = vec![None; nodes.len()];
    for (position, step) in steps.iter().enumerate() {
        for id in step.operands(nodes).filter(|&id| Some(id) != accumulated(steps, position)) {
            ends[id.index()] = Some(position);
        }
    }
    let computed = steps.iter().enumerate().filter(|(_, step)| step.output.is_none());
    let lives = computed.filter_map(|(start, step)| Some((step.node, start, ends[step.node.index()]?)));

    let mut homes = vec![Home::Nowhere; nodes.len()];
    let mut tenants: Vec<Option<(usize, Id)>> = vec![None; registers.into()];
    for (id, start, end) in lives.clone() {
        if steps[start].segment != steps[end].segment {
            continue;
        }
        let free = tenants.iter().position(|tenant| tenant.is_none_or(|(end, _)| end <= start));
        let furthest =
            || (0..tenants.len()).max_by_key(|&at| tenants[at]).filter(|&at| tenants[at] > Some((end, id)));
        if let Some(register) = free.or_else(furthest) {
            if let (Some((_, evicted)), None) = (tenants[register], free) {
                homes[evicted.index()] = Home::Nowhere;
            }
            (tenants[register], homes[id.index()]) = (Some((end, id)), Home::Register(register as u8));
        }
    }

    let mut slots: BinaryHeap<Reverse<(usize, u32)>> = BinaryHeap::new();
    for (id, start, end) in lives {
        if homes[id.index()] == Home::Nowhere && nodes[id.index()].operands().len() > 0 {
            let free = slots.peek().is_some_and(|Reverse((end, _))| *end <= start);
            let slot =
                free.then(|| slots.pop()).flatten().map_or(slots.len() as u32, |Reverse((_, slot))| slot);
            slots.push(Reverse((end, slot)));
            homes[id.index()] = Home::Slot(slot);
        }
    }
    homes
}
