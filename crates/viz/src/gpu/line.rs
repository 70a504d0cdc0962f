//! Surveys of columns, and lines: their strips, segments and strokes.

use warpweft_runtime::{
    Buffer,
    internal::{Launch, Overlap, overlap},
};
use warpweft_shaders::viz::{self as shaders, AxisParams, StrokeParams, TILE};

use super::{
    Device,
    feed::{Bound, MOST_ROWS, belongs_on},
    groups, params,
};
use crate::{
    Data, Result, View,
    bins::Bins,
    data::runs,
    lattice::Lattice,
    painter::{Pass, Pen, Segment, Strip, Summary, Trace},
    view::Area,
};

/// The most segments, or squares of a grid, in a dispatch, so that none runs for long.
const STROKED: u64 = 1 << 18;

/// What [`shaders::Survey`] made of a chunk.
pub(super) struct Tiles {
    of: Bound,
    is_log: bool,
    tiles: Buffer<[u32; 8]>,
}

impl Device {
    fn tiles(&mut self, column: &Bound, is_log: bool, ordered: bool) -> Result<Buffer<[u32; 8]>> {
        let (tiles, mut launch) = (self.scratch(column.len.div_ceil(TILE) as usize)?, Launch::default());
        launch
            .read(&column.buffer)
            .write(&tiles)
            .params(&column.params)
            .params(&params::run(column.len, is_log, ordered));
        launch.run(&self.gpu, &shaders::Survey, tiles.len())?;
        Ok(tiles)
    }

    /// Sums up a chunk, and gives its tiles too.
    pub(super) fn summarize(
        &mut self,
        column: &Bound,
        is_log: bool,
        ordered: bool,
    ) -> Result<(Buffer<Summary>, Tiles)> {
        let (tiles, summary, mut launch) =
            (self.tiles(column, is_log, ordered)?, self.scratch(1)?, Launch::default());
        launch.read(&column.buffer).read(&tiles).write(&summary);
        launch.params(&column.params).params(&params::run(column.len, is_log, ordered));
        launch.run(&self.gpu, &shaders::Extent, 1)?;
        Ok((summary, Tiles { of: column.clone(), is_log, tiles }))
    }

    pub(super) fn survey_runs(
        &mut self,
        data: &Data,
        is_log: bool,
        ordered: bool,
    ) -> Result<Vec<Buffer<Summary>>> {
        let mut summaries = Vec::new();
        self.feed(&[data], MOST_ROWS, &mut |device, _, columns| {
            let (summary, tiles) = device.summarize(&columns[0], is_log, ordered)?;
            summaries.push(summary);
            device.tiles.extend(belongs_on(&device.gpu, data).then_some(tiles));
            Ok(())
        })?;
        Ok(summaries)
    }

    fn coverage(&mut self, size: [u32; 2]) -> Result<Buffer<u32>> {
        let coverage = self.coverage.take().map_or_else(|| self.scratch(Area::whole(size).pixels()), Ok)?;
        Ok(self.coverage.insert(coverage).clone())
    }
}

pub(super) fn axes(view: &View) -> [AxisParams; 2] {
    Bins::over(view, 1).map(|bins| params::axis(&bins, 0))
}

pub(super) fn strips(
    device: &mut Device,
    x: &Data,
    y: &Data,
    view: &View,
    falls: bool,
) -> Result<(Buffer<Strip>, u64)> {
    let (edges, is_log) = (device.upload(&Bins::over(view, 1)[0].strip_edges())?, view.y.is_log());
    let strips = device.scratch(view.width() as usize + 2)?;
    let rows = device.feed(&[x, y], MOST_ROWS, &mut |device, start, columns| {
        let (xs, ys) = (&columns[0], &columns[1]);
        let is_of_ys = |known: &&Tiles| {
            (known.is_log, known.of.params.kind, overlap(&known.of.buffer, &ys.buffer))
                == (is_log, ys.params.kind, Overlap::Same)
        };
        let known = device.tiles.iter().find(is_of_ys).map(|known| known.tiles.clone());
        let tiles = known.map_or_else(|| device.tiles(ys, is_log, false), Ok)?;
        let (mut launch, [start0, start1]) = (Launch::default(), params::words(start));
        launch.read(&xs.buffer).read(&ys.buffer).read(&tiles).read(&edges).update(&strips);
        launch.params(&[xs.params, ys.params]).params(&params::run(ys.len, is_log, false));
        launch.params(&shaders::StripsParams { falls: falls.into(), start0, start1 });
        Ok(launch.run(&device.gpu, &shaders::Strips, strips.len())?)
    })?;
    Ok((strips, rows))
}

