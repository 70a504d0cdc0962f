//! The matrix product: one frame, two loaders, and an engine between them and the epilogue.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{
    DType, Expr, Quantization, SlideParams, Width, library::Library, output::Output, quantization::Planes,
};
use crate::{Binding, Interface, Param, Shader, params, render, shader::sealed::Sealed};

/// How a workgroup of plain threads divides its tile. Sizes are powers of two, and at least 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tile {
    /// The rows of the tile.
    pub m: u32,
    /// Its columns.
    pub n: u32,
    /// The depth of the slabs staged at each step.
    pub k: u32,
    /// The rows that one thread accumulates.
    pub thread_m: u32,
    /// The columns that it does.
    pub thread_n: u32,
    /// How many sets of threads share the depth of a slab, to keep a small tile's workgroup full.
    pub slices: u32,
}

/// How a workgroup of subgroups with matrix units divides its tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CooperativeTile {
    /// The side of the hardware's matrices.
    pub size: u32,
    /// The lanes of a subgroup.
    pub lanes: u32,
    /// The subgroups down and across the tile.
    pub subgroups: [u32; 2],
    /// The hardware matrices down and across each subgroup's share.
    pub fragments: [u32; 2],
    /// The depth of the slabs staged at each step.
    pub k: u32,
    /// Whether the next slabs are fetched into registers during a step.
    pub prefetch: bool,
    /// Whether slabs are arrays of vectors, which stage faster. Metal loads matrices only from scalars.
    pub vector_slabs: bool,
}

/// What multiplies the staged slabs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Engine {
    /// Register tiles, for any type on any device.
    Registers(Tile),
    /// Cooperative matrices, for f16 operands that load as vectors.
    Cooperative(CooperativeTile),
}

impl Engine {
    /// The rows and columns of a workgroup's tile, and the depth of a step.
    pub const fn extent(&self) -> [u32; 3] {
        match *self {
            Self::Registers(Tile { m, n, k, .. }) => [m, n, k],
            Self::Cooperative(CooperativeTile { size, subgroups, fragments, k, .. }) => {
                [size * subgroups[0] * fragments[0], size * subgroups[1] * fragments[1], k]
            }
        }
    }

    /// The threads of a workgroup.
    pub const fn threads(&self) -> u32 {
        match *self {
            Self::Registers(tile) => tile.m / tile.thread_m * (tile.n / tile.thread_n) * tile.slices,
            Self::Cooperative(tile) => tile.subgroups[0] * tile.subgroups[1] * tile.lanes,
        }
    }

    /// The elements that a thread loads at once.
    pub const fn vector(&self) -> u32 {
        if matches!(self, Self::Registers(_)) { 4 } else { 8 }
    }

    /// The most workgroup memory that it needs, in bytes; twice this for f64.
    pub fn workgroup_bytes(&self) -> u32 {
        let [m, n, k] = self.extent();
        match *self {
            Self::Registers(Tile { slices, .. }) => {
                4 * (k * (m + n + 4)).max(if slices > 1 { slices * m * n } else { 0 })
            }
            Self::Cooperative(CooperativeTile { size, subgroups, .. }) => {
                let slab = |outer: u32| (outer * (k + 8)).max(k * (outer + 8));
                2 * (slab(m) + slab(n)) + 4 * size * size * subgroups[0] * subgroups[1]
            }
        }
    }
}

/// How one factor lies in memory. Its outer axis is M for the left factor and N for the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operand {
    /// Its element type.
    pub dtype: DType,
    /// Whether a thread's elements run along K rather than along the outer axis.
    pub along_k: bool,
    /// Whether they are one aligned vector. Its offset and strides then count vectors, not elements.
    pub vector: bool,
}

/// A batched matrix product whose results pass through an [`Expr`], at their flat index in the output.
///
/// It binds `out`, `a`, `b` and then the epilogue's inputs. After [`MatmulParams`] come, for each batch axis,
/// its size and its strides in `a`, `b` and `out`, and then the epilogue's parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/matmul/frame.wgsl")]
pub struct Matmul {
    /// What multiplies.
    pub engine: Engine,
    /// The left factor.
    pub a: Operand,
    /// The right factor.
    pub b: Operand,
    /// Whether the right factor is the patches of images, which load as vectors along K. [`SlideParams`] and the
    /// distance between images of the output then follow [`MatmulParams`], `b_stride` is the vectors between two
    /// pixels, and `b_k_stride` those of one tap.
    pub patches: bool,
    /// Set where the right factor is rows of planes, of which `b_stride` is the words in one. Its [`Operand`] is then what
    /// they are decoded to, as vectors along K.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantization: Option<Quantization>,
    /// Whether K is a whole number of steps, so that no load needs a mask. For patches, whether the channels are.
    pub whole_steps: bool,
    /// The number of batch axes.
    pub batch_rank: u8,
    /// What becomes of the products, whose type is also the accumulators'.
    pub epilogue: Expr,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// The fixed parameters of [`Matmul`].
    MatmulParams {
        /// The rows of the result.
        m: u32,
        /// Its columns.
        n: u32,
        /// The length of the sums; at least 1.
        k: u32,
        /// The part of K that one workgroup sums: a whole number of steps.
        chunk: u32,
        /// The number of parts.
        splits: u32,
        /// The distance in `out` between the results of two parts.
        split_stride: u32,
        /// The offset of the first element of `a`.
        a_first: u32,
        /// Its stride along M.
        a_stride: u32,
        /// Its stride along K.
        a_k_stride: u32,
        /// The offset of the first element of `b`.
        b_first: u32,
        /// Its stride along N.
        b_stride: u32,
        /// Its stride along K.
        b_k_stride: u32,
        /// The distance between rows of `out`.
        out_stride: u32,
    }
}

