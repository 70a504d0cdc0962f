//! Tests that the crates depend on each other in one direction.

use cargo_metadata::{Dependency, DependencyKind, Package};

use crate::workspace::Workspace;

/// What each library stands on. It may also use whatever those stand on.
const LAYERS: &[(&str, &[&str])] = &[
    ("shaders", &[]),
    ("io", &[]),
    ("runtime", &["shaders"]),
    ("shader-cache", &["runtime", "io"]),
    ("kernels", &["runtime"]),
    ("primitives", &["runtime"]),
    ("expr", &["runtime"]),
    ("viz", &["runtime", "primitives", "io"]),
    ("tensor", &["kernels", "primitives", "shader-cache", "io"]),
    ("models", &["tensor"]),
    ("web", &["models", "expr", "viz"]),
];

fn below(layer: &str) -> Option<&'static [&'static str]> {
    LAYERS.iter().find(|(name, _)| *name == layer).map(|(_, below)| *below)
}

fn may_use(layer: &str, other: &str) -> bool {
    below(layer).unwrap_or_default().iter().any(|next| *next == other || may_use(next, other))
}

fn layer(package: &str) -> &str {
    package.strip_prefix("warpweft-").unwrap_or(package)
}

/// The dependencies that a user of `package` compiles.
fn shipped(package: &Package) -> impl Iterator<Item = &Dependency> {
    package.dependencies.iter().filter(|dependency| dependency.kind != DependencyKind::Development)
}

fn workspace() -> Workspace {
    Workspace::load().unwrap()
}

#[test]
fn a_layer_reaches_down_but_not_up_or_across() {
    assert!(may_use("models", "shaders"));
    assert!(!may_use("runtime", "tensor"));
    assert!(!may_use("primitives", "kernels"));
}

#[test]
fn libraries_use_only_the_layers_below_them() {
    let workspace = workspace();
    assert!(workspace.libraries().count() > 0);
    for package in workspace.libraries() {
        let name = layer(&package.name);
        assert!(below(name).is_some(), "give {} a place in LAYERS", package.name);
        for dependency in shipped(package).filter(|dependency| dependency.path.is_some()) {
            assert!(may_use(name, layer(&dependency.name)), "{name} may not use {}", dependency.name);
        }
    }
}

#[test]
fn only_the_runtime_depends_on_wgpu() {
    for package in workspace().packages.iter().filter(|package| layer(&package.name) != "runtime") {
        let wgpu = package.dependencies.iter().find(|dependency| dependency.name.starts_with("wgpu"));
        assert!(wgpu.is_none(), "{} must reach wgpu through the runtime", package.name);
    }
}

#[test]
fn no_library_ships_tokio() {
    for package in workspace().libraries() {
        let tokio = shipped(package).find(|dependency| dependency.name.starts_with("tokio"));
        assert!(tokio.is_none(), "{} must not be tied to an executor", package.name);
    }
}
