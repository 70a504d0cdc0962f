//! The snapshots in `api/` of what a release promises, a line for each thing that a user may rely on.

mod rust;
mod typescript;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

pub(crate) use self::rust::stand_in_for_rustdoc;
use crate::install::Installer;
use crate::process::Run;
use crate::steps::Outcome;
use crate::test::TEST_BUILD;
use crate::workspace::{COMMAND, Workspace};

type Lines = BTreeSet<String>;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also drop the lines that are gone, for a change that breaks no program, such as a more general argument
    #[arg(long)]
    allow_removals: bool,
    #[command(flatten)]
    installer: Installer,
}

/// What differs between a snapshot and the code.
#[derive(Debug, PartialEq)]
struct Changes {
    removed: Vec<String>,
    added: Vec<String>,
}

impl Changes {
    fn between(snapshot: &str, now: &Lines) -> Self {
        let before: Lines = snapshot.lines().map(str::to_owned).collect();
        Self {
            removed: before.difference(now).cloned().collect(),
            added: now.difference(&before).cloned().collect(),
        }
    }
}

/// `cargo xtask api`: writes the snapshots.
pub(crate) fn write(workspace: &Workspace, options: &Options) -> Result<()> {
    let now = surfaces(workspace, &options.installer)?.map_err(anyhow::Error::msg)?;
    let (removed, _) = compare(workspace, &now)?;
    ensure!(
        removed == 0 || options.allow_removals,
        "{removed} promised lines are gone; keep them, or if no program can break, pass --allow-removals"
    );
    for (name, lines) in &now {
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        fs::write(workspace.root.join(format!("api/{name}.txt")), text)?;
    }
    Ok(())
}

/// The test step: fails on any difference.
pub(crate) fn check(workspace: &Workspace, installer: &Installer) -> Result<Outcome> {
    let now = match surfaces(workspace, installer)? {
        Ok(now) => now,
        Err(reason) => return Ok(Outcome::NotRun(reason)),
    };
    match compare(workspace, &now)? {
        (0, 0) => Ok(Outcome::Passed),
        (0, added) => bail!("{added} lines are new; if they are to be promised, run `cargo xtask api`"),
        (removed, _) => bail!("{removed} promised lines are gone; see docs/compatibility.md"),
    }
}

/// Prints what differs, and counts the lines that were removed and added.
fn compare(workspace: &Workspace, now: &BTreeMap<String, Lines>) -> Result<(usize, usize)> {
    let folder = workspace.root.join("api");
    let mut names: Lines = now.keys().cloned().collect();
    for entry in fs::read_dir(&folder).with_context(|| format!("cannot list {}", folder.display()))? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".txt").map(str::to_owned));
    }
    let mut totals = (0, 0);
    for name in names {
        let snapshot = fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap_or_default();
        let changes = Changes::between(&snapshot, now.get(&name).unwrap_or(&Lines::new()));
        changes.removed.iter().for_each(|line| eprintln!("{name}: - {line}"));
        changes.added.iter().for_each(|line| eprintln!("{name}: + {line}"));
        totals = (totals.0 + changes.removed.len(), totals.1 + changes.added.len());
    }
    Ok(totals)
}

/// Each snapshot as the code has it now, or why this toolchain cannot tell.
fn surfaces(workspace: &Workspace, installer: &Installer) -> Result<Result<BTreeMap<String, Lines>, String>> {
    if let Some(reason) = rust::unreadable()? {
        return Ok(Err(reason));
    }
    let mut all = rust::surfaces(workspace, installer)?;
    all.insert("command".into(), flags(workspace)?);
    all.insert("variables".into(), variables(workspace)?);
    let package = workspace.root.join("crates/web/site/package");
    let mut javascript = Lines::new();
    for module in ["index", "models"] {
        let source = fs::read_to_string(package.join(format!("{module}.d.ts")))?;
        javascript.extend(typescript::declarations(&source).iter().map(|line| format!("{module}: {line}")));
    }
    all.insert("javascript".into(), javascript);
    Ok(Ok(all))
}

/// A test of the command's lists them, since only it can ask the parser.
fn flags(workspace: &Workspace) -> Result<Lines> {
    let mut test = workspace.cargo(&["test", "--quiet", "--bin", COMMAND]);
    let output = test.args(TEST_BUILD).args(["--", "--nocapture", "the_flags_are_listed"]).read()?;
    let lines: Lines = output.lines().filter(|line| line.starts_with(COMMAND)).map(Into::into).collect();
    ensure!(!lines.is_empty(), "the command listed no flags");
    Ok(lines)
}

/// The `WARPWEFT_*` variables that the crates' source has as whole strings.
fn variables(workspace: &Workspace) -> Result<Lines> {
    let mut names = Lines::new();
    for package in workspace.published() {
        for entry in WalkDir::new(package.manifest_path.with_file_name("src")) {
            let entry = entry?;
            if entry.file_type().is_file() {
                names.extend(variables_in(&fs::read_to_string(entry.path())?).map(str::to_owned));
            }
        }
    }
    Ok(names)
}

fn variables_in(source: &str) -> impl Iterator<Item = &str> {
    let is_name = |text: &&str| text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    source.split('"').filter(|text| text.starts_with("WARPWEFT_")).filter(is_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_line_is_a_removal_and_an_addition() {
        let now = ["fn a(u8)", "fn b()", "fn c()"].map(str::to_owned).into();
        let changes = Changes::between("fn a()\r\nfn b()\n", &now);
        assert_eq!(changes.removed, ["fn a()"]);
        assert_eq!(changes.added, ["fn a(u8)", "fn c()"]);
    }

    #[test]
    fn a_variable_is_a_whole_string() {
        let source = r#"setting("WARPWEFT_CACHE_DIR"); bail!("WARPWEFT_DEVICE takes a name")"#;
        assert!(variables_in(source).eq(["WARPWEFT_CACHE_DIR"]));
    }
}
