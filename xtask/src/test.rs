//! `cargo xtask test`: everything that a change must pass.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use crate::install::Installer;
use crate::lint::Check;
use crate::process::Run;
use crate::steps::{self, Outcome};
use crate::workspace::Workspace;
use crate::{api, browser, cooperative, lint, page, slow, swiftshader};

/// The packages and features of the test build. Whatever builds tests passes these, so that Cargo
/// resolves the same features each time and compiles once.
pub(crate) const TEST_BUILD: &[&str] = &["--workspace"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The steps to run [default: all]
    steps: Vec<Step>,
    #[command(flatten)]
    installer: Installer,
    /// Also run the tests that are slow on a software GPU
    #[arg(long)]
    slow: bool,
    /// Also compare real checkpoints with transformers, which downloads 900 MB
    #[arg(long)]
    checkpoints: bool,
    /// Test the optimised build of the page, as `wasm-demo` makes it, and its size
    #[arg(long)]
    optimized: bool,
    /// Run this wasm module in the browser step instead of building tests/browser
    #[arg(long, value_name = "FILE")]
    wasm: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Step {
    /// The checks of `cargo xtask lint`; rustdoc only with --slow
    Lint,
    /// The workspace's tests: the CPU, the GPU, the baseline profile and one real model
    Workspace,
    /// The public API and the command's flags against the snapshots in api/, and rustdoc's lints
    Api,
    /// Cooperative matrices, where a driver has them
    Cooperative,
    /// Scans and sorts on subgroups of four lanes
    Swiftshader,
    /// WebGPU in headless Chromium
    Browser,
    /// The demo page and the JavaScript package, driven in headless Chromium
    Page,
    /// The benchmark kit's runner
    Kit,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let installer = &options.installer;
    let left_out = |names: &'static [&'static str]| if options.slow { &[] } else { names };
    let skips = |names| slow::skips(left_out(names));
    steps::run(&options.steps, |step| {
        match step {
            Step::Lint => {
                let mut checks = Check::value_variants().to_vec();
                checks.retain(|check| options.slow || !matches!(check, Check::Docs));
                lint::check(workspace, installer, &checks)?;
            }
            Step::Workspace => {
                installer.vulkan_driver()?;
                // The examples in the docs all have one name, so each would precompile the shaders of the others.
                workspace
                    .cargo(&["test", "--no-fail-fast"])
                    .args(TEST_BUILD)
                    .arg("--")
                    .args(skips(slow::TESTS))
                    .env("WARPWEFT_CACHE", "0")
                    .run()?;
                if options.checkpoints {
                    workspace
                        .cargo(&["test", "--test", "checkpoints"])
                        .args(TEST_BUILD)
                        .args(["--", "--nocapture"])
                        .run()?;
                }
            }
            Step::Api => return api::check(workspace, installer),
            Step::Cooperative => {
                return cooperative::test(workspace, installer, &skips(slow::COOPERATIVE_TESTS));
            }
            Step::Swiftshader => return swiftshader::test(workspace, installer),
            Step::Browser => {
                browser::test(workspace, installer, options.wasm.as_deref(), left_out(slow::BROWSER_TESTS))?
            }
            Step::Page => page::test(workspace, installer, options.optimized, options.slow)?,
            Step::Kit if cfg!(windows) => {
                return Ok(Outcome::NotRun("its stand-in programs are Unix scripts".into()));
            }
            Step::Kit => {
                let arguments = ["-m", "unittest", "discover", "--start-directory"];
                workspace.command(installer.python()?, &arguments).arg(workspace.peers()).run()?;
            }
        }
        Ok(Outcome::Passed)
    })
}
