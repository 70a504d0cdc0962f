//! Bringing columns to bindings, a chunk at a time.

use warpweft_runtime::{
    Buffer, Gpu,
    internal::{binding_lead, pieces, whole_bytes},
};
use warpweft_shaders::viz::{ColumnParams, Element};

use super::Device;
use crate::{
    Data, Result,
    data::{Source, for_each_part, runs},
};

/// The most rows in a chunk, so that a shader's byte offsets and counts stay within 32 bits.
pub(super) const MOST_ROWS: u64 = 1 << 28;
/// The most bytes of one column that are uploaded at a time.
const UPLOAD_BYTES: u64 = 16 << 20;

/// A chunk of a column.
#[derive(Clone)]
pub(super) struct Bound {
    pub(super) buffer: Buffer<u8>,
    pub(super) params: ColumnParams,
    pub(super) len: u32,
}

/// Takes the number of a chunk's first row, and its columns.
pub(super) type Take<'t> = &'t mut dyn FnMut(&mut Device, u64, &[Bound]) -> Result<()>;

/// Whether `data` is on `gpu`, or small enough to be left there.
pub(crate) fn belongs_on(gpu: &Gpu, data: &Data) -> bool {
    let Source::Buffer(_, buffer) = &data.0 else { return false };
    buffer.gpu().map_or(whole_bytes(buffer) <= gpu.memory_budget() / 4, |own| own == *gpu)
}

impl Device {
    /// Shows all rows of `columns` to `take` in order, at most `most` at a time, and counts them.
    pub(super) fn feed(&mut self, columns: &[&Data], most: u64, take: Take) -> Result<u64> {
        let gpu = self.gpu.clone();
        let upload_bytes =
            UPLOAD_BYTES.min(gpu.memory_budget() / 16).min(gpu.capabilities().max_binding_bytes / 2);
        for_each_part(columns, &mut |rows, parts| {
            let (mut resident, mut step) = (Vec::new(), most);
            for part in parts {
                match (&part.0, part.element().map_or(1, Element::size) as u64) {
                    (Source::Indices(_), _) => {}
                    (Source::Buffer(_, buffer), size) if belongs_on(&gpu, part) => {
                        resident.push((buffer, size))
                    }
                    (_, size) => step = step.min((upload_bytes / size).max(1)),
                }
            }
            for run in
                pieces(&gpu, rows.end - rows.start, resident)?.into_iter().flat_map(|piece| runs(piece, step))
            {
                let len = (run.end - run.start) as u32;
                let bound = parts.iter().map(|part| self.bind(&part.part(run.clone())?, len));
                let bound = bound.collect::<Result<Vec<_>>>()?;
                take(self, rows.start + run.start, &bound)?;
            }
            Ok(())
        })
    }

    /// `data` is no stream, and fits a binding.
    pub(super) fn bind(&mut self, data: &Data, len: u32) -> Result<Bound> {
        let (element, buffer) = match &data.0 {
            Source::Indices(first) => {
                let params = ColumnParams {
                    kind: Element::Index as u32,
                    at: *first as u32,
                    high: (first >> 32) as u32,
                };
                return Ok(Bound { buffer: self.blank.clone(), params, len });
            }
            Source::Slice(element, bytes) => (element, self.upload(bytes)?),
            Source::Buffer(element, buffer) if belongs_on(&self.gpu, data) => (element, buffer.clone()),
            // One that only another device has is refused by the launch.
            Source::Buffer(element, buffer) => match buffer.host_view()? {
                Some(bytes) => (element, self.upload(&bytes)?),
                None => (element, buffer.clone()),
            },
            Source::Stream(..) => unreachable!("a part is no stream"),
        };
        let at = (binding_lead(&buffer) / element.size() as u64) as u32;
        Ok(Bound { buffer, params: ColumnParams { kind: *element as u32, at, high: 0 }, len })
    }

    /// The buffer of values that this painter made.
    pub(super) fn own(&self, values: &Data) -> Result<Buffer<f64>> {
        let Source::Buffer(Element::F64, buffer) = &values.0 else {
            unreachable!("a grid is a buffer of doubles")
        };
        Ok(buffer.cast()?)
    }
}
