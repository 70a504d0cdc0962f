//! The table and the chart of awkward shapes, from the rows of the sweep.

use super::charts::{self, Chart};
use super::page::{three_digits, time};
use super::reasons;
use super::results::Row;

pub(super) const PREFIX: &str = "sweep ";

/// A shape that is below this share of its neighbour's speed needs a reason.
const CLIFF: f64 = 0.5;

/// The least share that the chart tells apart.
const LEAST_DRAWN: f64 = 0.01;

struct Shape<'a> {
    /// Its family, a colon, and its own name.
    name: &'a str,
    family: &'a str,
    /// Its speed over its neighbour's, in the full profile and in the baseline.
    shares: [f64; 2],
    seconds: [f64; 2],
}

impl Shape<'_> {
    fn is_cliff(&self) -> bool {
        self.shares.iter().any(|&share| share < CLIFF)
    }
}

/// The shapes among `rows`, which are of one GPU.
fn shapes(rows: &[Row]) -> Vec<Shape<'_>> {
    let named = || rows.iter().filter_map(|row| Some((row, row.case.strip_prefix(PREFIX)?)));
    let shape = |(row, name)| {
        let family = str::split_once(name, ": ")?.0;
        let (stream, neighbour) =
            (named().next()?.0, named().find(|(_, other)| other.starts_with(family))?.0);
        let times = |row: &Row| Some([row.seconds, row.figure("baseline")?]);
        // The time that `row`'s amount of `work` would take at the rate of `other`.
        let at_the_rate = |other: &Row, work: &str| {
            let scale = Row::figure(row, work)? / other.figure(work)?;
            Some(times(other)?.map(|time| time * scale))
        };
        let bounds = match neighbour.figure("flops")? > 0.0 {
            true => [at_the_rate(neighbour, "flops")?, at_the_rate(stream, "bytes")?],
            false => [at_the_rate(neighbour, "bytes")?; 2],
        };
        let own = times(row)?;
        Some(Shape {
            name,
            family,
            shares: [0, 1].map(|at| bounds[0][at].max(bounds[1][at]) / own[at]),
            seconds: own,
        })
    };
    named().filter_map(shape).collect()
}

/// Nothing where `rows` have no sweep.
pub(super) fn table(rows: &[Row]) -> Option<String> {
    let shapes = shapes(rows);
    let mut cliffs: Vec<_> = shapes.iter().filter(|shape| shape.is_cliff()).collect();
    cliffs.sort_by_key(|shape| reasons::of_cliff(shape.name));
    let mut lines = String::new();
    for alike in cliffs.chunk_by(|a, b| reasons::of_cliff(a.name) == reasons::of_cliff(b.name)) {
        let reason = reasons::of_cliff(alike[0].name).map_or("Not known.", |(_, reason)| reason);
        for (Shape { name, shares, seconds, .. }, reason) in
            alike.iter().zip([reason].into_iter().chain(std::iter::repeat("")))
        {
            let [full, baseline] = [0, 1].map(|at| format!("{:.2} | {}", shares[at], time(seconds[at])));
            lines += &format!("\n| {reason} | {name} | {full} | {baseline} |");
        }
    }
    let picture = charts::link(
        &rows[0].device,
        "shapes",
        "Each shape's share of its neighbour's speed, in the two profiles",
    );
    let counts = format!(
        "The chart draws any share under {LEAST_DRAWN} as that. Of {} shapes, these {} are under half in either profile.",
        shapes.len(),
        cliffs.len()
    );
    let heading = "| Why | Shape | Full profile | in | Baseline | in |\n|---|---|--:|--:|--:|--:|";
    let (method, baseline) = (include_str!("sweep.md"), baseline_table(&shapes));
    (!shapes.is_empty()).then(|| format!("\n{method}\n{picture}\n\n{counts}\n\n{heading}{lines}{baseline}"))
}

/// The families with shapes that the baseline profile slows more than twofold.
fn baseline_table(shapes: &[Shape<'_>]) -> String {
    let cost = |shape: &Shape<'_>| shape.seconds[1] / shape.seconds[0];
    let line = |family: &[Shape<'_>]| {
        let slowed: Vec<_> = family.iter().filter(|shape| cost(shape) > 1.0 / CLIFF).collect();
        let worst = slowed.iter().max_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        let (count, all, times) = (slowed.len(), family.len(), three_digits(cost(worst)));
        Some(format!("\n| {} | {times}× | {count} of {all} |", worst.name))
    };
    let lines: String = shapes.chunk_by(|a, b| a.family == b.family).filter_map(line).collect();
    let heading = "\n\nThe baseline has no matrix units, halves or subgroups, and 16 KiB of workgroup memory. These families have shapes \
                   that take over twice as long on it.\n\n\
                   | The family's worst shape | Its time over the full profile's | Shapes over twice |\n|---|--:|--:|";
    if lines.is_empty() { lines } else { format!("{heading}{lines}") }
}

pub(super) fn chart(rows: &[Row]) -> Option<Chart> {
    let kind = |family: &str| match family.rsplit(' ').next() {
        Some("products" | "convolution" | "attention") => {
            family.trim_start_matches("f32 ").trim_start_matches("f16 ").into()
        }
        _ => "bound by memory".into(),
    };
    let point = |shape: Shape<'_>| (kind(shape.family), shape.shares.map(|share| share.max(LEAST_DRAWN)));
    let points = shapes(rows).into_iter().map(point).collect();
    let labels = ["Speed over a well-shaped neighbour's", "full profile", "baseline profile"];
    Chart::of("shapes", &["scatter", "--log", "x,y"], labels, points)
}

#[cfg(test)]
mod tests {
    use super::super::results::{OURS, tests::row};
    use super::*;

    #[test]
    fn a_shape_is_held_to_its_arithmetic_or_its_bytes() {
        let shape = |name: &str, [seconds, baseline, bytes, flops]: [f64; 4]| {
            let details = [("baseline", baseline), ("bytes", bytes), ("flops", flops)];
            let details = details.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
            Row { details, ..row(&format!("{PREFIX}{name}"), OURS, seconds) }
        };
        let rows = [
            shape("sums: even", [1.0, 1.0, 100.0, 0.0]),
            shape("sums: odd", [1.0, 2.0, 50.0, 0.0]),
            shape("products: square", [2.0, 4.0, 1.0, 1000.0]),
            shape("products: ragged", [4.0, 4.0, 1.0, 500.0]),
            shape("products: skinny", [4.0, 8.0, 400.0, 1.0]),
        ];
        let shares: Vec<_> = shapes(&rows).iter().map(|shape| shape.shares).collect();
        assert_eq!(shares, [[1.0, 1.0], [0.5, 0.25], [1.0, 1.0], [0.25, 0.5], [1.0, 0.5]]);
    }
}
