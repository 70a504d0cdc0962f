//! The browser step: builds the wasm tests and runs them on WebGPU in headless Chromium.
//!
//! The module exports `test_names() -> Vec<String>` and `async run_test(name) -> Result<String, JsValue>`.
//! `page.js` runs each test and posts its result to the server here.

pub(crate) mod chromium;
mod tally;

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};
use axum::{Router, http::HeaderValue, middleware::map_response, response::Response, routing::post};
use tower_http::services::ServeDir;

use self::chromium::Chromium;
use self::tally::{Event, Tally};
use crate::install::Installer;
use crate::server::{self, Server};
use crate::site::{self, Build};
use crate::workspace::Workspace;

pub(crate) const PACKAGE: &str = "warpweft-browser-tests";

const TIMEOUT_SETTING: &str = "WARPWEFT_BROWSER_TIMEOUT";
/// How long one test may take. SwiftShader needs seconds to compile a single large kernel.
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

pub(crate) fn test(
    workspace: &Workspace,
    installer: &Installer,
    prebuilt: Option<&Path>,
    left_out: &[&str],
) -> Result<()> {
    let timeout = Duration::from_secs(match env::var(TIMEOUT_SETTING) {
        Ok(text) => text.parse().with_context(|| format!("{TIMEOUT_SETTING} must be whole seconds"))?,
        Err(_) => DEFAULT_TIMEOUT_SECONDS,
    });
    let program = installer.chromium()?;
    let module = match prebuilt {
        Some(module) => module.to_owned(),
        None => site::compile(workspace, installer, Build::Tests)?.module(&PACKAGE.replace('-', "_"))?,
    };

    // A fresh profile, so that the browser has no cached shader or module to go by.
    let folder = workspace.target.join("browser");
    site::clear(&folder)?;
    let site = folder.join("site");
    write_site(&module, &site).with_context(|| format!("cannot make a page of {}", module.display()))?;

    // The second is another origin, to fetch bundles from.
    let (sender, events) = mpsc::channel();
    let (server, other) = (serve(&site, sender.clone())?, serve(&site, sender)?);
    let url =
        format!("{}/index.html?other={}&without={}", server.origin(), other.origin(), left_out.join(","));
    let mut chromium = Chromium::start(&program, &folder, &url)?;
    let mut tally = Tally::default();
    let mut last_news = Instant::now();
    while !tally.is_finished() {
        if let Ok(event) = events.recv_timeout(Duration::from_millis(100)) {
            tally.record(event.context("the page sent a bad event")?);
            last_news = Instant::now();
        } else if let Some(status) = chromium.exit_status()? {
            tally.abort(&format!("Chromium ended ({status}):\n{}", chromium.log_tail()));
        } else if last_news.elapsed() > timeout {
            tally.abort(&format!("no result in {timeout:?}; {TIMEOUT_SETTING} sets that limit"));
        }
    }
    tally.conclude(&chromium.console_messages()?)
}

/// Serves `site` to any origin. It is also a model hub, on which every revision of `owner/model` has its files.
fn serve(site: &Path, events: Sender<serde_json::Result<Event>>) -> Result<Server> {
    let receive = async move |body: String| drop(events.send(serde_json::from_str(&body)));
    let add_headers = async |mut response: Response| {
        let commit = HeaderValue::from_static("1111111111111111111111111111111111111111");
        response.headers_mut().insert("x-repo-commit", commit);
        response.headers_mut().insert("access-control-allow-origin", HeaderValue::from_static("*"));
        response
    };
    let routes = Router::new()
        .route("/event", post(receive))
        .nest_service("/owner/model/resolve/{revision}", ServeDir::new(site))
        .merge(server::files(site));
    Server::start(routes.layer(map_response(add_headers)), 0)
}

fn write_site(module: &Path, site: &Path) -> Result<()> {
    site::bind(module, &site.join("tests"), Build::Tests)?;
    fs::write(site.join("index.html"), include_str!("browser/index.html"))?;
    fs::write(site.join("page.js"), include_str!("browser/page.js"))?;
    fs::write(site.join("llama.gguf"), include_bytes!("../../crates/models/tests/fixtures/llama.gguf"))?;
    let mut bundle = include_bytes!("../../crates/shader-cache/tests/fixtures/bundle-1.bin").to_vec();
    fs::write(site.join("bundle.bin"), &bundle)?;
    bundle[100] ^= 1;
    fs::write(site.join("altered.bin"), &bundle)?;
    Ok(())
}
