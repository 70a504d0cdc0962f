//! The kernel that sorts short rows.

use askama::Template;
use serde::{Deserialize, Serialize};

use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

/// Sorts each span of each row of 32-bit values, and keeps the first of each span, side by side.
/// It binds `sorted`, `places`, `values` and `order`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/sort_rows.wgsl")]
pub struct SortRows {
    /// The values of a workgroup, one of [`Self::SLOTS`]. Each takes 8 bytes of its memory, and each 8 a thread.
    pub slots: u32,
}

params! {
    /// The parameters of [`SortRows`].
    SortRowsParams {
        /// The number of rows.
        rows: u32,
        /// The values in one.
        len: u32,
        /// Its spans.
        spans: u32,
        /// The log of the length of a span, from 3 to that of the slots.
        shift: u32,
        /// How many of each span are kept.
        keep: u32,
        /// How many of a row are.
        kept: u32,
        /// 1 for floats, whose order is then an i32.
        is_float: u32,
        /// The bits of that order to invert, so that it rises as a u32.
        flip: u32,
        /// 1 to take each place from `order`, which is as long as the values.
        has_order: u32,
    }
}

impl SortRows {
    /// The sizes of a workgroup, of which every device has the first.
    pub const SLOTS: [u32; 2] = [2048, 4096];

    /// The exchanges, and whether each falls, that leave eight values as four rising and four falling.
    #[rustfmt::skip]
    const FIRST_LEVELS: [(u32, u32, bool); 10] = [
        (0, 1, false), (2, 3, false), (0, 2, false), (1, 3, false), (1, 2, false),
        (4, 5, true), (6, 7, true), (4, 6, true), (5, 7, true), (5, 6, true),
    ];
}

impl Sealed for SortRows {}

impl Shader for SortRows {
    const FAMILY: &'static str = "sort_rows";

    fn label(&self) -> String {
        format!("sort rows {}", self.slots)
    }

    fn interface(&self) -> Interface {
        let [sorted, places] = ["sorted", "places"].map(|name| Binding::write(name, "u32"));
        let [values, order] = ["values", "order"].map(|name| Binding::read(name, "u32"));
        Interface { bindings: vec![sorted, places, values, order], ..SortRowsParams::interface() }
    }

    fn body(&self) -> String {
        render(self)
    }
}
