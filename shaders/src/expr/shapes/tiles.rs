//! Pruning a picture's tiles, and sampling them.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::*;
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

params! {
    /// The parameters that come first in [`Prune`] and [`Sample`].
    ///
    /// The point at a column, row and layer is
    /// `origin + column * right + row * down + layer * (step + column * fan_right + row * fan_down)`.
    #[allow(missing_docs, reason = "the vectors are described together")]
    LatticeParams {
        right_x: f32, right_y: f32, right_z: f32,
        down_x: f32, down_y: f32, down_z: f32,
        origin_x: f32, origin_y: f32, origin_z: f32,
        fan_right_x: f32, fan_right_y: f32, fan_right_z: f32,
        fan_down_x: f32, fan_down_y: f32, fan_down_z: f32,
        step_x: f32, step_y: f32, step_z: f32,
        columns: u32, rows: u32, layers: u32,
        /// The row of the picture that is row 0 here.
        top: u32,
        /// The instructions of the whole formula.
        root_len: u32,
        /// [`WIDE`] if the whole formula is.
        root_wide: u32,
    }
}

fn after_lattice(own: Interface) -> Interface {
    Interface { params: [LatticeParams::interface().params, own.params].concat(), ..own }
}

/// Decides or prunes one level of tiles. It binds `program`, `constants`, `arena`, `tiles`, `words` and `scratch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "expr/shapes/prune.wgsl")]
pub struct Prune {
    /// The threads that share a tile.
    pub threads: u32,
}

params! {
    /// The parameters of [`Prune`].
    PruneParams {
        /// The first tile.
        first: u32,
        /// The tile after the last.
        end: u32,
        /// The levels above this one.
        level: u32,
        /// 1 on the last level.
        leaves: u32,
        /// Where this level's entries begin.
        table: u32,
        /// The logarithm of a tile's side.
        shift: u32,
        /// Where the entries of the level above begin.
        parent_table: u32,
        /// The logarithm of a side there.
        parent_shift: u32,
        /// The columns and rows past its own that a tile's tape must serve.
        overlap: u32,
        /// [`SIGN_ONLY`] if values need keep only their signs.
        sign_only: u32,
        /// The instructions that `arena` holds.
        arena_len: u32,
        /// The cells that `scratch` holds; `words` has an eighth as many after its counters.
        scratch_len: u32,
    }
}

impl Prune {
    /// For short tapes.
    pub const SMALL: Self = Self { threads: 64 };
    /// For long ones.
    pub const LARGE: Self = Self { threads: 256 };

    /// The longest tape that needs no `scratch`.
    pub fn near_cells(&self) -> u32 {
        (4 * self.threads).min(512)
    }
}

impl Sealed for Prune {}

impl Shader for Prune {
    const FAMILY: &'static str = "shape_prune";

    fn label(&self) -> String {
        format!("shape prune {}", self.threads)
    }

    fn interface(&self) -> Interface {
        let own = [
            Binding::write("arena", "vec4<u32>"),
            Binding::write("tiles", "vec2<u32>"),
            Binding::write("words", "atomic<u32>"),
            Binding::write("scratch", "vec4<u32>"),
        ];
        interface(after_lattice(PruneParams::interface()), formula().into_iter().chain(own))
    }

    fn body(&self) -> String {
        render(self)
    }
}

/// Samples a lattice with its tiles' tapes. It binds what [`Prune`] does, and then `out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "expr/shapes/sample.wgsl")]
pub enum Sample {
    /// Whether each point is inside.
    Mask,
    /// Where the sign changes between neighbouring points.
    Crossings,
    /// The normal and depth where each column of layers first enters.
    Surface,
}

params! {
    /// The parameters of [`Sample`].
    SampleParams {
        /// The first block.
        first: u32,
        /// The block after the last.
        end: u32,
        /// Where the entries of the smallest tiles begin, or [`NONE`] to use the whole formula everywhere.
        table: u32,
        /// The logarithm of their side.
        shift: u32,
        /// The registers past [`REGISTERS`] in the pass for wide tapes, and 0 in the other.
        spills: u32,
        /// The pixel of the picture that `out` begins with.
        out_start: u32,
        /// The pixels in `out`.
        out_len: u32,
        /// The first layer, where a tile begins.
        first_layer: u32,
        /// The layer after the last.
        end_layer: u32,
        /// The depth of layer 0.
        near: f32,
        /// The depth between layers.
        layer_depth: f32,
    }
}

impl Sample {
    /// The logarithm of the side of the smallest tile that holds whole blocks.
    pub const LEAST_SHIFT: u32 = 4;

    /// The columns and rows that a workgroup takes at a time.
    pub fn block(&self) -> [u32; 2] {
        match self {
            Self::Mask => [16, 16],
            Self::Crossings => [8, 4],
            Self::Surface => [8, 8],
        }
    }
}

impl Sealed for Sample {}

impl Shader for Sample {
    const FAMILY: &'static str = "shape_sample";

    fn label(&self) -> String {
        format!("shape {self:?}").to_lowercase()
    }

    fn interface(&self) -> Interface {
        let own = [
            Binding::read("arena", "vec4<u32>"),
            Binding::read("tiles", "vec2<u32>"),
            Binding::read("words", "u32"),
            Binding::write("scratch", "vec4<f32>"),
            Binding::write("out", if *self == Self::Surface { "vec4<f32>" } else { "f32" }),
        ];
        interface(after_lattice(SampleParams::interface()), formula().into_iter().chain(own))
    }

    fn body(&self) -> String {
        render(self)
    }
}
