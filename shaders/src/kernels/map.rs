//! The elementwise kernel.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{DType, Expr, THREADS, library::Library, output::Output};
use crate::{Binding, Interface, Param, Shader, params, render, shader::sealed::Sealed};

/// The order in which a [`Map`] visits its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Walk {
    /// In order, each thread taking this many evaluations.
    Linear(u8),
    /// In tiles of [`Map::TILE_ROWS`] by [`Map::TILE_COLUMNS`], for this input, which is transposed and
    /// [`Load::Staged`](super::Load::Staged).
    Tiled(u8),
    /// In order, with [`Op::Product`](super::Op::Product) the sum of a split matmul's partial results.
    Partials,
}

/// Evaluates an [`Expr`] at every index. It binds `out`, the expression's inputs, and then any partial results.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/map.wgsl")]
pub struct Map {
    /// What to compute.
    pub expr: Expr,
    /// In what order.
    pub walk: Walk,
    /// The axes into which an index is split to find its place in `out`; none where that is contiguous. Their
    /// sizes and strides, outermost first, follow [`MapParams`].
    pub out_rank: u8,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// The parameters of [`Map`], which come before its expression's.
    MapParams {
        /// The number of evaluations: of elements, or of fours.
        count: u32,
        /// The offset of the first element in `out`.
        out_first: u32,
        /// When tiled, the rows of a plane.
        rows: u32,
        /// When tiled, the elements in a row.
        columns: u32,
        /// The number of partial results to sum.
        splits: u32,
    }
}

impl Map {
    /// The rows of a tile.
    pub const TILE_ROWS: u32 = 32;
    /// Its columns.
    pub const TILE_COLUMNS: u32 = 64;

    fn staged_dtype(&self, input: u8) -> DType {
        self.expr.inputs[usize::from(input)].dtype
    }

    fn output(&self) -> Output {
        Output::new(self.expr.dtype(), self.expr.width, self.f16)
    }
}

impl Sealed for Map {}

impl Shader for Map {
    const FAMILY: &'static str = "map";

    fn label(&self) -> String {
        let kind = match self.walk {
            Walk::Linear(_) => "map",
            Walk::Tiled(_) => "transpose",
            Walk::Partials => "matmul finish",
        };
        format!("{kind} {}{}", self.expr.dtype(), self.expr.summary())
    }

    fn interface(&self) -> Interface {
        let mut interface = MapParams::interface();
        let fields =
            (0..self.out_rank).flat_map(|axis| ["size", "stride"].map(|of| format!("out_{of}{axis}")));
        interface.params.extend(fields.map(|name| Param { name: name.into(), scalar: "u32" }));
        self.output().declare(&mut interface);
        self.expr.declare("value", &mut interface);
        if self.walk == Walk::Partials {
            interface.bindings.push(Binding::read("partials", self.expr.product().register(self.expr.width)));
        }
        interface
    }

    fn body(&self) -> String {
        Library::link([render(self), self.expr.source("value", true), render(&self.output())], [&self.expr])
    }
}
