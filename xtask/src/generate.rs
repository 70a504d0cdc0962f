//! Making the parts of the manual that tests compare with.

use anyhow::Result;

use crate::process::Run;
use crate::test::TEST_BUILD;
use crate::workspace::Workspace;

pub(crate) fn gallery(workspace: &Workspace) -> Result<()> {
    workspace
        .command("cargo", &["run", "--package", "warpweft-viz", "--example", "gallery", "docs/gallery"])
        .run()
}

pub(crate) fn dtypes(workspace: &Workspace) -> Result<()> {
    let test = ["--test", "suite", "--", "--ignored", "write_the_table"];
    workspace.cargo(&["test"]).args(TEST_BUILD).args(test).run()
}
