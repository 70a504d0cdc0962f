//! Attention, a block of queries and a block of keys at a time; and the writes to its cache.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use warpweft_kernels::{Appending, Attending, DType, Heads, KvFormat, Pairing, Program, Sizes, math};
use warpweft_runtime::{HostView, Result};

use super::{
    gather::on_host,
    map,
    matmul::{Matrix, multiply_floats},
    output::{Output, load, store},
    simd::{fold, vectorized},
    threads,
};

/// The queries and the keys of a block, whose scores stay in the second-level cache.
const QUERIES: usize = 64;
const KEYS: usize = 256;

/// [`Heads`] on the host.
struct Rows<'a> {
    heads: &'a Heads,
    words: HostView<u32>,
    width: usize,
}

impl<'a> Rows<'a> {
    fn new(heads: &'a Heads, width: usize) -> Result<Self> {
        Ok(Self { heads, words: on_host(&heads.buffer.slice(..heads.buffer.len() / 4 * 4)?)?, width })
    }

    /// Fills `values` with the row at `[batch, head, token]`.
    fn read(&self, place: [usize; 3], values: &mut [f32]) {
        let Heads { format, strides, .. } = *self.heads;
        let first: usize =
            place.iter().zip(strides).map(|(at, stride)| at * stride * format.run_bytes() / 4).sum();
        let row = &self.words[first..][..format.row_runs(self.width) * format.run_bytes() / 4];
        if format != KvFormat::Q8 {
            return load(format.dtype(), cast_slice(row), values);
        }
        let scale = f32::from_bits(row[self.width / 4]) / 127.0;
        values
            .iter_mut()
            .zip(cast_slice::<u32, i8>(row))
            .for_each(|(value, &byte)| *value = f32::from(byte) * scale);
    }

    fn read_all(&self, places: impl Iterator<Item = [usize; 3]>, values: &mut [f32]) {
        places.zip(values.chunks_exact_mut(self.width)).for_each(|(place, values)| self.read(place, values));
    }
}

fn rows_of(inputs: &[Heads; 3], width: usize) -> Result<[Rows<'_>; 3]> {
    let [q, k, v] = inputs.each_ref().map(|heads| Rows::new(heads, width));
    Ok([q?, k?, v?])
}

struct Prepared<'a> {
    job: &'a Attending,
    rows: [Rows<'a>; 3],
    mask: Option<(HostView<u8>, [usize; 4])>,
    /// The keys that exist.
    count: usize,
}

impl Prepared<'_> {
    /// Adds to `out` the results of `range` of the rows of one head of keys, which go by query and then by head.
    fn block(&self, batch: usize, kv_head: usize, range: Range<usize>, out: &mut [f32]) {
        let (&Attending { sizes, causal, scale, .. }, [q, k, v]) = (self.job, &self.rows);
        let (sharing, width, len) = (sizes.heads / sizes.kv_heads, sizes.width, range.len());
        let place = |row: usize| [batch, kv_head * sharing + row % sharing, row / sharing];
        let limit = |row: usize| {
            self.count.saturating_sub(if causal { sizes.queries - 1 - row / sharing } else { 0 })
        };
        let (mut queries, mut slab, mut scores) =
            (vec![0.0; len * width], vec![0.0; KEYS * width], vec![0.0; len * KEYS]);
        let (mut sums, mut states) = (queries.clone(), vec![(f32::MIN, 0.0); len]);
        q.read_all(range.clone().map(place), &mut queries);

        let end = limit(range.end - 1);
        for first in (0..end).step_by(KEYS) {
            let keys = KEYS.min(end - first);
            let places = (first..first + keys).map(|key| [batch, kv_head, key]);
            k.read_all(places.clone(), &mut slab);
            let factors = [&queries, &slab].map(|values| Matrix { values, stride: width, k_stride: 1 });
            multiply_floats(factors, [len, keys, width], &mut scores, keys, false);

            for (index, scores) in scores.chunks_exact_mut(keys).take(len).enumerate() {
                let (row, (peak, total)) = (range.start + index, &mut states[index]);
                scores.iter_mut().for_each(|score| *score *= scale);
                scores[limit(row).saturating_sub(first).min(keys)..].fill(f32::NEG_INFINITY);
                if let Some((mask, strides)) = &self.mask {
                    let start: usize = place(row).iter().zip(strides).map(|(at, stride)| at * stride).sum();
                    let hidden =
                        (first..).zip(&mut *scores).filter(|(key, _)| mask[start + key * strides[3]] == 0);
                    hidden.for_each(|(_, score)| *score = f32::NEG_INFINITY);
                }
                let old = *peak;
                let (next, added) = vectorized!({
                    let next = fold(scores, old, |score| score, |a, b| if b > a { b } else { a });
                    for score in scores.iter_mut() {
                        *score = math::exp(*score - next);
                    }
                    (next, fold(scores, 0.0, |weight| weight, |a, b| a + b))
                });
                let factor = math::exp(old - next);
                (*peak, *total) = (next, *total * factor + added);
                out[index * width..][..width].iter_mut().for_each(|sum| *sum *= factor);
            }

            v.read_all(places, &mut slab);
            let factors = [
                Matrix { values: &scores, stride: keys, k_stride: 1 },
                Matrix { values: &slab, stride: 1, k_stride: width },
            ];
            multiply_floats(factors, [len, width, keys], &mut sums, width, false);
            out.iter_mut().zip(&sums).for_each(|(sum, more)| *sum += more);
        }
        for (sums, (_, total)) in out.chunks_exact_mut(width).zip(states) {
            sums.iter_mut().for_each(|sum| *sum = if total == 0.0 { 0.0 } else { *sum / total });
        }
    }
}

