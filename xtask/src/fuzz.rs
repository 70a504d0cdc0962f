//! `cargo xtask fuzz`: the targets of `tests/fuzz` under libFuzzer.

use std::fs::{self, File};
use std::num::NonZero;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command};
use crate::workspace::{Workspace, binary, build};

const PACKAGE: &str = "warpweft-fuzz";

/// What libFuzzer steers by. It needs no nightly compiler, since safe code needs no sanitiser.
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

/// One input may take 20 s and 2 GiB.
const CAPS: [&str; 2] = ["-timeout=20", "-rss_limit_mb=2048"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The targets to run [default: all]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value = "60")]
    seconds: NonZero<u32>,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    // With a target named, the flags do not reach build scripts, which have no libFuzzer.
    let host = command("rustc", &["--print", "host-tuple"]).read()?;
    let mut cargo =
        workspace.cargo(&["build", "--profile", "fuzz", "-p", PACKAGE, "--features", "libfuzzer"]);
    let program = binary(&build(cargo.args(["--target", &host]).env("RUSTFLAGS", COVERAGE))?, PACKAGE)?;

    let known = Command::new(&program).read()?;
    let mut names: Vec<&str> = known.lines().collect();
    if let Some(unknown) = options.targets.iter().find(|name| !names.contains(&name.as_str())) {
        anyhow::bail!("no fuzz target is called {unknown}; there are {}", names.join(", "));
    }
    names.retain(|name| options.targets.is_empty() || options.targets.iter().any(|wanted| wanted == name));

    let (waiting, failed) = (Mutex::new(names.into_iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().expect("no worker panics").next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                while let Some(name) = next() {
                    match fuzz(&program, &workspace.target.join("corpus").join(name), options.seconds) {
                        Ok(summary) => eprintln!("{name:16}{summary}"),
                        Err(error) => {
                            eprintln!("{name:16}FAILED: {error:#}");
                            failed.lock().expect("no worker panics").push(name);
                        }
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().expect("no worker panics");
    ensure!(failed.is_empty(), "did not pass: {}", failed.join(", "));
    Ok(())
}

/// Runs the target that `corpus` is named for, and gives libFuzzer's last line.
fn fuzz(program: &Path, corpus: &Path, seconds: NonZero<u32>) -> Result<String> {
    fs::create_dir_all(corpus)?;
    let log = corpus.with_extension("log");
    let mut fuzzer = Command::new(program);
    fuzzer.arg(corpus).args(CAPS).arg(format!("-max_total_time={seconds}"));
    fuzzer.arg(format!("-artifact_prefix={}-", corpus.display())).env("RAYON_NUM_THREADS", "1");
    ensure!(fuzzer.stderr(File::create(&log)?).status()?.success(), "{} names the input", log.display());
    let text = fs::read(&log)?;
    Ok(String::from_utf8_lossy(&text).lines().last().context("it printed nothing")?.to_owned())
}
