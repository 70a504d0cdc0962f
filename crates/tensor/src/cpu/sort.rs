//! Sorting rows.

use bytemuck::Pod;
use warpweft_kernels::DType;
use warpweft_runtime::{Buffer, Result};

use super::{
    gather::on_host,
    number::{double_order, float_order},
    output::Output,
    threads::{self, GRAIN},
};
use crate::graph::Ordering;

/// The first values of each sorted row, which are of a widened type, and their places in it.
pub(crate) fn run(values: &Buffer<u8>, dtype: DType, ordering: &Ordering) -> Result<[Buffer<u8>; 2]> {
    // With its place, no key equals another, so any sort is stable. One number compares much faster than a pair.
    let flip = if ordering.descending { u64::MAX } else { 0 };
    let packed = |order: u32, place: u32| u64::from(order ^ flip as u32) << 32 | u64::from(place);
    let paired = |order: u64, place: u32| u128::from(order ^ flip) << 32 | u128::from(place);
    match dtype {
        DType::F32 => sort(values, dtype, ordering, |bits: u32, place| packed(float_order(bits), place)),
        DType::I32 => sort(values, dtype, ordering, |bits: u32, place| packed(bits ^ 1 << 31, place)),
        DType::I64 => sort(values, dtype, ordering, |bits: u64, place| paired(bits ^ 1 << 63, place)),
        DType::F64 => sort(values, dtype, ordering, |bits: u64, place| paired(double_order(bits), place)),
        _ => sort(values, dtype, ordering, packed),
    }
}

/// Leaves in `least` the `keep` least of `keys`, holding few more than that at any time.
fn select<K: Ord + Copy>(keys: impl Iterator<Item = K>, keep: usize, least: &mut Vec<K>) {
    let mut bound = None;
    for key in keys {
        if bound.is_none_or(|bound| key < bound) {
            least.push(key);
            if least.len() > 2 * keep + 32 {
                bound = Some(*least.select_nth_unstable(keep).1);
                least.truncate(keep);
            }
        }
    }
    if least.len() > keep {
        least.select_nth_unstable(keep);
        least.truncate(keep);
    }
}

/// The low 32 bits of a `key` are the place that it was given.
fn sort<T: Pod + Send + Sync, K: Ord + Copy + Send + Into<u128>>(
    values: &Buffer<u8>,
    dtype: DType,
    ordering: &Ordering,
    key: impl Fn(T, u32) -> K + Sync,
) -> Result<[Buffer<u8>; 2]> {
    let (values, &Ordering { len, keep, .. }) = (&*on_host::<T>(values)?, ordering);
    let count = values.len() / len * keep;
    let (mut sorted, mut places) = (Output::new(count, dtype)?, Output::new(count, DType::U32)?);
    let chunk = GRAIN.div_ceil(len) * keep;
    threads::for_chunks(places.elements_mut::<u32>(), chunk, &|start, places| {
        let mut keys = Vec::with_capacity(keep);
        for (places, row) in places.chunks_exact_mut(keep).zip(values[start / keep * len..].chunks_exact(len))
        {
            let all = row.iter().enumerate().map(|(place, &value)| key(value, place as u32));
            keys.clear();
            if keep < len {
                select(all, keep, &mut keys)
            } else {
                keys.extend(all)
            }
            threads::sort(&mut keys);
            places.iter_mut().zip(&keys).for_each(|(out, &key)| *out = key.into() as u32);
        }
    });
    let chosen = places.elements::<u32>();
    threads::for_chunks(
        sorted.elements_mut::<T>(),
        if count > keep { chunk } else { GRAIN },
        &|start, sorted| {
            let rows = sorted
                .chunks_mut(keep)
                .zip(chosen[start..].chunks(keep))
                .zip(values[start / keep * len..].chunks(len));
            for ((sorted, places), row) in rows {
                sorted.iter_mut().zip(places).for_each(|(out, &place)| *out = row[place as usize]);
            }
        },
    );
    Ok([sorted.into_buffer()?, places.into_buffer()?])
}
