//! Sorting rows.

use warpweft_kernels::DType;
use warpweft_runtime::{Buffer, Result};

use super::{
    gather::on_host,
    number::{Number, with_number},
    output::Output,
    threads::{self, GRAIN},
};
use crate::graph::Ordering;

/// The first values of each sorted row, which are of a widened type, and their places in it.
pub(crate) fn run(values: &Buffer<u8>, dtype: DType, ordering: &Ordering) -> Result<[Buffer<u8>; 2]> {
    with_number!(dtype, sort(values, dtype, ordering))
}

fn sort<T: Number>(values: &Buffer<u8>, dtype: DType, ordering: &Ordering) -> Result<[Buffer<u8>; 2]> {
    let (values, &Ordering { len, keep, descending, .. }) = (&*on_host::<T>(values)?, ordering);
    let count = values.len() / len * keep;
    let (mut sorted, mut places) = (Output::new(count, dtype)?, Output::new(count, DType::U32)?);
    let chunk = GRAIN.div_ceil(len) * keep;
    threads::for_chunks(places.elements_mut::<u32>(), chunk, &|start, places| {
        // With its place, no key equals another, so any sort is stable.
        let mut keys = Vec::with_capacity(len);
        for (places, row) in places.chunks_exact_mut(keep).zip(values[start / keep * len..].chunks_exact(len))
        {
            keys.clear();
            keys.extend(
                row.iter().map(|value| if descending { !value.rank() } else { value.rank() }).zip(0u32..),
            );
            if keep < len {
                keys.select_nth_unstable(keep);
            }
            threads::sort(&mut keys[..keep]);
            places.iter_mut().zip(&keys).for_each(|(out, &(_, place))| *out = place);
        }
    });
    let chosen = places.elements::<u32>();
    threads::for_chunks(sorted.elements_mut::<T>(), GRAIN, &|start, sorted| {
        (start..).zip(sorted).for_each(|(at, out)| *out = values[at / keep * len + chosen[at] as usize]);
    });
    Ok([sorted.into_buffer()?, places.into_buffer()?])
}
