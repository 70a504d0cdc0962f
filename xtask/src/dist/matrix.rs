//! Checking the builds that the tests do not make: other features and other systems.

use anyhow::{Result, ensure};
use cargo_metadata::MetadataCommand;

use crate::install::Installer;
use crate::lint::DENY_WARNINGS;
use crate::process::Run;
use crate::workspace::{COMMAND, Workspace};

const TARGETS: [&str; 4] =
    ["x86_64-pc-windows-msvc", "aarch64-apple-darwin", "aarch64-apple-ios", "aarch64-linux-android"];

/// Their build scripts compile C, which needs each system's headers and which a check never links.
const COMPILE_C: [&str; 2] = ["ring", "zstd-sys"];

pub(super) fn features(workspace: &Workspace, installer: &Installer) -> Result<()> {
    installer.rust_component("clippy", "clippy")?;
    let mut failed = Vec::new();
    for package in workspace.published().filter(|package| package.name != COMMAND) {
        for feature in [""].into_iter().chain(package.features.keys().map(String::as_str)) {
            let mut clippy =
                workspace.cargo(&["clippy", "--quiet", "-p", &package.name, "--no-default-features"]);
            if clippy.args(["--features", feature]).args(DENY_WARNINGS).run().is_err() {
                failed.push(format!("{}/{feature}", package.name));
            }
        }
    }
    ensure!(failed.is_empty(), "these do not build alone: {}", failed.join(", "));
    Ok(())
}

pub(super) fn targets(workspace: &Workspace, installer: &Installer) -> Result<()> {
    installer.rust_component("clippy", "clippy")?;
    let packages = MetadataCommand::new().current_dir(&workspace.root).exec()?.packages;
    let with_c = packages.iter().filter(|package| COMPILE_C.contains(&package.name.as_str()));
    let libraries: Vec<&String> = with_c.filter_map(|package| package.links.as_ref()).collect();

    let mut failed = Vec::new();
    for target in TARGETS {
        installer.rust_target(target)?;
        let mut clippy = workspace.cargo(&["clippy", "--quiet", "--all-features", "--target", target]);
        clippy.args(workspace.published().flat_map(|package| ["-p", &package.name]));
        for library in &libraries {
            // Cargo takes this in place of the script's output.
            clippy.args(["--config", &format!("target.{target}.{library}.rustc-link-lib=[]")]);
        }
        if clippy.args(DENY_WARNINGS).run().is_err() {
            failed.push(target);
        }
    }
    ensure!(failed.is_empty(), "these do not build: {}", failed.join(", "));
    Ok(())
}
