//! Sorts, scans and selection of rows on a GPU, by `warpweft-primitives`.

use warpweft_kernels::{Binary, Job, Op, Program, Sorting, View};
use warpweft_primitives::{Add, Number, Operator, Scan, Segments, Select, Sort};
use warpweft_runtime::{Buffer, Gpu, Result};

use crate::{DType, cpu::with_number, graph::Ordering};

/// From this length, as for one row or two, a job for each is faster than one job of segments.
const LONG_ROW: usize = 1 << 21;

/// `op` of each index below `count`, and `operand`.
fn indices(gpu: &Gpu, count: usize, op: Binary, operand: usize) -> Result<Buffer<u32>> {
    let mut program = Program::new(count);
    let (index, operand) =
        (program.with_scalars(Op::Index, &[0], DType::U32), program.scalar(operand as u64, DType::U32));
    program.push(Op::Binary(op, index, operand), DType::U32);
    Job::Map(program).run(gpu)?.cast()
}

/// The rows of `len` among `count` values as segments, unless each is better done alone.
fn segments(gpu: &Gpu, count: usize, len: usize) -> Result<Option<Segments>> {
    let offsets =
        (count > 2 * len && len < LONG_ROW).then(|| indices(gpu, count / len + 1, Binary::Mul, len));
    Ok(offsets.transpose()?.as_ref().map(Segments::offsets))
}

fn row<T: Number>(buffer: &Buffer<T>, row: usize, len: usize) -> Result<Buffer<T>> {
    buffer.slice((row * len) as u64..((row + 1) * len) as u64)
}

/// The first values of each sorted row, which are of a widened type, and their places in it.
pub(crate) fn sort(
    gpu: &Gpu,
    values: &Buffer<u8>,
    dtype: DType,
    ordering: &Ordering,
) -> Result<[Buffer<u8>; 2]> {
    let &Ordering { len, keep, descending, .. } = ordering;
    let sorting = Sorting { values: values.clone(), dtype, len, keep, descending };
    if sorting.suits(gpu) {
        return sorting.run(gpu);
    }
    with_number!(dtype, sort_as(gpu, values, dtype, ordering))
}

fn sort_as<T: Number>(
    gpu: &Gpu,
    values: &Buffer<u8>,
    dtype: DType,
    ordering: &Ordering,
) -> Result<[Buffer<u8>; 2]> {
    let (values, &Ordering { len, keep, descending, bits, .. }) = (values.cast::<T>()?, ordering);
    let sort = if descending { Sort::new().descending() } else { Sort::new() };
    let (sort, count) = (bits.into_iter().fold(sort, |sort, bits| sort.bits(0..bits)), values.len() as usize);
    let Some(segments) = segments(gpu, count, len)? else {
        let kept = (count / len * keep) as u64;
        let (sorted, places) = (Buffer::<T>::zeros(kept)?, Buffer::zeros(kept)?);
        for at in 0..count / len {
            sort.top(&row(&values, at, len)?, &row(&sorted, at, keep)?, &row(&places, at, keep)?)
                .execute(gpu)?;
        }
        return Ok([sorted.cast()?, places.cast()?]);
    };
    let (sorted, places) = (Buffer::<T>::zeros(values.len())?, Buffer::zeros(values.len())?);
    sort.segments(segments)
        .pairs(&values, &indices(gpu, count, Binary::Rem, len)?, &sorted, &places)
        .execute(gpu)?;
    let first = |all: Buffer<u8>, dtype| match keep == len {
        true => Ok(all),
        false => {
            Job::Map(Program::reading(View::new(all, dtype, 0, [(count / len, len), (keep, 1)])?)).run(gpu)
        }
    };
    Ok([first(sorted.cast()?, dtype)?, first(places.cast()?, DType::U32)?])
}

/// The running sums of each `len` values, which are of a widened type.
pub(crate) fn scan(gpu: &Gpu, values: &Buffer<u8>, dtype: DType, len: usize) -> Result<Buffer<u8>> {
    with_number!(dtype, scan_as(gpu, values, len))
}

fn scan_as<T: Number>(gpu: &Gpu, values: &Buffer<u8>, len: usize) -> Result<Buffer<u8>>
where
    Add: Into<Operator<T>>,
{
    let values = values.cast::<T>()?;
    let (count, sums) = (values.len() as usize, Buffer::<T>::zeros(values.len())?);
    match segments(gpu, count, len)? {
        Some(segments) => Scan::new(Add).segments(segments).of(&values, &sums).execute(gpu)?,
        None => (0..count / len).try_for_each(|at| {
            Scan::new(Add).of(&row(&values, at, len)?, &row(&sums, at, len)?).execute(gpu)
        })?,
    }
    sums.cast()
}

/// The places of the `flags` that are not zero, at the start of a buffer as long as they are, and their number.
pub(crate) fn places(gpu: &Gpu, flags: &Buffer<u32>) -> Result<[Buffer<u32>; 2]> {
    let (places, count) = (Buffer::zeros(flags.len())?, Buffer::zeros(1)?);
    Select::flagged(flags).indices(flags, &places, &count).execute(gpu)?;
    Ok([places, count])
}
