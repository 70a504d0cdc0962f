//! Shrinking a matrix.

use std::ops::Range;

use warpweft_runtime::internal::zeroed;

use super::{
    cell::{Cell, prefers, two_sum},
    simd,
};
use crate::{
    Data, Reduce, Result,
    data::{BLOCK, Column, on_host},
    lattice::Lattice,
    threads,
};

/// A run of the matrix's cells, in row-major order.
struct Run<'r> {
    column: Column<'r>,
    cells: Range<u64>,
    /// The cells in a row of the matrix.
    pitch: u64,
    lattice: &'r Lattice,
    reduce: Reduce,
}

pub(super) fn shrink<'a>(
    data: &Data<'a>,
    skipped: u64,
    columns: u32,
    lattice: &Lattice,
    reduce: Reduce,
) -> Result<(Data<'a>, u64)> {
    let (across, blocks) = (lattice.columns.blocks(), lattice.blocks());
    let is_each_a_cell =
        lattice.columns.widest().max(lattice.rows.widest()) == 1 && across == columns as usize;
    if is_each_a_cell && reduce != Reduce::Count && data.len() == Some(blocks as u64) && data.gpu().is_none()
    {
        return Ok((data.clone(), blocks as u64));
    }
    let (mut values, mut running) = (zeroed::<f64>(blocks as u64)?, Vec::new());
    let mut is_done = blocks == 0;
    let len = on_host(&[data], |start, columns_| {
        let (cells, pitch) = (skipped + start..skipped + start + columns_[0].len as u64, u64::from(columns));
        let row = |row: u64| u32::try_from(row).unwrap_or(u32::MAX);
        let rows = lattice.rows.blocks_of(row(cells.start / pitch)..row(cells.end.div_ceil(pitch)));
        if is_done || rows.is_empty() {
            return Ok(());
        }
        let step = threads::share(rows.len(), columns_[0].len / rows.len());
        let run = Run { column: columns_[0], cells, pitch, lattice, reduce };
        // Data that comes in one run needs no grid of partial cells.
        is_done = data.len() == Some(run.column.len as u64);
        if is_done {
            threads::map(values.chunks_mut(step * across).zip((0..).step_by(step)), |(band, first)| {
                let mut cells = vec![Cell::default(); across];
                for (values, row) in band.chunks_mut(across).zip(first..) {
                    run.merge_row(row, &mut cells);
                    values
                        .iter_mut()
                        .zip(&mut cells)
                        .for_each(|(value, cell)| *value = std::mem::take(cell).finish(reduce));
                }
            });
            return Ok(());
        }
        if running.is_empty() {
            running = zeroed::<Cell>(blocks as u64)?;
        }
        let bands = running[rows.start * across..rows.end * across].chunks_mut(step * across);
        threads::map(bands.zip(rows.step_by(step)), |(band, first)| {
            band.chunks_mut(across).zip(first..).for_each(|(cells, row)| run.merge_row(row, cells));
        });
        Ok(())
    })?;
    values.iter_mut().zip(&running).for_each(|(value, cell)| *value = cell.finish(reduce));
    Ok((values.into(), len))
}

/// A block of the matrix's columns, each reduced down the rows of one row of the grid.
struct Columns {
    counts: [u64; BLOCK],
    values: [f64; BLOCK],
    errors: [f64; BLOCK],
}

impl Columns {
    /// Merges `row` into the columns from `first` on.
    #[inline(always)]
    fn merge(&mut self, first: usize, row: &[f64], reduce: Reduce) {
        let columns =
            self.counts[first..].iter_mut().zip(&mut self.values[first..]).zip(&mut self.errors[first..]);
        if reduce.adds() {
            for (((count, sum), error), &value) in columns.zip(row) {
                let (total, lost) = two_sum(*sum, if value.is_finite() { value } else { 0.0 });
                (*count, *sum, *error) = (count.wrapping_add(value.is_finite().into()), total, *error + lost);
            }
            return;
        }
        for (((count, best), _), &value) in columns.zip(row) {
            let wins = value.is_finite() & ((*count == 0) | prefers(reduce, value, *best));
            (*count, *best) =
                (count.wrapping_add(value.is_finite().into()), if wins { value } else { *best });
        }
    }
}

impl Run<'_> {
    fn merge_row(&self, row: usize, cells: &mut [Cell]) {
        simd(
            #[inline(always)]
            || match self.reduce {
                // Each arm is compiled for its own reduction.
                Reduce::Sum | Reduce::Mean => self.merge_with(row, cells, Reduce::Sum),
                Reduce::Min => self.merge_with(row, cells, Reduce::Min),
                Reduce::Max | Reduce::Count => self.merge_with(row, cells, Reduce::Max),
                Reduce::Magnitude => self.merge_with(row, cells, Reduce::Magnitude),
            },
        );
    }

    /// Merges what this run has of a row of the grid into `cells`: down the rows first, which vectorises, then across.
    #[inline(always)]
    fn merge_with(&self, row: usize, cells: &mut [Cell], reduce: Reduce) {
        let (Range { start: first, end: last }, pitch) = (self.cells.clone(), self.pitch);
        let [top, bottom] = [row, row + 1].map(|row| u64::from(self.lattice.rows.starts[row]));
        let rows = top.max(first / pitch)..bottom.min(last.div_ceil(pitch));
        let (starts, shown) = (&self.lattice.columns.starts, self.lattice.columns.cells());
        let mut sums = Columns { counts: [0; BLOCK], values: [0.0; BLOCK], errors: [0.0; BLOCK] };
        let (mut block, mut cell) = ([0.0; BLOCK], 0);
        for left in shown.clone().step_by(BLOCK) {
            let right = shown.end.min(left + BLOCK as u32);
            let mut is_touched = false;
            for row in rows.clone() {
                let base = row * pitch + u64::from(left);
                let (start, end) = (base.max(first), (row * pitch + u64::from(right)).min(last));
                if start < end {
                    let values = &mut block[..(end - start) as usize];
                    self.column.load((start - first) as usize, values);
                    sums.merge((start - base) as usize, values, reduce);
                    is_touched = true;
                }
            }
            if !is_touched {
                continue;
            }
            for (at, column) in (left..right).enumerate() {
                while starts[cell + 1] <= column {
                    cell += 1;
                }
                let Columns { counts, values, errors } = &mut sums;
                use std::mem::take;
                let part = Cell {
                    count: take(&mut counts[at]),
                    value: take(&mut values[at]),
                    error: take(&mut errors[at]),
                };
                cells[cell].merge(part, reduce);
            }
        }
    }
}
