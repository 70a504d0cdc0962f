//! The browser step: builds the wasm tests and runs them on WebGPU in headless Chromium.
//!
//! The module exports `test_names() -> Vec<String>` and `async run_test(name) -> Result<String, JsValue>`.
//! `page.js` runs each test and posts its result to the server here.

mod chromium;
mod server;
mod tally;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

use self::chromium::Chromium;
use self::server::Server;
use self::tally::Tally;
use crate::install::Installer;
use crate::workspace::{WASM_TARGET, Workspace, build};

pub(crate) const PACKAGE: &str = "warpweft-browser-tests";

const TIMEOUT_SETTING: &str = "WARPWEFT_BROWSER_TIMEOUT";
/// How long one test may take. SwiftShader needs seconds to compile a single large kernel.
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

pub(crate) fn test(workspace: &Workspace, installer: &Installer, prebuilt: Option<&Path>) -> Result<()> {
    let timeout = Duration::from_secs(match env::var(TIMEOUT_SETTING) {
        Ok(text) => text.parse().with_context(|| format!("{TIMEOUT_SETTING} must be whole seconds"))?,
        Err(_) => DEFAULT_TIMEOUT_SECONDS,
    });
    let program = installer.chromium()?;
    let module = match prebuilt {
        Some(module) => module.to_owned(),
        None => build_module(workspace, installer)?,
    };

    // A fresh profile, so that the browser has no cached shader or module to go by.
    let folder = workspace.target.join("browser");
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot clear {}", folder.display()))?;
    }
    let site = folder.join("site");
    write_site(&module, &site).with_context(|| format!("cannot make a page of {}", module.display()))?;

    // The second is another origin, to fetch bundles from.
    let (server, other) = (Server::start(site.clone())?, Server::start(site)?);
    let url = format!("{}/index.html?other={}", server.origin(), other.origin());
    let mut chromium = Chromium::start(&program, &folder, &url)?;
    let mut tally = Tally::default();
    let mut last_news = Instant::now();
    while !tally.is_finished() {
        other.poll(Duration::ZERO)?;
        if let Some(event) = server.poll(Duration::from_millis(100))? {
            tally.record(event);
            last_news = Instant::now();
        } else if let Some(status) = chromium.exit_status()? {
            tally.abort(&format!("Chromium ended ({status}):\n{}", chromium.log_tail()));
        } else if last_news.elapsed() > timeout {
            tally.abort(&format!("no result in {timeout:?}; {TIMEOUT_SETTING} sets that limit"));
        }
    }
    tally.conclude(&chromium.console_messages()?)
}

fn build_module(workspace: &Workspace, installer: &Installer) -> Result<PathBuf> {
    installer.wasm_target()?;
    let artifacts = build(&mut workspace.cargo(&["build", "-p", PACKAGE, "--target", WASM_TARGET]))?;
    let files = artifacts.into_iter().filter(|artifact| artifact.target.name == PACKAGE.replace('-', "_"));
    let module = files.flat_map(|artifact| artifact.filenames).find(|file| file.extension() == Some("wasm"));
    Ok(module.with_context(|| format!("{PACKAGE} is no cdylib"))?.into())
}

fn write_site(module: &Path, site: &Path) -> Result<()> {
    Bindgen::new()
        .input_path(module)
        .out_name("tests")
        .omit_default_module_path(false)
        .web(true)?
        .generate(site)?;
    fs::write(site.join("index.html"), include_str!("browser/index.html"))?;
    fs::write(site.join("page.js"), include_str!("browser/page.js"))?;
    fs::write(site.join("llama.gguf"), include_bytes!("../../crates/models/tests/fixtures/llama.gguf"))?;
    let mut bundle = include_bytes!("../../crates/shader-cache/tests/fixtures/bundle-1.bin").to_vec();
    fs::write(site.join("bundle.bin"), &bundle)?;
    bundle[100] ^= 1;
    fs::write(site.join("altered.bin"), &bundle)?;
    Ok(())
}
