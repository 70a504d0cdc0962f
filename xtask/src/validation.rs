//! `cargo xtask validate`: the tests under Vulkan's validation layer, with its checks of synchronisation.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, ensure};

use crate::install::{CondaPackage, Installer};
use crate::process::Run;
use crate::test::TEST_BUILD;
use crate::workspace::{COMMAND, Workspace, binary, build};
use crate::{cooperative, slow};

const LAYER: CondaPackage = CondaPackage {
    name: "validation-layer",
    spec: "vulkan-validation-layers>=1.4.341",
    file: "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json",
};

const EXCUSED: [&str; 2] = [
    // naga gives every array and struct a layout, which Vulkan forbids for workgroup and function variables. No WGSL avoids
    // that, and wgpu silences the message too: <https://github.com/gfx-rs/wgpu/issues/7696>.
    "VUID-StandaloneSpirv-None-10684",
    // On a GPU that encodes video, wgpu looks one function up in the wrong place, and never calls it for us.
    "WARNING-vkGetDeviceProcAddr-device",
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also run the tests that are slow on a software GPU
    #[arg(long)]
    slow: bool,
    #[command(flatten)]
    installer: Installer,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let installer = &options.installer;
    let prefix = installer.conda(workspace, &LAYER)?.map_err(|remedy| anyhow!(remedy))?;
    let mut on_matrix_units =
        cooperative::command(workspace, installer)?.map_err(|reason| anyhow!(reason))?;
    // Built first, since the compiler must not get the layer's libraries.
    let cli = binary(&build(workspace.cargo(&["test", "--no-run"]).args(TEST_BUILD))?, COMMAND)?;

    // The loader passes over a layer that it cannot load, and then every run is clean.
    let mut probe = Command::new(cli);
    let greeting = under_layer(probe.arg("devices"), &prefix, "info").read()?;
    ensure!(
        greeting.contains("Validation Layer Active"),
        "the layer does not load; VK_LOADER_DEBUG=error says why"
    );

    let mut all = workspace.cargo(&["test", "--tests", "--no-fail-fast"]);
    all.args(TEST_BUILD).arg("--").env("WARPWEFT_CACHE", "0");
    if !options.slow {
        all.args(slow::skips(slow::TESTS));
        on_matrix_units.args(slow::skips(slow::COOPERATIVE_TESTS));
    }
    for tests in [&mut all, &mut on_matrix_units] {
        eprintln!("$ {}", under_layer(tests, &prefix, "error,warn").line());
        let output = tests.stderr(Stdio::inherit()).output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        printed
            .lines()
            .filter(|line| !line.is_empty() && !line.ends_with("... ok"))
            .for_each(|line| eprintln!("{line}"));
        let found = complaints(&printed);
        ensure!(found.is_empty(), "the layer complains: {found:?}");
        ensure!(output.status.success(), "the tests failed");
    }
    Ok(())
}

/// Has the layer write the messages of these `levels` to stdout.
fn under_layer<'a>(command: &'a mut Command, prefix: &Path, levels: &str) -> &'a mut Command {
    let settings = [
        ("DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG"),
        ("REPORT_FLAGS", levels),
        ("MESSAGE_ID_FILTER", &EXCUSED.join(",")),
        ("VALIDATE_SYNC", "true"),
        // It would pass a shader that it has passed before, unseen.
        ("CHECK_SHADERS_CACHING", "false"),
    ];
    command
        .envs(settings.map(|(name, value)| (format!("VK_KHRONOS_VALIDATION_{name}"), value)))
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
        .env("VK_ADD_LAYER_PATH", prefix.join(LAYER.file).with_file_name(""))
        .env("LD_LIBRARY_PATH", prefix.join("lib"))
}

/// How often each of the layer's messages is in `printed`.
fn complaints(printed: &str) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for start in ["Validation Error: [ ", "Validation Warning: [ "] {
        for rest in printed.split(start).skip(1) {
            *counts.entry(rest.split(' ').next().unwrap_or_default()).or_default() += 1;
        }
    }
    counts
}

#[test]
fn complaints_are_found_within_the_lines_of_tests() {
    let printed = "test a ... Validation Error: [ VUID-a ] | x\nValidation Warning: [ B ]\nValidation Error: [ VUID-a ]";
    assert_eq!(complaints(printed), [("B", 1), ("VUID-a", 2)].into());
    assert!(complaints("test validation_error ... ok").is_empty());
}
