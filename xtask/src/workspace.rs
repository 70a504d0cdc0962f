//! The Cargo workspace: its folders, its packages, and building them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Message, MetadataCommand, Package};

use crate::process::{Run, command};

pub(crate) const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// The command's package and binary.
pub(crate) const COMMAND: &str = "warpweft";

pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) target: PathBuf,
    pub(crate) packages: Vec<Package>,
}

impl Workspace {
    pub(crate) fn load() -> Result<Self> {
        let metadata = MetadataCommand::new().no_deps().exec().context("cannot read the workspace")?;
        Ok(Self {
            root: metadata.workspace_root.into(),
            target: metadata.target_directory.into(),
            packages: metadata.packages,
        })
    }

    /// The packages that users depend on: the shaders, and all of `crates/` but the command.
    pub(crate) fn libraries(&self) -> impl Iterator<Item = &Package> {
        let folders = ["crates", "shaders"].map(|name| self.root.join(name));
        self.packages.iter().filter(move |package| {
            folders.iter().any(|folder| package.manifest_path.starts_with(folder)) && package.name != COMMAND
        })
    }

    /// The packages that go to a registry.
    pub(crate) fn published(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.publish.is_none())
    }

    /// The workspace of the libraries that we measure against.
    pub(crate) fn peers(&self) -> PathBuf {
        self.root.join("benches/peers")
    }

    /// A command that runs in the workspace's root.
    pub(crate) fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = command(&program.as_ref().to_string_lossy(), arguments);
        command.current_dir(&self.root);
        command
    }

    pub(crate) fn cargo(&self, arguments: &[&str]) -> Command {
        let mut cargo = self.command("cargo", arguments);
        // `cargo run` describes xtask in these variables. Build scripts that watch them (ring's does)
        // would run again whenever a build under xtask followed one started by hand.
        for (name, _) in std::env::vars_os() {
            if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start))
            {
                cargo.env_remove(name);
            }
        }
        // With no display to look for, Mesa prints a harmless "error" for each device that a test opens.
        if ["XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"].iter().all(|name| std::env::var_os(name).is_none()) {
            cargo.env("WAYLAND_DISPLAY", "/dev/null");
        }
        cargo
    }
}

/// Runs a Cargo command that builds, and returns what it made or found up to date.
pub(crate) fn build(cargo: &mut Command) -> Result<Vec<Artifact>> {
    eprintln!("$ {}", cargo.line());
    let messages = cargo.arg("--message-format=json-render-diagnostics").read()?;
    let artifacts = Message::parse_stream(messages.as_bytes()).filter_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
        _ => None,
    });
    Ok(artifacts.collect())
}

/// The path of the binary called `name` among `artifacts`.
pub(crate) fn binary(artifacts: &[Artifact], name: &str) -> Result<PathBuf> {
    artifacts
        .iter()
        .filter(|artifact| artifact.target.name == name && !artifact.profile.test)
        .find_map(|artifact| artifact.executable.clone())
        .map(PathBuf::from)
        .with_context(|| format!("Cargo built no binary called {name}"))
}
