//! What all commands share: help, completions, bad arguments and the choice of device.

use crate::{TINY_BERT, fails, succeeds, warpweft};

const EMBED: [&str; 4] = ["embed", "--model", TINY_BERT, "text"];

#[test]
fn help_has_examples() {
    for arguments in [
        &["--help"][..],
        &["embed", "--help"],
        &["eval", "--help"],
        &["tour", "--help"],
        &["plot", "--help"],
        &["plot", "line", "--help"],
    ] {
        assert!(succeeds(&mut warpweft(arguments)).0.contains("Examples:\n  warpweft "));
    }
    assert_eq!(
        succeeds(&mut warpweft(&["--version"])).0,
        concat!("warpweft ", env!("CARGO_PKG_VERSION"), "\n")
    );
}

#[test]
fn bad_arguments_are_named() {
    fails(&mut warpweft(&["weave"]), "weave");
    fails(&mut warpweft(&["embed", "text"]), "--model");
    fails(&mut warpweft(&["embed", "--model", TINY_BERT]), "TEXT");
    fails(&mut warpweft(&["--device", "cuda", "tour"]), "auto, cpu, gpu or an index");
    fails(&mut warpweft(&["--device", "99", "tour"]), "none has index 99");
}

#[test]
fn bad_variables_are_named() {
    for name in ["DEVICE", "ADAPTER", "BACKEND", "POWER", "MEMORY_BUDGET", "PROFILE", "CHECKS"] {
        let name = format!("WARPWEFT_{name}");
        fails(warpweft(&["tour"]).env(&name, "plenty"), &name);
    }
}

#[test]
fn the_option_overrides_the_variable() {
    fails(warpweft(&EMBED).env("WARPWEFT_DEVICE", "99"), "none has index 99");
    let (_, stderr) = succeeds(warpweft(&EMBED).args(["--device", "cpu"]).env("WARPWEFT_DEVICE", "99"));
    assert_eq!(stderr, "");
}

#[test]
fn auto_says_what_it_took() {
    let (_, stderr) = succeeds(warpweft(&EMBED).env("WARPWEFT_DEVICE", ""));
    assert!(stderr.lines().any(|line| line.starts_with("using ")), "{stderr}");
}

#[test]
fn too_small_a_budget_is_an_error() {
    fails(warpweft(&EMBED).args(["--device", "gpu"]).env("WARPWEFT_MEMORY_BUDGET", "4KiB"), "budget");
}

#[cfg(target_os = "linux")]
#[test]
fn gpu_does_not_fall_back() {
    fails(&mut crate::without_driver(&["--device", "gpu", "tour"]), "no GPU adapter");
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let (script, _) = succeeds(&mut warpweft(&["completions", shell]));
        assert!(["transcribe", "heatmap", "max-tokens"].iter().all(|word| script.contains(word)), "{shell}");
    }
    fails(&mut warpweft(&["completions", "csh"]), "bash");
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_an_option() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(warpweft plot line --xli); COMP_CWORD=3
        _warpweft warpweft --xli line; echo "${COMPREPLY[@]}""#;
    let mut bash = std::process::Command::new("bash");
    assert_eq!(succeeds(bash.args(["-c", script, env!("CARGO_BIN_EXE_warpweft")])).0, "--xlim\n");
}
