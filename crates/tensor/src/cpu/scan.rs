//! Running sums of rows.

use warpweft_kernels::DType;
use warpweft_runtime::{Buffer, Result};

use super::{
    gather::on_host,
    number::{Number, with_number},
    output::Output,
    threads::{self, GRAIN},
};

/// The running sums of each `len` values, which are of a widened type. f32 is summed in f64.
pub(crate) fn run(values: &Buffer<u8>, dtype: DType, len: usize) -> Result<Buffer<u8>> {
    with_number!(dtype, scan(values, dtype, len))
}

fn scan<T: Number>(values: &Buffer<u8>, dtype: DType, len: usize) -> Result<Buffer<u8>> {
    let values = &*on_host::<T>(values)?;
    let mut out = Output::new(values.len(), dtype)?;
    threads::for_chunks(out.elements_mut::<T>(), GRAIN.next_multiple_of(len), &|start, out| {
        for (out, row) in out.chunks_exact_mut(len).zip(values[start..].chunks_exact(len)) {
            out.iter_mut().zip(row).fold(T::zeroed().to_total(), |total, (out, value)| {
                let total = total.plus(value.to_total());
                *out = T::from_total(total);
                total
            });
        }
    });
    out.into_buffer()
}
