//! Packing the benchmarks, their peers and the GPU tests into a folder for another machine.

use std::env::consts::EXE_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Options, PACKAGE};
use crate::process::{Run, command};
use crate::test::TEST_BUILD;
use crate::workspace::{Workspace, binary, build};

const MANIFEST: &str = "kit.json";
const SCRIPTS: &[&str] = &[
    "run.py",
    "timing.py",
    "torch_peer.py",
    "checkpoints.py",
    "formula_peer.py",
    "plot_peer.py",
    // CUB is compiled where it runs.
    "cub_peer.py",
    "cub_peer.cu",
];
/// Each Rust peer's name, package, features and compiler flags.
const PEERS: [[&str; 4]; 5] = [
    ["burn_wgsl", "peer-burn", "wgsl", ""],
    ["burn_spirv", "peer-burn", "spirv", ""],
    ["lampshade", "peer-lampshade", "", ""],
    ["fidget_wgpu", "peer-fidget", "", ""],
    // Its SIMD is chosen when it is compiled, so pack it on the kind of processor that will run it.
    ["candle", "peer-candle", "", "-C target-cpu=native"],
];
const TESTED_PACKAGES: [&str; 6] = [
    "warpweft-runtime",
    "warpweft-tensor",
    "warpweft-primitives",
    "warpweft-expr",
    "warpweft-viz",
    "warpweft-shader-cache",
];
/// Kits travel to rented machines, often through channels that cap an upload.
const SIZE_LIMIT_MIB: f64 = 50.0;

/// Our programs change with every pack, so they compress quickly; a peer is compressed once.
const QUICK: &str = "-1";
const SMALL: &str = "-9";

struct Program {
    name: String,
    path: PathBuf,
    xz_level: &'static str,
}

pub(super) fn pack(workspace: &Workspace, options: &Options, folder: &Path) -> Result<()> {
    let is_empty = fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    ensure!(
        is_empty || folder.join(MANIFEST).exists(),
        "{} holds files but no kit; name a new or empty folder",
        folder.display()
    );
    let xz = options.installer.xz()?;
    let commit = commit(workspace);
    let mut programs = ours(workspace)?;
    if !options.no_peers {
        programs.extend(peers(workspace, options.peers.as_deref())?);
    }
    let tests = if options.tests { tests(workspace)? } else { Vec::new() };

    let bin = folder.join("bin");
    if bin.exists() {
        fs::remove_dir_all(&bin)?;
    }
    fs::create_dir_all(&bin).with_context(|| format!("cannot create {}", bin.display()))?;
    let names =
        |programs: &[Program]| programs.iter().map(|program| program.name.clone()).collect::<Vec<_>>();
    let manifest = json!({ "commit": commit, "programs": names(&programs), "tests": names(&tests) });
    fs::write(folder.join(MANIFEST), format!("{manifest:#}\n"))?;
    for script in SCRIPTS {
        fs::copy(workspace.peers().join(script), folder.join(script))?;
    }

    let mut total = 0.0;
    for program in programs.iter().chain(&tests) {
        let archive = compress(program, &xz, &workspace.target.join("kit"))?;
        let mib = fs::copy(archive, bin.join(format!("{}.xz", program.name)))? as f64 / f64::from(1 << 20);
        eprintln!("{mib:6.1} MiB  {}", program.name);
        total += mib;
    }
    eprintln!("{total:6.1} MiB  in all. Run it with: python3 {}", folder.join("run.py").display());
    ensure!(
        total < SIZE_LIMIT_MIB,
        "the kit is over {SIZE_LIMIT_MIB} MiB; use --no-peers, or leave out --tests"
    );
    Ok(())
}

fn commit(workspace: &Workspace) -> String {
    let describe = ["describe", "--always", "--dirty", "--abbrev=10", "--exclude=*"];
    workspace.command("git", &describe).read().unwrap_or_else(|_| "unknown".into())
}

fn ours(workspace: &Workspace) -> Result<Vec<Program>> {
    let artifacts =
        build(&mut workspace.cargo(&["build", "--release", "--bins", "-p", PACKAGE, "-p", "warpweft"]))?;
    let program =
        |name: &str| Ok(Program { name: name.into(), path: binary(&artifacts, name)?, xz_level: QUICK });
    ["warpweft-bench", "warpweft"].into_iter().map(program).collect()
}

/// The Rust peers that are built, after building those with `rebuild` in their names.
fn peers(workspace: &Workspace, rebuild: Option<&str>) -> Result<Vec<Program>> {
    let target = workspace.target.join("peers");
    let mut programs = Vec::new();
    for [name, package, features, flags] in PEERS {
        let name = name.to_owned();
        let path = target.join(&name).with_extension(EXE_EXTENSION);
        if rebuild.is_some_and(|part| name.contains(part)) {
            let mut cargo = workspace.cargo(&["build", "--release", "-p", package, "--features", features]);
            cargo.current_dir(workspace.peers()).env("CARGO_TARGET_DIR", &target).env("RUSTFLAGS", flags);
            // Burn's two builds write the same file, so each is copied aside.
            let built = fs::read(binary(&build(&mut cargo)?, package)?)?;
            if fs::read(&path).ok().as_ref() != Some(&built) {
                fs::write(&path, built)?;
            }
        }
        if path.exists() {
            programs.push(Program { name, path, xz_level: SMALL });
        } else {
            eprintln!("{name} is not built and stays out of the kit; --peers builds it.");
        }
    }
    Ok(programs)
}

/// The same executables that `cargo xtask test` runs, with their debug assertions.
fn tests(workspace: &Workspace) -> Result<Vec<Program>> {
    // Unlike `--tests`, the pattern takes in the tests that are declared `test = false`.
    let mut cargo = workspace.cargo(&["test", "--no-run", "--lib", "--test", "*"]);
    let programs = build(cargo.args(TEST_BUILD))?.into_iter().filter_map(|artifact| {
        let package = workspace.packages.iter().find(|package| package.id == artifact.package_id)?;
        let wanted = artifact.profile.test && TESTED_PACKAGES.contains(&package.name.as_str());
        let target = if artifact.target.is_test() { &artifact.target.name } else { "unit" };
        let name = format!("test-{}-{target}", package.name.trim_start_matches("warpweft-"));
        Some(Program { name, path: artifact.executable.filter(|_| wanted)?.into(), xz_level: QUICK })
    });
    let mut programs: Vec<Program> = programs.collect();
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(programs)
}

/// Strips and compresses `program` into `cache`, unless the archive there is of this very file.
fn compress(program: &Program, xz: &Path, cache: &Path) -> Result<PathBuf> {
    let copy = cache.join(&program.name);
    let (archive, stamp) = (copy.with_added_extension("xz"), copy.with_added_extension("stamp"));
    let metadata = fs::metadata(&program.path)?;
    let identity = format!("{:?}", (&program.path, metadata.len(), metadata.modified()?, program.xz_level));
    if archive.exists() && fs::read_to_string(&stamp).is_ok_and(|stored| stored == identity) {
        return Ok(archive);
    }

    fs::create_dir_all(cache)?;
    // Cleared first, so that an interrupted run cannot leave a partial archive that looks current.
    fs::write(&stamp, "")?;
    fs::copy(&program.path, &copy)?;
    // Windows keeps symbols in a file of their own.
    if !cfg!(windows) {
        command("strip", &[]).arg(&copy).read()?;
    }
    Command::new(xz).args(["--force", "--threads=0", program.xz_level]).arg(&copy).read()?;
    fs::write(&stamp, identity)?;
    Ok(archive)
}
