//! Tests that the manual's code is tested, and that its links lead somewhere.

use std::fs;

use crate::workspace::Workspace;

/// Each page's path from the root, and its text.
fn pages(workspace: &Workspace) -> Vec<(String, String)> {
    let readmes =
        workspace.published().map(|package| package.manifest_path.with_file_name("README.md").into());
    let manual = fs::read_dir(workspace.root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = manual.chain(readmes).chain([workspace.root.join("README.md")]);
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&workspace.root).unwrap().to_string_lossy().replace('\\', "/");
        (name, fs::read_to_string(&path).unwrap())
    };
    paths.filter(|path| path.extension().is_some_and(|it| it == "md")).map(read).collect()
}

#[test]
fn every_page_is_in_the_readme_and_its_rust_is_tested() {
    let workspace = Workspace::load().unwrap();
    let [tested, readme] =
        ["tests/docs/src/lib.rs", "README.md"].map(|it| fs::read_to_string(workspace.root.join(it)).unwrap());
    for (path, text) in pages(&workspace) {
        assert_eq!(tested.contains(&format!("\"{path}\"")), text.contains("```rust"), "{path}");
        assert!(!text.contains(",ignore"), "{path}");
        assert!(!path.starts_with("docs/") || readme.contains(&format!("({path})")), "{path}");
    }
}

#[test]
fn every_link_has_its_file_and_its_heading() {
    let workspace = Workspace::load().unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, text) in pages(&workspace) {
        let prose: String =
            text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let page = workspace.root.join(&path);
            let target = if file.is_empty() { page } else { page.with_file_name(file) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|it| it.starts_with('#') && anchor(it) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{path} links to {link}");
        }
    }
}
