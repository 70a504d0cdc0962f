//! A shader's declarations, and the one place that writes them as WGSL.

use std::borrow::Cow;

/// Optional features that a shader uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// The `f16` type.
    pub f16: bool,
    /// The `f64` type, and the 64-bit integers through which it is loaded.
    pub f64: bool,
    /// Subgroup operations, with `subgroup_id`.
    pub subgroups: bool,
    /// Cooperative matrices, which exist on native back ends only.
    pub cooperative_matrix: bool,
}

/// One 32-bit field of the parameter struct `p`. With no wider fields, Rust and WGSL agree on every offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// The field's name.
    pub name: Cow<'static, str>,
    /// `u32`, `i32` or `f32`.
    pub scalar: &'static str,
}

/// A storage buffer, declared as a run-time sized array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The variable's name.
    pub name: Cow<'static, str>,
    /// The array's element type.
    pub element: &'static str,
    /// Whether the shader may write it.
    pub writable: bool,
}

impl Binding {
    /// A buffer that the shader only reads.
    pub fn read(name: impl Into<Cow<'static, str>>, element: &'static str) -> Self {
        Self { name: name.into(), element, writable: false }
    }

    /// A buffer that the shader writes.
    pub fn write(name: impl Into<Cow<'static, str>>, element: &'static str) -> Self {
        Self { name: name.into(), element, writable: true }
    }
}

/// Everything a template's body may refer to without declaring it.
///
/// The buffers take bindings 0, 1, ... of group 0. The parameters come after them, or as immediates, and
/// always begin with `groups`, the number of workgroups asked for, and `first_group`, the first of them that this
/// dispatch runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// The fields of `p` after those two.
    pub params: Vec<Param>,
    /// The storage buffers, in binding order.
    pub bindings: Vec<Binding>,
    /// The optional features used.
    pub needs: Needs,
}

impl Interface {
    /// The size of `p` in bytes.
    pub fn param_bytes(&self) -> u32 {
        4 * (2 + self.params.len() as u32)
    }
}

/// Where a module will be compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// A browser, which requires `enable subgroups;` where naga refuses it.
    pub browser: bool,
    /// Pass the parameters as immediates rather than in a uniform buffer.
    pub immediates: bool,
}

/// Joins `body` to its declarations, giving a complete module.
pub fn assemble(interface: &Interface, body: &str, target: Target) -> String {
    let Interface { params, bindings, needs } = interface;
    let enables = [
        (needs.f16, "f16"),
        (needs.f64, "wgpu_f64"),
        (needs.subgroups && target.browser, "subgroups"),
        (needs.cooperative_matrix, "wgpu_cooperative_matrix"),
    ];
    let mut lines: Vec<String> =
        enables.iter().filter(|(used, _)| *used).map(|(_, name)| format!("enable {name};")).collect();
    if needs.subgroups && target.browser {
        // A browser cannot tell that a condition on `subgroup_id` or a broadcast is the same for all lanes.
        lines.push("diagnostic(off, subgroup_uniformity);".into());
    }

    lines.push("struct Params {\n    groups: u32,\n    first_group: u32,".into());
    lines.extend(params.iter().map(|Param { name, scalar }| format!("    {name}: {scalar},")));
    lines.push("}".into());
    lines.extend(bindings.iter().enumerate().map(|(index, Binding { name, element, writable })| {
        let access = if *writable { "read_write" } else { "read" };
        format!("@group(0) @binding({index}) var<storage, {access}> {name}: array<{element}>;")
    }));
    lines.push(match target.immediates {
        true => "var<immediate> p: Params;".into(),
        false => format!("@group(0) @binding({}) var<uniform> p: Params;", bindings.len()),
    });
    lines.push(include_str!("../wgsl/common/grid.wgsl").into());
    lines.push(body.into());
    lines.join("\n")
}
