//! Drawing the manual's gallery, which the snapshot tests compare with.

use anyhow::Result;

use crate::process::Run;
use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    workspace
        .command("cargo", &["run", "--package", "warpweft-viz", "--example", "gallery", "docs/gallery"])
        .run()
}
