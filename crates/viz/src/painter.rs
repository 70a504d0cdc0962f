//! What the CPU and a GPU both do, and the things that they do it to.
//!
//! Results are [`Buffer`]s, which stay where they were made until something is [`Later`] read.

use std::task::Poll;

use bytemuck::{Pod, Zeroable};
use warpweft_runtime::{
    Buffer, Gpu,
    internal::{Reading, zeroed},
};
use warpweft_shaders::viz::{FALLS, InkKind, RISES};

use crate::{
    Color, ColorScale, Data, Reduce, Result, Shareable, View, bins::Bins, lattice::Lattice, scale::Norm,
    threads, view::Area,
};

/// What a run of fewer than 2^32 numbers holds, as `viz/aggregate/extent.wgsl` writes it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Summary {
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) first: f64,
    pub(crate) last: f64,
    /// How many have a place on the scale.
    pub(crate) valid: u32,
    /// How many are finite and have none.
    pub(crate) under: u32,
    /// [`RISES`] and [`FALLS`].
    pub(crate) order: u32,
    pub(crate) spare: u32,
}

impl Summary {
    pub(crate) fn range(&self) -> Option<[f64; 2]> {
        (self.valid > 0).then_some([self.low, self.high])
    }

    /// With `next` after it. The counts stop at their greatest.
    pub(crate) fn then(&self, next: &Self) -> Self {
        let ranges = self.range().into_iter().chain(next.range());
        let [low, high] = ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        let step = (u32::from(self.last < next.first) * RISES) | (u32::from(self.last > next.first) * FALLS);
        Self {
            low,
            high,
            last: next.last,
            valid: self.valid.saturating_add(next.valid),
            under: self.under.saturating_add(next.under),
            order: self.order | next.order | step,
            ..*self
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sample {
    pub(crate) index: u64,
    pub(crate) x: f64,
    pub(crate) y: f64,
}

/// The valid samples of a line in one column of pixels, as in `viz/aggregate/strip.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Strip {
    pub(crate) samples: u64,
    pub(crate) first: Sample,
    pub(crate) last: Sample,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

/// Two points, in pixels from the view's corner.
pub(crate) type Segment = [f32; 4];
pub(crate) const NO_SEGMENT: Segment = [1e30; 4];

/// As in `viz/paint/marks.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Mark {
    /// A `MarkKind`.
    pub(crate) kind: u32,
    pub(crate) color: u32,
    /// Its first byte in the atlas.
    pub(crate) at: u32,
    pub(crate) spare: u32,
    /// Left, top, right and bottom.
    pub(crate) edges: [f32; 4],
}

/// Points with an x, perhaps a y, and perhaps values.
pub(crate) struct Points<'p> {
    pub(crate) x: &'p Data<'p>,
    pub(crate) y: Option<&'p Data<'p>>,
    pub(crate) values: Option<&'p Data<'p>>,
    /// If not zero, the values are the numbers of so many categories.
    pub(crate) categories: u32,
}

impl Points<'_> {
    pub(crate) fn columns(&self) -> Vec<&Data<'_>> {
        [Some(self.x), self.y, self.values].into_iter().flatten().collect()
    }
}

/// The outcome of a pass over some rows.
pub(crate) struct Pass<T> {
    pub(crate) result: T,
    pub(crate) rows: u64,
    /// One number: the rows that had no place.
    pub(crate) masked: Buffer<u64>,
}

/// A colour scale, and what it needs to know of the values.
pub(crate) struct Spread {
    pub(crate) scale: ColorScale,
    pub(crate) limits: [Option<f64>; 2],
    pub(crate) summary: Buffer<Summary>,
    /// Empty unless the scale is equalised.
    pub(crate) steps: Buffer<f64>,
}

impl Spread {
    pub(crate) fn norm(&self, summary: &Summary, steps: &[f64]) -> Option<Norm> {
        Norm::new(self.scale, self.limits, summary.range(), steps)
    }
}

/// How values become colours.
pub(crate) struct Shading<'s> {
    pub(crate) spread: &'s Spread,
    pub(crate) table: &'s [u32; 256],
    pub(crate) missing: Color,
    pub(crate) opacity: f32,
    /// If not zero, the grid has so many planes of counts, and the table their colours.
    pub(crate) categories: u32,
}

/// Which value of a grid each pixel of an area shows.
pub(crate) struct Mapping<'m> {
    pub(crate) columns: &'m [u32],
    pub(crate) rows: &'m [u32],
    /// The columns and rows of the grid.
    pub(crate) size: [usize; 2],
}

/// How lines are drawn.
#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub(crate) color: Color,
    pub(crate) width: f32,
}

impl Pen {
    /// The distance from a line at which a pixel's centre stops being covered.
    pub(crate) fn reach(&self) -> f32 {
        0.5 * self.width + 0.5
    }
}

/// A picture in one colour: `samples` by `samples` elements of `source` make a pixel.
pub(crate) struct Inking {
    pub(crate) kind: InkKind,
    pub(crate) source: Buffer<f32>,
    pub(crate) samples: u32,
    pub(crate) pen: Pen,
    /// The viewer's right, up and back in a solid's axes.
    pub(crate) frame: [[f32; 3]; 3],
}

/// Takes some segments of a line.
pub(crate) type Trace<'t> = &'t mut dyn FnMut(&mut dyn Painter, Buffer<Segment>) -> Result<()>;

