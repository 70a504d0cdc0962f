//! The shaders that reduce data to a grid.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{AxisParams, ColumnParams, Element, shader};
use crate::params;

/// The elements that [`Survey`] sums up together.
pub const TILE: u32 = 4096;
/// Set in a summary's order where some element is less than the next.
pub const RISES: u32 = 1;
/// Set where some element is greater than the next.
pub const FALLS: u32 = 2;
/// Set in a stage that merges with the running grid.
pub const RESUMES: u32 = 1;
/// Set in a stage that writes the values.
pub const FINISHES: u32 = 2;

/// How the values in one cell become one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`warpweft_viz::Reduce` describes them")]
pub enum Reduction {
    Count,
    Sum,
    Mean,
    Min,
    Max,
    Magnitude,
}

params! {
    /// A run of elements, and which of them are valid.
    RunParams {
        /// How many there are.
        len: u32,
        /// The low word of the least valid key.
        floor0: u32,
        /// The high word.
        floor1: u32,
        /// Whether their order is wanted.
        ordered: u32,
    }
}

/// Writes two vectors for each [`TILE`], a workgroup each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/aggregate/survey.wgsl")]
pub struct Survey;
shader!(Survey, "plot_survey", ["data": ColumnParams, "": RunParams], [read "data_words": "u32", write "tiles": "vec4<u32>"]);

/// Joins the tiles of a [`Survey`] into three vectors: the least and greatest valid number, the first and last
/// element, and then the counts of valid ones and of those under the floor, and the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/aggregate/extent.wgsl")]
pub struct Extent;
shader!(
    Extent, "plot_extent", ["data": ColumnParams, "": RunParams],
    [read "data_words": "u32", read "tiles": "vec4<u32>", write "extent": "vec4<u32>"]
);

params! {
    /// A grid that is built in stages.
    GridParams {
        /// How many cells it has.
        cells: u32,
        /// A [`Reduction`].
        reduce: u32,
        /// [`RESUMES`] and [`FINISHES`].
        stage: u32,
    }
}

params! {
    /// The parameters of [`Cells`].
    CellsParams {
        /// The blocks in a row of the grid.
        across: u32,
        /// The blocks to work on begin here.
        first_block: u32,
        /// And end here.
        end_block: u32,
        /// The cells in a row of the matrix.
        columns: u32,
        /// The row in which the binding's run begins.
        first_row: u32,
        /// The column at which it does.
        first_column: u32,
        /// The row after its last.
        end_row: u32,
        /// The column at which it ends in that last row.
        end_column: u32,
        /// The rows of a window.
        window_rows: u32,
        /// Its columns.
        window_columns: u32,
        /// Which window downwards.
        row_turn: u32,
        /// Which window across.
        column_turn: u32,
    }
}

/// Reduces blocks of a matrix, 256 to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/aggregate/cells.wgsl")]
pub struct Cells;
shader!(
    Cells, "plot_cells", ["data": ColumnParams, "": GridParams, "": CellsParams],
    [read "data_words": "u32", read "starts": "u32", write "running": "vec2<u32>", write "values": "vec2<u32>"]
);

params! {
    /// The layout of a tally.
    CopiesParams {
        /// How many grids it has.
        copies: u32,
        /// The words of a bin.
        words: u32,
    }
}

params! {
    /// The parameters of [`Tally`].
    TallyParams {
        /// How many points there are.
        len: u32,
        /// Whether they have a y.
        planar: u32,
        /// If not zero, their values are categories, each with a plane of the grid.
        categories: u32,
        /// Whether this is the second pass.
        second: u32,
    }
}

/// Drops points into bins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/aggregate/tally.wgsl")]
pub struct Tally {
    /// The coordinates are f32, and the axes linear and within its range.
    pub singles: bool,
    /// The points have values.
    pub valued: bool,
}
shader!(
    Tally, "plot_tally",
    [
        "xs": ColumnParams, "ys": ColumnParams, "vs": ColumnParams, "x": AxisParams, "y": AxisParams,
        "": GridParams, "": CopiesParams, "": TallyParams
    ],
    [
        read "xs_words": "u32", read "ys_words": "u32", read "vs_words": "u32", read "edges": "vec2<u32>",
        write "tally": "atomic<u32>"
    ]
);

impl Tally {
    /// The points that a workgroup takes.
    pub const SPAN: u32 = 8192;
    /// The words before the first grid.
    pub const HEADER: u32 = 32;

    /// The points that a thread loads at once. Only the plainest variant is quick enough to wait for memory.
    fn unrolled(&self) -> u32 {
        if self.singles && !self.valued { 4 } else { 1 }
    }
}

/// Merges a [`Tally`] into a grid, 256 cells to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/aggregate/settle.wgsl")]
pub struct Settle;
shader!(
    Settle, "plot_settle", ["": GridParams, "": CopiesParams],
    [read "tally": "u32", write "running": "vec2<u32>", write "values": "vec2<u32>", write "masked": "vec2<u32>"]
);

params! {
    /// The parameters of [`Strips`].
    StripsParams {
        /// Whether x falls.
        falls: u32,
        /// The low word of the first sample's index.
        start0: u32,
        /// The high word.
        start1: u32,
    }
}

/// Merges a chunk of a line into its strips, a workgroup each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/aggregate/strips.wgsl")]
pub struct Strips;
shader!(
    Strips, "plot_strips", ["xs": ColumnParams, "ys": ColumnParams, "": RunParams, "": StripsParams],
    [
        read "xs_words": "u32", read "ys_words": "u32", read "tiles": "vec4<u32>", read "edges": "vec2<u32>",
        write "strips": "vec2<u32>"
    ]
);
