//! The table of results. Its columns are fixed, so that each row can be shown as soon as it is known.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use super::check::Check;

/// How much a step does in one run.
pub(super) enum Work {
    /// Floating-point operations.
    Flops(f64),
    /// Bytes read and written.
    Bytes(usize),
}

pub(super) struct Row {
    pub(super) size: Vec<usize>,
    pub(super) time: Duration,
    pub(super) work: Work,
    pub(super) check: Check,
}

fn line(out: &mut impl Write, [step, size, time, rate, check]: [&dyn Display; 5]) -> io::Result<()> {
    writeln!(out, "{step:<24}  {size:<14}  {time:>7}  {rate:>12}  {check}")
}

pub(super) fn header(out: &mut impl Write) -> io::Result<()> {
    line(out, [&"step", &"size", &"time", &"throughput", &"check"])?;
    writeln!(out, "{}", "-".repeat(79))
}

/// `value` to three digits, in the largest of `units` that it reaches. Each is a thousand of the one before.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {}", units[unit])
}

impl Row {
    pub(super) fn write(&self, name: &str, out: &mut impl Write) -> io::Result<()> {
        let size = self.size.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
        let microseconds = self.time.as_secs_f64() * 1e6;
        let rate = match self.work {
            Work::Flops(flops) => scaled(flops / microseconds, &["MFLOP/s", "GFLOP/s", "TFLOP/s"]),
            Work::Bytes(bytes) => scaled(bytes as f64 / microseconds, &["MB/s", "GB/s", "TB/s"]),
        };
        line(out, [&name, &size, &scaled(microseconds, &["µs", "ms", "s"]), &rate, &self.check])
    }
}
