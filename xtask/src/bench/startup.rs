//! The tables and the chart of what starting up costs, from the rows of the `first_*` cases.

use super::charts::{self, Chart};
use super::page::{three_digits, time};
use super::results::{OURS, Row};

const WAYS: [(&str, &str); 3] = [("no_cache", "no cache"), (OURS, "precompiled"), ("warm", "warm")];

/// The name and the row of each way that was measured.
fn ways(rows: &[Row]) -> impl Iterator<Item = (&str, &Row)> {
    let find = |way| rows.iter().find(|row| row.case == "first_inference" && row.implementation == way);
    WAYS.into_iter().filter_map(move |(way, name)| Some((name, find(way)?)))
}

/// Nothing where `rows`, which are of one device, lack the case.
pub(super) fn table(rows: &[Row]) -> Option<String> {
    let line = |(name, row): (&str, &Row)| {
        let times =
            ["startup", "first", "later", "woken"].map(|of| row.figure(of).filter(|&it| it > 0.0).map(time));
        let sizes =
            ["host_bytes", "gpu_bytes"].map(|of| Some(format!("{} MB", three_digits(row.figure(of)? / 1e6))));
        let cells: Vec<_> =
            times.into_iter().chain(sizes).map(|cell| cell.unwrap_or("none".into())).collect();
        format!("\n| {name} | {} | {} |", row.figure("created").unwrap_or_default(), cells.join(" | "))
    };
    let lines: String = ways(rows).map(line).collect();
    let heading = "\n### Starting up\n\n`first_inference` in three ways, once the device is open and the weights are loaded. Start-up is \
                   attaching the cache and precompiling,\nand memory is taken after the first run. Once precompiled, a first run is about as slow \
                   as any run after a pause,\nsince a host that has been idle takes over twice as long to record it.\n\n\
                   | Cache | Pipelines made by the first run | Start-up | First run | Later runs | After a pause of 0.1 s | Process memory | GPU buffers |\n\
                   |---|--:|--:|--:|--:|--:|--:|--:|";
    let picture = charts::link(
        &rows[0].device,
        "startup",
        "Runs finished against time, with no cache, after precompiling, and from a warm cache",
    );
    (!lines.is_empty()).then(|| format!("{heading}{lines}\n\n{picture}{}", models(rows)))
}

const MODELS: [(&str, &str); 4] = [
    ("first_text", "SmolLM2-135M: a prompt of 32 tokens"),
    ("first_vision", "ViT-B/16: an image"),
    ("first_audio", "Whisper tiny: 10 s of sound, 32 tokens"),
    ("first_clip", "CLIP ViT-B/32: an image and two labels"),
];

fn models(rows: &[Row]) -> String {
    let line = |(case, name): (&str, &str)| {
        let [cold, ready] = ["no_cache", OURS]
            .map(|way| rows.iter().find(|row| row.case == case && row.implementation == way));
        let cells = [(cold?, "first"), (ready?, "startup"), (ready?, "first"), (ready?, "later")];
        let cells = cells.map(|(row, of)| row.figure(of).map(time).unwrap_or_default());
        Some(format!("\n| {name} | {} | {} |", cold?.figure("created")?, cells.join(" | ")))
    };
    let lines: String = MODELS.into_iter().filter_map(line).collect();
    let heading = "\n\nEach kind of model, with random weights in a real model's shape. Once precompiled, none makes a pipeline.\n\n\
                   | Model and input | Pipelines | First run with no cache | Precompiling | First run after that | Later runs |\n\
                   |---|--:|--:|--:|--:|--:|";
    if lines.is_empty() { lines } else { format!("{heading}{lines}") }
}

/// The runs finished against time, if `rows` have the case.
pub(super) fn chart(rows: &[Row]) -> Option<Chart> {
    let until_ready = |(_, row): (&str, &Row)| row.figure("startup").unwrap_or_default() + row.seconds;
    let end = 1.5 * ways(rows).map(until_ready).fold(0.0, f64::max);
    let mut points = Vec::new();
    for (name, row) in ways(rows) {
        let [startup, first, later] =
            ["startup", "first", "later"].map(|of| row.figure(of).unwrap_or_default());
        // Each run is a slope, so the first shows apart from the wait before it.
        let ready = startup + first;
        for (seconds, runs) in [(0.0, 0.0), (startup, 0.0), (ready, 1.0), (end, 1.0 + (end - ready) / later)]
        {
            points.push((name.to_owned(), [seconds, runs]));
        }
    }
    let labels = ["MiniLM's shape at 1×128", "seconds since the weights were loaded", "runs finished"];
    Chart::of("startup", &["line"], labels, points)
}
