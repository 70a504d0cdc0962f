//! The WGSL of Warpweft, each template behind a typed struct.
//!
//! A [`Shader`] is a small value that names one variant of a template. It is at once the key under which
//! the runtime keeps the pipeline, the recipe from which [`rebuild`] makes it again, and the source
//! of the text. Sizes and scalars are never part of it: they are parameters, so a new shape is no new shader.
//!
//! A template holds only functions. Its `enable` lines, parameter struct and bindings are written by
//! [`assemble`] from its [`Interface`], so Rust and WGSL cannot disagree about them.
//!
//! ```
//! # #[cfg(feature = "kernels")] {
//! use warpweft_shaders::{Target, Variant, kernels::*};
//!
//! let steps = [Step { op: Op::Index(0), dtype: DType::U32 }].into_iter().collect();
//! let expr = Expr { steps, inputs: Default::default(), scalars: 1, width: Width::Four };
//! let count_up = Map { expr, walk: Walk::Linear(1), out_rank: 0, f16: false };
//! assert!(Variant::of(&count_up).wgsl(Target::default()).contains("fn main("));
//! # }
//! ```
//!
//! This crate serves Warpweft's other crates, and its API changes with them.
#![cfg_attr(
    not(any(feature = "expr", feature = "kernels", feature = "primitives", feature = "viz")),
    allow(dead_code, reason = "the folders of shaders use it")
)]

#[cfg(feature = "expr")]
pub mod expr;
mod interface;
#[cfg(feature = "kernels")]
pub mod kernels;
mod keys;
pub mod math;
#[cfg(feature = "primitives")]
pub mod primitives;
mod shader;
#[cfg(feature = "templates")]
mod template;
#[cfg(feature = "viz")]
pub mod viz;

pub use interface::{Binding, Interface, Needs, Param, Target, assemble};
pub use keys::rebuild;
pub use shader::{Shader, Variant};
#[cfg(feature = "templates")]
#[allow(unused_imports, reason = "not every folder of shaders uses both")]
use template::{params, render};

/// The render shader that copies a picture from a buffer to a texture. It is a whole module.
pub const PRESENT: &str = include_str!("../wgsl/common/present.wgsl");
