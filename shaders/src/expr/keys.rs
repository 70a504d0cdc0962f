//! Which stored keys of formulas and shapes are sound.

use std::collections::HashSet;

use super::{
    Action, Compiled, Instruction, Interpreter, Operand, Source,
    shapes::{Boxes, Distance, Prune, Sample},
};
use crate::keys::{Rebuilt, parse};

const MOST_COLUMNS: u32 = 32;

pub(crate) fn rebuild(family: &str, key: &str) -> Rebuilt {
    let is_interpreter =
        |it: &Interpreter| (1..=64).contains(&it.registers) && (1..=MOST_COLUMNS).contains(&it.columns);
    parse(family, key, is_interpreter)
        // Reading one has checked it.
        .or_else(|| parse(family, key, |_: &Compiled| true))
        .or_else(|| parse(family, key, |it: &Prune| [Prune::SMALL, Prune::LARGE].contains(it)))
        .or_else(|| parse(family, key, |_: &Boxes| true))
        .or_else(|| parse(family, key, |_: &Distance| true))
        .or_else(|| parse(family, key, |_: &Sample| true))
}

/// Whether the sizes are in range, and every instruction reads only what has been written.
pub(super) fn is_routine(instructions: &[Instruction], sources: &[Source], outputs: u32, lanes: u32) -> bool {
    let mut written = HashSet::new();
    let mut reads_what_is_there = |&Instruction { from, action, operand, to, .. }: &Instruction| {
        let is_there = match operand {
            Operand::Accumulator | Operand::Constant(_) => true,
            Operand::Variable(index) => (index as usize) < sources.len(),
            place => written.contains(&place),
        };
        let is_there = is_there && from.is_none_or(|register| written.contains(&Operand::Register(register)));
        written.extend(to.map(Operand::Register));
        if let Action::Spill(slot) = action {
            written.insert(Operand::Slot(slot));
        }
        is_there
    };
    instructions.len() <= 1 << 14
        && sources.len() <= 256
        && sources.iter().all(|source| !matches!(source, Source::Column(MOST_COLUMNS..)))
        && outputs <= 2048
        && (1..=4).contains(&lanes)
        && instructions.iter().all(&mut reads_what_is_there)
}
