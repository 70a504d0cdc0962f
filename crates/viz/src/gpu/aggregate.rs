//! Reducing matrices and points to grids.

use warpweft_runtime::{Buffer, internal::Launch};
use warpweft_shaders::viz::{
    self as shaders, AxisParams, CellsParams, Element, FINISHES, GridParams, RESUMES,
};

use super::{
    Device,
    feed::{Bound, MOST_ROWS},
    groups, params,
};
use crate::{
    Data, Reduce, Result,
    bins::Bins,
    lattice::Lattice,
    painter::{Pass, Points},
};

/// The most cells that one thread takes in a dispatch.
const WINDOW: u32 = 16384;
/// A tally with fewer bins than this is copied until it has them, so that its atomics do not queue.
const SPREAD_BINS: usize = 1 << 18;

/// A grid whose cells are merged from parts, with counts of 64 bits.
struct Grid {
    cells: usize,
    reduce: Reduce,
    /// Made once some part is not the last.
    running: Option<Buffer<f64>>,
}

impl Grid {
    fn running(&mut self, device: &mut Device) -> Result<Buffer<f64>> {
        let len = self.cells * if self.reduce == Reduce::Count { 1 } else { 3 };
        let running = self.running.take().map_or_else(|| device.scratch(len), Ok)?;
        Ok(self.running.insert(running).clone())
    }

    /// Adds the bindings of the next part to `launch`, and gives its parameters and, if it is the last, the values.
    fn stage(
        &mut self,
        device: &mut Device,
        launch: &mut Launch,
        is_last: bool,
    ) -> Result<(GridParams, Buffer<f64>)> {
        let resumes = !is_last || self.running.is_some();
        if resumes {
            launch.update(&self.running(device)?)
        } else {
            launch.write(&device.spare()?)
        };
        let values = if is_last { device.scratch(self.cells)? } else { device.spare()? };
        launch.write(&values);
        let stage = (u32::from(resumes) * RESUMES) | (u32::from(is_last) * FINISHES);
        Ok((GridParams { cells: self.cells as u32, reduce: self.reduce.code(), stage }, values))
    }
}

impl Device {
    pub(super) fn shrink(
        &mut self,
        data: &Data,
        skipped: u64,
        columns: u32,
        lattice: &Lattice,
        reduce: Reduce,
    ) -> Result<(Buffer<f64>, u64)> {
        let (across, pitch) = (lattice.columns.blocks(), u64::from(columns));
        let starts = self.upload(&[&lattice.columns.starts[..], &lattice.rows.starts].concat())?;
        let (widest, tallest) = (lattice.columns.widest().max(1), lattice.rows.widest());
        let window_columns = widest.min(WINDOW);
        let window_rows = WINDOW / window_columns;
        let whole = CellsParams {
            across: across as u32,
            end_block: lattice.blocks() as u32,
            columns,
            window_rows,
            window_columns,
            ..Default::default()
        };
        let (mut grid, mut finished) = (Grid { cells: lattice.blocks(), reduce, running: None }, None);
        let mut run = |device: &mut Self, data: &Bound, params: CellsParams, is_last: bool| {
            let mut launch = Launch::default();
            launch.read(&data.buffer).read(&starts);
            let (stage, values) = grid.stage(device, &mut launch, is_last)?;
            launch.params(&data.params).params(&stage).params(&params);
            launch.run(
                &device.gpu,
                &shaders::Cells,
                groups((params.end_block - params.first_block) as usize, 256),
            )?;
            Ok::<_, crate::Error>(is_last.then_some(values))
        };

        let len = self.feed(&[data], MOST_ROWS, &mut |device, start, bound| {
            let (first, last) = (skipped + start, skipped + start + u64::from(bound[0].len) - 1);
            let [first_row, end_row] =
                [first / pitch, last / pitch + 1].map(|row| row.min(u32::MAX.into()) as u32);
            let rows = lattice.rows.blocks_of(first_row..end_row);
            let chunk = CellsParams {
                first_block: (rows.start * across) as u32,
                end_block: (rows.end * across) as u32,
                first_row,
                first_column: (first % pitch) as u32,
                end_row,
                end_column: (last % pitch) as u32 + 1,
                ..whole
            };
            let turns =
                [tallest.min(end_row - first_row).div_ceil(window_rows), widest.div_ceil(window_columns)];
            let is_all = turns == [1, 1] && data.len() == Some(bound[0].len.into());
            for (row_turn, column_turn) in
                (0..turns[0]).flat_map(|row| (0..turns[1]).map(move |column| (row, column)))
            {
                finished = run(device, &bound[0], CellsParams { row_turn, column_turn, ..chunk }, is_all)?;
            }
            Ok(())
        })?;
        if finished.is_none() {
            let nothing = self.bind(&Data::INDICES, 0)?;
            finished = run(self, &nothing, whole, true)?;
        }
        Ok((finished.expect("the last stage gives the values"), len))
    }
}

/// Points on their way into a grid.
pub(super) struct Tally {
    grid: Grid,
    axes: [AxisParams; 2],
    edges: Buffer<f64>,
    copies: shaders::CopiesParams,
    planar: bool,
    categories: u32,
    /// Bins of 32 bits that have not been merged, and the points in them.
    open: Option<(Buffer<u32>, u32)>,
    masked: Buffer<u64>,
}

