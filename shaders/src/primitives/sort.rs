//! Radix sort and radix select. Each shader that reads keys takes [`OrderParams`] before its own.

use std::ops::Range;

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{
    DIGITS, Scalar, THREADS,
    frame::{atomic, interface, module, read, write},
};
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

params! {
    /// How keys compare, and which digit is at hand.
    OrderParams {
        /// The bits to invert in the low word of an ordered key.
        flip_low: u32,
        /// The same for the high word.
        flip_high: u32,
        /// The bits of the low word that count.
        mask_low: u32,
        /// The same for the high word.
        mask_high: u32,
        /// The digit's lowest bit.
        shift: u32,
    }
}

/// Keys of `scalar`, and their digits.
pub(super) fn digits(scalar: Scalar) -> String {
    format!("{}\n\n{}", scalar.keys(), include_str!("../../wgsl/primitives/sort/digit.wgsl"))
}

fn value_buffers(values: bool) -> impl Iterator<Item = Binding> {
    [read("values"), write("moved")].into_iter().filter(move |_| values)
}

/// Counts digits. It binds `input`, `state`, and `threshold` if narrowing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/sort/count.wgsl")]
pub struct CountDigits {
    /// The keys' type.
    pub scalar: Scalar,
    /// Whether to count only the keys that may yet be the k-th.
    pub narrowing: bool,
}

params! {
    /// The parameters of [`CountDigits`].
    CountParams {
        /// The keys of one workgroup.
        span: u32,
        /// The digits of each key to count.
        places: u32,
        /// Whether to store each group's counts apart.
        by_tile: u32,
        /// When narrowing, the bits above the digit in the low word.
        higher_low: u32,
        /// The same for the high word.
        higher_high: u32,
    }
}

impl CountDigits {
    /// The keys that a workgroup loads at a time.
    pub const STEP: u32 = 8 * THREADS;
}

impl Sealed for CountDigits {}

impl Shader for CountDigits {
    const FAMILY: &'static str = "count_digits";

    fn label(&self) -> String {
        format!("count digits {}", self.scalar.name())
    }

    fn interface(&self) -> Interface {
        let buffers =
            [read("input"), atomic("state")].into_iter().chain(self.narrowing.then(|| read("threshold")));
        interface([OrderParams::interface(), CountParams::interface()], buffers)
    }

    fn body(&self) -> String {
        module(false, [render(self), digits(self.scalar)])
    }
}

/// Finds one more digit of the k-th key. It binds `input` and `threshold`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/sort/narrow.wgsl")]
pub struct Narrow;

params! {
    /// The parameters of [`Narrow`].
    NarrowParams {
        /// k.
        wanted: u32,
        /// The digit's lowest bit.
        shift: u32,
        /// Whether this is the highest digit.
        begins: u32,
    }
}

impl Narrow {
    fn has_subgroups(&self) -> bool {
        false
    }
}

impl Sealed for Narrow {}

impl Shader for Narrow {
    const FAMILY: &'static str = "narrow";

    fn label(&self) -> String {
        Self::FAMILY.into()
    }

    fn interface(&self) -> Interface {
        interface([NarrowParams::interface()], [read("input"), write("threshold")])
    }

    fn body(&self) -> String {
        module(false, [render(self)])
    }
}

/// The subgroup sizes at which [`Scatter`] ranks by ballots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ballots {
    /// The fewest lanes that there are counters for.
    pub fewest: u32,
    /// The most that the device may use.
    pub most: u32,
    /// Whether the device may use fewer than `fewest`, in which case the shader ranks by barriers.
    pub or_fewer: bool,
}

/// What travels with the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Values {
    /// Nothing.
    None,
    /// One word each.
    Word,
    /// Any number of words each.
    Words,
}

/// One pass of a sort. It binds `input`, `output`, `state`, and `values` and `moved` if there are values.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/sort/scatter.wgsl")]
pub struct Scatter {
    /// The keys' type.
    pub scalar: Scalar,
    /// What travels with them.
    pub values: Values,
    /// The threads in a workgroup: a multiple of 128 from 256 up.
    pub threads: u32,
    /// The keys of each thread. A tile has fewer than 2^16.
    pub rows: u32,
    /// The parts in which the ordered tile passes through workgroup memory. It divides `rows`.
    pub windows: u32,
    /// How to use subgroups, if there are any.
    pub ballots: Option<Ballots>,
}

