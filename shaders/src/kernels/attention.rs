//! Attention that never stores its scores: one frame, and three engines.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{DType, KvFormat, Pairing, Width, entry::Entry, heads, library::Library, output::Output};
use crate::{Binding, Interface, Needs, Param, Shader, params, render, shader::sealed::Sealed};

const SOFTMAX: &str = include_str!("../../wgsl/kernels/attention/softmax.wgsl");

/// How a workgroup of [`Attention`] goes through the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sweep {
    /// With a tile of queries in its threads' registers.
    Registers {
        /// The keys that are staged at each step: a multiple of 4.
        keys: u32,
    },
    /// With a query for each thread, on matrix units. The queries are f16, and the keys and values f16 or 8 bits.
    Cooperative {
        /// The keys that are staged at each step: a multiple of 16.
        keys: u32,
        /// The side of the hardware's matrices, which divides the lanes.
        size: u32,
        /// Whether halves are staged as vectors. Metal loads matrices only from scalars.
        vector_slabs: bool,
        /// Whether a subgroup is one SIMD vector of a CPU, and so needs no barriers. lavapipe would take them for the workgroup's.
        lockstep: bool,
    },
    /// With one query.
    Stream {
        /// How many heads it takes, all of which share their keys.
        heads: u32,
        /// Set where it also writes the query's own key and value into a cache, which is not in 8 bits.
        fresh: Option<Fresh>,
    },
}

/// A token that attention adds to its cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fresh {
    /// How its query and key are turned, if at all.
    pub pairing: Option<Pairing>,
}

/// `softmax(q k^T * scale) v`.
///
/// It binds `out`, `q`, `k`, `v`, a [`Fresh`] token's key and value, and then any mask, position and frequencies. After
/// [`AttentionParams`] come the offset and three strides of each of those three or five, and then the mask's offset and four strides.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/attention/frame.wgsl")]
pub struct Attention {
    /// The engine.
    pub sweep: Sweep,
    /// The threads of a workgroup: a power of two, and at least `lanes`.
    pub threads: u32,
    /// The size of a subgroup, or 1 to use none.
    pub lanes: u32,
    /// The values in a row: a multiple of 8.
    pub width: u32,
    /// How the queries are stored, and the results; not in 8 bits.
    pub queries: KvFormat,
    /// How the keys and values are.
    pub keys: KvFormat,
    /// Whether there is a mask of bools.
    pub masked: bool,
    /// Whether the keys end with those of the queries, which begin at a position that is read from a buffer.
    pub cached: bool,
    /// Whether the keys are split, so that the results are parts for [`Merge`].
    pub partial: bool,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// The fixed parameters of [`Attention`].
    AttentionParams {
        /// The queries of each head.
        queries: u32,
        /// Its keys, or the most that a cache holds.
        keys: u32,
        /// The heads of the queries.
        heads: u32,
        /// How many of them share a head of the keys.
        sharing: u32,
        /// The parts into which the keys are split.
        splits: u32,
        /// 1 to hide later keys, or 0.
        causal: u32,
        /// What products are multiplied by, over ln 2.
        scale: f32,
    }
}

#[derive(Template)]
#[template(path = "kernels/attention/registers.wgsl")]
struct Registers {
    team: u32,
    /// The runs of a row that each member holds.
    each: u32,
    keys: u32,
    loads: u32,
    shuffles: bool,
}

#[derive(Template)]
#[template(path = "kernels/attention/cooperative.wgsl")]
struct Cooperative {
    matrix: String,
    size: u32,
    /// The hardware matrices down a subgroup's queries, and across a row.
    down: u32,
    across: u32,
    width: u32,
    keys: u32,
    loads: u32,
    vector_slabs: bool,
    lockstep: bool,
    converts: bool,
    masked: bool,
}

#[derive(Template)]
#[template(path = "kernels/attention/stream.wgsl")]
struct Stream {
    team: u32,
    heads: u32,
    fresh: Option<Fresh>,
    /// Of the queries and of the keys.
    formats: [KvFormat; 2],
    shuffles: bool,
}

impl Attention {
    /// The widest row: 16 threads with two runs each.
    pub const MAX_WIDTH: u32 = 256;

    /// The threads that share a row, off the matrix units.
    pub fn team(&self) -> u32 {
        let each = if matches!(self.sweep, Sweep::Stream { .. }) { 8 } else { 16 };
        self.width.div_ceil(each).next_power_of_two().max(4)
    }

    /// The queries of one head that a workgroup takes.
    pub fn tile(&self) -> u32 {
        match self.sweep {
            Sweep::Registers { .. } => self.threads / self.team() * 4,
            Sweep::Cooperative { .. } => self.threads,
            Sweep::Stream { .. } => 1,
        }
    }

    /// The workgroup memory that it needs, in bytes.
    pub fn workgroup_bytes(&self) -> u32 {
        let (threads, team) = (self.threads, self.team());
        match self.sweep {
            Sweep::Registers { keys } => {
                8 * keys * self.width.next_multiple_of(8 * team)
                    + if team <= self.lanes { 0 } else { 84 * threads }
            }
            Sweep::Cooperative { keys, size, .. } => {
                4 * keys * (self.width.next_multiple_of(size) + 8) + 128 * threads
            }
            Sweep::Stream { heads, fresh } => {
                32 * threads + 8 * threads / team + fresh.map_or(0, |_| 4 * (heads + 2) * self.width)
            }
        }
    }

