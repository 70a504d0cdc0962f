//! Dropping points into bins, or making a mark of each.

use std::ops::Range;

use warpweft_runtime::{Buffer, internal::zeroed};
use warpweft_shaders::viz::MarkKind;

use super::{cell::Cell, simd};
use crate::{
    Data, Reduce, Result, View,
    bins::{Bins, floor},
    data::{BLOCK, Column, on_host},
    painter::{Mark, Pass, Points},
    scale::log2,
    threads,
};

/// Bins of points that are out of view, have no place at all, and are too near an edge to tell.
const OUTSIDE: u32 = u32::MAX - 2;
const MASKED: u32 = u32::MAX - 1;
const UNSURE: u32 = u32::MAX;
/// The most bytes in the grids of all threads but the first.
const SPARE_GRID_BYTES: usize = 256 << 20;

/// Finds bins by arithmetic, and by their edges where that is in doubt.
struct Binner {
    bins: Bins,
    edges: Vec<f64>,
    origin: f64,
    scale: f64,
    /// The most bins by which the arithmetic is wrong.
    slack: f64,
}

impl Binner {
    fn new(bins: Bins) -> Self {
        let (axis, count) = (bins.axis, f64::from(bins.count));
        let scale = count / bins.length();
        let (origin, error) =
            if axis.is_log() { (log2(axis.from), 4e-12 * scale) } else { (axis.from * axis.shrink(), 0.0) };
        let slack = if scale.is_finite() { bins.blur() + error + count * 1e-14 } else { count };
        Self { bins, edges: bins.edges(), origin, scale, slack }
    }

    #[inline(always)]
    fn guess(&self, values: &[f64], out: &mut [u32], place: impl Fn(f64) -> f64) -> bool {
        // Adding this leaves a whole number in the low bits.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let (floor, count, clear) =
            (floor(self.bins.axis.is_log()), f64::from(self.bins.count), 0.5 - self.slack);
        let (low, high) = (self.bins.axis.from, self.bins.axis.to);
        let (first, direction) = if self.bins.flips { (count - 0.5, -1.0) } else { (-0.5, 1.0) };
        let mut is_unsure = false;
        for (out, &value) in out.iter_mut().zip(values) {
            let centred = first + direction * place(value);
            let rounded = centred + ROUNDER;
            let is_clear = (centred - (rounded - ROUNDER)).abs() < clear;
            let is_inside = (value >= low) & (value <= high);
            let inner = if is_clear { rounded.to_bits() as u32 } else { UNSURE };
            let outer = if (value >= floor) & (value <= f64::MAX) { OUTSIDE } else { MASKED };
            *out = if is_inside { inner } else { outer };
            is_unsure |= is_inside & !is_clear;
        }
        is_unsure
    }

    #[inline(always)]
    fn find(&self, values: &[f64], out: &mut [u32]) {
        let (Self { origin, scale, .. }, shrink) = (self, self.bins.axis.shrink());
        let is_unsure = match self.bins.axis.is_log() {
            true => self.guess(values, out, |value| (log2(value) - origin) * scale),
            false => self.guess(values, out, |value| (value * shrink - origin) * scale),
        };
        if is_unsure {
            out.iter_mut()
                .zip(values)
                .filter(|(bin, _)| **bin == UNSURE)
                .for_each(|(bin, &value)| *bin = self.exact(value));
        }
    }

    /// The bin of a value in view.
    fn exact(&self, value: f64) -> u32 {
        let last = self.bins.count as usize - 1;
        let bin = self.edges[1..=last].partition_point(|&edge| edge <= value);
        (if self.bins.flips { last - bin } else { bin }) as u32
    }
}

#[inline(always)]
fn is_valid_value(value: f64, categories: u32) -> bool {
    if categories == 0 {
        value.is_finite()
    } else {
        (value as u32) < categories && f64::from(value as u32) == value
    }
}

/// One thread's grid. Counts alone take 32 bits, to spare the cache, and `carries` notes each time that one wraps.
#[derive(Default)]
struct Partial {
    counts: Vec<u32>,
    carries: Vec<u32>,
    cells: Vec<Cell>,
    masked: u64,
}

struct Tally {
    binners: Vec<Binner>,
    plane: u32,
    categories: u32,
    reduce: Reduce,
}

