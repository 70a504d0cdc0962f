//! The binding `out` and the function `store`, through which every kernel writes its results.

use askama::Template;

use super::{DType, Width};
use crate::{Binding, Interface};

#[derive(Template)]
#[template(path = "kernels/output.wgsl")]
pub(super) struct Output {
    dtype: DType,
    width: Width,
    /// Whether halves are stored through WGSL's `f16` type.
    native: bool,
}

impl Output {
    /// Stores of `width` values of `dtype`, on a device that has `f16` in shaders or not.
    pub(super) fn new(dtype: DType, width: Width, f16: bool) -> Self {
        Self { dtype, width, native: f16 && dtype == DType::F16 }
    }

    pub(super) fn declare(&self, interface: &mut Interface) {
        let element = match self.width {
            Width::Four if self.native => "vec4<f16>",
            Width::One if self.native => "f16",
            Width::One if self.dtype.size() < 4 => "atomic<u32>",
            _ if self.dtype.size() == 8 => self.dtype.scalar(),
            width => self.dtype.stored(width),
        };
        interface.bindings.push(Binding::write("out", element));
        interface.needs.f16 |= self.native;
    }
}
