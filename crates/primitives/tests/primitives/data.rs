//! Seeded inputs, the sequential references, and comparing by bits.

use std::{cmp::Ordering, fmt::Debug};

use bytemuck::Pod;
use fastrand::Rng;
use warpweft_primitives::{Buffer, Number, Result};

/// Around a run, a subgroup, a workgroup and each size of tile.
pub(crate) const LENGTHS: [usize; 17] =
    [0, 1, 2, 3, 5, 255, 256, 257, 3071, 3072, 3073, 4095, 4096, 4097, 8191, 8193, 70_001];

pub(crate) trait Sample: Number + PartialOrd + Debug {
    /// Any bits, with the type's edge cases and repeats among them.
    fn sample(rng: &mut Rng) -> Self;
}

macro_rules! samples {
    ($($type:ident: $($edge:expr),*;)*) => {$(
        impl Sample for $type {
            fn sample(rng: &mut Rng) -> Self {
                match rng.u8(..8) {
                    0 => rng.choice([$type::MIN, $type::MAX, $($edge),*]).unwrap(),
                    1 => rng.i8(-3..4) as $type,
                    _ => bytemuck::pod_read_unaligned(&rng.u64(..).to_le_bytes()[..size_of::<$type>()]),
                }
            }
        }
    )*};
}

samples! {
    u32: 1 << 31;
    i32: -1;
    u64: 1 << 32, u32::MAX.into();
    i64: -1, 1 << 32, -(1 << 32);
    f32: -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-45, -1e-45;
    f64: -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5e-324, -5e-324, f64::from_bits(0x7ff0_0000_0000_0001);
}

pub(crate) fn random<T>(len: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len).map(|_| make(&mut rng)).collect()
}

pub(crate) fn samples<T: Sample>(len: usize) -> Vec<T> {
    random(len, T::sample)
}

pub(crate) fn is_nan<T: PartialOrd>(value: &T) -> bool {
    value.partial_cmp(value).is_none()
}

/// NumPy's order: the zeros are equal, and NaNs are equal and last.
pub(crate) fn compare<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

pub(crate) fn argsort<T: PartialOrd>(keys: &[T], descending: bool) -> Vec<u32> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    order.sort_by(|&a, &b| {
        let ascending = compare(&keys[a as usize], &keys[b as usize]);
        if descending { ascending.reverse() } else { ascending }
    });
    order
}

pub(crate) fn take<T: Copy>(items: &[T], indices: &[u32]) -> Vec<T> {
    indices.iter().map(|&index| items[index as usize]).collect()
}

pub(crate) fn scanned<T: Copy>(
    items: &[T],
    identity: T,
    combine: impl Fn(T, T) -> T,
    exclusive: bool,
) -> Vec<T> {
    let step = |sum: &mut T, &item: &T| {
        let before = std::mem::replace(sum, combine(*sum, item));
        Some(if exclusive { before } else { *sum })
    };
    items.iter().scan(identity, step).collect()
}

pub(crate) fn sums(items: &[u32], exclusive: bool) -> Vec<u32> {
    scanned(items, 0, u32::wrapping_add, exclusive)
}

pub(crate) fn buffer<T: Pod + Send + Sync>(items: &[T]) -> Buffer<T> {
    Buffer::from_vec(items.to_vec())
}

/// What [`untouched`] is filled with.
pub(crate) fn filler<T: Pod>() -> T {
    bytemuck::pod_read_unaligned(&vec![0xa5; size_of::<T>()])
}

/// An output in which anything left unwritten shows.
pub(crate) fn untouched<T: Pod + Send + Sync>(len: usize) -> Buffer<T> {
    Buffer::from_vec(vec![filler(); len])
}

/// `output` holds the bits of `expected`, and after those is [`untouched`].
#[track_caller]
pub(crate) fn holds<T: Pod + Send + Sync + Debug>(output: &Buffer<T>, expected: &[T]) {
    let (found, filler) = (output.to_vec().unwrap(), filler());
    assert!(found.len() >= expected.len());
    for (index, (found, wanted)) in
        found.iter().zip(expected.iter().chain(std::iter::repeat(&filler))).enumerate()
    {
        let same = bytemuck::bytes_of(found) == bytemuck::bytes_of(wanted);
        assert!(same, "item {index} of {} is {found:?}, not {wanted:?}", output.len());
    }
}

#[track_caller]
pub(crate) fn refused<T: Debug>(result: Result<T>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "{message}");
}
