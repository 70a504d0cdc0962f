//! Generates docs/performance.md from the stored results.

use std::collections::{BTreeMap, BTreeSet};

use super::cases::{self, Work};
use super::charts::{self, Chart};
use super::results::{OURS, Row, file_stem};
use super::{growth, reasons, startup, sweep};

/// A library that is this many times faster counts as a loss.
const LOSS: f64 = 1.05;

/// A win by more than this is left out of the chart, where it would make the losses look small.
const GREATEST_DRAWN: f64 = 10.0;

/// The rows of each device, the one with most first. `rows` are in the order that `results::read_all` gives.
pub(super) fn devices(rows: &[Row]) -> Vec<&[Row]> {
    let mut devices: Vec<_> = rows.chunk_by(|a, b| file_stem(&a.device) == file_stem(&b.device)).collect();
    devices.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    devices
}

pub(super) fn render(rows: &[Row]) -> String {
    let mut parts = vec![include_str!("introduction.md").to_owned()];
    parts.extend(devices(rows).into_iter().map(device_section));
    parts.push(include_str!("method.md").into());
    parts.join("\n")
}

fn device_section(rows: &[Row]) -> String {
    let (ceilings, cases): (Vec<_>, Vec<_>) = (rows.chunk_by(|a, b| a.case == b.case))
        .filter(|rows| ![sweep::PREFIX, growth::PREFIX].iter().any(|prefix| rows[0].case.starts_with(prefix)))
        .partition(|rows| rows[0].case.starts_with("ceiling"));
    let mut lines = vec![format!("## {}\n", rows[0].device), provenance(rows)];
    if chart(rows).is_some() {
        let picture = charts::link(&rows[0].device, "peers", "Each library's time over Warpweft's");
        lines.push(format!("\n{picture}\n\nThe chart leaves out wins of over {GREATEST_DRAWN}×."));
    }
    lines.push(format!("\n{}", table(&cases)));
    lines.extend(cases.iter().copied().filter_map(memory));
    lines.extend(losses(rows));
    lines.extend((!ceilings.is_empty()).then(|| {
        format!("\n{}", include_str!("ceilings.md").trim_end().replace("TABLE", &table(&ceilings)))
    }));
    lines.extend([startup::table(rows), sweep::table(rows), growth::table(rows)].into_iter().flatten());
    lines.join("\n") + "\n"
}

/// A line for each row of each of `cases`.
fn table(cases: &[&[Row]]) -> String {
    let mut lines = vec![
        "| Case | Work | Library | Time | Throughput | Error | Warpweft is |\n|---|---|---|--:|--:|--:|---|"
            .into(),
    ];
    for rows in cases {
        let case = cases::find(&rows[0].case);
        let ours = rows.iter().find(|row| row.implementation == OURS);
        for (index, row) in rows.iter().enumerate() {
            let heading = (index == 0).then_some(&row.case);
            let cells = [
                heading.map(|name| format!("`{name}`")),
                heading.and(case).map(|case| case.description.into()),
                Some(row.implementation.clone()),
                Some(time(row.seconds)),
                case.map(|case| throughput(case.work, row.seconds)),
                row.error.map(|error| if error == 0.0 { "0".into() } else { format!("{error:.1e}") }),
                ours.filter(|_| row.implementation != OURS).map(|ours| comparison(ours.seconds, row.seconds)),
            ];
            lines.push(format!("| {} |", cells.map(Option::unwrap_or_default).join(" | ")));
        }
    }
    lines.join("\n")
}

/// Our row and another library's, for each case and library. Only those tell their versions.
fn contests(rows: &[Row]) -> impl Iterator<Item = [&Row; 2]> {
    let ours = |case: &str| rows.iter().find(|row| row.case == case && row.implementation == OURS);
    rows.iter()
        .filter(|row| row.details.contains_key("version"))
        .filter_map(move |row| Some([ours(&row.case)?, row]))
}

/// The cases in which another library is faster.
fn lost(rows: &[Row]) -> Vec<&str> {
    let lost = contests(rows).filter(|[ours, theirs]| ours.seconds > LOSS * theirs.seconds);
    let mut cases: Vec<_> = lost.map(|[ours, _]| &*ours.case).collect();
    cases.dedup();
    cases
}

fn losses(rows: &[Row]) -> Option<String> {
    let mut cases = lost(rows);
    cases.sort_by_key(|case| reasons::of_loss(case));
    let line = |alike: &[&str]| {
        format!(
            "\n| `{}` | {} |",
            alike.join("`, `"),
            reasons::of_loss(alike[0]).map_or("Not known.", |(_, reason)| reason)
        )
    };
    let lines: String = cases.chunk_by(|a, b| reasons::of_loss(a) == reasons::of_loss(b)).map(line).collect();
    let heading = "\n### Losses\n\nEvery case above in which another library is more than a twentieth faster.\n\n| Cases | Why |\n|---|---|";
    (!lines.is_empty()).then(|| format!("{heading}{lines}"))
}

