//! The charts of the performance page, which our own command draws.

use std::fs;

use anyhow::Result;

use super::results::file_stem;
use crate::process::Run;
use crate::workspace::Workspace;

/// Within `docs`.
const FOLDER: &str = "charts";

/// A series, and a place.
type Point = (String, [f64; 2]);

pub(super) struct Chart {
    name: &'static str,
    /// The kind of plot, and then any options of the command.
    arguments: &'static [&'static str],
    /// The title, and the two axes.
    labels: [&'static str; 3],
    points: Vec<Point>,
}

fn path(device: &str, name: &str) -> String {
    format!("{FOLDER}/{}-{name}.png", file_stem(device))
}

/// The Markdown that shows the chart `name` of `device`.
pub(super) fn link(device: &str, name: &str, description: &str) -> String {
    format!("![{description}]({})", path(device, name))
}

impl Chart {
    /// Nothing where there are no points.
    pub(super) fn of(
        name: &'static str,
        arguments: &'static [&'static str],
        labels: [&'static str; 3],
        points: Vec<Point>,
    ) -> Option<Self> {
        (!points.is_empty()).then_some(Self { name, arguments, labels, points })
    }

    pub(super) fn draw(&self, workspace: &Workspace, device: &str) -> Result<()> {
        let (data, [title, x, y]) = (workspace.target.join("chart.csv"), self.labels);
        let lines: String =
            self.points.iter().map(|(series, [x, y])| format!("{series},{x},{y}\n")).collect();
        fs::write(&data, format!("series,x,y\n{lines}"))?;
        fs::create_dir_all(workspace.root.join("docs").join(FOLDER))?;
        let mut plot = workspace.cargo(&["run", "--package", "warpweft", "--", "--device", "cpu", "plot"]);
        plot.args(self.arguments)
            .arg(data)
            .args(["-x", "x", "-y", "y", "--by", "series", "--size", "900x460"]);
        plot.args(["--xlabel", x, "--ylabel", y, "--title", &format!("{title}, on {device}")]);
        plot.args(["-o", &format!("docs/{}", path(device, self.name))]).run()
    }
}
