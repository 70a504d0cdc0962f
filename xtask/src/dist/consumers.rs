//! Using the crates as strangers would: in a temporary folder, with no lock file and none of the workspace's settings.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::Package;
use flate2::read::GzDecoder;
use serde_json::json;

use crate::install::Installer;
use crate::process::Run;
use crate::workspace::{COMMAND, Workspace};

/// What a program that takes a model is given, so that none is downloaded.
const MODEL: &str = "crates/models/tests/fixtures/tiny-bert";

/// What every package must hold.
const PAPERS: [&str; 3] = ["README.md", "LICENSE-MIT", "LICENSE-APACHE"];

pub(super) fn of_packages(workspace: &Workspace, installer: &Installer) -> Result<()> {
    let mut package = workspace.cargo(&["package", "--quiet", "--no-verify", "--allow-dirty"]);
    package.args(workspace.published().flat_map(|package| ["-p", &package.name])).run()?;

    // The packages name each other by version, and these stand in for the registry's.
    let (folder, mut patches) = (tempfile::tempdir()?, String::from("[patch.crates-io]\n"));
    let unpacked = |package: &Package| folder.path().join(format!("{}-{}", package.name, package.version));
    for package in workspace.published() {
        let archive = workspace.target.join(format!("package/{}-{}.crate", package.name, package.version));
        eprintln!("{:5} KiB  {}", fs::metadata(&archive)?.len() >> 10, archive.display());
        tar::Archive::new(GzDecoder::new(File::open(archive)?)).unpack(&folder)?;
        let missing = PAPERS.iter().find(|name| !unpacked(package).join(name).exists());
        ensure!(missing.is_none(), "{} is packaged without {missing:?}", package.name);
        if package.name != COMMAND {
            patches += &format!("{} = {{ path = {} }}\n", package.name, json!(unpacked(package)));
        }
    }
    write(&folder.path().join(".cargo/config.toml"), &patches)?;

    let command =
        workspace.published().find(|package| package.name == COMMAND).context("there is no command")?;
    let path = unpacked(command).to_string_lossy().into_owned();
    consume(
        workspace,
        installer,
        folder.path(),
        |package| json!(package.version).to_string(),
        &["--path", &path],
    )
}

pub(super) fn of_git(workspace: &Workspace, installer: &Installer) -> Result<()> {
    // A repository of the files as they are now, committed or not.
    let folder = tempfile::tempdir()?;
    let repository = folder.path().join("repository");
    let git = |arguments: &[&str]| {
        let mut git = workspace.command("git", &["-c", "user.name=dist", "-c", "user.email=dist@localhost"]);
        git.args(["-c", "commit.gpgsign=false"]).args(arguments).env("GIT_DIR", &repository).read()
    };
    git(&["init", "--quiet", "--bare"])?;
    let ignored = format!("core.excludesFile={}", workspace.root.join(".git/info/exclude").display());
    git(&["-c", &ignored, "--work-tree=.", "add", "--all"])?;
    git(&["--work-tree=.", "commit", "--quiet", "--no-verify", "--message=The working tree"])?;

    let url = format!("file:///{}", repository.to_string_lossy().replace('\\', "/").trim_start_matches('/'));
    let source = |_: &Package| format!("{{ git = {} }}", json!(url));
    consume(workspace, installer, folder.path(), source, &["--git", &url, "--locked", COMMAND])
}

/// Runs a program for each library that depends on it alone, from `source`; then installs the command and runs its tour.
fn consume(
    workspace: &Workspace,
    installer: &Installer,
    folder: &Path,
    source: impl Fn(&Package) -> String,
    install: &[&str],
) -> Result<()> {
    installer.vulkan_driver()?;
    let outside = |mut command: Command, folder: &Path| {
        command.current_dir(folder).env("WARPWEFT_CACHE_DIR", folder.join("cache"));
        // Others' crates are built once for all the programs, and kept for the next run.
        command.env("CARGO_TARGET_DIR", workspace.target.join("dist"));
        command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        command
    };
    for package in workspace.published().filter(|package| package.name != COMMAND) {
        let (name, program) = (&package.name, folder.join(format!("uses-{}", package.name)));
        let readme = fs::read_to_string(package.manifest_path.with_file_name("README.md"))?;
        write(
            &program.join("src/main.rs"),
            example(&readme).with_context(|| format!("{name}'s README has no program"))?,
        )?;
        let head = format!("[package]\nname = \"uses-{name}\"\nedition = \"2024\"\n");
        write(
            &program.join("Cargo.toml"),
            &format!("{head}[dependencies]\n{name} = {}\n[workspace]\n", source(package)),
        )?;
        eprintln!("A program that depends on {name}:");
        outside(workspace.cargo(&["run", "--quiet"]), &program).arg(workspace.root.join(MODEL)).run()?;
    }

    outside(workspace.cargo(&["install", "--quiet", "--root", "."]), folder).args(install).run()?;
    for device in ["cpu", "gpu"] {
        let installed = folder.join(format!("bin/{COMMAND}{EXE_SUFFIX}"));
        outside(workspace.command(installed, &["--device", device, "tour"]), folder).run()?;
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    Ok(fs::write(path, text)?)
}

/// The first block of Rust in `markdown`.
fn example(markdown: &str) -> Option<&str> {
    Some(markdown.split_once("```rust")?.1.split_once('\n')?.1.split_once("```")?.0)
}

#[test]
fn every_package_has_its_papers_and_metadata() {
    let workspace = Workspace::load().unwrap();
    assert!(workspace.published().count() > 0);
    for package in workspace.published() {
        let read = |name| fs::read_to_string(package.manifest_path.with_file_name(name)).unwrap();
        for licence in &PAPERS[1..] {
            assert_eq!(
                read(licence),
                fs::read_to_string(workspace.root.join(licence)).unwrap(),
                "{}",
                package.name
            );
        }
        let (readme, rust) = (read(&PAPERS[0]), package.rust_version.as_ref().unwrap());
        assert!(readme.contains(&format!("Rust {}.{},", rust.major, rust.minor)), "{}", package.name);
        assert!(
            package.name == COMMAND || example(&readme).unwrap().contains("fn main()"),
            "{}",
            package.name
        );
        let unnamed = |name: &&String| {
            !["default", "templates"].contains(&name.as_str()) && !readme.contains(&format!("`{name}`"))
        };
        assert_eq!(package.features.keys().find(unnamed), None, "{}", package.name);
        assert!(package.description.is_some() && package.license.is_some() && !package.keywords.is_empty());
    }
}
