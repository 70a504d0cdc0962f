//! The shaders of plots, and the numbers that they share with the host.
//!
//! Types of element, reductions and scales are parameters, so all plots together need a few pipelines. Values are
//! doubles throughout, worked on as integers (`viz/common/number.wgsl`).

mod aggregate;
pub(crate) mod keys;
mod paint;

pub use aggregate::*;
pub use paint::*;

use crate::{Interface, Param, Variant, params};

/// The type of a column's elements. The two low bits are the logarithm of the size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are named as in Rust")]
pub enum Element {
    U8 = 0,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16 = 9,
    F32,
    F64,
    Bf16 = 13,
    /// The element's own index, which takes no memory.
    Index = 16,
}

impl Element {
    /// The size in bytes.
    pub const fn size(self) -> usize {
        1 << (self as u32 & 3)
    }
}

/// Gives each enum the number by which shaders know its variants. A template cannot cast.
macro_rules! coded {
    ($($name:ident),*) => {$(
        impl $name {
            const fn code(self) -> u32 {
                self as u32
            }
        }
    )*};
}
coded!(Element, Reduction, Norm, MarkKind, InkKind);

params! {
    /// Where a column is in its binding.
    ColumnParams {
        /// An [`Element`].
        kind: u32,
        /// The elements before its first, or the low word of the first index.
        at: u32,
        /// The high word of the first index.
        high: u32,
    }
}

params! {
    /// An axis, cut into bins.
    AxisParams {
        /// The low word of the f64 at its low end.
        low0: u32,
        /// The high word.
        low1: u32,
        /// How many bins, or pixels, it has.
        bins: u32,
        /// Whether it is logarithmic.
        log: u32,
        /// Whether values fall from left to right, or from top to bottom.
        flip: u32,
        /// Times 2^`exponent`, the bins in a unit, or in a binade.
        scale: f32,
        /// See `scale`.
        exponent: i32,
        /// The most bins by which a computed place is wrong.
        slack: f32,
        /// Where its edges begin in their table.
        edges: u32,
        /// For columns of f32: a value near the low end.
        origin: f32,
        /// The place of `origin`.
        offset: f32,
        /// The bins in a unit.
        single_scale: f32,
        /// A distance from `origin` that is out of view.
        bound: f32,
    }
}

/// Joins groups of parameters, in order. A group's name, if it has one, goes before the names of its fields.
fn joined(groups: impl IntoIterator<Item = (&'static str, Interface)>) -> Vec<Param> {
    let named = |(group, interface): (&'static str, Interface)| {
        interface.params.into_iter().map(move |param| match group {
            "" => param,
            _ => Param { name: format!("{group}_{}", param.name).into(), ..param },
        })
    };
    groups.into_iter().flat_map(named).collect()
}

/// The WGSL form of [`AxisParams`], and functions that gather the groups `x` and `y` into one.
fn axes() -> String {
    let params = AxisParams::interface().params;
    let list = |field: &dyn Fn(&Param) -> String| params.iter().map(field).collect::<Vec<_>>().join(", ");
    let getters = ["x", "y"].map(|axis| {
        format!(
            "fn {axis}_axis() -> Axis {{ return Axis({}); }}",
            list(&|param| format!("p.{axis}_{}", param.name))
        )
    });
    format!(
        "struct Axis {{ {} }}\n{}",
        list(&|param| format!("{}: {}", param.name, param.scalar)),
        getters.join("\n")
    )
}

/// Makes a template's struct a shader, given its groups of parameters and its bindings.
macro_rules! shader {
    ($name:ident, $family:literal, [$($group:literal: $params:ident),*], [$($access:ident $binding:literal: $element:literal),*]) => {
        impl crate::shader::sealed::Sealed for $name {}

        impl crate::Shader for $name {
            const FAMILY: &'static str = $family;

            fn label(&self) -> String {
                $family.replace('_', " ")
            }

            fn interface(&self) -> crate::Interface {
                crate::Interface {
                    params: super::joined([$(($group, $params::interface())),*]),
                    bindings: vec![$(crate::Binding::$access($binding, $element)),*],
                    ..Default::default()
                }
            }

            fn body(&self) -> String {
                crate::render(self)
            }
        }
    };
}
use shader;

/// Every shader of plots.
pub fn variants() -> Vec<Variant> {
    let tallies = [(true, false), (true, true), (false, false), (false, true)];
    let others = [
        Variant::of(&Survey),
        Variant::of(&Extent),
        Variant::of(&Cells),
        Variant::of(&Settle),
        Variant::of(&Strips),
        Variant::of(&Links),
        Variant::of(&Path),
        Variant::of(&Strokes),
        Variant::of(&Contours),
        Variant::of(&Quantiles),
        Variant::of(&Shade),
        Variant::of(&Dots),
        Variant::of(&Marks),
        Variant::of(&Ink),
    ];
    tallies.iter().map(|&(singles, valued)| Variant::of(&Tally { singles, valued })).chain(others).collect()
}