impl Tally {
    pub(super) fn new(device: &mut Device, points: &Points, bins: &[Bins], reduce: Reduce) -> Result<Self> {
        let edges: Vec<f64> = bins.iter().flat_map(Bins::edges).collect();
        let upwards = bins.get(1).map(|rows| params::axis(rows, bins[0].count as usize + 1));
        let cells = bins.iter().map(|bins| bins.count as usize).product::<usize>()
            * points.categories.max(1) as usize;
        let words = match reduce {
            Reduce::Count => 1,
            _ if reduce.adds() => 5,
            _ => 3,
        };
        let spans = points.x.len().map_or(256, |len| len.div_ceil(shaders::Tally::SPAN.into()).clamp(1, 256));
        let fitting = device.gpu.capabilities().max_binding_bytes.min(device.gpu.memory_budget() / 16) / 32;
        let copies = (SPREAD_BINS.min(fitting as usize) / cells).clamp(1, spans as usize) as u32;
        Ok(Self {
            grid: Grid { cells, reduce, running: None },
            axes: [
                params::axis(&bins[0], 0),
                upwards.unwrap_or(AxisParams { bins: 1, ..Default::default() }),
            ],
            edges: device.upload(&edges)?,
            copies: shaders::CopiesParams { copies, words },
            planar: upwards.is_some(),
            categories: points.categories,
            open: None,
            masked: device.scratch(1)?,
        })
    }

    fn open(&mut self, device: &mut Device) -> Result<(Buffer<u32>, u32)> {
        let words = shaders::Tally::HEADER as usize
            + self.grid.cells * (self.copies.copies * self.copies.words) as usize;
        self.open.take().map_or_else(|| Ok((device.scratch(words)?, 0)), Ok)
    }

    pub(super) fn add(&mut self, device: &mut Device, columns: &[Bound]) -> Result<()> {
        let (len, dimensions, counts) =
            (columns[0].len, 1 + usize::from(self.planar), self.grid.reduce == Reduce::Count);
        // Counts gather until they might wrap. A sum's exponents suit only the chunk that set them.
        if self.open.as_ref().is_some_and(|(_, held)| !counts || held.checked_add(len).is_none()) {
            self.settle(device, false)?;
        }
        let (tally, held) = self.open(device)?;
        let is_single = |(column, axis): (&Bound, &AxisParams)| {
            column.params.kind == Element::F32 as u32 && params::suits_singles(axis)
        };
        let shader = shaders::Tally {
            singles: columns[..dimensions].iter().zip(&self.axes).all(is_single),
            valued: columns.len() > dimensions,
        };
        let [xs, ys, values] = [0, dimensions - 1, columns.len() - 1].map(|index| &columns[index]);
        let grid = GridParams { cells: self.grid.cells as u32, reduce: self.grid.reduce.code(), stage: 0 };
        for second in 0..if counts { 1 } else { 2 } {
            let mut launch = Launch::default();
            launch.read(&xs.buffer).read(&ys.buffer).read(&values.buffer).read(&self.edges).update(&tally);
            launch
                .params(&[xs.params, ys.params, values.params])
                .params(&self.axes)
                .params(&grid)
                .params(&self.copies);
            launch.params(&shaders::TallyParams {
                len,
                planar: self.planar.into(),
                categories: self.categories,
                second,
            });
            launch.run(&device.gpu, &shader, len.div_ceil(shaders::Tally::SPAN).into())?;
        }
        self.open = Some((tally, held + len));
        Ok(())
    }

    fn settle(&mut self, device: &mut Device, is_last: bool) -> Result<Buffer<f64>> {
        let (mut launch, (tally, _)) = (Launch::default(), self.open(device)?);
        launch.read(&tally);
        let (stage, values) = self.grid.stage(device, &mut launch, is_last)?;
        if stage.stage & RESUMES == 0 {
            launch.write(&self.masked)
        } else {
            launch.update(&self.masked)
        };
        launch.params(&stage).params(&self.copies);
        launch.run(&device.gpu, &shaders::Settle, groups(self.grid.cells, 256))?;
        Ok(values)
    }

    pub(super) fn finish(mut self, device: &mut Device, rows: u64) -> Result<Pass<Buffer<f64>>> {
        Ok(Pass { result: self.settle(device, true)?, rows, masked: self.masked })
    }
}

#[cfg(test)]
mod tests {
    use warpweft_runtime::Gpu;

    use super::*;
    use crate::{Axis, AxisScale};

    /// A software driver would take many minutes over 2^32 points, so the open tally starts nearly full.
    #[test]
    fn counts_carry_past_32_bits() -> Result<()> {
        let device = &mut Device::new(&Gpu::open()?)?;
        let x = Data::from(&[0.25f32; 1000]);
        let bins = Bins::along(Axis::new(0.0, 1.0, AxisScale::Linear)?, 2);
        let points = Points { x: &x, y: None, values: None, categories: 0 };
        let mut tally = Tally::new(device, &points, &[bins], Reduce::Count)?;
        let (mut words, nearly) = (vec![0; shaders::Tally::HEADER as usize + 2], u32::MAX - 1500);
        words[shaders::Tally::HEADER as usize] = nearly;
        tally.open = Some((words.into(), nearly));
        for _ in 0..3 {
            device.feed(&[&x], MOST_ROWS, &mut |device, _, columns| tally.add(device, columns))?;
        }
        let counts = tally.finish(device, 0)?.result.to_vec()?;
        assert_eq!(counts[0], f64::from(nearly) + 3000.0);
        assert!(counts[1].is_nan());
        Ok(())
    }
}
