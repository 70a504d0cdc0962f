//! The small steps between the large kernels.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{
    THREADS,
    frame::{atomic, interface, module, read, write},
};
use crate::{Interface, Shader, params, render, shader::sealed::Sealed};

/// Something to do for each index. The buffers that each binds are listed with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Chore {
    /// Zeroes words: output.
    Clear,
    /// Copies items: input, output.
    Copy,
    /// Takes the items that indices name: input, indices, output.
    Gather,
    /// Copies a count, held to `items`: input, output, and a fault flag that gets the count and `items`.
    CheckCount,
    /// Marks where segments begin: offsets, the number of items, a cleared mask, and a fault flag that gets a bad
    /// offset's index, its value and the number of items.
    MarkOffsets,
    /// Counts the bits of words: input, output.
    CountBits,
    /// Numbers the segment of each index: indices, marks, ranks, output.
    SegmentOf,
    /// Gives each segment its total, or the identity: totals, offsets, marks, ranks, output.
    SpreadTotals,
    /// Turns the starts of runs into their lengths: starts, the number of items, output.
    Lengths,
}

params! {
    /// The parameters of a [`Chore`], of which each uses a few.
    ChoreParams {
        /// The words in an item.
        words: u32,
        /// The number of items, where the indices are of something else.
        items: u32,
        /// Whether a buffer has that number instead.
        items_counted: u32,
        /// The mask's spare bit, which is never set.
        spare: u32,
    }
}

impl Chore {
    /// The indices of one workgroup.
    pub const ITEMS: u32 = 4 * THREADS;
}

#[derive(Template)]
#[template(path = "primitives/common/chores.wgsl")]
struct Text {
    chore: Chore,
}

impl Sealed for Chore {}

impl Shader for Chore {
    const FAMILY: &'static str = "chore";

    fn label(&self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn interface(&self) -> Interface {
        let (input, indices, output) = (read("input"), read("indices"), write("output"));
        let buffers = match self {
            Self::Clear => vec![output],
            Self::Copy | Self::CountBits => vec![input, output],
            Self::Gather => vec![input, indices, output],
            Self::CheckCount => vec![input, output, write("fault")],
            Self::MarkOffsets => vec![input, read("total"), atomic("output"), atomic("fault")],
            Self::SegmentOf => vec![indices, read("marks"), read("ranks"), output],
            Self::SpreadTotals => vec![input, indices, read("marks"), read("ranks"), output],
            Self::Lengths => vec![input, read("total"), output],
        };
        interface([ChoreParams::interface()], buffers)
    }

    fn body(&self) -> String {
        module(false, [render(&Text { chore: *self })])
    }
}
