//! `cargo xtask wasm-demo`: the page, served or written out.

use std::path::PathBuf;

use anyhow::Result;

use crate::install::Installer;
use crate::server::{self, Server};
use crate::site::{self, Build};
use crate::workspace::Workspace;

/// A browser keeps models and shaders by origin, so the port stays the same where it can.
const USUAL_PORT: u16 = 8642;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Write a static site here instead of serving it. DIR/package is the npm package
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: 8642, or any that is free]
    #[arg(long, conflicts_with = "out")]
    port: Option<u16>,
    #[command(flatten)]
    installer: Installer,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let built = workspace.target.join("site");
    site::write(workspace, &options.installer, Build::Optimized, &built)?;
    if let Some(out) = &options.out {
        // Copying a file onto itself would empty it.
        if out.canonicalize().ok() != built.canonicalize().ok() {
            site::copy(&built, out)?;
        }
        println!("The site is in {}, and the npm package in its folder `package`.", out.display());
        return Ok(());
    }
    let start = |port| Server::start(server::files(&built), port);
    let server = options.port.map_or_else(|| start(USUAL_PORT).or_else(|_| start(0)), start)?;
    println!("Open {}/ in a browser. Ctrl-C ends the server.", server.origin());
    server.wait()
}