params! {
    /// The parameters of [`Scatter`].
    ScatterParams {
        /// 0 for a single tile, 1 to look back, 2 to read a table.
        plan: u32,
        /// The number of this pass, which is also where its ticket counter is in `state`.
        place: u32,
        /// Where this pass's counts of all digits are in `state`.
        totals: u32,
        /// Where the tiles' statuses are in `state`.
        statuses: u32,
        /// The low word of a key that sorts last.
        last_low: u32,
        /// Its high word.
        last_high: u32,
        /// The words in a value.
        words: u32,
        /// Whether a key's value is its index.
        indices: u32,
        /// Whether tiles go to groups in order of arrival.
        tickets: u32,
        /// How often to read a tile's status again before counting its digits.
        patience: u32,
        /// For tests: every tile whose number is a multiple of this counts the one before it.
        stall: u32,
    }
}

impl Scatter {
    /// The keys of one workgroup.
    pub fn items(&self) -> u32 {
        self.threads * self.rows
    }

    /// The workgroup memory that it takes, with each variable rounded up to 16 bytes as WebGPU counts it.
    pub fn workgroup_bytes(&self) -> u32 {
        let partial = if self.has_subgroups() { self.threads / 4 } else { DIGITS + 16 };
        4 * (self.memory_words() + DIGITS + 2 * partial + 8)
    }

    fn has_subgroups(&self) -> bool {
        self.ballots.is_some()
    }

    fn has_values(&self) -> bool {
        self.values != Values::None
    }

    fn ranks_by_barriers(&self) -> bool {
        self.ballots.is_none_or(|ballots| ballots.or_fewer)
    }

    fn squads(&self) -> u32 {
        let fewest = self.ballots.map_or(32, |ballots| ballots.fewest);
        self.threads / if self.ranks_by_barriers() { fewest.min(32) } else { fewest }
    }

    fn sharing(&self) -> u32 {
        if self.counters_at() + self.squads() * DIGITS > self.window_words() { 2 } else { 1 }
    }

    fn window_words(&self) -> u32 {
        self.items() / self.windows * self.scalar.words()
    }

    fn counters_at(&self) -> u32 {
        if self.ranks_by_barriers() { self.threads / 32 * DIGITS } else { 0 }
    }

    fn memory_words(&self) -> u32 {
        self.window_words().max(self.counters_at() + self.squads() / self.sharing() * DIGITS)
    }

    /// The rows of `window`, in runs whose loads are issued together.
    fn batches(&self, window: &u32) -> Vec<Range<u32>> {
        let each = self.rows / self.windows;
        let end = (window + 1) * each;
        (window * each..end).step_by(8).map(|first| first..end.min(first + 8)).collect()
    }

    fn value_words(&self) -> &'static str {
        if self.values == Values::Word { "1u" } else { "p.words" }
    }
}

impl Sealed for Scatter {}

impl Shader for Scatter {
    const FAMILY: &'static str = "sort_pass";

    fn label(&self) -> String {
        let what = if self.has_values() { "pairs" } else { "keys" };
        format!("sort {what} {} {}x{}", self.scalar.name(), self.threads, self.rows)
    }

    fn interface(&self) -> Interface {
        let buffers = [read("input"), write("output"), atomic("state")]
            .into_iter()
            .chain(value_buffers(self.has_values()));
        let mut interface = interface([OrderParams::interface(), ScatterParams::interface()], buffers);
        interface.needs.subgroups = self.has_subgroups();
        interface
    }

    fn body(&self) -> String {
        module(self.has_subgroups(), [render(self), digits(self.scalar)])
    }
}

/// Moves keys between the parts of an array that fills several bindings. Its extent is the part written. It binds
/// `input`, `output`, `totals`, and `values` and `moved` if there are values.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/sort/exchange.wgsl")]
pub struct Exchange {
    /// The keys' type.
    pub scalar: Scalar,
    /// Whether they have values.
    pub values: bool,
}

params! {
    /// The parameters of [`Exchange`].
    ExchangeParams {
        /// The part read.
        part: u32,
        /// The number of parts.
        parts: u32,
        /// The words in a value.
        words: u32,
    }
}

impl Exchange {
    fn has_subgroups(&self) -> bool {
        false
    }
}

impl Sealed for Exchange {}

impl Shader for Exchange {
    const FAMILY: &'static str = "exchange";

    fn label(&self) -> String {
        format!("exchange {}", self.scalar.name())
    }

    fn interface(&self) -> Interface {
        let buffers =
            [read("input"), write("output"), read("totals")].into_iter().chain(value_buffers(self.values));
        interface([OrderParams::interface(), ExchangeParams::interface()], buffers)
    }

    fn body(&self) -> String {
        module(false, [render(self), digits(self.scalar)])
    }
}
