//! The shaders of `warpweft-kernels`.
//!
//! Every kernel reads its input through an [`Expr`] or finishes its results with one, which is how elementwise
//! work fuses into it.

mod dtype;
mod expr;
mod map;
mod matmul;
mod ops;
mod output;
mod reduce;
mod rows;
mod select;

pub use dtype::DType;
pub use expr::{Expr, Input, Load, Width};
pub use map::{Map, MapParams, Walk};
pub use matmul::{CooperativeTile, Engine, Matmul, MatmulParams, Operand, Tile};
pub use ops::{Binary, Op, Step, Unary};
pub use reduce::{Lanes, Reduce, ReduceParams, Reduction};
pub use rows::{RowOp, Rows, RowsParams};
pub use select::{IndexSelect, IndexSelectParams};

/// The threads in a workgroup of every kernel but matmul: the most that WebGPU promises.
pub const THREADS: u32 = 256;

/// Declares a shader's fixed parameters once, as a Rust struct and as the fields of the WGSL one.
macro_rules! params {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $scalar:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[$doc])* pub $field: $scalar,)*
        }

        impl $name {
            /// Each field's name and its offset in this struct.
            pub const OFFSETS: &[(&str, usize)] = &[$((stringify!($field), std::mem::offset_of!($name, $field))),*];

            fn interface() -> crate::Interface {
                let params = vec![$(crate::Param { name: stringify!($field).into(), scalar: stringify!($scalar) }),*];
                crate::Interface { params, ..Default::default() }
            }
        }
    };
}
use params;

/// Renders `template`, which writes only to a string and so cannot fail.
fn render(template: &impl askama::Template) -> String {
    template.render().expect("a template formats only numbers and strings")
}