/// Every library against ours, on one device.
pub(super) fn chart(rows: &[Row]) -> Option<Chart> {
    let point = |[ours, theirs]: [&Row; 2]| {
        (theirs.implementation.clone(), [ours.seconds * 1e3, theirs.seconds / ours.seconds])
    };
    let labels = [
        "Above 1 Warpweft is faster",
        "Warpweft's time for the case, in ms",
        "the library's time over Warpweft's",
    ];
    let points = contests(rows).map(point).filter(|(_, [_, ratio])| *ratio <= GREATEST_DRAWN);
    Chart::of("peers", &["scatter", "--log", "x,y"], labels, points.collect())
}

/// The peak memory of one case's rows, if there are some to compare.
fn memory(rows: &[Row]) -> Option<String> {
    let peak = |row: &Row| {
        let bytes = row.figure("peak_bytes").filter(|&bytes| bytes > 0.0)?;
        Some(format!("{} {} MB", row.implementation, three_digits(bytes / 1e6)))
    };
    let peaks: Vec<_> = rows.iter().filter(|row| row.implementation != "baseline").filter_map(peak).collect();
    (peaks.len() > 1)
        .then(|| format!("\nPeak memory in GPU buffers for `{}`: {}.", rows[0].case, peaks.join(", ")))
}

/// A list of the commits, drivers and peer versions behind a device's rows.
fn provenance(rows: &[Row]) -> String {
    let detail = |row: &Row, name: &str| Some(row.details.get(name)?.as_str()?.to_owned());
    let distinct = |field: &dyn Fn(&Row) -> Option<String>| {
        Vec::from_iter(rows.iter().filter_map(field).collect::<BTreeSet<_>>()).join(", ")
    };
    let facts = [
        ("Commit", commits(rows)),
        ("Host", distinct(&|row| detail(row, "host"))),
        ("Driver", distinct(&|row| detail(row, "driver"))),
        ("Versions", distinct(&|row| Some(format!("{} {}", row.implementation, detail(row, "version")?)))),
        ("Rows", format!("`benches/results/{}.jsonl`", file_stem(&rows[0].device))),
    ];
    let known = facts.iter().filter(|(_, value)| !value.is_empty());
    known.map(|(name, value)| format!("- {name}: {value}")).collect::<Vec<_>>().join("\n")
}

/// The commit of most of our rows, and each other with its cases.
fn commits(rows: &[Row]) -> String {
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for row in rows.iter().filter(|row| row.implementation == OURS) {
        cases.entry(&row.commit).or_default().push(&*row.case);
    }
    let mut commits = Vec::from_iter(cases);
    commits.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
    let name = |(place, (commit, cases)): (usize, &(&String, Vec<&str>))| match place {
        0 => format!("`{commit}`"),
        _ => format!("`{commit}`, in a run of its own, for `{}`", cases.join("`, `")),
    };
    commits.iter().enumerate().map(name).collect::<Vec<_>>().join("; ")
}

pub(super) fn time(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{} s", three_digits(seconds)),
        1e-3.. => format!("{} ms", three_digits(seconds * 1e3)),
        _ => format!("{} µs", three_digits(seconds * 1e6)),
    }
}

fn throughput(work: Work, seconds: f64) -> String {
    let rate = |amount: u64, unit: f64| three_digits(amount as f64 / seconds / unit);
    match work {
        Work::Bytes(bytes) => format!("{} GB/s", rate(bytes, 1e9)),
        Work::Flops(flops) => format!("{} TFLOP/s", rate(flops, 1e12)),
        Work::Items(count, name) => {
            let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
                .into_iter()
                .find(|(unit, _)| count as f64 / seconds >= *unit);
            let (unit, prefix) = units.unwrap_or((1.0, ""));
            format!("{}{prefix} {name}/s", rate(count, unit))
        }
    }
}

fn comparison(ours: f64, peer: f64) -> String {
    let (ratio, verdict) = if ours <= peer { (peer / ours, "faster") } else { (ours / peer, "slower") };
    if ratio < 1.005 { "level".into() } else { format!("{}× {verdict}", three_digits(ratio)) }
}

pub(super) fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).max(0.0) as usize;
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::super::results::tests::row;
    use super::*;

    #[test]
    fn the_page_is_that_of_the_stored_rows_and_gives_every_reason() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let page = render(&super::super::results::read_all(&root.join("benches/results")).unwrap());
        let stored = std::fs::read_to_string(root.join("docs/performance.md")).unwrap();
        assert!(
            stored.lines().eq(page.lines()),
            "run `cargo xtask bench --report` on a file of benches/results"
        );
        assert!(!page.contains("Not known."), "add to reasons.rs");
    }

    #[test]
    fn wins_and_losses_are_stated_alike() {
        let page = render(&[
            row("gemm_f32", OURS, 4e-3),
            row("gemm_f32", "burn_wgsl", 8e-3),
            row("gemm_f32", "torch", 2.5e-3),
            row("novel", "torch", 9.5e-5),
        ]);
        let expected = "| `gemm_f32` | 4096 square | warpweft | 4.00 ms | 34.4 TFLOP/s | 1.5e-7 |  |\n\
                        |  |  | burn_wgsl | 8.00 ms | 17.2 TFLOP/s | 1.5e-7 | 2.00× faster |\n\
                        |  |  | torch | 2.50 ms | 55.0 TFLOP/s | 1.5e-7 | 1.60× slower |\n\
                        | `novel` |  | torch | 95.0 µs |  | 1.5e-7 |  |\n";
        assert!(page.contains(expected), "{page}");
    }
}
