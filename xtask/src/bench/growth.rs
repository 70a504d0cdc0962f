//! The table of how time and memory grow, from the rows of the `growth` jobs.

use serde_json::Value;

use super::page::{three_digits, time};
use super::results::Row;

pub(super) const PREFIX: &str = "growth of ";

/// The time at the usual size and its growth, and the memory at both sizes.
fn cells(figures: Option<&Value>) -> Option<String> {
    let pair = |name: &str| Some([figures?[name][0].as_f64()?, figures?[name][1].as_f64()?]);
    let ([usual, large], bytes) = (pair("seconds")?, pair("bytes")?);
    let [less, more] = bytes.map(|bytes| if bytes < 1e5 { "0".into() } else { three_digits(bytes / 1e6) });
    Some(format!("{} | {:.1}× | {less}, {more}", time(usual), large / usual))
}

/// Nothing where `rows`, which are of one device, have no such job.
pub(super) fn table(rows: &[Row]) -> Option<String> {
    let line = |row: &Row| {
        let [gpu, cpu] = ["gpu", "cpu"].map(|of| cells(row.details.get(of)).unwrap_or(" | | ".into()));
        Some(format!("\n| {} | {}× | {gpu} | {cpu} |", row.case.strip_prefix(PREFIX)?, row.figure("work")?))
    };
    let lines: String = rows.iter().filter_map(line).collect();
    (!lines.is_empty()).then(|| format!("\n{}{lines}", include_str!("growth.md").trim_end()))
}
