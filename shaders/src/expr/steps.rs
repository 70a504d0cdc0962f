//! Bytecode as steps that each name their operands, and how closely each must be rounded.

use std::collections::{BTreeMap, HashMap};

use super::{Action, Binary, Instruction, Operand, Unary};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Variable(u32),
    /// The bits of an f32.
    Constant(u32),
    Step(usize),
}

/// An op or a select.
pub(super) struct Step {
    pub(super) action: Action,
    pub(super) terms: Vec<Term>,
}

/// Runs validated `instructions` on names in place of numbers. Gives the steps, and the term of each output.
pub(super) fn trace(instructions: &[Instruction]) -> (Vec<Step>, Vec<Term>) {
    let (mut steps, mut outputs, mut places) = (Vec::new(), BTreeMap::new(), HashMap::new());
    let (mut a, mut held) = (Term::Constant(0), Term::Constant(0));
    for &Instruction { from, action, operand, swapped, to } in instructions {
        a = from.map_or(a, |register| places[&Operand::Register(register)]);
        let b = match operand {
            Operand::Accumulator => a,
            Operand::Constant(bits) => Term::Constant(bits),
            Operand::Variable(index) => Term::Variable(index),
            place => places[&place],
        };
        let mut step = |count: usize| {
            let terms = if swapped { [b, a, held] } else { [a, b, held] };
            steps.push(Step { action, terms: terms[..count].into() });
            Term::Step(steps.len() - 1)
        };
        match action {
            Action::Unary(_) => a = step(1),
            Action::Binary(_) => a = step(2),
            Action::Select => a = step(3),
            Action::Load => a = b,
            Action::Hold => held = b,
            Action::Spill(slot) => drop(places.insert(Operand::Slot(slot), a)),
            Action::Output(output) => drop(outputs.insert(output, a)),
        }
        places.extend(to.map(|register| (Operand::Register(register), a)));
    }
    (steps, outputs.into_values().collect())
}

/// For each step, whether its result must be hidden from a compiler that regroups arithmetic, which would make 0 of
/// `(t - 1.7e9) + 30` at `t = 1.7e9`. A product that is only added is left in sight, to be fused.
pub(super) fn must_be_sealed(steps: &[Step]) -> Vec<bool> {
    use Binary::{Add, Div, Mul, Sub};
    let is_sum = |step: &Step| matches!(step.action, Action::Binary(Add | Sub));
    let is_product =
        |step: &Step| matches!(step.action, Action::Binary(Mul | Div) | Action::Unary(Unary::Square));
    let mut sealed = vec![false; steps.len()];
    for user in steps {
        for term in &user.terms {
            if let Term::Step(index) = *term {
                sealed[index] |= is_sum(&steps[index]) || (is_product(&steps[index]) && !is_sum(user));
            }
        }
    }
    sealed
}

/// For each step, whether nobody could tell if it missed by a unit or two in the last place.
///
/// Correcting the hardware's quotients and roots triples their cost. It matters where the answer could be exact,
/// as in `6 / 3`, or is on its way to a jump or the edge of a domain, as in `floor(x / 0.1)` or `acos(x / r)`.
pub(super) fn may_be_rough(steps: &[Step]) -> Vec<bool> {
    use {Binary::*, Unary::*};
    let mut rounded: Vec<bool> = Vec::with_capacity(steps.len());
    for step in steps {
        let is_rounded = |term: &Term| match *term {
            Term::Variable(_) => false,
            // A short decimal that an f32 holds exactly leaves the low bits clear, and so does a whole number.
            Term::Constant(bits) => bits & 0xff != 0 && f32::from_bits(bits).fract() != 0.0,
            Term::Step(index) => rounded[index],
        };
        rounded.push(match step.action {
            Action::Binary(Add | Sub | Mul | Div) | Action::Unary(Neg | Abs | Square | Sqrt) => {
                step.terms.iter().any(is_rounded)
            }
            action => matches!(action, Action::Unary(Exp | Ln | Sin | Cos | Tanh)),
        });
    }

    let mut watched = vec![false; steps.len()];
    for (index, step) in steps.iter().enumerate().rev() {
        let forgiving = matches!(
            step.action,
            Action::Binary(Add | Sub | Mul | Div | Min | Max)
                | Action::Unary(Neg | Abs | Square | Exp | Sin | Cos | Tanh)
        );
        for term in &step.terms {
            if let Term::Step(operand) = *term {
                watched[operand] |= watched[index] || !forgiving;
            }
        }
    }
    rounded.into_iter().zip(watched).map(|(rounded, watched)| rounded && !watched).collect()
}