/// Reduces data, and paints on a canvas of its own. Nothing waits for a GPU.
pub(crate) trait Painter: Shareable {
    fn gpu(&self) -> Option<&Gpu>;

    /// Sums up a column that is no stream, in runs. The order is found only if `ordered`.
    fn survey(&mut self, data: &Data, is_log: bool, ordered: bool) -> Result<Vec<Buffer<Summary>>>;

    /// A value for each block of `lattice`, of a matrix with `columns` whose cells from `skipped` on are in `data`, and
    /// how many cells that had.
    fn cells<'a>(
        &mut self,
        data: &Data<'a>,
        skipped: u64,
        columns: u32,
        lattice: &Lattice,
        reduce: Reduce,
    ) -> Result<(Data<'a>, u64)>;

    /// A grid of the points, with a plane for each category. A cell with none is missing.
    fn tally(&mut self, points: &Points, bins: &[Bins], reduce: Reduce) -> Result<Pass<Buffer<f64>>>;

    /// The strips of a line whose x is sorted, and how many samples it has.
    fn strips(&mut self, x: &Data, y: &Data, view: &View, falls: bool) -> Result<(Buffer<Strip>, u64)>;

    /// Four segments for each strip.
    fn links(&mut self, strips: &Buffer<Strip>, view: &View) -> Result<Buffer<Segment>>;

    /// Gives `trace` a segment for each sample of a line in any order.
    fn path(&mut self, x: &Data, y: &Data, view: &View, trace: Trace) -> Result<Pass<()>>;

    /// A disc and a value for each of `len` points.
    fn dots(
        &mut self,
        points: &Points,
        len: u64,
        view: &View,
        radius: f32,
    ) -> Result<Pass<(Buffer<Mark>, Data<'static>)>>;

    /// Looks at values that this painter made, for a colour scale.
    fn spread(&mut self, values: &Data, scale: ColorScale, limits: [Option<f64>; 2]) -> Result<Spread>;

    /// Colours each mark by its value.
    fn tint(&mut self, marks: Buffer<Mark>, values: &Data, shading: &Shading) -> Result<Buffer<Mark>>;

    /// Starts a canvas.
    fn begin(&mut self, size: [u32; 2], background: Color) -> Result<()>;

    fn shade(&mut self, area: Area, values: &Data, mapping: &Mapping, shading: &Shading) -> Result<()>;

    /// Draws marks in order, clipped to `area`.
    fn marks(&mut self, area: Area, marks: &Buffer<Mark>, atlas: &[u8], opacity: f32) -> Result<()>;

    /// Adds segments to the line that [`Self::ink_line`] will draw over a view of `size`.
    fn stroke(&mut self, size: [u32; 2], segments: &Buffer<Segment>, pen: Pen) -> Result<()>;

    /// Likewise adds the level lines of a grid.
    fn contours(
        &mut self,
        size: [u32; 2],
        values: &Data,
        lattice: &Lattice,
        levels: &[f64],
        pen: Pen,
    ) -> Result<()>;

    fn ink_line(&mut self, area: Area, pen: Pen) -> Result<()>;

    fn ink(&mut self, area: Area, inking: &Inking) -> Result<()>;

    /// Ends the canvas.
    fn finish(&mut self) -> Result<Pixels>;
}

/// A finished canvas.
pub(crate) enum Pixels {
    Host(Vec<u32>),
    Device(Buffer<u32>),
}

/// Elements on their way to the host. Those that are asked for before any is waited for share a submit.
pub(crate) enum Later<T> {
    Here(Vec<T>),
    Coming(Reading, u64),
}

impl<T: Pod + Send + Sync> Later<T> {
    pub(crate) fn read(buffer: &Buffer<T>) -> Result<Self> {
        Ok(match (buffer.host_view()?, buffer.gpu()) {
            (None, Some(gpu)) if !buffer.is_empty() => {
                Self::Coming(Reading::start(&gpu, buffer)?, buffer.len())
            }
            (view, _) => Self::Here(view.as_deref().unwrap_or_default().to_vec()),
        })
    }

    pub(crate) async fn get(self) -> Result<Vec<T>> {
        let (reading, len) = match self {
            Self::Here(elements) => return Ok(elements),
            Self::Coming(reading, len) => (reading, len),
        };
        pause().await;
        let mut elements = zeroed::<T>(len)?;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut elements);
        // Most of the time of a large copy goes to faulting in fresh pages, which threads can share.
        const PIECE: usize = 1 << 20;
        let copy = |position: usize, chunk: &[u8]| {
            let pieces = bytes[position..][..chunk.len()].chunks_mut(PIECE).zip(chunk.chunks(PIECE));
            threads::map(pieces, |(to, from)| to.copy_from_slice(from));
        };
        reading.finish(copy).await?;
        Ok(elements)
    }
}

impl Pixels {
    pub(crate) fn read(self) -> Result<Later<u32>> {
        match self {
            Self::Host(pixels) => Ok(Later::Here(pixels)),
            Self::Device(pixels) => Later::read(&pixels),
        }
    }
}

/// Yields once, so that the other figures of a batch record their work before this one submits it all.
async fn pause() {
    let mut has_paused = false;
    let once = |context: &mut std::task::Context| match std::mem::replace(&mut has_paused, true) {
        true => Poll::Ready(()),
        false => {
            context.waker().wake_by_ref();
            Poll::Pending
        }
    };
    std::future::poll_fn(once).await;
}
