//! Scans and reductions.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{
    Algebra,
    frame::{atomic, interface, module, read, write},
};
use crate::{Binding, Interface, Needs, Shader, params, render, shader::sealed::Sealed};

/// How a workgroup loads and combines its items.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tile {
    /// The values and their operator.
    pub algebra: Algebra,
    /// The threads in a workgroup: a multiple of 128.
    pub threads: u32,
    /// The runs of each thread.
    pub rounds: u32,
    /// Whether the items begin on 16 bytes, and their bindings end there.
    pub vectors: bool,
    /// Whether to use subgroup operations.
    pub subgroups: bool,
    /// Whether a mask, `marks`, says where segments begin.
    pub segmented: bool,
    /// Whether the input is bare keys, for [`Algebra::Best`] to pair with their indices.
    pub lifted: bool,
}

#[derive(Template)]
#[template(path = "primitives/scan/tile.wgsl")]
struct Loader<'a> {
    tile: &'a Tile,
    source: &'static str,
}

impl Tile {
    fn input_words(&self) -> u32 {
        self.algebra.words() - u32::from(self.lifted)
    }

    /// The words in a partial sum.
    pub fn sum_words(&self) -> u32 {
        self.algebra.words() + u32::from(self.segmented)
    }

    /// The fewest items that fill whole vectors.
    pub fn run(&self) -> u32 {
        4 >> self.input_words().trailing_zeros().min(2)
    }

    /// The items of one workgroup.
    pub fn items(&self) -> u32 {
        self.threads * self.rounds * self.run()
    }

    /// The workgroup memory that a scan takes, with each variable rounded up to 16 bytes as WebGPU counts it.
    pub fn workgroup_bytes(&self) -> u32 {
        4 * self.sum_words() * (self.threads + self.threads / 16) + 64
    }

    /// The words of a scan's `state` for `tiles` tiles, which must be zero where there is more than one.
    pub fn state_words(&self, tiles: u64) -> u64 {
        (1 + tiles + tiles.div_ceil(16)) * u64::from(self.spacing())
    }

    /// The words from one published sum to the next: a cache line, or less where that would be 1% of the tile.
    fn spacing(&self) -> u32 {
        let room = if self.items() * self.algebra.words() >= 8192 { 32 } else { 8 };
        (2 * self.sum_words()).next_multiple_of(room)
    }

    fn element(&self) -> &'static str {
        if self.vectors { "vec4<u32>" } else { "u32" }
    }

    fn needs(&self) -> Needs {
        Needs { subgroups: self.subgroups, f64: self.algebra.is_wide(), ..Needs::default() }
    }

    fn module(&self, source: &'static str, kernel: String) -> String {
        module(self.subgroups, [kernel, render(&Loader { tile: self, source }), self.algebra.wgsl()])
    }
}

/// A scan. It binds `input` unless in place, `output`, `state`, `carry`, then `marks` if segmented, and `ranks` for
/// totals.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/scan/scan.wgsl")]
pub struct Scan {
    /// The shape of the work.
    pub tile: Tile,
    /// Whether the output holds the input.
    pub in_place: bool,
    /// Whether to store only each segment's total.
    pub totals: bool,
}

params! {
    /// The parameters of [`Scan`].
    ScanParams {
        /// Whether an item's result leaves the item out.
        exclusive: u32,
        /// Which launch this is, of those over one input. Each leaves its sum in `carry`.
        part: u32,
        /// Whether to publish the tiles' totals and do no more.
        rehearse: u32,
        /// Whether tiles go to groups in order of arrival.
        tickets: u32,
        /// How often to read a tile's state again before computing its total.
        patience: u32,
        /// For tests: every tile whose number is a multiple of this publishes nothing.
        stall: u32,
        /// Zero.
        zero: u32,
    }
}

impl Scan {
    fn rounds_apart(&self) -> u32 {
        self.tile.rounds
    }
}

impl Sealed for Scan {}

impl Shader for Scan {
    const FAMILY: &'static str = "scan";

    fn label(&self) -> String {
        format!("{}scan {}", if self.tile.segmented { "segmented " } else { "" }, self.tile.algebra.name())
    }

    fn interface(&self) -> Interface {
        let buffers = [
            (!self.in_place).then(|| Binding::read("input", self.tile.element())),
            Some(Binding::write("output", if self.totals { "u32" } else { self.tile.element() })),
            Some(atomic("state")),
            Some(write("carry")),
            self.tile.segmented.then(|| read("marks")),
            self.totals.then(|| read("ranks")),
        ];
        Interface {
            needs: self.tile.needs(),
            ..interface([ScanParams::interface()], buffers.into_iter().flatten())
        }
    }

    fn body(&self) -> String {
        self.tile.module(if self.in_place { "output" } else { "input" }, render(self))
    }

    fn has_foreign_code(&self) -> bool {
        self.tile.algebra.is_foreign()
    }
}

/// One level of a reduction: a value for each tile. It binds `input` and `output`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/scan/reduce.wgsl")]
pub struct Reduce {
    /// The shape of the work.
    pub tile: Tile,
}

params! {
    /// The parameters of [`Reduce`].
    ReduceParams {
        /// The leading words of each result to leave out.
        skip: u32,
        /// For [`Algebra::Best`], whether the largest key is best.
        largest: u32,
    }
}

impl Reduce {
    /// Built-in operators commute, so a thread may fold its rounds into one before any lanes meet.
    fn rounds_apart(&self) -> u32 {
        if self.tile.algebra.is_foreign() { self.tile.rounds } else { 1 }
    }
}

impl Sealed for Reduce {}

impl Shader for Reduce {
    const FAMILY: &'static str = "reduce_tiles";

    fn label(&self) -> String {
        format!("reduce {}", self.tile.algebra.name())
    }

    fn interface(&self) -> Interface {
        let buffers = [Binding::read("input", self.tile.element()), write("output")];
        Interface { needs: self.tile.needs(), ..interface([ReduceParams::interface()], buffers) }
    }

    fn body(&self) -> String {
        self.tile.module("input", render(self))
    }

    fn has_foreign_code(&self) -> bool {
        self.tile.algebra.is_foreign()
    }
}
