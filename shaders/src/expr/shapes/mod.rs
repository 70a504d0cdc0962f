//! The shaders of intervals and implicit shapes, and the numbers that they share with the host.

mod boxes;
mod distance;
mod tiles;

pub use boxes::{Boxes, BoxesParams};
pub use distance::{Distance, DistanceParams};
pub use tiles::{LatticeParams, Prune, PruneParams, Sample, SampleParams};

use crate::{Binding, Interface};

/// The opcode that reads the input whose number is its first operand, less [`CONSTANT`].
pub const INPUT: u32 = super::OPCODES;
/// Set beside an opcode where nothing but the sign of the instruction's result reaches the formula's.
pub const SIGN_ONLY: u32 = 1 << 7;
/// Set in an operand that is a place in the table of constants.
pub const CONSTANT: u32 = 1 << 31;
/// Set in the length of a tape that needs more than [`REGISTERS`].
pub const WIDE: u32 = 1 << 31;
/// No place, register or table.
pub const NONE: u32 = u32::MAX;
/// An interval's flag for "may be NaN, or at a pole".
pub const UNDEFINED: u32 = 1;
/// An interval's flag for "may jump, or have a pole".
pub const DISCONTINUOUS: u32 = 2;
/// The threads in a workgroup whose threads each walk a tape.
pub const THREADS: u32 = 64;
/// The registers of each in workgroup memory, which fill the 16 KiB that WebGPU promises.
pub const REGISTERS: u32 = 16;
/// The words that must be zero before the first level of [`Prune`].
pub const COUNTERS: u32 = 16;
/// How finely the edge of a pixel is divided to tell a crossing from a pole.
pub const FINEST_PARTS: u32 = 1 << 14;
/// The most parts of one edge that are looked at.
pub const EDGE_STEPS: u32 = 32;
/// How finely the step of a ray is divided to place a surface: a power of four.
pub const STEP_PARTS: u32 = 64;

const _: () = assert!(INPUT < SIGN_ONLY);

fn interface(params: Interface, bindings: impl IntoIterator<Item = Binding>) -> Interface {
    Interface { bindings: bindings.into_iter().collect(), ..params }
}

fn formula() -> [Binding; 2] {
    [Binding::read("program", "vec4<u32>"), Binding::read("constants", "vec4<f32>")]
}
