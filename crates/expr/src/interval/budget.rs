//! How much of a tape's work one dispatch may take on.
//!
//! Nothing is read back, so the host plans for the worst: that no tile is decided and no tape shortened.

use warpweft_runtime::{AdapterKind, Gpu};
use warpweft_shaders::expr::shapes::{REGISTERS, THREADS};

use super::tape::{Instruction, Op};
use crate::graph::{Binary, Unary};

/// What a thread does for one item of work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    /// Its share of the GPU's time, in simple instructions of a tape.
    pub(crate) work: u64,
    /// Its own time, in the same instructions, each of which takes a lone thread about 100 ns.
    pub(crate) latency: u64,
    /// The turns of its loops.
    pub(crate) turns: u64,
}

impl Cost {
    /// One instruction, at four points or over one box.
    pub(crate) fn of(instruction: &Instruction) -> Self {
        use {Binary::*, Unary::*};
        // A driver that masks lanes rather than branch goes once round each inner loop, needed or not.
        let (work, turns) = match instruction.op() {
            Op::Input | Op::Binary(Add | Sub | Mul | Min | Max) | Op::Unary(Neg | Abs | Square | Sqrt) => {
                (1, 5)
            }
            Op::Binary(Pow) => (8, 40),
            Op::Binary(Mod | ModEuclid) => (8, 160),
            _ => (4, 20),
        };
        Self { work, latency: work, turns }
    }

    pub(crate) fn of_walk(tape: &[Instruction]) -> Self {
        let (work, turns) =
            tape.iter().map(Self::of).fold((0, 0), |sum, each| (sum.0 + each.work, sum.1 + each.turns));
        Self { work, latency: work, turns }
    }

    pub(crate) fn times(self, count: u64) -> Self {
        Self { work: self.work * count, latency: self.latency * count, turns: self.turns * count }
    }
}

/// The time that one thread should keep within: a tenth of a second.
const LATENCY: u64 = 1 << 20;
/// The time that it must, when its item cannot be cut smaller. Watchdogs allow about two seconds.
const MOST_LATENCY: u64 = 1 << 23;

/// The limits of one device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// The work of all threads in a dispatch: a few tenths of a second on a weak GPU of the kind.
    pub(crate) work: u64,
    /// The turns of one thread's loops. lavapipe silently ends them after 65,535.
    turns: u64,
    /// The bytes that a working buffer should keep within.
    pub(crate) bytes: u64,
    /// The bytes that it must.
    pub(crate) binding: u64,
}

impl Budget {
    pub(crate) fn of(gpu: &Gpu) -> Self {
        let (work, turns) = match gpu.info().kind {
            AdapterKind::Discrete => (1 << 33, u64::MAX),
            AdapterKind::Software => (1 << 32, 60_000),
            _ => (1 << 31, u64::MAX),
        };
        let binding = gpu.capabilities().max_binding_bytes;
        Self { work, turns, bytes: binding.min(gpu.memory_budget() / 16).min(32 << 20), binding }
    }

    /// How many items of this cost one thread may take in a dispatch; `None` if even one is too much.
    pub(crate) fn in_turn(&self, cost: Cost) -> Option<u64> {
        let fits = cost.turns <= self.turns && cost.latency <= MOST_LATENCY;
        fits.then(|| (self.turns / cost.turns).min(LATENCY / cost.latency).max(1))
    }

    /// How many a dispatch may take, when `groups` workgroups of `threads` share them.
    pub(crate) fn items(&self, cost: Cost, threads: u32, groups: u64) -> Option<u64> {
        let by_work = (self.work / (cost.work * u64::from(threads))).max(1);
        Some(by_work.min(self.in_turn(cost)? * groups))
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
        "the formula is too long for this work on {name}; only the CPU can take it"
    ))
    .into()
}
