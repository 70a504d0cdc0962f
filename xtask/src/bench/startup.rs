//! The table and the chart of what starting up costs, from the rows of `first_inference`.

use std::fmt::Write;
use std::fs;

use anyhow::Result;

use super::page::{three_digits, time};
use super::results::{OURS, Row};
use crate::process::Run;
use crate::workspace::Workspace;

const WAYS: [(&str, &str); 3] = [("no_cache", "no cache"), (OURS, "precompiled"), ("warm", "warm")];

/// The runs that the chart follows.
const RUNS: u32 = 300;

/// The name and the row of each way that was measured.
fn ways(rows: &[Row]) -> impl Iterator<Item = (&str, &Row)> {
    let find = |way| rows.iter().find(|row| row.case == "first_inference" && row.implementation == way);
    WAYS.into_iter().filter_map(move |(way, name)| Some((name, find(way)?)))
}

fn figure(row: &Row, name: &str) -> Option<f64> {
    row.details.get(name)?.as_f64()
}

/// Nothing where `rows`, which are of one device, lack the case.
pub(super) fn table(rows: &[Row]) -> Option<String> {
    let line = |(name, row): (&str, &Row)| {
        let times = ["startup", "first", "later"].map(|of| figure(row, of).filter(|&it| it > 0.0).map(time));
        let sizes = ["host_bytes", "gpu_bytes"]
            .map(|of| Some(format!("{} MB", three_digits(figure(row, of)? / 1e6))));
        let cells: Vec<_> =
            times.into_iter().chain(sizes).map(|cell| cell.unwrap_or("none".into())).collect();
        format!("\n| {name} | {} | {} |", figure(row, "created").unwrap_or_default(), cells.join(" | "))
    };
    let lines: String = ways(rows).map(line).collect();
    let heading = "\n### Starting up\n\n`first_inference` in three ways, once the device is open and the weights are loaded. Start-up is \
                   attaching the cache and precompiling,\nand memory is taken after the first run.\n\n\
                   | Cache | Pipelines made by the first run | Start-up | First run | Later runs | Process memory | GPU buffers |\n\
                   |---|--:|--:|--:|--:|--:|--:|";
    (!lines.is_empty()).then(|| format!("{heading}{lines}"))
}

/// Has our own command draw `docs/startup.png`, if `rows` have the case.
pub(super) fn chart(workspace: &Workspace, rows: &[Row]) -> Result<()> {
    let mut table = String::from("cache,ms,runs\n");
    for (name, row) in ways(rows) {
        let [startup, first, later] =
            ["startup", "first", "later"].map(|of| 1e3 * figure(row, of).unwrap_or_default());
        let ready = startup + first;
        for (ms, runs) in [(0.0, 0), (ready, 0), (ready, 1), (ready + f64::from(RUNS - 1) * later, RUNS)] {
            writeln!(table, "{name},{ms},{runs}")?;
        }
    }
    let Some((_, row)) = ways(rows).next() else { return Ok(()) };
    let data = workspace.target.join("startup.csv");
    fs::write(&data, table)?;
    let mut plot =
        workspace.cargo(&["run", "--package", "warpweft", "--", "--device", "cpu", "plot", "line"]);
    plot.arg(data).args([
        "-x",
        "ms",
        "-y",
        "runs",
        "--by",
        "cache",
        "--size",
        "900x420",
        "-o",
        "docs/startup.png",
    ]);
    plot.args(["--xlabel", "ms since the weights were loaded", "--ylabel", "runs finished", "--title"]);
    plot.arg(format!("MiniLM's shape at 1×128, on {}", row.device)).run()
}
