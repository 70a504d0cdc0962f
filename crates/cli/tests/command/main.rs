//! The binary, run as a user or a script runs it.

mod bundle;
mod cache;
mod devices;
mod embed;
mod eval;
#[cfg(target_os = "linux")]
mod faults;
mod models;
mod plot;
mod plot_errors;
mod plot_formulas;
mod plot_inputs;
mod plot_options;
mod tour;
mod usage;

use std::process::Command;

const TINY_BERT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/tests/fixtures/tiny-bert");

/// The command with `arguments`, offline, storing no shaders, and with no device chosen by the caller's environment.
fn warpweft(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpweft"));
    command
        .args(arguments)
        .env_remove("WARPWEFT_DEVICE")
        .env("HF_HUB_OFFLINE", "1")
        .env("WARPWEFT_CACHE", "0");
    command
}

/// As [`warpweft`], on a machine with no driver. Only Vulkan's can be hidden, and Linux has no other.
#[cfg(target_os = "linux")]
fn without_driver(arguments: &[&str]) -> Command {
    let mut command = warpweft(arguments);
    command.env("VK_DRIVER_FILES", "/nonexistent.json").env("VK_ICD_FILENAMES", "/nonexistent.json");
    command
}

/// Stdout and stderr of a command that must succeed.
fn succeeds(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    (stdout, stderr)
}

/// Asserts that the command fails with no result and one error, which mentions `cause`.
fn fails(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?}: {}\n{stderr}", output.status);
    assert!(output.stdout.is_empty(), "{command:?} printed a result");
    assert_eq!(stderr.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{stderr}");
    assert!(stderr.contains(cause), "{stderr:?} does not mention {cause:?}");
}
