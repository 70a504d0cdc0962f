//! The GPU path: launches of the shaders in `warpweft_shaders::viz`.

mod aggregate;
mod feed;
mod line;
mod paint;
mod params;

use bytemuck::Pod;
pub(crate) use feed::belongs_on;
use warpweft_runtime::{Buffer, Gpu};

use crate::{
    Color, ColorScale, Data, Reduce, Result, View, bins::Bins, lattice::Lattice, painter::*, view::Area,
};

/// The most that a figure keeps beyond its use.
const KEPT_BYTES: u64 = 8 << 20;

pub(crate) struct Device {
    gpu: Gpu,
    /// Small buffers that are done with. An upload to one that the batch has used would force a submit.
    kept: Vec<Buffer<u8>>,
    room: u64,
    /// Bound where a shader has no use for a binding that it reads.
    blank: Buffer<u8>,
    /// Surveys of buffers, which a line's strips use again.
    tiles: Vec<line::Tiles>,
    canvas: Buffer<u32>,
    pitch: u32,
    /// A background that the canvas has yet to be filled with.
    unfilled: Option<Color>,
    coverage: Option<Buffer<u32>>,
}

impl Device {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            kept: Vec::new(),
            room: KEPT_BYTES.min(gpu.memory_budget() / 64),
            blank: Buffer::zeros(32)?,
            tiles: Vec::new(),
            canvas: Buffer::zeros(0)?,
            pitch: 0,
            unfilled: None,
            coverage: None,
        })
    }

    fn keep<T: Pod + Send + Sync>(&mut self, buffer: Buffer<T>) -> Result<Buffer<T>> {
        let bytes = buffer.cast::<u8>()?;
        if let Some(room) = self.room.checked_sub(bytes.len().max(4096)) {
            self.room = room;
            self.kept.push(bytes);
        }
        Ok(buffer)
    }

    /// `len` zeros, which cost nothing if their first launch only writes them.
    fn scratch<T: Pod + Send + Sync>(&mut self, len: usize) -> Result<Buffer<T>> {
        self.keep(Buffer::zeros(len as u64)?)
    }

    /// Bound where a shader has no use for a binding that it writes.
    fn spare(&mut self) -> Result<Buffer<f64>> {
        self.scratch(4)
    }

    fn upload<T: Pod + Send + Sync>(&mut self, table: &[T]) -> Result<Buffer<T>> {
        if table.is_empty() { Ok(self.blank.cast()?) } else { self.keep(Buffer::upload(&self.gpu, table)?) }
    }
}

fn groups(items: usize, per_group: usize) -> u64 {
    items.div_ceil(per_group) as u64
}

impl Painter for Device {
    fn gpu(&self) -> Option<&Gpu> {
        Some(&self.gpu)
    }

    fn survey(&mut self, data: &Data, is_log: bool, ordered: bool) -> Result<Vec<Buffer<Summary>>> {
        self.survey_runs(data, is_log, ordered)
    }

    fn cells<'a>(
        &mut self,
        data: &Data<'a>,
        skipped: u64,
        columns: u32,
        lattice: &Lattice,
        reduce: Reduce,
    ) -> Result<(Data<'a>, u64)> {
        self.shrink(data, skipped, columns, lattice, reduce).map(|(values, len)| (values.into(), len))
    }

    fn tally(&mut self, points: &Points, bins: &[Bins], reduce: Reduce) -> Result<Pass<Buffer<f64>>> {
        let mut tally = aggregate::Tally::new(self, points, bins, reduce)?;
        let rows = self
            .feed(&points.columns(), feed::MOST_ROWS, &mut |device, _, columns| tally.add(device, columns))?;
        tally.finish(self, rows)
    }

    fn strips(&mut self, x: &Data, y: &Data, view: &View, falls: bool) -> Result<(Buffer<Strip>, u64)> {
        line::strips(self, x, y, view, falls)
    }

    fn links(&mut self, strips: &Buffer<Strip>, view: &View) -> Result<Buffer<Segment>> {
        line::links(self, strips, view)
    }

    fn path(&mut self, x: &Data, y: &Data, view: &View, trace: Trace) -> Result<Pass<()>> {
        line::path(self, x, y, view, trace)
    }

    fn dots(
        &mut self,
        points: &Points,
        len: u64,
        view: &View,
        radius: f32,
    ) -> Result<Pass<(Buffer<Mark>, Data<'static>)>> {
        paint::dots(self, points, len, view, radius)
    }

    fn spread(&mut self, values: &Data, scale: ColorScale, limits: [Option<f64>; 2]) -> Result<Spread> {
        paint::spread(self, values, scale, limits)
    }

    fn tint(&mut self, marks: Buffer<Mark>, values: &Data, shading: &Shading) -> Result<Buffer<Mark>> {
        paint::tint(self, &marks, values, shading).map(|()| marks)
    }

    fn begin(&mut self, size: [u32; 2], background: Color) -> Result<()> {
        (self.canvas, self.pitch) = (self.scratch(Area::whole(size).pixels())?, size[0]);
        self.unfilled = Some(background);
        Ok(())
    }

    fn shade(&mut self, area: Area, values: &Data, mapping: &Mapping, shading: &Shading) -> Result<()> {
        paint::shade(self, area, values, mapping, shading)
    }

    fn marks(&mut self, area: Area, marks: &Buffer<Mark>, atlas: &[u8], opacity: f32) -> Result<()> {
        paint::marks(self, area, marks, atlas, opacity)
    }

    fn stroke(&mut self, size: [u32; 2], segments: &Buffer<Segment>, pen: Pen) -> Result<()> {
        line::stroke(self, size, segments, pen)
    }

    fn contours(
        &mut self,
        size: [u32; 2],
        values: &Data,
        lattice: &Lattice,
        levels: &[f64],
        pen: Pen,
    ) -> Result<()> {
        line::contours(self, size, values, lattice, levels, pen)
    }

    fn ink_line(&mut self, area: Area, pen: Pen) -> Result<()> {
        let Some(coverage) = self.coverage.take() else { return Ok(()) };
        let kind = warpweft_shaders::viz::InkKind::Coverage;
        self.ink(area, &Inking { kind, source: coverage.cast()?, samples: 1, pen, frame: Default::default() })
    }

    fn ink(&mut self, area: Area, inking: &Inking) -> Result<()> {
        paint::ink(self, area, inking)
    }

    fn finish(&mut self) -> Result<Pixels> {
        paint::filled_canvas(self).map(Pixels::Device)
    }
}
