//! What every template's struct has in common.

use std::hash::Hash;

use serde::Serialize;

use crate::{Interface, Target, assemble};

/// Keeps [`Shader`] to this crate: the runtime compiles its implementations without bounds checks.
pub(crate) mod sealed {
    #[allow(unreachable_pub, reason = "a sealed trait is public but cannot be named")]
    pub trait Sealed {}
}

/// One variant of a template.
pub trait Shader: sealed::Sealed + Clone + Eq + Hash + Serialize + Send + Sync + 'static {
    /// The template's name, the same for all of its variants.
    const FAMILY: &'static str;

    /// A short name for this variant, for profiles and GPU captures.
    fn label(&self) -> String;

    /// The parameters, bindings and features that the body relies on.
    fn interface(&self) -> Interface;

    /// The functions, `main` among them.
    fn body(&self) -> String;

    /// Whether the body has WGSL of a caller's in it, and so must keep wgpu's runtime checks.
    fn has_foreign_code(&self) -> bool {
        false
    }

    /// The side and the lanes of the matrix units that it is written for, if any.
    fn matrix_units(&self) -> Option<[u32; 2]> {
        None
    }

    /// This variant as JSON, which with [`Self::FAMILY`] is enough to build it again.
    fn key(&self) -> String {
        serde_json::to_string(self).expect("a shader's struct holds only numbers, flags and lists")
    }
}

/// A [`Shader`] of any family, rendered: what tests and tools iterate over.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant {
    /// See [`Shader::label`].
    pub label: String,
    /// See [`Shader::interface`].
    pub interface: Interface,
    /// See [`Shader::FAMILY`].
    pub family: &'static str,
    /// See [`Shader::key`].
    pub key: String,
    /// See [`Shader::has_foreign_code`].
    pub has_foreign_code: bool,
    /// See [`Shader::matrix_units`].
    pub matrix_units: Option<[u32; 2]>,
    body: String,
}

impl Variant {
    /// Renders `shader`.
    pub fn of<S: Shader>(shader: &S) -> Self {
        Self {
            label: shader.label(),
            interface: shader.interface(),
            family: S::FAMILY,
            key: shader.key(),
            has_foreign_code: shader.has_foreign_code(),
            matrix_units: shader.matrix_units(),
            body: shader.body(),
        }
    }

    /// The complete module for `target`.
    pub fn wgsl(&self, target: Target) -> String {
        assemble(&self.interface, &self.body, target)
    }
}
