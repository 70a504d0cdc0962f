//! How attention's kernels read queries, keys and values.

use std::fmt;

use askama::Template;
use serde::{Deserialize, Serialize};

use super::DType;
use crate::{Binding, Interface, Param, render};

/// How a cache stores its keys and values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum KvFormat {
    /// As f32.
    F32,
    /// As f16.
    #[default]
    F16,
    /// As bf16.
    BF16,
    /// In 8 bits, with one scale for each token's head.
    Q8,
}

impl KvFormat {
    /// The format whose elements are of `dtype`.
    #[doc(hidden)]
    pub const fn of(dtype: DType) -> Option<Self> {
        match dtype {
            DType::F32 => Some(Self::F32),
            DType::F16 => Some(Self::F16),
            DType::BF16 => Some(Self::BF16),
            _ => None,
        }
    }

    /// The type that holds its values.
    #[doc(hidden)]
    pub const fn dtype(self) -> DType {
        match self {
            Self::F16 => DType::F16,
            Self::BF16 => DType::BF16,
            Self::F32 | Self::Q8 => DType::F32,
        }
    }

    /// The bytes of a run of eight values.
    #[doc(hidden)]
    pub const fn run_bytes(self) -> usize {
        if matches!(self, Self::Q8) { 8 } else { 8 * self.dtype().size() }
    }

    /// The runs in a row of `width` values. A row of 8 bits ends with one that holds its scale.
    #[doc(hidden)]
    pub const fn row_runs(self, width: usize) -> usize {
        width / 8 + matches!(self, Self::Q8) as usize
    }
}

impl fmt::Display for KvFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::Q8 { f.pad("q8") } else { self.dtype().fmt(f) }
    }
}

#[derive(Template)]
#[template(path = "kernels/attention/loader.wgsl")]
struct Loader {
    name: &'static str,
    format: KvFormat,
}

/// Adds the binding `name`, with its offset and its strides along the batch, the heads and the tokens, in runs.
pub(super) fn declare((name, format): (&'static str, KvFormat), is_written: bool, interface: &mut Interface) {
    let element = match format {
        KvFormat::F32 => "vec4<f32>",
        KvFormat::F16 | KvFormat::BF16 => "vec4<u32>",
        KvFormat::Q8 => "vec2<u32>",
    };
    interface.bindings.push(if is_written {
        Binding::write(name, element)
    } else {
        Binding::read(name, element)
    });
    let param = |field| Param { name: format!("{name}_{field}").into(), scalar: "u32" };
    interface.params.extend(["first", "batch", "head", "token"].map(param));
}

/// The loaders of these bindings, for rows of `width` values.
pub(super) fn loaders(inputs: impl IntoIterator<Item = (&'static str, KvFormat)>, width: u32) -> String {
    let shared = format!("const RUNS = {}u;\nstruct Eight {{ low: vec4<f32>, high: vec4<f32> }}", width / 8);
    inputs.into_iter().fold(shared, |all, (name, format)| all + "\n" + &render(&Loader { name, format }))
}