pub(super) fn attend(job: &Attending) -> Result<Output> {
    let Sizes { batch, heads, kv_heads, queries, keys, width } = job.sizes;
    let position = job.position.as_ref().map(on_host::<u32>).transpose()?;
    let prepared = Prepared {
        job,
        rows: rows_of(&job.inputs, width)?,
        mask: job
            .mask
            .as_ref()
            .map(|(mask, strides)| on_host(mask).map(|mask| (mask, *strides)))
            .transpose()?,
        count: position.map_or(keys, |position| keys.min(position[0] as usize + queries)),
    };
    // The rows of each head of keys are padded to whole blocks, so that a task owns a slice.
    let (shared, rows) = (heads / kv_heads * width, heads / kv_heads * queries);
    let (block, each) = (QUERIES.min(rows), rows.next_multiple_of(QUERIES.min(rows)));
    let mut sums = Output::new(batch * kv_heads * each * width, DType::F32)?;
    threads::for_chunks(sums.elements_mut::<f32>(), block * width, &|start, out| {
        let (head, first) = (start / width / each, start / width % each);
        let range = first..rows.min(first + block);
        prepared.block(head / kv_heads, head % kv_heads, range.clone(), &mut out[..range.len() * width]);
    });
    let axes = [(batch, kv_heads * each * width), (queries, shared), (kv_heads, each * width), (shared, 1)];
    let mut arrange = Program::reading(sums.into_view(axes)?);
    arrange.push(warpweft_kernels::Op::Cast(0), job.inputs[0].format.dtype());
    map::run(&arrange)
}

/// Fills `row` with `values` in `format`.
fn encode(format: KvFormat, values: &[f32], row: &mut [u8]) {
    if format != KvFormat::Q8 {
        return store(format.dtype(), cast_slice(values), row);
    }
    let peak = values.iter().map(|value| value.abs().to_bits()).fold(f32::MIN_POSITIVE.to_bits(), u32::max);
    for (byte, value) in cast_slice_mut::<u8, i8>(row).iter_mut().zip(values) {
        *byte = (value / f32::from_bits(peak) * 127.0).round() as i8;
    }
    row[values.len()..][..4].copy_from_slice(&peak.to_le_bytes());
}

pub(super) fn append(job: &Appending) -> Result<Output> {
    let Sizes { batch, heads, kv_heads, queries, keys, width } = job.sizes;
    let (rows, start) = (rows_of(&job.inputs, width)?, on_host::<u32>(&job.position)?[0] as usize);
    let (mut turns, mut steps) = (Vec::new(), [0; 2]);
    if let Some((frequencies, pairing)) = &job.rotary {
        let frequencies = on_host::<f32>(frequencies)?;
        let at = |position: usize| {
            frequencies.iter().map(move |frequency| libm::sincosf(position as f32 * frequency))
        };
        turns.extend((start..start + queries).flat_map(at));
        steps = if *pairing == Pairing::Halves { [1, width / 2] } else { [2, 1] };
    }
    // Fills `out` with one head's rows of the queries, the keys or the values.
    let write = |which: usize, batch: usize, head: usize, format: KvFormat, out: &mut [u8]| {
        let mut values = vec![0.0; width];
        for (token, row) in out.chunks_exact_mut(format.row_runs(width) * format.run_bytes()).enumerate() {
            rows[which].read([batch, head, token], &mut values);
            let turns = turns.chunks_exact(width / 2).nth(token).filter(|_| which < 2).unwrap_or_default();
            for (at, (sin, cos)) in (0..).map(|pair| pair * steps[0]).zip(turns) {
                let (x, y) = (values[at], values[at + steps[1]]);
                (values[at], values[at + steps[1]]) = (x * cos - y * sin, y * cos + x * sin);
            }
            encode(format, &values, row);
        }
    };

    let row = job.format.row_runs(width) * job.format.run_bytes();
    let mut words = vec![0u32; queries.min(keys - start) * row / 4];
    for (which, head) in (1..3).flat_map(|which| (0..batch * kv_heads).map(move |head| (which, head))) {
        write(which, head / kv_heads, head % kv_heads, job.format, cast_slice_mut(&mut words));
        let first = ((head * keys + start) * row) as u64;
        job.cache[which - 1].slice(first..first + 4 * words.len() as u64)?.write(cast_slice(&words))?;
    }
    let (format, each) = (job.inputs[0].format, queries * width);
    let mut out = Output::new(batch * heads * each, format.dtype())?;
    let bytes = each * format.dtype().size();
    for (head, out) in out.elements_mut::<u8>().chunks_exact_mut(bytes).enumerate() {
        write(0, head / heads, head % heads, format, out);
    }
    attend(&job.attending(Heads::dense(out.into_buffer()?, format, [heads, queries, width])))
}
