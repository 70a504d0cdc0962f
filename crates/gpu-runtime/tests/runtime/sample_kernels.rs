//! Small kernels that the other modules use to put work on a device.

use warpweft_runtime::{Buffer, Call, Gpu, Kernel, Result};

pub(crate) const AFFINE: &str = "
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> terms: vec2<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&data) { data[id.x] = data[id.x] * terms.x + terms.y; }
}";

pub(crate) const ACCUMULATE: &str = "
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&sums) { sums[id.x] += source[id.x]; }
}";

/// `x * factor + term` in place. Two such steps do not commute, so the result shows their order.
#[derive(Clone)]
pub(crate) struct Affine(pub(crate) Kernel);

impl Affine {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        Kernel::new(gpu, "affine", AFFINE).map(Self)
    }

    pub(crate) fn call(&self, data: &Buffer<u32>, factor: u32, term: u32) -> Call<'_> {
        self.0.threads(data.len()).bind("data", data).uniform("terms", &[factor, term])
    }

    pub(crate) fn run(&self, data: &Buffer<u32>, factor: u32, term: u32) -> Result<()> {
        self.call(data, factor, term).run()
    }
}

/// What [`Affine`] should give.
pub(crate) fn affine(data: &[u32], factor: u32, term: u32) -> Vec<u32> {
    data.iter().map(|x| x.wrapping_mul(factor).wrapping_add(term)).collect()
}

/// `sums += source`.
pub(crate) struct Accumulate(pub(crate) Kernel);

impl Accumulate {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        Kernel::new(gpu, "accumulate", ACCUMULATE).map(Self)
    }

    pub(crate) fn call(&self, source: &Buffer<u32>, sums: &Buffer<u32>) -> Call<'_> {
        self.0.threads(sums.len()).bind("source", source).bind("sums", sums)
    }
}