#[derive(Template)]
#[template(path = "kernels/matmul/loader.wgsl")]
struct Loader {
    name: &'static str,
    /// The parameter that holds the size of the outer axis.
    size: &'static str,
    operand: Operand,
    /// The tile's extent along that axis.
    outer: u32,
    depth: u32,
    vector: u32,
    threads: u32,
    whole_steps: bool,
    patches: bool,
    quantized: bool,
}

impl Loader {
    /// The vectors in a slab.
    fn slab(&self) -> u32 {
        self.outer * self.depth / self.vector
    }

    /// The vectors that each thread loads.
    fn loads(&self) -> u32 {
        self.slab().div_ceil(self.threads)
    }

    fn element(&self) -> &'static str {
        match self.operand.vector {
            _ if self.quantized => "u32",
            true if self.vector == 8 => "vec4<u32>",
            true => self.operand.dtype.stored(Width::Four),
            false => self.operand.dtype.stored(Width::One),
        }
    }

    /// The type in which a load waits to be staged. Packed halves stay packed, so nothing waits for them early.
    fn held(&self) -> &'static str {
        match self.operand.vector {
            _ if self.quantized => "Run",
            true => self.element(),
            false => self.operand.dtype.register(Width::Four),
        }
    }
}

#[derive(Template)]
#[template(path = "kernels/matmul/registers.wgsl")]
struct Registers<'a> {
    tile: Tile,
    loaders: &'a [Loader; 2],
    words: u32,
    float: bool,
    /// Whether the epilogue reads memory, four elements at a time.
    loads_to_finish: bool,
}

impl Registers<'_> {
    /// Which row of a thread's `column` of quads is added to at `turn`. Going down and up keeps an operand from each to the next.
    fn visited(&self, column: u32, turn: u32) -> u32 {
        if column.is_multiple_of(2) { turn } else { self.tile.thread_m - 1 - turn }
    }
}

#[derive(Template)]
#[template(path = "kernels/matmul/cooperative.wgsl")]
struct Cooperative<'a> {
    tile: CooperativeTile,
    down: u32,
    across: u32,
    loaders: &'a [Loader; 2],
}

impl Matmul {
    fn output(&self) -> Output {
        Output::new(self.epilogue.dtype(), self.epilogue.width, self.f16)
    }

    fn loaders(&self) -> [Loader; 2] {
        let ([m, n, depth], vector, threads) =
            (self.engine.extent(), self.engine.vector(), self.engine.threads());
        let whole_steps = self.whole_steps;
        [("a", "p.m", self.a, m), ("b", "p.n", self.b, n)].map(|(name, size, operand, outer)| Loader {
            name,
            size,
            operand,
            outer,
            depth,
            vector,
            threads,
            whole_steps,
            patches: self.patches && name == "b",
            quantized: self.quantization.is_some() && name == "b",
        })
    }
}

impl Sealed for Matmul {}

impl Shader for Matmul {
    const FAMILY: &'static str = "matmul";

    fn label(&self) -> String {
        let [m, n, k] = self.engine.extent();
        let engine = if matches!(self.engine, Engine::Cooperative(_)) { " cooperative" } else { "" };
        let name = if self.patches { "convolution" } else { "matmul" };
        let weights = self.quantization.map(|format| format!(" by {format}")).unwrap_or_default();
        format!("{name} {}{weights}{engine} {m}x{n}x{k}{}", self.a.dtype, self.epilogue.summary())
    }

    fn matrix_units(&self) -> Option<[u32; 2]> {
        if let Engine::Cooperative(tile) = self.engine { Some([tile.size, tile.lanes]) } else { None }
    }

    fn interface(&self) -> Interface {
        let mut interface = MatmulParams::interface();
        if self.patches {
            interface.params.extend(SlideParams::interface().params);
            interface.params.push(Param { name: "out_image_stride".into(), scalar: "u32" });
        }
        let fields = (0..self.batch_rank)
            .flat_map(|axis| ["size", "a", "b", "out"].map(|of| format!("batch{axis}_{of}")));
        interface.params.extend(fields.map(|name| Param { name: name.into(), scalar: "u32" }));
        self.output().declare(&mut interface);
        interface.bindings.extend(self.loaders().map(|loader| Binding::read(loader.name, loader.element())));
        self.epilogue.declare("finish", &mut interface);
        if matches!(self.engine, Engine::Cooperative(_)) {
            interface.needs =
                crate::Needs { f16: true, subgroups: true, cooperative_matrix: true, ..interface.needs };
        }
        interface
    }

    fn body(&self) -> String {
        let loaders = &self.loaders();
        let engine = match self.engine {
            Engine::Registers(tile) => render(&Registers {
                tile,
                loaders,
                words: self.engine.workgroup_bytes() / 4,
                float: self.epilogue.product().is_float(),
                loads_to_finish: !self.epilogue.inputs.is_empty() && self.epilogue.width == Width::Four,
            }),
            Engine::Cooperative(tile) => {
                render(&Cooperative { tile, down: tile.fragments[0], across: tile.fragments[1], loaders })
            }
        };
        let epilogue = self.epilogue.source("finish", true);
        Library::link(
            [
                render(self),
                render(&loaders[0]),
                render(&loaders[1]),
                self.quantization
                    .map(|quantization| render(&Planes { quantization, name: "b" }))
                    .unwrap_or_default(),
                engine,
                epilogue,
                render(&self.output()),
            ],
            [&self.epilogue],
        )
    }
}
