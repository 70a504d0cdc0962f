//! The CPU path: every kernel of the GPU path again, on threads and in vector instructions.
//!
//! Elements are widened to doubles a block at a time, and the loops over a block have no branches, so that the compiler
//! vectorises them. [`simd`] compiles each for the widest instructions that the processor has.

mod canvas;
mod cell;
mod cells;
mod contours;
mod ink;
mod line;
mod shade;
mod stroke;
mod survey;
mod tally;

use warpweft_runtime::{Buffer, Gpu, HostView};

pub(crate) use self::{canvas::Canvas, contours::level_lines, survey::summarize};
use crate::{
    Color, ColorScale, Data, Reduce, Result, View, bins::Bins, data::on_host, lattice::Lattice, painter::*,
    view::Area,
};

/// Runs `work`, which must be `#[inline(always)]`, with the processor's widest vector instructions.
#[inline(always)]
fn simd<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// What this painter made, or has read.
fn view_of<T: bytemuck::Pod + Send + Sync>(buffer: &Buffer<T>) -> Result<HostView<T>> {
    Ok(buffer.host_view()?.expect("the CPU's results are on the host"))
}

/// All of a column, which is small enough to copy.
pub(crate) fn doubles(data: &Data) -> Result<Vec<f64>> {
    let mut all = Vec::new();
    on_host(&[data], |_, columns| {
        let start = all.len();
        all.resize(start + columns[0].len, 0.0);
        columns[0].load(0, &mut all[start..]);
        Ok(())
    })?;
    Ok(all)
}

#[derive(Default)]
pub(crate) struct Cpu {
    canvas: Canvas,
    coverage: Option<stroke::Coverage>,
}

impl Cpu {
    fn coverage(&mut self, size: [u32; 2]) -> &stroke::Coverage {
        self.coverage.get_or_insert_with(|| stroke::Coverage::new(size))
    }
}

impl Painter for Cpu {
    fn gpu(&self) -> Option<&Gpu> {
        None
    }

    fn survey(&mut self, data: &Data, is_log: bool, ordered: bool) -> Result<Vec<Buffer<Summary>>> {
        let mut runs = Vec::new();
        on_host(&[data], |_, columns| {
            runs.push(vec![summarize(&columns[0], 0..columns[0].len, is_log, ordered)].into());
            Ok(())
        })?;
        Ok(runs)
    }

    fn cells<'a>(
        &mut self,
        data: &Data<'a>,
        skipped: u64,
        columns: u32,
        lattice: &Lattice,
        reduce: Reduce,
    ) -> Result<(Data<'a>, u64)> {
        cells::shrink(data, skipped, columns, lattice, reduce)
    }

    fn tally(&mut self, points: &Points, bins: &[Bins], reduce: Reduce) -> Result<Pass<Buffer<f64>>> {
        tally::tally(points, bins, reduce)
    }

    fn strips(&mut self, x: &Data, y: &Data, view: &View, falls: bool) -> Result<(Buffer<Strip>, u64)> {
        line::strips(x, y, view, falls)
    }

    fn links(&mut self, strips: &Buffer<Strip>, view: &View) -> Result<Buffer<Segment>> {
        Ok(line::links(&view_of(strips)?, view).into())
    }

    fn path(&mut self, x: &Data, y: &Data, view: &View, trace: Trace) -> Result<Pass<()>> {
        line::path(x, y, view, |segments| trace(self, segments.into()))
    }

    fn dots(
        &mut self,
        points: &Points,
        _: u64,
        view: &View,
        radius: f32,
    ) -> Result<Pass<(Buffer<Mark>, Data<'static>)>> {
        tally::dots(points, view, radius)
    }

    fn spread(&mut self, values: &Data, scale: ColorScale, limits: [Option<f64>; 2]) -> Result<Spread> {
        shade::spread(values, scale, limits)
    }

    fn tint(&mut self, marks: Buffer<Mark>, values: &Data, shading: &Shading) -> Result<Buffer<Mark>> {
        shade::tint(&view_of(&marks)?, values, shading).map(Buffer::from)
    }

    fn begin(&mut self, size: [u32; 2], background: Color) -> Result<()> {
        self.canvas = Canvas::new(size, background)?;
        Ok(())
    }

    fn shade(&mut self, area: Area, values: &Data, mapping: &Mapping, shading: &Shading) -> Result<()> {
        shade::shade(&mut self.canvas, area, values, mapping, shading)
    }

    fn marks(&mut self, area: Area, marks: &Buffer<Mark>, atlas: &[u8], opacity: f32) -> Result<()> {
        self.canvas.marks(area, &view_of(marks)?, atlas, opacity);
        Ok(())
    }

    fn stroke(&mut self, size: [u32; 2], segments: &Buffer<Segment>, pen: Pen) -> Result<()> {
        self.coverage(size).stroke(&view_of(segments)?, pen.reach());
        Ok(())
    }

    fn contours(
        &mut self,
        size: [u32; 2],
        values: &Data,
        lattice: &Lattice,
        levels: &[f64],
        pen: Pen,
    ) -> Result<()> {
        let coverage = self.coverage(size);
        contours::trace(&doubles(values)?, lattice, levels, |segment| coverage.add(segment, pen.reach()));
        Ok(())
    }

    fn ink_line(&mut self, area: Area, pen: Pen) -> Result<()> {
        self.coverage.take().inspect(|coverage| coverage.paint(&mut self.canvas, area, pen.color));
        Ok(())
    }

    fn ink(&mut self, area: Area, inking: &Inking) -> Result<()> {
        ink::ink(&mut self.canvas, area, inking)
    }

    fn finish(&mut self) -> Result<Pixels> {
        Ok(Pixels::Host(std::mem::take(&mut self.canvas).pixels))
    }
}
