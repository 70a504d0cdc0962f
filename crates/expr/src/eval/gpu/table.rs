//! Telling a shader where each variable's values are.

use warpweft_runtime::Buffer;
use warpweft_shaders::expr::{ENTRY_WORDS, Source};

use crate::eval::inputs::{Bound, Input};

/// The variables of one run, laid out for a shader.
pub(super) struct Table {
    pub(super) sources: Vec<Source>,
    /// The entries that `points.wgsl` describes.
    pub(super) words: Vec<u32>,
    /// The columns that have a binding each.
    pub(super) bound: Vec<Buffer<f32>>,
    /// The columns that are copied, one after another, into the binding after those.
    pub(super) packed: Vec<Buffer<f32>>,
    /// Parameters in buffers, each with the word that it is copied to.
    pub(super) cells: Vec<(Buffer<f32>, u64)>,
}

impl Table {
    /// For a shader that binds up to `bindings` columns.
    pub(super) fn new(inputs: &Bound<f32>, bindings: u32) -> Self {
        let columns = inputs.variables.iter().filter(|input| matches!(input, Input::Column(_))).count();
        let direct = if columns > bindings as usize { bindings as usize - 1 } else { columns };
        let mut words = vec![0; inputs.variables.len().max(1) * ENTRY_WORDS];
        let (mut sources, mut bound, mut packed, mut cells) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (input, entry) in inputs.variables.iter().zip(words.chunks_mut(ENTRY_WORDS)) {
            let source = match input {
                Input::Parameter(value) => {
                    entry[1] = value.to_bits();
                    Source::Parameter
                }
                Input::Cell(cell) => {
                    cells.push((cell.clone(), (sources.len() * ENTRY_WORDS + 1) as u64));
                    Source::Parameter
                }
                Input::Axis(axis, stride) => {
                    entry[1..9].copy_from_slice(&axis.words(*stride));
                    Source::Axis
                }
                Input::Column(column) => {
                    let binding = bound.len();
                    entry[1] = packed.len() as u32;
                    if binding < direct { &mut bound } else { &mut packed }.push(column.clone());
                    Source::Column(binding as u32)
                }
            };
            entry[0] = source.code();
            sources.push(source);
        }
        Self { sources, words, bound, packed, cells }
    }
}
