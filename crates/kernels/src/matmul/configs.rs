//! The matmul's hand-picked configurations, as data: what the default plan weighs.

use warpweft_runtime::{Backend, Gpu};
use warpweft_shaders::kernels::{CooperativeTile, DType, Engine, Tile};

/// One way to run a product.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Config {
    pub(crate) name: &'static str,
    pub(crate) engine: Engine,
    /// Multiply-adds a cycle that a busy multiprocessor sustains with it; 128 is the peak of plain threads.
    pub(crate) rate: f32,
    /// How many of its workgroups a multiprocessor runs at once.
    pub(crate) resident: u32,
}

const fn registers(
    name: &'static str,
    [m, n, k]: [u32; 3],
    [thread_m, thread_n]: [u32; 2],
    slices: u32,
    rate: f32,
    resident: u32,
) -> Config {
    Config { name, engine: Engine::Registers(Tile { m, n, k, thread_m, thread_n, slices }), rate, resident }
}

/// What depends on the device is filled in by [`Config::on`].
const fn cooperative(
    name: &'static str,
    subgroups: [u32; 2],
    fragments: [u32; 2],
    k: u32,
    prefetch: bool,
    rate: f32,
    resident: u32,
) -> Config {
    Config {
        name,
        engine: Engine::Cooperative(CooperativeTile {
            size: 0,
            lanes: 0,
            subgroups,
            fragments,
            k,
            prefetch,
            vector_slabs: false,
        }),
        rate,
        resident,
    }
}

#[rustfmt::skip]
pub(crate) const CONFIGS: &[Config] = &[
    // Large products.
    registers("128x128x16", [128, 128, 16], [8, 8],  1, 96.0, 1),
    registers("64x128x16",  [ 64, 128, 16], [8, 8],  1, 88.0, 3),
    registers("128x64x16",  [128,  64, 16], [8, 8],  1, 86.0, 3),
    registers("64x64x16",   [ 64,  64, 16], [8, 4],  1, 70.0, 4),
    registers("128x32x16",  [128,  32, 16], [8, 4],  1, 64.0, 4),
    // Small ones, where slices of K keep a workgroup full.
    registers("32x64x32",   [ 32,  64, 32], [4, 4],  2, 52.0, 3),
    registers("32x32x64",   [ 32,  32, 64], [4, 4],  4, 48.0, 3),
    registers("32x32x32",   [ 32,  32, 32], [4, 4],  4, 44.0, 3),
    registers("16x32x64",   [ 16,  32, 64], [4, 4],  8, 40.0, 3),
    registers("16x16x64",   [ 16,  16, 64], [4, 4], 16, 32.0, 3),
    registers("8x8x16",     [  8,   8, 16], [4, 4],  8, 16.0, 16),
    // Skinny ones, which stream one factor at the speed of memory.
    registers("16x64x64",   [ 16,  64, 64], [4, 4],  4, 46.0, 3),
    registers("64x16x64",   [ 64,  16, 64], [4, 4],  4, 46.0, 3),
    registers("4x32x64",    [  4,  32, 64], [4, 4], 16, 28.0, 6),
    registers("32x4x64",    [ 32,   4, 64], [4, 4], 16, 28.0, 6),
    registers("4x4x256",    [  4,   4, 256], [4, 4], 64, 8.0, 6),
    // Halves on matrix units. The names are the tiles on hardware with 16 by 16 matrices.
    cooperative("mma128x256x32", [2, 4], [4, 4], 32, true,  560.0, 1),
    cooperative("mma128x128x32", [2, 2], [4, 4], 32, false, 590.0, 2),
    cooperative("mma128x64x32",  [2, 2], [4, 2], 32, true,  400.0, 2),
    cooperative("mma64x64x32",   [2, 2], [2, 2], 32, true,  280.0, 3),
];

/// What decides which configurations a device can run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Hardware {
    /// The size and the lanes of its matrix units.
    matrix: Option<(u32, u32)>,
    vulkan: bool,
    threads: u32,
    workgroup_bytes: u32,
}

impl Hardware {
    /// For sums of `dtype`. Those of 64 bits find half the room in workgroup memory.
    pub(crate) fn of(gpu: &Gpu, dtype: DType) -> Self {
        let capabilities = gpu.capabilities();
        Self {
            matrix: capabilities.cooperative_matrix.map(|matrix| (matrix.size, matrix.lanes)),
            vulkan: gpu.info().backend == Backend::Vulkan,
            threads: capabilities.max_workgroup_threads,
            workgroup_bytes: capabilities.max_workgroup_bytes / (dtype.size() as u32 / 4),
        }
    }

    pub(crate) fn has_matrix_units(&self) -> bool {
        self.matrix.is_some()
    }
}

impl Config {
    /// This configuration on `hardware`, if it can run there. `matrix_units` says that the factors suit them.
    pub(crate) fn on(mut self, hardware: Hardware, matrix_units: bool) -> Option<Self> {
        if let Engine::Cooperative(tile) = &mut self.engine {
            (tile.size, tile.lanes) = hardware.matrix.filter(|_| matrix_units)?;
            tile.vector_slabs = hardware.vulkan;
        }
        (self.engine.threads() <= hardware.threads
            && self.engine.workgroup_bytes() <= hardware.workgroup_bytes)
            .then_some(self)
    }

    pub(crate) fn is_cooperative(&self) -> bool {
        matches!(self.engine, Engine::Cooperative(_))
    }
}
