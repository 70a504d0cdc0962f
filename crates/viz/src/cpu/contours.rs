//! The level lines of a grid by marching squares, as `viz/paint/contours.wgsl` finds them.

use crate::{lattice::Lattice, painter::Segment, threads};

/// Gives `draw` the segments that lie between `row` of the grid and the next.
fn march(values: &[f64], lattice: &Lattice, row: usize, levels: &[f64], mut draw: impl FnMut(Segment)) {
    let (xs, ys) = (&lattice.columns.nodes, &lattice.rows.nodes);
    for column in 0..xs.len().saturating_sub(1) {
        // Clockwise from the first.
        let nodes = [[column, row], [column + 1, row], [column + 1, row + 1], [column, row + 1]];
        let corners = nodes.map(|[column, row]| values[row * xs.len() + column]);
        if !corners.iter().all(|corner| corner.is_finite()) {
            continue;
        }
        let (low, high) =
            (corners.into_iter().fold(f64::MAX, f64::min), corners.into_iter().fold(f64::MIN, f64::max));
        let above_low = &levels[levels.partition_point(|&level| level <= low)..];
        for &level in above_low.iter().take_while(|&&level| level <= high) {
            let shrink = if (high - low).is_finite() { 1.0 } else { 0.125 };
            let excess = corners.map(|corner| corner * shrink - level * shrink);
            let crossing = |side: usize| {
                let (side, next) = (side % 4, (side + 1) % 4);
                let share = ((excess[side] / (excess[side] - excess[next])) as f32).clamp(0.0, 1.0);
                let [from, to] = [side, next].map(|corner| [xs[nodes[corner][0]], ys[nodes[corner][1]]]);
                [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
            };
            let above = corners.map(|corner| corner >= level);
            let mut sides = (0..4).filter(|&side| above[side] != above[(side + 1) % 4]);
            // A saddle's lines cut off the corners that differ from its middle.
            let turn =
                usize::from(sides.clone().count() == 4 && (excess.iter().sum::<f64>() >= 0.0) != above[0]);
            while let Some((one, other)) = sides.next().zip(sides.next()) {
                let (a, b) = (crossing(one + turn), crossing(other + turn));
                draw([a[0], a[1], b[0], b[1]]);
            }
        }
    }
}

fn rows_of_squares(lattice: &Lattice) -> usize {
    lattice.rows.blocks().saturating_sub(1)
}

/// Gives `draw` every segment, in no order. The levels ascend.
pub(super) fn trace(values: &[f64], lattice: &Lattice, levels: &[f64], draw: impl Fn(Segment) + Sync) {
    let rows = rows_of_squares(lattice);
    let step = threads::share(rows, 16 * lattice.columns.blocks());
    threads::map((0..rows).step_by(step), |first| {
        (first..rows.min(first + step)).for_each(|row| march(values, lattice, row, levels, &draw));
    });
}

/// Every segment, row by row, unless there are more than `most`.
pub(crate) fn level_lines(
    values: &[f64],
    lattice: &Lattice,
    levels: &[f64],
    most: usize,
) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    for row in 0..rows_of_squares(lattice) {
        march(values, lattice, row, levels, |segment| segments.push(segment));
        if segments.len() > most {
            return None;
        }
    }
    Some(segments)
}
