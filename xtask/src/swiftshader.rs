//! Running the primitives' tests on the Vulkan driver that comes with Chromium, whose subgroups have only four lanes.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::install::Installer;
use crate::process::Run;
use crate::steps::Outcome;
use crate::test::TEST_BUILD;
use crate::workspace::Workspace;

const MANIFEST: &str = "vk_swiftshader_icd.json";

/// Where distributions keep the browser that a script on the path starts.
const FOLDERS: [&str; 3] = ["/usr/lib/chromium", "/usr/lib64/chromium-browser", "/opt/google/chrome"];

/// It compiles slowly, so these are the tests whose kernels depend on the size of a subgroup.
const TESTS: [&str; 5] = [
    "sums_at_every_length::full",
    "float_scans_repeat::full",
    "items_are_combined_in_order::full",
    "scans_start_afresh::full",
    "every_length_by_every_plan::full",
];

pub(crate) fn test(workspace: &Workspace, installer: &Installer) -> Result<Outcome> {
    installer.vulkan_driver()?;
    let browser = installer.chromium()?.canonicalize()?;
    let folders = browser.parent().into_iter().chain(FOLDERS.map(Path::new));
    let Some(driver): Option<PathBuf> =
        folders.map(|folder| folder.join(MANIFEST)).find(|file| file.exists())
    else {
        return Ok(Outcome::NotRun(format!("{} comes without {MANIFEST}", browser.display())));
    };
    let mut tests = workspace.cargo(&["test", "--test", "primitives"]);
    tests.args(TEST_BUILD).arg("--").args(TESTS).env("VK_DRIVER_FILES", driver).run()?;
    Ok(Outcome::Passed)
}
