//! The same pictures on the CPU. Each thread takes a band of rows, and prunes its tiles depth first.

mod curve;
mod gradient;
mod points;
mod surface;

use warpweft_shaders::expr::shapes::{CONSTANT, NONE};

use self::points::Points;
use super::picture::{Job, Kind};
use crate::{
    Result,
    interval::tape::{self, Cell, Constant, Instruction},
    threads,
};

/// The sides of the tiles on each level.
const SIDES: [u32; 5] = [1024, 256, 64, 16, LEAF];
/// The rows that a thread takes at a time, and so the most in a tile.
const BAND: u32 = 64;
const LEAF: u32 = 8;
/// The pixels of the smallest tile, which are evaluated together.
const LANES: usize = (LEAF * LEAF) as usize;

pub(super) struct Renderer<'a> {
    pub(super) tape: &'a [Instruction],
    pub(super) constants: &'a [Constant],
    pub(super) job: &'a Job,
    pub(super) prunes: bool,
}

/// Some rows of a picture, or of what it is made from.
struct Band<'a, T> {
    cells: &'a mut [T],
    top: u32,
    columns: u32,
}

impl<T> Band<'_, T> {
    /// The cell of a pixel that is not above the band, if it lies within it.
    fn at(&mut self, [column, row]: [u32; 2]) -> Option<&mut T> {
        let index = (row - self.top) as usize * self.columns as usize + column as usize;
        self.cells.get_mut(index).filter(|_| column < self.columns)
    }
}

/// A cube of the lattice, as far as it lies in its band.
#[derive(Clone, Copy)]
struct Tile {
    corner: [u32; 3],
    side: u32,
}

impl Tile {
    fn size(self) -> [u32; 3] {
        [self.side, self.side.min(BAND), self.side]
    }

    fn pixels(self) -> impl Iterator<Item = [u32; 2]> {
        let ([left, top, _], [width, height, _]) = (self.corner, self.size());
        (top..top + height).flat_map(move |row| (left..left + width).map(move |column| [column, row]))
    }

    /// One of the [`pixels`](Self::pixels) of a tile of the smallest size.
    fn pixel(self, lane: usize) -> [u32; 2] {
        [self.corner[0] + lane as u32 % LEAF, self.corner[1] + lane as u32 / LEAF]
    }
}

/// What a picture does with the tiles that are not outside. They come front to back.
trait Painter {
    type Cell: Send;

    fn is_hidden(&self, _: &mut Band<Self::Cell>, _: Tile) -> bool {
        false
    }

    fn inside(&self, band: &mut Band<Self::Cell>, tile: Tile);

    /// Samples a tile of the smallest size with a plain tape.
    fn sample(&self, band: &mut Band<Self::Cell>, tile: Tile, tape: &[Instruction]);
}

impl Renderer<'_> {
    /// Fills `out`, which is all zeros.
    pub(super) fn render(&self, out: &mut [f32]) -> Result<()> {
        match self.job.kind {
            Kind::Mask => self.paint(&MaskPainter(self), out),
            Kind::Curve { reach, margin } => curve::render(self, reach, margin, out)?,
            Kind::Surface { near, layer_depth } => {
                surface::render(self, near, layer_depth, bytemuck::cast_slice_mut(out))
            }
        }
        Ok(())
    }

    /// Runs `painter` over `out`, which has a cell for each column and row of the lattice.
    fn paint<P: Painter + Sync>(&self, painter: &P, out: &mut [P::Cell]) {
        let [columns, _, layers] = self.job.lattice.size;
        threads::for_each_run(out, (BAND * columns) as usize, |number, cells| {
            let mut band = Band { cells, top: number as u32 * BAND, columns };
            let (corner, size) = ([0, band.top, 0], [columns, BAND, layers]);
            self.descend(painter, &mut band, self.tape, (corner, size), &SIDES, &mut Vec::new());
        });
    }

    /// Goes through the tiles of the first of `sides` in a region, given by its corner and its size.
    fn descend<P: Painter>(
        &self,
        painter: &P,
        band: &mut Band<P::Cell>,
        tape: &[Instruction],
        (corner, size): ([u32; 3], [u32; 3]),
        sides: &[u32],
        cells: &mut Vec<Cell>,
    ) {
        let [side, smaller @ ..] = sides else {
            return painter.sample(band, Tile { corner, side: LEAF }, tape);
        };
        let Job { lattice, kind, .. } = self.job;
        let along = |axis: usize| {
            (corner[axis]..lattice.size[axis].min(corner[axis] + size[axis])).step_by(*side as usize)
        };
        for corner in along(2).flat_map(|z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z]))) {
            let tile = Tile { corner, side: *side };
            let region = (corner, tile.size());
            if painter.is_hidden(band, tile) {
                continue;
            }
            if !self.prunes {
                self.descend(painter, band, tape, region, smaller, cells);
                continue;
            }
            let last = std::array::from_fn(|axis| {
                (corner[axis] + tile.size()[axis] - 1 + kind.overlap()).min(lattice.size[axis] - 1)
            });
            let bounds = lattice.bounds([corner[0], corner[1], corner[2].saturating_sub(1)], last);
            let (range, result) =
                tape::walk_intervals(tape, self.constants, |axis| bounds[axis], *kind == Kind::Mask, cells);
            if range.high < 0.0 && !range.maybe_undefined() {
                painter.inside(band, tile);
            } else if range.low < 0.0 && result < CONSTANT {
                let shorter = survivors(&tape[..=result as usize], cells);
                self.descend(painter, band, &shorter, region, smaller, cells);
            }
        }
    }
}

/// What the last instruction of `tape` still needs, given which operand stands for each.
fn survivors(tape: &[Instruction], cells: &[Cell]) -> Vec<Instruction> {
    let mut places = vec![NONE; tape.len()];
    let mut kept = Vec::new();
    places[tape.len() - 1] = 0;
    for at in (0..tape.len()).rev() {
        if places[at] != NONE {
            let instruction = tape[at].map(|source| cells[source].1);
            instruction.sources().for_each(|source| places[source] = 0);
            kept.push((at, instruction));
        }
    }
    let renumbered = (0..).zip(kept.into_iter().rev()).map(|(place, (at, instruction))| {
        places[at] = place;
        instruction.map(|source| places[source])
    });
    renumbered.collect()
}

struct MaskPainter<'a>(&'a Renderer<'a>);

impl Painter for MaskPainter<'_> {
    type Cell = f32;

    fn inside(&self, band: &mut Band<f32>, tile: Tile) {
        for pixel in tile.pixels() {
            if let Some(cell) = band.at(pixel) {
                *cell = 1.0;
            }
        }
    }

    fn sample(&self, band: &mut Band<f32>, tile: Tile, tape: &[Instruction]) {
        let Renderer { constants, job, .. } = self.0;
        let values = Points::<LANES>::new(tape, constants).at(|lane| job.lattice.start(tile.pixel(lane)));
        for (pixel, value) in tile.pixels().zip(values) {
            if let Some(cell) = band.at(pixel) {
                *cell = (value < 0.0).into();
            }
        }
    }
}
