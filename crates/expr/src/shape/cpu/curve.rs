//! Distances to a curve. `crossings.wgsl` and `distance.wgsl` are its twins, and give the method.

use warpweft_runtime::internal::zeroed;
use warpweft_shaders::expr::shapes::{EDGE_STEPS, FINEST_PARTS};

use super::{Band, Painter, Renderer, Tile, points::Points};
use crate::{
    Result,
    interval::{
        Interval, rules,
        tape::{self, Instruction},
    },
    shape::lattice::fused,
    threads,
};

const FINEST_PART: f32 = 1.0 / FINEST_PARTS as f32;
const NO_CROSSING: f32 = -1.0;

pub(super) fn render(renderer: &Renderer, reach: f32, margin: u32, out: &mut [f32]) -> Result<()> {
    const BAND: usize = super::BAND as usize;
    let [columns, rows, _] = renderer.job.lattice.size.map(|side| side as usize);
    let mut crossings = zeroed::<[f32; 2]>((columns * rows) as u64)?;
    crossings.fill([NO_CROSSING; 2]);
    renderer.paint(&Edges(renderer), &mut crossings);

    // Few pixels hold any of the curve, so each of those tells the pixels around it.
    let (width, around) = (renderer.job.width as usize, 2 * margin as usize);
    threads::for_each_run(out, BAND * width, |number, out| {
        out.fill(reach);
        let (top, height) = (number * BAND, out.len() / width);
        for (row, column) in
            (0..height + around).flat_map(|row| (0..columns - 1).map(move |column| (row, column)))
        {
            let point = (top + row) * columns + column;
            let ([upper, left], [lower, _], [_, right]) =
                (crossings[point], crossings[point + columns], crossings[point + 1]);
            let all =
                [(upper, [upper, 0.0]), (left, [0.0, left]), (lower, [lower, 1.0]), (right, [1.0, right])];
            let ends = || all.iter().filter(|(fraction, _)| *fraction >= 0.0).map(|&(_, end)| end);
            let count @ 1.. = ends().count() else { continue };
            let mean = [0, 1].map(|axis| ends().map(|end| end[axis]).sum::<f32>() / count as f32);
            for y in row.saturating_sub(around)..height.min(row + 1) {
                for x in column.saturating_sub(around)..width.min(column + 1) {
                    let centre = [column - x, row - y].map(|offset| margin as f32 + 0.5 - offset as f32);
                    let nearest = &mut out[y * width + x];
                    *nearest = ends().map(|end| to_segment(centre, end, mean)).fold(*nearest, f32::min);
                }
            }
        }
    });
    Ok(())
}

fn to_segment(point: [f32; 2], from: [f32; 2], to: [f32; 2]) -> f32 {
    let ([x, y], [dx, dy]) =
        ([0, 1].map(|axis| from[axis] - point[axis]), [0, 1].map(|axis| to[axis] - from[axis]));
    let share = (-(x * dx + y * dy) / (dx * dx + dy * dy).max(1e-12)).clamp(0.0, 1.0);
    ((x + share * dx).powi(2) + (y + share * dy).powi(2)).sqrt()
}

struct Edges<'a>(&'a Renderer<'a>);

impl Painter for Edges<'_> {
    type Cell = [f32; 2];

    fn inside(&self, _: &mut Band<[f32; 2]>, _: Tile) {}

    fn sample(&self, band: &mut Band<[f32; 2]>, tile: Tile, tape: &[Instruction]) {
        let (constants, lattice) = (self.0.constants, &self.0.job.lattice);
        let (mut points, mut cells) = (Points::<4>::new(tape, constants), Vec::with_capacity(tape.len()));
        for [column, row] in tile.pixels() {
            let Some(cell) = band.at([column, row]) else { continue };
            for (fraction, other) in cell.iter_mut().zip([[column + 1, row], [column, row + 1]]) {
                if other[0] >= lattice.size[0] || other[1] >= lattice.size[1] {
                    continue;
                }
                let (from, to) = (lattice.start([column, row]), lattice.start(other));
                // Exact at both ends, so that edges which meet agree on the sign there.
                let along = |at: f32| match at >= 1.0 {
                    true => to,
                    false => std::array::from_fn(|axis| fused(at, to[axis] - from[axis], from[axis])),
                };
                let range = |first, last| {
                    let (a, b) = (along(first), along(last));
                    let input = |axis: usize| rules::between(a[axis].min(b[axis]), a[axis].max(b[axis]));
                    tape::walk_intervals(tape, constants, input, false, &mut cells).0
                };
                *fraction =
                    crossing(range, |stops| points.at(|lane| along(stops[lane]))).unwrap_or(NO_CROSSING);
            }
        }
    }
}

/// How far along an edge the formula passes through zero, given its interval over a part and its values at stops.
fn crossing(
    mut range: impl FnMut(f32, f32) -> Interval,
    mut values: impl FnMut([f32; 4]) -> [f32; 4],
) -> Option<f32> {
    // The first step between stops in which the sign changes: its start, its size, and where in it a line is zero.
    let mut search = |at: f32, size: f32| {
        let stops = [0.0, 0.375, 0.625, 1.0].map(|share| at + size * share);
        let values = values(stops);
        let past = values.iter().position(|&value| (value < 0.0) != (values[0] < 0.0))?;
        Some((
            stops[past - 1],
            stops[past] - stops[past - 1],
            values[past - 1] / (values[past - 1] - values[past]),
        ))
    };
    let (mut at, mut size) = (0.0, 1.0);
    for _ in 0..EDGE_STEPS {
        let range = range(at, at + size);
        let (may_cross, smooth) =
            (range.low < 0.0 && range.high >= 0.0, !range.maybe_undefined() && !range.maybe_discontinuous());
        if may_cross && !smooth && size > FINEST_PART {
            size *= 0.5;
            continue;
        }
        if may_cross
            && smooth
            && let Some((at, size, _)) = search(at, size)
        {
            let (at, size, share) = search(at, size).unwrap_or((at, size, 0.5));
            return Some(at + size * if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.5 });
        }
        // On to the largest part that begins where this one ends.
        at += size;
        if at >= 1.0 {
            break;
        }
        size = (1 << ((at / FINEST_PART) as u32).trailing_zeros()) as f32 * FINEST_PART;
    }
    None
}
