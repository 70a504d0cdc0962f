//! How much of a tape's work one dispatch may take on.
//!
//! Nothing is read back, so the host plans for the worst: that no tile is decided and no tape shortened.

use warpweft_runtime::{AdapterKind, Gpu};
use warpweft_shaders::expr::shapes::{REGISTERS, THREADS};

use super::tape::{Instruction, Op};
use crate::graph::{Binary, Unary};

/// What a thread does: its time, in simple instructions, and the turns of its loops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    pub(crate) work: u64,
    pub(crate) turns: u64,
}

impl Cost {
    /// The turns of an instruction that enters none of the interpreter's inner loops. A driver that masks
    /// lanes rather than branch still goes round each of those once.
    pub(crate) const LEAST_TURNS: u64 = 5;
    /// The turns of the longest, a remainder of four pairs of numbers far apart in size.
    pub(crate) const MOST_TURNS: u64 = 56 * Self::LEAST_TURNS;

    /// One walk of `tape`, at four points or over one box.
    pub(crate) fn of_walk(tape: &[Instruction]) -> Self {
        use {Binary::*, Unary::*};
        let each = tape.iter().map(|instruction| match instruction.op() {
            Op::Input | Op::Binary(Add | Sub | Mul | Min | Max) | Op::Unary(Neg | Abs | Square | Sqrt) => {
                (1, 1)
            }
            Op::Binary(Pow) => (8, 8),
            Op::Binary(Mod | ModEuclid) => (8, 56),
            _ => (4, 4),
        });
        let (work, turns) = each.fold((0, 0), |sum, (work, turns)| (sum.0 + work, sum.1 + turns));
        Self { work, turns: turns * Self::LEAST_TURNS }
    }

    pub(crate) fn times(self, count: u64) -> Self {
        Self { work: self.work * count, turns: self.turns * count }
    }
}

/// The limits of one device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// The work of all threads in a dispatch: a few tenths of a second on a weak GPU of the kind.
    pub(crate) work: u64,
    /// The turns of one thread's loops. lavapipe silently ends them after 65,535.
    pub(crate) turns: u64,
    /// The bytes that a working buffer should keep within.
    pub(crate) bytes: u64,
    /// The bytes that it must.
    pub(crate) binding: u64,
}

impl Budget {
    pub(crate) fn of(gpu: &Gpu) -> Self {
        // A lone thread takes about 100 ns an instruction.
        const HARDWARE_TURNS: u64 = 1 << 25;
        let (work, turns) = match gpu.info().kind {
            AdapterKind::Discrete => (1 << 33, HARDWARE_TURNS),
            AdapterKind::Software => (1 << 32, 60_000),
            _ => (1 << 31, HARDWARE_TURNS),
        };
        let binding = gpu.capabilities().max_binding_bytes;
        Self { work, turns, bytes: binding.min(gpu.memory_budget() / 16).min(32 << 20), binding }
    }

    /// How many items a dispatch may take when `groups` workgroups of `threads` share them and each costs a
    /// thread `cost`; `None` if even one is too much.
    pub(crate) fn items(&self, cost: Cost, threads: u32, groups: u64) -> Option<u64> {
        let by_work = (self.work / (cost.work * u64::from(threads))).max(1);
        (cost.turns <= self.turns).then(|| by_work.min((self.turns / cost.turns).saturating_mul(groups)))
    }

    /// How many workgroups can each have `share` vectors of working memory; `None` if not even one.
    pub(crate) fn groups(&self, share: u64) -> Option<u64> {
        (share * 16 <= self.binding).then(|| (self.bytes / (share * 16).max(1)).max(1))
    }
}

/// The registers of a thread that are not in workgroup memory, and the vectors that they take for a workgroup.
pub(crate) fn spills(registers: u32) -> (u32, u64) {
    let spills = registers.saturating_sub(REGISTERS);
    (spills, u64::from(spills) * u64::from(THREADS))
}

/// Cuts `0..len` into runs of at most `step`.
pub(crate) fn runs(len: u64, step: u64) -> impl Iterator<Item = std::ops::Range<u64>> {
    (0..len.div_ceil(step)).map(move |run| run * step..len.min((run * step).saturating_add(step)))
}

/// Why work cannot be captured for a device whose budget it is beyond.
pub(crate) fn too_long(gpu: &Gpu) -> crate::Error {
    let name = &gpu.info().name;
    warpweft_runtime::Error::Limit(format!(
        "the formula is too long for one thread of {name}; only the CPU can take it"
    ))
    .into()
}
