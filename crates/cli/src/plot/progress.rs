//! A line on the terminal that shows a long pass over the input.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A pass that ends sooner than this shows nothing.
const QUIET: Duration = Duration::from_millis(200);

/// It is cleared when dropped, and draws nothing where stderr is no terminal.
pub(super) struct Progress {
    bar: ProgressBar,
    rows: u64,
}

impl Progress {
    pub(super) fn new(doing: &'static str, total: Option<u64>) -> Self {
        let (bar, template) = match total {
            Some(total) => (ProgressBar::new(total), "{prefix} {wide_bar} {percent}%"),
            None => (ProgressBar::no_length(), "{prefix}: {human_pos} rows in {elapsed}"),
        };
        let style = ProgressStyle::with_template(template).expect("both templates are valid");
        Self { bar: bar.with_style(style).with_prefix(doing).with_finish(ProgressFinish::AndClear), rows: 0 }
    }

    pub(super) fn advance(&mut self, rows: usize) {
        self.rows += rows as u64;
        if self.bar.elapsed() > QUIET {
            self.bar.set_position(self.rows);
        }
    }

    /// Lets `print` write whole lines above it.
    pub(super) fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }
}
