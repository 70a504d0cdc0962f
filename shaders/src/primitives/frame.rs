//! What every primitive's shader begins with.

use askama::Template;

use crate::{Binding, Interface, params, render};

params! {
    /// Which items a launch covers.
    Extent {
        /// Whether the first word of `count` limits the items of the whole.
        counted: u32,
        /// The index in the whole of this launch's first item.
        first: u32,
        /// The items that this launch has room for.
        len: u32,
    }
}

#[derive(Template)]
#[template(path = "primitives/common/entry.wgsl")]
struct Entry {
    subgroups: bool,
}

/// `parts`, one of which has `THREADS` and `fn work`, under the entry point.
pub(super) fn module(subgroups: bool, parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().chain([render(&Entry { subgroups })]).collect::<Vec<_>>().join("\n\n")
}

/// The interface of a shader with these parameter structs and buffers.
pub(super) fn interface(
    params: impl IntoIterator<Item = Interface>,
    buffers: impl IntoIterator<Item = Binding>,
) -> Interface {
    let mut interface = Extent::interface();
    interface.params.extend(params.into_iter().flat_map(|own| own.params));
    interface.bindings.extend([Binding::read("count", "u32")].into_iter().chain(buffers));
    let starts = interface.bindings.iter().map(|binding| word(format!("{}_at", binding.name)));
    interface.params.extend(starts);
    interface
}

pub(super) fn word(name: String) -> crate::Param {
    crate::Param { name: name.into(), scalar: "u32" }
}

pub(super) fn read(name: &'static str) -> Binding {
    Binding::read(name, "u32")
}

pub(super) fn write(name: &'static str) -> Binding {
    Binding::write(name, "u32")
}

pub(super) fn atomic(name: &'static str) -> Binding {
    Binding::write(name, "atomic<u32>")
}
