//! `cargo xtask dist`: proof that what is released works outside this checkout, with any features, on other systems.

mod consumers;
mod matrix;

use anyhow::Result;
use clap::ValueEnum;

use crate::install::Installer;
use crate::steps::{self, Outcome};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The steps to run [default: all]
    steps: Vec<Step>,
    #[command(flatten)]
    installer: Installer,
}

#[derive(Clone, Copy, ValueEnum)]
enum Step {
    /// Package the crates; from the packages, run each README's program, and install the command and run its tour
    Packages,
    /// The same from a git URL
    Git,
    /// Clippy on each library with no feature, and with each alone
    Features,
    /// Clippy on every crate for Windows, macOS, iOS and Android
    Targets,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let installer = &options.installer;
    steps::run(&options.steps, |step| {
        match step {
            Step::Packages => consumers::of_packages(workspace, installer),
            Step::Git => consumers::of_git(workspace, installer),
            Step::Features => matrix::features(workspace, installer),
            Step::Targets => matrix::targets(workspace, installer),
        }
        .map(|()| Outcome::Passed)
    })
}
