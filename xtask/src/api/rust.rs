//! The public items of the crates, native and in a browser, from rustdoc's JSON.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Package;

use super::Lines;
use crate::install::Installer;
use crate::lint;
use crate::process::{Run, command};
use crate::workspace::{WASM_TARGET, Workspace, build};

/// The toolchain whose JSON the pinned `public-api` reads.
const RUSTDOC: &str = "rustdoc 1.95.";
/// They serve the other crates. Only what those export of them is promised.
const INTERNAL: [&str; 2] = ["warpweft-kernels", "warpweft-shaders"];
const STAND_IN: &str = "XTASK_AS_RUSTDOC";

pub(super) fn unreadable() -> Result<Option<String>> {
    let version = command("rustdoc", &["--version"]).read()?;
    Ok((!version.starts_with(RUSTDOC)).then(|| format!("it reads the JSON of {RUSTDOC}x, not of {version}")))
}

/// If Cargo started this program as its rustdoc, runs the real one for JSON.
///
/// JSON needs `RUSTC_BOOTSTRAP`. Given to Cargo itself, that would rebuild every crate whose build script watches it.
pub(crate) fn stand_in_for_rustdoc() -> Option<ExitCode> {
    env::var_os(STAND_IN)?;
    let status = Command::new("rustdoc").args(env::args_os().skip(1)).env("RUSTC_BOOTSTRAP", "1").status();
    Some(if status.is_ok_and(|status| status.success()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub(super) fn surfaces(workspace: &Workspace, installer: &Installer) -> Result<BTreeMap<String, Lines>> {
    installer.rust_target(WASM_TARGET)?;
    let libraries: Vec<&Package> =
        workspace.libraries().filter(|package| package.publish.is_none()).collect();
    let document = |mut cargo: Command| {
        // A link to a blocking form is broken in a browser, so only the native build denies warnings.
        let lints = if cargo.line().contains(WASM_TARGET) { "-A warnings" } else { "-D warnings" };
        cargo.env("RUSTDOC", env::current_exe()?).env(STAND_IN, "1");
        build(cargo.env("RUSTDOCFLAGS", format!("{lints} -Z unstable-options --output-format json")))
    };
    let artifacts = document(lint::rustdoc(workspace))?;
    for package in &libraries {
        let built = artifacts.iter().filter(|artifact| artifact.package_id == package.id);
        let on: Vec<&String> = built.flat_map(|artifact| &artifact.features).collect();
        let off = package.features.keys().find(|feature| *feature != "default" && !on.contains(feature));
        ensure!(off.is_none(), "no test turns on {}'s feature {off:?}", package.name);
    }
    let mut for_wasm = lint::in_browser(workspace, "doc");
    for_wasm.args(["--no-deps", "--lib"]);
    document(for_wasm)?;

    let (native, wasm) = (workspace.target.join("doc"), workspace.target.join(WASM_TARGET).join("doc"));
    let mut all = BTreeMap::new();
    for package in &libraries {
        let file = format!("{}.json", package.name.replace('-', "_"));
        let mut lines = join(&items(&native.join(&file))?, &items(&wasm.join(&file))?);
        lines.extend(package.features.keys().map(|feature| format!("feature {feature}")));
        let defaults = package.features.get("default").into_iter().flatten();
        lines.extend(defaults.map(|feature| format!("feature {feature} is on by default")));
        all.insert(package.name.to_string(), lines);
    }
    let internal: Lines = INTERNAL.iter().filter_map(|name| all.remove(*name)).flatten().collect();
    for lines in all.values_mut() {
        lines.extend(borrowed(lines, &internal));
    }
    Ok(all)
}

/// Derived traits count as one line each, and of the automatic ones only `Send` and `Sync`.
fn items(json: &Path) -> Result<Lines> {
    let own = &json.file_stem().context("a file has a name")?.to_string_lossy();
    let read = |whole: bool| {
        let builder = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true);
        let api = builder.omit_auto_derived_impls(!whole).omit_auto_trait_impls(!whole).build();
        let api = api.with_context(|| format!("cannot read {}", json.display()))?;
        anyhow::Ok(api.into_items().map(|item| plain(&item.to_string(), own)))
    };
    let incidental = ["Freeze", "Unpin", "UnwindSafe", "StructuralPartialEq", " !Send", " !Sync"];
    let promised = |line: &String| !incidental.iter().any(|name| line.contains(&format!("{name} for ")));
    Ok(read(false)?.chain(read(true)?.filter(|line| line.starts_with("impl"))).filter(promised).collect())
}

/// Without the modules in the paths of other crates' items, which tell where those are defined and may change.
fn plain(line: &str, own: &str) -> String {
    let in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let shorten = |piece: &str| {
        let parts: Vec<&str> = piece.split("::").collect();
        let item = parts.iter().position(|part| part.starts_with(char::is_uppercase));
        let Some(item) = item.filter(|&item| item > 0 && parts[0] != own) else { return piece.to_owned() };
        let from = match parts[..] {
            ["std", "io", ..] => "io::".into(),
            ["core" | "alloc" | "std", ..] => String::new(),
            _ => format!("{}::", parts[0]),
        };
        from + &parts[item..].join("::")
    };
    line.split_inclusive(|c| !in_path(c)).map(shorten).collect()
}

/// Marks the lines that only one kind of target has.
fn join(native: &Lines, wasm: &Lines) -> Lines {
    let mark = |line: &String| match (native.contains(line), wasm.contains(line)) {
        (true, false) => format!("{line} // native"),
        (false, true) => format!("{line} // browser"),
        _ => line.clone(),
    };
    native.union(wasm).map(mark).collect()
}

/// The lines of the `internal` crates about the types that `lines` export.
fn borrowed(lines: &Lines, internal: &Lines) -> Lines {
    let exported = lines.iter().filter_map(|line| line.strip_prefix("pub use ")?.rsplit("::").next());
    let names: Vec<&str> = exported.filter(|name| name.starts_with(char::is_uppercase)).collect();
    let is_about = |line: &&String| {
        let subject = line.rsplit_once(" for ").map_or(line.as_str(), |(_, subject)| subject);
        let path = subject.split([' ', '(']).find(|word| word.starts_with("warpweft_")).unwrap_or_default();
        path.split("::")
            .find(|part| part.starts_with(char::is_uppercase))
            .is_some_and(|it| names.contains(&it))
    };
    internal.iter().filter(is_about).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines<const N: usize>(texts: [&str; N]) -> Lines {
        texts.map(str::to_owned).into()
    }

    #[test]
    fn other_crates_items_lose_their_modules() {
        let line = "pub fn a::m::B::c(&core::option::Option<z::inner::Z>) -> std::io::error::Result<()>";
        assert_eq!(plain(line, "a"), "pub fn a::m::B::c(&Option<z::Z>) -> io::Result<()>");
    }

    #[test]
    fn a_line_of_one_target_says_so() {
        let joined = join(&lines(["both", "blocks"]), &lines(["both", "blob"]));
        assert_eq!(joined, lines(["blob // browser", "blocks // native", "both"]));
    }

    #[test]
    fn an_exported_type_brings_its_members() {
        let members = ["impl Clone for warpweft_s::k::DType", "pub warpweft_s::k::DType::F32"];
        let mut internal = lines(members);
        internal.insert("pub fn warpweft_s::k::Op::of(warpweft_s::k::DType)".into());
        assert_eq!(borrowed(&lines(["pub use warpweft_t::DType"]), &internal), lines(members));
    }
}
