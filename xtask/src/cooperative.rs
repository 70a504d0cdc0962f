//! Running the cooperative-matrix tests on a driver that has the feature.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::install::{CondaPackage, Installer};
use crate::process::Run;
use crate::steps::Outcome;
use crate::test::TEST_BUILD;
use crate::workspace::{COMMAND, Workspace, binary, build};

const TEST_TARGET: &str = "cooperative";

/// Distributions ship older releases, which lack the feature.
const LAVAPIPE: CondaPackage = CondaPackage {
    name: "lavapipe",
    spec: "mesa-lavapipe>=26.2",
    file: "share/vulkan/icd.d/lvp_icd.x86_64.json",
};

pub(crate) fn test(workspace: &Workspace, installer: &Installer, filters: &[&str]) -> Result<Outcome> {
    match command(workspace, installer)? {
        Ok(mut tests) => tests.args(filters).run().map(|()| Outcome::Passed),
        Err(reason) => Ok(Outcome::NotRun(reason)),
    }
}

/// What runs the tests on a driver that has the feature, or else why there is none. Filters may follow.
pub(crate) fn command(workspace: &Workspace, installer: &Installer) -> Result<Result<Command, String>> {
    installer.vulkan_driver()?;
    // Naming the test too gives the command the test build's features, so nothing compiles twice.
    let targets = ["build", "--bin", COMMAND, "--test", TEST_TARGET];
    let cli = binary(&build(workspace.cargo(&targets).args(TEST_BUILD))?, COMMAND)?;
    let mut tests = workspace.cargo(&["test", "--test", TEST_TARGET]);
    tests.args(TEST_BUILD).arg("--");

    if !offers_feature(&mut Command::new(&cli))? {
        let driver = match installer.conda(workspace, &LAVAPIPE)? {
            Ok(prefix) => prefix.join(LAVAPIPE.file),
            Err(remedy) => return Ok(Err(format!("no driver has cooperative matrices; {remedy}"))),
        };
        let offered = offers_feature(Command::new(&cli).env("VK_DRIVER_FILES", &driver))?;
        ensure!(
            offered,
            "{} has no cooperative matrices; delete its environment to reinstall",
            driver.display()
        );
        tests.env("VK_DRIVER_FILES", driver);
    }
    Ok(Ok(tests))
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
