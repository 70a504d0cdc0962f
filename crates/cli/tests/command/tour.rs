//! `warpweft tour`.

use crate::{fails, succeeds, warpweft};

/// Asserts that every step passed, and that those which need a GPU ran only if there is one.
fn assert_passed(stdout: &str, on_gpu: bool) {
    let passed = |step| stdout.lines().any(|line| line.contains(step) && line.contains("/s  ok"));
    for step in [
        "f32 matmul",
        "f16 matmul",
        "elementwise",
        "sum of squares",
        "softmax",
        "attention",
        "typed formula",
        "tensors as points",
        "formula's output",
        "safetensors",
        ".npy",
    ] {
        assert!(passed(step), "no good row for {step} in\n{stdout}");
    }
    for step in ["running sum", "stable sort", "WGSL"] {
        assert_eq!(passed(step), on_gpu, "{step} in\n{stdout}");
    }
    assert_eq!(stdout.starts_with("Warpweft on the CPU"), !on_gpu, "{stdout}");
}

#[test]
fn runs_on_a_gpu_and_keeps_its_files() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("new/folder");
    assert_passed(&succeeds(warpweft(&["--device", "gpu", "tour", "--out"]).arg(&folder)).0, true);
    assert!(std::fs::read(folder.join("matrix.npy")).unwrap().starts_with(b"\x93NUMPY"));
    assert!(std::fs::read(folder.join("matrix.safetensors")).unwrap()[8..].starts_with(b"{"));
    for plot in ["scatter.png", "heatmap.png"] {
        assert!(std::fs::read(folder.join(plot)).unwrap().starts_with(b"\x89PNG"));
    }
    assert_eq!(folder.read_dir().unwrap().count(), 4);
}

#[test]
fn shrinks_to_fit_the_least_gpu() {
    let settings =
        [("WARPWEFT_DEVICE", "gpu"), ("WARPWEFT_PROFILE", "baseline"), ("WARPWEFT_MEMORY_BUDGET", "1MiB")];
    assert_passed(&succeeds(warpweft(&["tour"]).envs(settings)).0, true);
}

#[cfg(target_os = "linux")]
#[test]
fn needs_no_driver_and_leaves_no_files() {
    let folder = tempfile::tempdir().unwrap();
    let (stdout, stderr) =
        succeeds(crate::without_driver(&["tour"]).current_dir(&folder).env("TMPDIR", folder.path()));
    assert_passed(&stdout, false);
    assert!(stderr.contains("using the CPU"), "{stderr}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_bad_folder_fails_before_any_work() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fails(warpweft(&["tour", "--out"]).arg(file.path()), "cannot make the folder");
}
