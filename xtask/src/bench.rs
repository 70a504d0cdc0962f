//! `cargo xtask bench`: run the benchmarks here, pack them for elsewhere, or publish their results.

mod cases;
mod charts;
mod growth;
mod kit;
mod page;
mod reasons;
mod results;
mod startup;
mod sweep;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::install::Installer;
use crate::process::Run;
use crate::workspace::Workspace;

const PACKAGE: &str = "warpweft-benches";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the criterion benches whose name matches this
    #[arg(conflicts_with_all = ["pack", "report"])]
    filter: Option<String>,
    /// Write a kit that runs with no Rust and no network: `python3 DIR/run.py --help`
    #[arg(long, value_name = "DIR", conflicts_with = "report")]
    pack: Option<PathBuf>,
    /// Build the Rust peers, or those with this in their name; Burn takes long. Once built, a peer is in every kit
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    #[arg(requires = "pack", conflicts_with = "no_peers")]
    peers: Option<String>,
    /// Leave the Rust peers out of the kit even if they are built
    #[arg(long, requires = "pack")]
    no_peers: bool,
    /// Put the GPU tests of the libraries in the kit
    #[arg(long, requires = "pack")]
    tests: bool,
    /// Store a kit's results under benches/results and generate docs/performance.md
    #[arg(long, value_name = "RESULTS.jsonl")]
    report: Option<PathBuf>,
    #[command(flatten)]
    installer: Installer,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    match (&options.pack, &options.report) {
        (Some(folder), _) => kit::pack(workspace, options, folder),
        (_, Some(file)) => report(workspace, file),
        _ => workspace.cargo(&["bench", "-p", PACKAGE, "--"]).args(&options.filter).run(),
    }
}

fn report(workspace: &Workspace, file: &Path) -> Result<()> {
    let root = &workspace.root;
    let store = root.join("benches/results");
    results::store(&store, results::read(file)?)?;
    let page = root.join("docs/performance.md");
    fs::create_dir_all(root.join("docs"))?;
    let rows = results::read_all(&store)?;
    fs::write(&page, page::render(&rows))?;
    eprintln!("Wrote {}", page.display());
    for rows in page::devices(&rows) {
        let charts = [page::chart(rows), startup::chart(rows), sweep::chart(rows)];
        charts.iter().flatten().try_for_each(|chart| chart.draw(workspace, &rows[0].device))?;
    }
    Ok(())
}
