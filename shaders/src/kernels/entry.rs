//! The entry point of kernels whose threads work in teams.

use askama::Template;

#[derive(Template)]
#[template(path = "kernels/entry.wgsl")]
pub(super) struct Entry {
    pub(super) threads: u32,
    /// The size of a subgroup, or 1 to use none.
    pub(super) lanes: u32,
}
