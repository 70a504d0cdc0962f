//! Launching sorts of short rows, and the search for the first few values of long ones.

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{SortRows, SortRowsParams};

use crate::{
    DType, Program,
    bind::{output, word},
    map,
    seams::room,
};

/// A long row is cut into spans of so many times what is kept of each, which is then searched again. Longer spans
/// take more stages, and shorter ones more passes.
const SPAN_OVER_KEPT: usize = 8;
const SHORTEST_CUT: usize = 128;

/// A stable sort of each row, which gives the first values and the places that they came from. NaN is the largest value.
#[derive(Clone, Debug)]
pub struct Sorting {
    /// Whole rows.
    pub values: Buffer<u8>,
    /// Their type.
    pub dtype: DType,
    /// The length of a row.
    pub len: usize,
    /// How many of each are wanted: from 1 to all.
    pub keep: usize,
    /// Whether the largest come first.
    pub descending: bool,
}

impl Sorting {
    /// Whether [`Self::run`] takes it. Otherwise it needs a sort of the whole device.
    pub fn suits(&self, gpu: &Gpu) -> bool {
        let has = gpu.capabilities();
        let fits =
            |slots: &&u32| 8 * **slots <= has.max_workgroup_bytes && **slots / 8 <= has.max_workgroup_threads;
        self.dtype.size() == 4
            && (1..=self.len).contains(&self.keep)
            && self.values.len().is_multiple_of(4 * self.len as u64)
            && self.values.len() / 4 <= room(gpu, 4) as u64
            && SortRows::SLOTS.iter().rfind(fits).is_some_and(|&slots| self.span(self.len) <= slots as usize)
    }

    /// The span for rows of `len`.
    fn span(&self, len: usize) -> usize {
        let cut = self.keep.saturating_mul(SPAN_OVER_KEPT).max(SHORTEST_CUT);
        // With so little work, a further dispatch costs more than further stages.
        let least = if self.values.len() / self.len as u64 * (len as u64) < 1 << 21 { 1024 } else { 0 };
        len.clamp(8, cut.max(least)).next_power_of_two()
    }

    /// Records it on `gpu`, and gives the values and the u32 places.
    ///
    /// # Errors
    /// `Error::Invalid` unless it [suits](Self::suits), and the device's own errors.
    pub fn run(&self, gpu: &Gpu) -> Result<[Buffer<u8>; 2]> {
        if !self.suits(gpu) {
            return Err(Error::Invalid(format!("not a sort of short rows: {self:?}")));
        }
        let (rows, mut len) = (self.values.len() as usize / 4 / self.len, self.len);
        let whole = Program::of_buffer(self.values.clone(), self.dtype);
        let (mut values, mut order) =
            (map::aligned(gpu, whole.bindable(gpu)?.inputs[0].buffer(), self.dtype)?, None);
        let flip = (u32::from(self.dtype != DType::U32) << 31) ^ if self.descending { u32::MAX } else { 0 };
        loop {
            let span = self.span(len);
            let (spans, slots) = (len.div_ceil(span), SortRows::SLOTS[0].max(span as u32));
            let kept = (spans - 1) * self.keep + self.keep.min(len - (spans - 1) * span);
            let (sorted, places) = (output(rows * kept, self.dtype)?, output(rows * kept, DType::U32)?);
            let mut launch = Launch::default();
            launch.write(&sorted).write(&places).read(&values).read(order.as_ref().unwrap_or(&values));
            launch.params(&SortRowsParams {
                rows: word(rows)?,
                len: word(len)?,
                spans: word(spans)?,
                shift: span.ilog2(),
                keep: word(self.keep)?,
                kept: word(kept)?,
                is_float: self.dtype.is_float().into(),
                flip,
                has_order: order.is_some().into(),
            });
            launch.weigh(u64::from(slots * span.ilog2().pow(2)));
            launch.run(gpu, &SortRows { slots }, (rows * spans).div_ceil(slots as usize / span) as u64)?;
            if spans == 1 {
                return Ok([sorted, places]);
            }
            (values, order, len) = (sorted, Some(places), kept);
        }
    }
}
