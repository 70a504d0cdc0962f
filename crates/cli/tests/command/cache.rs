//! `warpweft precompile` and `warpweft cache`, and the cache under the other commands.

use std::{fs, path::Path, process::Command};

use serde_json::Value;

use crate::{TINY_BERT, fails, succeeds, warpweft};

pub(crate) const KERNEL: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(1) fn main() { data[0] = 1u; }";

/// The command, run in `folder` and with its cache there.
pub(crate) fn within(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = warpweft(arguments);
    command.current_dir(folder).env_remove("WARPWEFT_CACHE").env("WARPWEFT_CACHE_DIR", "cache");
    command
}

fn records(folder: &Path) -> Vec<Value> {
    let info: Value =
        serde_json::from_str(&succeeds(&mut within(folder, &["cache", "info", "--json"])).0).unwrap();
    info["records"].as_array().unwrap().clone()
}

#[test]
fn a_folder_is_validated_with_no_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let (root, shaders) = (folder.path(), folder.path().join("shaders"));
    fs::create_dir_all(shaders.join("filters")).unwrap();
    let precompile = || within(root, &["--device", "cpu", "precompile", "shaders", "-o", "out.json"]);
    fails(&mut precompile(), "no .wgsl file");

    fs::write(shaders.join("filters/one.wgsl"), KERNEL).unwrap();
    fs::write(shaders.join("paint.wgsl"), "@fragment fn main() -> @location(0) vec4f { return vec4f(); }")
        .unwrap();
    fs::write(shaders.join("typo.wgsl"), KERNEL.replace("data[0]", "date[0]")).unwrap();
    fails(&mut precompile(), "typo.wgsl: line 2: no definition in scope for identifier: `date`");
    fs::write(shaders.join("binary.wgsl"), [0xff, 0xfe]).unwrap();
    fails(&mut precompile(), "2 files are not valid");
    assert!(!root.join("out.json").exists());

    ["typo.wgsl", "binary.wgsl"].iter().for_each(|name| fs::remove_file(shaders.join(name)).unwrap());
    let (stdout, stderr) = succeeds(&mut precompile());
    assert!(
        stdout.contains("1 of them") && stderr.contains("paint.wgsl is valid, but no kernel"),
        "{stdout}{stderr}"
    );
    assert!(fs::read_to_string(root.join("out.json")).unwrap().contains(r#""label": "filters/one""#));
    let (stdout, _) =
        succeeds(&mut within(root, &["--device", "gpu", "precompile", "out.json", "--threads", "1"]));
    assert!(stdout.starts_with("Compiled 1 of 1 shaders"), "{stdout}");
}

#[test]
fn a_model_is_precompiled_and_then_embeds_from_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let model = ["--device", "gpu", "precompile", "--model", TINY_BERT, "--texts", "1", "--tokens", "3"];
    let (stdout, _) = succeeds(within(root, &model).args(["--report", "-o", "model.json"]));
    assert!(stdout.contains("matmul f32") && stdout.contains("layer norm"), "{stdout}");
    let listed: Value = serde_json::from_slice(&fs::read(root.join("model.json")).unwrap()).unwrap();

    assert!(
        records(root).iter().any(|record| record["kind"] == "manifest"),
        "the next start compiles it ahead"
    );
    fails(within(root, &model).env("WARPWEFT_CACHE", "0"), "has not kept");
    succeeds(&mut within(root, &["cache", "clear"]));

    let embed = || within(root, &["--device", "gpu", "embed", "--model", TINY_BERT, "a"]);
    let (vector, stderr) = succeeds(&mut embed());
    assert_eq!(stderr, "");
    let learned = records(root).into_iter().find(|record| record["kind"] == "manifest").unwrap();
    assert!(learned["key"].as_str().unwrap().starts_with("warpweft embed; "), "{learned}");
    let files = || fs::read_dir(root.join("cache")).unwrap().map(|entry| entry.unwrap().path());
    let record = files().find(|path| path.to_string_lossy().contains("manifest-")).unwrap();
    let bytes = fs::read(&record).unwrap();
    let used: Value =
        serde_json::from_slice(&bytes[bytes.windows(2).position(|pair| pair == b"{\"").unwrap()..]).unwrap();
    let keys = |list: &Value| {
        list["shaders"].as_array().unwrap().iter().map(|it| it["builtin"].to_string()).collect::<Vec<_>>()
    };
    assert_eq!(keys(&used), keys(&listed), "the dry run lists what a real one uses");

    fs::write(&record, &bytes[..bytes.len() / 2]).unwrap();
    assert!(succeeds(&mut within(root, &["cache", "info"])).0.contains("unusable: it is damaged"));
    let (again, stderr) = succeeds(&mut embed());
    assert!(again == vector && stderr.starts_with("warning: ") && stderr.lines().count() == 1, "{stderr}");

    fs::write(root.join("cache/notes.txt"), "mine").unwrap();
    assert!(succeeds(&mut within(root, &["cache", "clear"])).0.starts_with("Removed "));
    assert!(records(root).is_empty() && root.join("cache/notes.txt").exists());
}

#[test]
fn mistakes_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| within(folder.path(), arguments);
    fs::write(folder.path().join("list.json"), "[1, 2]").unwrap();
    fails(&mut run(&["precompile"]), "required");
    fails(&mut run(&["precompile", "one.wgsl"]), "give the folder");
    fails(&mut run(&["precompile", "list.json", "-o", "missing/out.json"]), "does not exist");
    fails(&mut run(&["precompile", "missing.json"]), "missing.json");
    fails(&mut run(&["precompile", "list.json"]), "not a shader manifest");
    fails(&mut run(&["precompile", "list.json", "--tune", "3"]), "cannot be used with");
    fails(&mut run(&["--device", "cpu", "precompile", "--model", TINY_BERT]), "needs a GPU");
    fails(&mut run(&["--device", "gpu", "precompile", "--model", TINY_BERT, "--threads", "0"]), "1 to 256");
    fails(run(&["cache", "info"]).env("WARPWEFT_CACHE_SIZE", "lots"), "WARPWEFT_CACHE_SIZE");
    fails(run(&["cache", "clear"]).env("WARPWEFT_CACHE_DIR", "list.json"), "list.json");
    assert!(records(folder.path()).is_empty() && !folder.path().join("cache").exists());
}
