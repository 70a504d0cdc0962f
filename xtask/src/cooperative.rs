//! Running the cooperative-matrix tests on a driver that has the feature.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::install::{Installer, advice};
use crate::process::{Run, command};
use crate::steps::Outcome;
use crate::test::TEST_BUILD;
use crate::workspace::{Workspace, binary, build};

const TEST_TARGET: &str = "cooperative";

/// Distributions ship older releases, which lack the feature.
const LAVAPIPE: &str = "mesa-lavapipe>=26.2";
const WHAT: &str = "a recent lavapipe";

pub(crate) fn test(workspace: &Workspace, installer: &Installer, filters: &[&str]) -> Result<Outcome> {
    installer.vulkan_driver()?;
    // Naming the test too gives the command the test build's features, so nothing compiles twice.
    let targets = ["build", "--bin", "warpweft", "--test", TEST_TARGET];
    let cli = binary(&build(workspace.cargo(&targets).args(TEST_BUILD))?, "warpweft")?;
    let mut tests = workspace.cargo(&["test", "--test", TEST_TARGET]);
    tests.args(TEST_BUILD).arg("--").args(filters);

    if !offers_feature(&mut Command::new(&cli))? {
        let driver = match lavapipe(workspace, installer)? {
            Ok(driver) => driver,
            Err(remedy) => {
                return Ok(Outcome::NotRun(format!("no driver has cooperative matrices; {remedy}")));
            }
        };
        let offered = offers_feature(Command::new(&cli).env("VK_DRIVER_FILES", &driver))?;
        ensure!(
            offered,
            "{} has no cooperative matrices; delete its environment to reinstall",
            driver.display()
        );
        tests.env("VK_DRIVER_FILES", driver);
    }
    tests.run()?;
    Ok(Outcome::Passed)
}

/// The manifest of a recent lavapipe, installed if need be, or else how to get one.
fn lavapipe(workspace: &Workspace, installer: &Installer) -> Result<Result<PathBuf, String>> {
    if (OS, ARCH) != ("linux", "x86_64") {
        return Ok(Err("run this on a GPU that has them, or on x86-64 Linux".into()));
    }
    let prefix = workspace.target.join("tools/lavapipe");
    let manifest = prefix.join("share/vulkan/icd.d/lvp_icd.x86_64.json");
    if !manifest.exists() {
        match ["micromamba", "mamba", "conda"].into_iter().find(|name| which::which(name).is_ok()) {
            None => return Ok(Err("with micromamba, mamba or conda on PATH, this step installs one".into())),
            Some(conda) if installer.no_install => return Ok(Err(advice(WHAT, [create(conda, &prefix)]))),
            Some(conda) => installer.install(WHAT, [create(conda, &prefix)])?,
        }
    }
    Ok(Ok(manifest))
}

fn create(conda: &str, prefix: &Path) -> Command {
    let mut create =
        command(conda, &["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"]);
    create.arg("--prefix").arg(prefix).arg(LAVAPIPE);
    create
}

fn offers_feature(cli: &mut Command) -> Result<bool> {
    best_adapter_has_feature(&cli.args(["devices", "--json"]).read()?)
}

/// Looks at the adapter that the tests will open, which is a software one only if there is no other.
fn best_adapter_has_feature(json: &str) -> Result<bool> {
    let adapters: Vec<Value> = serde_json::from_str(json).context("`warpweft devices --json` is no array")?;
    let is_software = |adapter: &&Value| {
        adapter["kind"].as_str().is_some_and(|kind| matches!(&*kind.to_lowercase(), "software" | "cpu"))
    };
    let best = adapters.iter().min_by_key(is_software);
    Ok(best.is_some_and(|adapter| adapter["capabilities"]["cooperative_matrix"].is_object()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_adapter_that_tests_open_counts() {
        let software = r#"{"kind": "software", "capabilities": {"cooperative_matrix": {"m": 8}}}"#;
        let hardware = r#"{"kind": "integrated", "capabilities": {"cooperative_matrix": null}}"#;
        assert!(best_adapter_has_feature(&format!("[{software}]")).unwrap());
        assert!(!best_adapter_has_feature(&format!("[{software}, {hardware}]")).unwrap());
        assert!(!best_adapter_has_feature("[]").unwrap());
    }
}
