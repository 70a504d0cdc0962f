//! The shaders of `warpweft-expr`, and the ops that they and the CPU share.

mod op;

pub use op::{Binary, OPCODES, SELECT, Unary};