impl Tally {
    #[inline(always)]
    fn add(&self, columns: &[Column], rows: Range<usize>, partial: &mut Partial) {
        let (mut block, mut cells, mut others) = ([0.0; BLOCK], [0; BLOCK], [0; BLOCK]);
        for start in rows.clone().step_by(BLOCK) {
            let len = BLOCK.min(rows.end - start);
            let (block, cells) = (&mut block[..len], &mut cells[..len]);
            columns[0].load(start, block);
            columns[0].prefetch(start + BLOCK..start + 2 * BLOCK);
            self.binners[0].find(block, cells);
            if let Some(binner) = self.binners.get(1) {
                columns[1].load(start, block);
                columns[1].prefetch(start + BLOCK..start + 2 * BLOCK);
                binner.find(block, &mut others[..len]);
                let across = self.binners[0].bins.count;
                for (cell, &row) in cells.iter_mut().zip(&others) {
                    let worst = row.max(*cell);
                    *cell =
                        if worst >= OUTSIDE { worst } else { row.wrapping_mul(across).wrapping_add(*cell) };
                }
            }
            if let Some(values) = columns.get(self.binners.len()) {
                values.load(start, block);
                for (cell, &value) in cells.iter_mut().zip(&*block) {
                    if !is_valid_value(value, self.categories) {
                        *cell = MASKED;
                    } else if self.categories > 0 && *cell < OUTSIDE {
                        *cell += value as u32 * self.plane;
                    }
                }
            }
            partial.masked +=
                u64::from(cells.iter().fold(0u32, |sum, &cell| sum.wrapping_add((cell == MASKED).into())));
            if self.reduce == Reduce::Count {
                let counts = partial.counts.as_mut_slice();
                for &cell in &*cells {
                    let Some(count) = counts.get_mut(cell as usize) else { continue };
                    *count = count.wrapping_add(1);
                    if *count == 0 {
                        partial.carries.push(cell);
                    }
                }
                continue;
            }
            for (&cell, &value) in cells.iter().zip(&*block) {
                if let Some(cell) = partial.cells.get_mut(cell as usize) {
                    cell.merge(Cell { count: 1, value, error: 0.0 }, self.reduce);
                }
            }
        }
    }
}

pub(super) fn tally(points: &Points, bins: &[Bins], reduce: Reduce) -> Result<Pass<Buffer<f64>>> {
    let plane = bins.iter().map(|bins| bins.count).product();
    let binners = bins.iter().map(|&bins| Binner::new(bins)).collect();
    let tally = Tally { binners, plane, categories: points.categories, reduce };
    let cells = plane as usize * points.categories.max(1) as usize;
    let (counted, reduced) = if reduce == Reduce::Count { (cells, 0) } else { (0, cells) };
    let most = threads::count().min(1 + SPARE_GRID_BYTES / (4 * counted + size_of::<Cell>() * reduced));

    let mut partials: Vec<Partial> = Vec::new();
    let rows = on_host(&points.columns(), |start, columns| {
        let len = columns[0].len;
        // A grid must be worth clearing and merging.
        let worth = ((start + len as u64) / (cells as u64 / 2).max(1 << 15)).min(most as u64) as usize;
        let tasks = worth.min(len >> 13).max(1);
        while partials.len() < tasks {
            partials.push(Partial {
                counts: zeroed(counted as u64)?,
                cells: zeroed(reduced as u64)?,
                ..Partial::default()
            });
        }
        let step = len.div_ceil(tasks);
        threads::map(partials.iter_mut().zip((0..len).step_by(step)), |(partial, start)| {
            simd(
                #[inline(always)]
                || tally.add(columns, start..len.min(start + step), partial),
            );
        });
        Ok(())
    })?;

    let (mut values, step) = (zeroed::<f64>(cells as u64)?, threads::share(cells, 1 + partials.len()));
    threads::map(values.chunks_mut(step).zip((0..).step_by(step)), |(values, start)| {
        if reduce == Reduce::Count {
            for partial in &partials {
                values
                    .iter_mut()
                    .zip(&partial.counts[start..])
                    .for_each(|(sum, &count)| *sum += f64::from(count));
                for cell in partial.carries.iter().filter_map(|&cell| (cell as usize).checked_sub(start)) {
                    values.get_mut(cell).into_iter().for_each(|sum| *sum += (1u64 << 32) as f64);
                }
            }
            return values.iter_mut().for_each(|sum| *sum = if *sum == 0.0 { f64::NAN } else { *sum });
        }
        for (value, at) in values.iter_mut().zip(start..) {
            let mut cell = Cell::default();
            partials.iter().for_each(|partial| cell.merge(partial.cells[at], reduce));
            *value = cell.finish(reduce);
        }
    });
    Ok(Pass {
        result: values.into(),
        rows,
        masked: vec![partials.iter().map(|partial| partial.masked).sum()].into(),
    })
}

pub(super) fn dots(points: &Points, view: &View, radius: f32) -> Result<Pass<(Buffer<Mark>, Data<'static>)>> {
    let (mut marks, mut values) = (Vec::new(), Vec::new());
    let floors = [view.x, view.y].map(|axis| floor(axis.is_log()));
    let rows = on_host(&points.columns(), |_, columns| {
        for row in 0..columns[0].len {
            let (point, value) = (
                [0, 1].map(|axis| columns[axis].get(row)),
                columns.get(2).map_or(0.0, |values| values.get(row)),
            );
            let is_valid = is_valid_value(value, points.categories)
                && point.iter().zip(floors).all(|(at, floor)| (floor..=f64::MAX).contains(at));
            let [x, y] = view.to_pixel(point).map(|at| at.clamp(-1e9, 1e9) as f32);
            let edges = if is_valid { [x - radius, y - radius, x + radius, y + radius] } else { [-1.0; 4] };
            marks.push(Mark { kind: MarkKind::Disc as u32, color: 0, at: 0, spare: 0, edges });
            values.push(if is_valid { value } else { f64::NAN });
        }
        Ok(())
    })?;
    let masked = vec![values.iter().filter(|value| value.is_nan()).count() as u64].into();
    Ok(Pass { result: (marks.into(), values.into()), rows, masked })
}
