//! Building the demo page and the JavaScript package: `crates/web/site`, with the wasm modules added.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Artifact;
use flate2::{Compression, write::GzEncoder};
use walkdir::WalkDir;
use wasm_bindgen_cli_support::Bindgen;

use crate::browser;
use crate::install::Installer;
use crate::workspace::{WASM_TARGET, Workspace, build};

pub(crate) const FEATURE: &str = "warpweft-web/modules";

/// Each module's binary, and where its script and its wasm go.
const MODULES: [(&str, &str); 3] = [
    ("web-orbits", "page/wasm/orbits"),
    ("web-core", "package/wasm/core"),
    ("web-models", "package/wasm/models"),
];

/// Ours, and those of what the modules embed.
const LICENCES: [(&str, &str); 4] = [
    ("LICENSE-MIT", "LICENSE-MIT"),
    ("LICENSE-APACHE", "LICENSE-APACHE"),
    ("crates/viz/assets/font.LICENSE", "LICENSE-font"),
    ("crates/viz/assets/colormaps.LICENSE", "LICENSE-colormaps"),
];

/// What the opening view may weigh, gzipped.
const OPENING_BYTES: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Build {
    /// Small and fast, and slow to build.
    Optimized,
    /// With assertions, and together with the browser's other tests, so that what they share is compiled once.
    Tests,
}

pub(crate) struct Compiled(Vec<Artifact>);

pub(crate) fn compile(workspace: &Workspace, installer: &Installer, kind: Build) -> Result<Compiled> {
    installer.rust_target(WASM_TARGET)?;
    let mut cargo =
        workspace.cargo(&["build", "--target", WASM_TARGET, "-p", "warpweft-web", "--features", FEATURE]);
    cargo.args(if kind == Build::Optimized { ["--profile", "web"] } else { ["-p", browser::PACKAGE] });
    build(&mut cargo).map(Compiled)
}

impl Compiled {
    pub(crate) fn module(&self, name: &str) -> Result<PathBuf> {
        let files = self
            .0
            .iter()
            .filter(|artifact| artifact.target.name == name)
            .flat_map(|artifact| &artifact.filenames);
        let module = files.into_iter().find(|file| file.extension() == Some("wasm"));
        Ok(module.with_context(|| format!("Cargo built no wasm module called {name}"))?.into())
    }
}

/// Writes `module` as `STEM.js` and `STEM_bg.wasm`.
pub(crate) fn bind(module: &Path, stem: &Path, kind: Build) -> Result<()> {
    let (folder, name) = stem.parent().zip(stem.file_name()).context("a module has a folder and a name")?;
    Bindgen::new()
        .input_path(module)
        .out_name(&name.to_string_lossy())
        .omit_default_module_path(false)
        .remove_name_section(kind == Build::Optimized)
        .remove_producers_section(true)
        .web(true)?
        .generate(folder)
}

/// The files under `folder`, from there.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).into_iter().collect::<Result<Vec<_>, _>>()?;
    let files = entries.iter().filter(|entry| entry.file_type().is_file());
    files.map(|entry| Ok(entry.path().strip_prefix(folder)?.to_owned())).collect()
}

/// Copies the files of `from` into `to`, and leaves its others as they are.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    for file in files(from)? {
        let target = to.join(&file);
        fs::create_dir_all(target.parent().unwrap_or(to))
            .and_then(|()| fs::copy(from.join(file), &target))
            .with_context(|| format!("cannot write {}", target.display()))?;
    }
    Ok(())
}

pub(crate) fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot clear {}", folder.display()))?;
    }
    Ok(())
}

/// Replaces `site`, which is a folder of ours.
pub(crate) fn write(workspace: &Workspace, installer: &Installer, kind: Build, site: &Path) -> Result<()> {
    let compiled = compile(workspace, installer, kind)?;
    clear(site)?;
    copy(&workspace.root.join("crates/web/site"), site)?;
    for (name, stem) in MODULES {
        bind(&compiled.module(name)?, &site.join(stem), kind)?;
        // Those describe the modules for the type checker, and are no part of the package.
        fs::remove_file(site.join(stem).with_extension("d.ts"))?;
    }
    for (from, to) in LICENCES {
        fs::copy(workspace.root.join(from), site.join("package").join(to))?;
    }
    if kind == Build::Optimized { weigh(site) } else { Ok(()) }
}

/// Prints what each part weighs. The opening view is counted as all of the page, though it loads only its own scripts.
fn weigh(site: &Path) -> Result<()> {
    let mut sizes = [0; 3];
    for file in files(site)? {
        let part = match (file.starts_with("package"), file.to_string_lossy().contains("models")) {
            (false, _) => 0,
            (true, is_of_models) => 1 + usize::from(is_of_models),
        };
        let mut packed = GzEncoder::new(Vec::new(), Compression::default());
        packed.write_all(&fs::read(site.join(file))?)?;
        sizes[part] += packed.finish()?.len();
    }
    let [opening, package, models] = sizes.map(|bytes| bytes / 1000);
    eprintln!(
        "Gzipped, the opening view is {opening} kB, the package {package} kB, and its models {models} kB."
    );
    ensure!(sizes[0] < OPENING_BYTES, "the opening view must stay under {OPENING_BYTES} bytes");
    Ok(())
}
