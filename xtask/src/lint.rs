//! `cargo xtask lint`: the static checks of every language in the repository.

use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use crate::install::Installer;
use crate::process::Run;
use crate::steps::{self, Outcome};
use crate::workspace::{WASM_TARGET, Workspace};
use crate::{browser, site};

pub(crate) const DENY_WARNINGS: [&str; 3] = ["--", "-D", "warnings"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The checks to run [default: all]
    checks: Vec<Check>,
    #[command(flatten)]
    installer: Installer,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Check {
    /// rustfmt, on the peers too
    Format,
    /// Clippy on every target
    Clippy,
    /// Clippy on what runs in a browser
    Wasm,
    /// rustdoc
    Docs,
    /// ruff and mypy
    Python,
    /// Biome and TypeScript
    Javascript,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    check(workspace, &options.installer, &options.checks)
}

/// Runs the `chosen` checks, or all if none is chosen.
pub(crate) fn check(workspace: &Workspace, installer: &Installer, chosen: &[Check]) -> Result<()> {
    steps::run(chosen, |check| {
        match check {
            Check::Format => format(workspace, installer),
            Check::Clippy => clippy(workspace, installer),
            Check::Wasm => wasm(workspace, installer),
            Check::Docs => rustdoc(workspace).env("RUSTDOCFLAGS", "-D warnings").run(),
            Check::Python => python(workspace, installer),
            Check::Javascript => javascript(workspace, installer),
        }
        .map(|()| Outcome::Passed)
    })
}

fn format(workspace: &Workspace, installer: &Installer) -> Result<()> {
    installer.rust_component("rustfmt", "fmt")?;
    let rustfmt = || workspace.cargo(&["fmt", "--all", "--check"]);
    rustfmt().run().and(rustfmt().arg("--manifest-path").arg(workspace.peers().join("Cargo.toml")).run())
}

fn clippy(workspace: &Workspace, installer: &Installer) -> Result<()> {
    installer.rust_component("clippy", "clippy")?;
    let clippy = |targets: &[&str]| {
        workspace.cargo(&["clippy", "--workspace"]).args(targets).args(DENY_WARNINGS).run()
    };
    clippy(&["--all-targets"])?;
    // That leaves out tests declared `test = false`, even when they are named beside it.
    clippy(&["--test", "*"])
}

fn wasm(workspace: &Workspace, installer: &Installer) -> Result<()> {
    installer.rust_component("clippy", "clippy")?;
    installer.rust_target(WASM_TARGET)?;
    in_browser(workspace, "clippy").args(DENY_WARNINGS).run()
}

/// `cargo SUBCOMMAND` on all that runs in a browser.
pub(crate) fn in_browser(workspace: &Workspace, subcommand: &str) -> Command {
    let mut cargo = workspace.cargo(&[subcommand, "--target", WASM_TARGET, "--features", site::FEATURE]);
    cargo.args(["-p", browser::PACKAGE]);
    for package in workspace.libraries() {
        cargo.args(["-p", &package.name]);
    }
    cargo
}

pub(crate) fn rustdoc(workspace: &Workspace) -> Command {
    // With the examples, the dependencies have the features that clippy has just checked them with.
    workspace.cargo(&["doc", "--workspace", "--no-deps", "--lib", "--examples"])
}

fn python(workspace: &Workspace, installer: &Installer) -> Result<()> {
    let tools = installer.python_linters(workspace)?;
    let lints = workspace.command(tools.join("ruff"), &["check"]).run();
    let format = workspace.command(tools.join("ruff"), &["format", "--diff"]).run();
    let types = workspace.command(tools.join("mypy"), &["--strict"]).run();
    lints.and(format).and(types)
}

fn javascript(workspace: &Workspace, installer: &Installer) -> Result<()> {
    let tools = installer.javascript_tools(workspace)?.join("node_modules/.bin");
    let lints = workspace.command(tools.join("biome"), &["check", "--error-on-warnings"]).run();
    lints.and(workspace.command(tools.join("tsc"), &["--project", "."]).run())
}
