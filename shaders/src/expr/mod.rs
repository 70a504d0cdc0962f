//! The shaders of `warpweft-expr`, and the ops that they and the CPU share.

mod bytecode;
mod function;
pub(crate) mod keys;
mod op;
mod points;
pub mod shapes;
mod steps;

pub use bytecode::{Action, Instruction, Operand};
pub use function::standalone;
pub use op::{Binary, OPCODES, SELECT, Unary};
pub use points::{Compiled, ENTRY_WORDS, Interpreter, PointParams, Source};