pub(super) fn links(device: &mut Device, strips: &Buffer<Strip>, view: &View) -> Result<Buffer<Segment>> {
    let (segments, mut launch) = (device.scratch(4 * strips.len() as usize)?, Launch::default());
    launch.read(strips).write(&segments).params(&axes(view));
    launch.run(&device.gpu, &shaders::Links, segments.len().div_ceil(64))?;
    Ok(segments)
}

pub(super) fn path(device: &mut Device, x: &Data, y: &Data, view: &View, trace: Trace) -> Result<Pass<()>> {
    let (carry, mut turn) = (device.scratch::<u64>(5)?, 0);
    let most = STROKED
        .min(device.gpu.capabilities().max_binding_bytes.min(device.gpu.memory_budget() / 16) / 16)
        .max(1);
    let rows = device.feed(&[x, y], most, &mut |device, _, columns| {
        let (xs, ys) = (&columns[0], &columns[1]);
        let (segments, mut launch) = (device.scratch(xs.len as usize)?, Launch::default());
        launch.read(&xs.buffer).read(&ys.buffer).update(&carry).write(&segments);
        launch
            .params(&[xs.params, ys.params])
            .params(&axes(view))
            .params(&shaders::PathParams { len: xs.len, turn });
        launch.run(&device.gpu, &shaders::Path, segments.len().div_ceil(64))?;
        // Only whether it is the first, and whether it is odd, matter.
        turn = turn % 2 + 1;
        trace(device, segments)
    })?;
    Ok(Pass { result: (), rows, masked: carry.slice(4..)? })
}

/// Strokes that are at most `longest` pixels long, with about `usual` threads to each.
fn stroking([width, height]: [u32; 2], pen: Pen, longest: f32, usual: u32) -> StrokeParams {
    // A thread's loop stays short whatever the segment.
    let pixels = (longest.min(width.max(height) as f32) + 2.0 * pen.reach()) * (3.0 * pen.reach() + 1.0);
    StrokeParams {
        width,
        height,
        reach: pen.reach(),
        lanes: usual.max((pixels / 512.0).ceil() as u32),
        len: 0,
    }
}

pub(super) fn stroke(
    device: &mut Device,
    size: [u32; 2],
    segments: &Buffer<Segment>,
    pen: Pen,
) -> Result<()> {
    let usual = if segments.len() < 1 << 15 { 32 } else { 4 };
    let params = StrokeParams { len: segments.len() as u32, ..stroking(size, pen, f32::MAX, usual) };
    let mut launch = Launch::default();
    launch.read(segments).update(&device.coverage(size)?).params(&params);
    Ok(launch.run(
        &device.gpu,
        &shaders::Strokes,
        groups(params.len as usize * params.lanes as usize, 256),
    )?)
}

pub(super) fn contours(
    device: &mut Device,
    size: [u32; 2],
    values: &Data,
    lattice: &Lattice,
    levels: &[f64],
    pen: Pen,
) -> Result<()> {
    let (xs, ys) = (&lattice.columns.nodes, &lattice.rows.nodes);
    let longest =
        xs.windows(2).chain(ys.windows(2)).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max);
    let stroking = stroking(size, pen, longest, (longest as u32 / 4).clamp(1, 64));
    let (values, nodes, coverage) =
        (device.own(values)?, device.upload(&[&xs[..], ys].concat())?, device.coverage(size)?);
    let squares = xs.len().saturating_sub(1) * ys.len().saturating_sub(1);
    // Software drivers end a loop after 65,535 turns, and a square may have two segments for each level.
    for levels in levels.chunks(32) {
        let (count, levels) = (levels.len() as u32, device.upload(levels)?);
        for run in runs(0..squares as u64, 16 * STROKED) {
            let mut launch = Launch::default();
            launch.read(&values).read(&nodes).read(&levels).update(&coverage);
            launch.params(&StrokeParams { len: run.end as u32, ..stroking });
            launch.params(&shaders::ContoursParams {
                first: run.start as u32,
                across: xs.len() as u32,
                levels: count,
            });
            launch.run(
                &device.gpu,
                &shaders::Contours,
                ((run.end - run.start) * u64::from(stroking.lanes)).div_ceil(256),
            )?;
        }
    }
    Ok(())
}