    fn fresh(&self) -> Option<Fresh> {
        if let Sweep::Stream { fresh, .. } = self.sweep { fresh } else { None }
    }

    fn inputs(&self) -> impl Iterator<Item = (&'static str, KvFormat)> {
        let Self { queries, keys, .. } = *self;
        let all = [("q", queries), ("k", keys), ("v", keys), ("new_k", queries), ("new_v", queries)];
        all.into_iter().take(if self.fresh().is_some() { 5 } else { 3 })
    }

    fn output(&self) -> Output {
        Output::new(if self.partial { DType::F32 } else { self.queries.dtype() }, Width::Four, self.f16)
    }

    fn engine(&self) -> String {
        let (&Self { width, threads, lanes, masked, .. }, team) = (self, self.team());
        let shuffles = team <= lanes;
        match self.sweep {
            Sweep::Registers { keys } => {
                let each = width.div_ceil(8 * team);
                render(&Registers {
                    team,
                    each,
                    keys,
                    loads: (keys * team * each).div_ceil(threads),
                    shuffles,
                })
            }
            Sweep::Cooperative { keys, size, vector_slabs, lockstep } => render(&Cooperative {
                matrix: format!("coop_mat{size}x{size}"),
                size,
                down: lanes / size,
                across: width.div_ceil(size),
                width,
                keys,
                loads: (keys * width.next_multiple_of(size) / 8).div_ceil(threads),
                vector_slabs,
                lockstep,
                converts: self.keys != KvFormat::F16,
                masked,
            }),
            Sweep::Stream { heads, fresh } => {
                render(&Stream { team, heads, fresh, formats: [self.queries, self.keys], shuffles })
            }
        }
    }
}

impl Sealed for Attention {}

impl Shader for Attention {
    const FAMILY: &'static str = "attention";

    fn label(&self) -> String {
        let engine = match self.sweep {
            Sweep::Registers { keys } => format!("{}x{keys}", self.tile()),
            Sweep::Cooperative { keys, .. } => format!("cooperative {}x{keys}", self.tile()),
            Sweep::Stream { heads, fresh } => {
                format!("stream {heads}x{}{}", self.threads, fresh.map_or("", |_| " append"))
            }
        };
        format!("attention {} {} width {} {engine}", self.queries, self.keys, self.width)
    }

    fn matrix_units(&self) -> Option<[u32; 2]> {
        if let Sweep::Cooperative { size, .. } = self.sweep { Some([size, self.lanes]) } else { None }
    }

    fn interface(&self) -> Interface {
        let (mut interface, cooperative_matrix) =
            (AttentionParams::interface(), self.matrix_units().is_some());
        interface.needs =
            Needs { f16: cooperative_matrix, subgroups: self.lanes > 1, cooperative_matrix, f64: false };
        self.output().declare(&mut interface);
        for input in self.inputs() {
            heads::declare(input, self.fresh().is_some() && matches!(input.0, "k" | "v"), &mut interface);
        }
        if self.masked {
            let fields = ["mask_first", "mask_batch", "mask_head", "mask_query", "mask_key"];
            interface.params.extend(fields.map(|name| Param { name: name.into(), scalar: "u32" }));
            interface.bindings.push(Binding::read("mask", "u32"));
        }
        interface.bindings.extend(self.cached.then(|| Binding::read("position", "u32")));
        interface.bindings.extend(
            self.fresh().and_then(|fresh| fresh.pairing).map(|_| Binding::read("frequencies", "f32")),
        );
        interface
    }

    fn body(&self) -> String {
        Library::link(
            [
                render(self),
                SOFTMAX.into(),
                heads::loaders(self.inputs(), self.width),
                self.engine(),
                render(&Entry { threads: self.threads, lanes: self.lanes }),
                render(&self.output()),
            ],
            [],
        )
    }
}

/// Joins the parts that [`Attention`] leaves where the keys are split. It binds `out` and `parts`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/attention/merge.wgsl")]
pub struct Merge {
    /// How the results are stored; not in 8 bits.
    pub results: KvFormat,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// The parameters of [`Merge`].
    MergeParams {
        /// The quads of all rows.
        count: u32,
        /// Those of one.
        quads: u32,
        /// The parts of each row.
        splits: u32,
    }
}

impl Merge {
    /// The threads of a workgroup: few, since there are few rows.
    pub const THREADS: u32 = 64;

    fn output(&self) -> Output {
        Output::new(self.results.dtype(), Width::Four, self.f16)
    }
}

impl Sealed for Merge {}

impl Shader for Merge {
    const FAMILY: &'static str = "attention_merge";

    fn label(&self) -> String {
        format!("attention merge {}", self.results)
    }

    fn interface(&self) -> Interface {
        let mut interface = MergeParams::interface();
        self.output().declare(&mut interface);
        interface.bindings.push(Binding::read("parts", "vec4<f32>"));
        interface
    }

    fn body(&self) -> String {
        Library::link([render(self), SOFTMAX.into(), render(&self.output())], [])
    }
}
