//! The page step: builds the site, serves it under a path, and has `tests/page` drive it in headless Chromium.

use anyhow::Result;
use serde_json::json;

use crate::browser::chromium::FLAGS;
use crate::install::Installer;
use crate::process::Run;
use crate::server::{self, Server};
use crate::site::{self, Build};
use crate::workspace::Workspace;

const PATH: &str = "some/path";

pub(crate) fn test(workspace: &Workspace, installer: &Installer, optimized: bool, slow: bool) -> Result<()> {
    let (chromium, tools) = (installer.chromium()?, installer.javascript_tools(workspace)?);
    let served = workspace.target.join("page");
    site::clear(&served)?;
    site::write(
        workspace,
        installer,
        if optimized { Build::Optimized } else { Build::Tests },
        &served.join(PATH),
    )?;
    let server = Server::start(server::files(&served), 0)?;
    let setting = json!({
        "chromium": chromium, "flags": FLAGS, "tools": tools, "served": served, "origin": server.origin(), "path": PATH,
        "slow": slow,
    });
    // A software GPU takes every core.
    let mut node = workspace.command("node", &["--test", "--test-concurrency=1", "--test-reporter=spec"]);
    node.current_dir(workspace.root.join("tests/page")).env("WARPWEFT_PAGE_TESTS", setting.to_string()).run()
}
