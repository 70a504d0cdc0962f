//! What a device can do, as plain data.

use serde::Serialize;
use wgpu::Features;

use crate::pool::ALIGN;

/// Which of an adapter's abilities to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// Everything the adapter offers.
    #[default]
    Full,
    /// No optional feature and WebGPU's default limits: the least that any browser gives.
    Baseline,
}

/// The range of subgroup (warp, wave) sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Subgroups {
    /// The fewest lanes.
    pub min: u32,
    /// The most lanes.
    pub max: u32,
}

/// Matrix units that multiply square f16 tiles into f32 accumulators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CooperativeMatrix {
    /// The side of a tile.
    pub size: u32,
    /// The lanes that share one.
    pub lanes: u32,
}

/// The optional features and the limits of an adapter, or of a device after its [`Profile`] is applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Capabilities {
    /// Shaders have the `f16` type. Half-precision tensors work without it.
    pub f16: bool,
    /// Shaders have the `f64` type.
    pub f64: bool,
    /// Shaders have 64-bit integers.
    pub i64: bool,
    /// Shaders have subgroup operations.
    pub subgroups: Option<Subgroups>,
    /// Shaders have matrix units.
    pub cooperative_matrix: Option<CooperativeMatrix>,
    /// The GPU's own clock can time work.
    pub timestamps: bool,
    /// Bytes of parameters that can travel in the command itself; 0 where none can.
    pub max_immediate_bytes: u32,
    /// The most bytes that a shader sees through one binding: a multiple of 256.
    pub max_binding_bytes: u64,
    /// The size of the largest single allocation.
    pub max_buffer_bytes: u64,
    /// The most storage buffers in one dispatch.
    pub max_storage_buffers: u32,
    /// The most workgroup memory, in bytes.
    pub max_workgroup_bytes: u32,
    /// The most threads in a workgroup.
    pub max_workgroup_threads: u32,
    /// The most workgroups along one axis of a grid.
    pub max_groups: u32,
}

/// The features that we ask for where `adapter` has them.
pub(crate) fn wanted_features(adapter: &wgpu::Adapter, profile: Profile) -> Features {
    let wanted = Features::SHADER_F16
        | Features::SHADER_F64
        | Features::SHADER_INT64
        | Features::SUBGROUP
        | Features::SUBGROUP_BARRIER
        | Features::TIMESTAMP_QUERY
        | Features::PIPELINE_CACHE
        | Features::EXPERIMENTAL_COOPERATIVE_MATRIX
        // A browser may advertise immediates, but wgpu panics on them there.
        | if cfg!(target_family = "wasm") { Features::empty() } else { Features::IMMEDIATES };
    match profile {
        Profile::Full => wanted & adapter.features(),
        Profile::Baseline => Features::empty(),
    }
}

/// The limits that we ask for.
pub(crate) fn wanted_limits(adapter: &wgpu::Adapter, profile: Profile) -> wgpu::Limits {
    match profile {
        Profile::Full => adapter.limits(),
        Profile::Baseline => wgpu::Limits::default().or_worse_values_from(&adapter.limits()),
    }
}

impl Capabilities {
    /// What a device of `adapter` can do, given the `features` and `limits` that it has.
    pub(crate) fn new(adapter: &wgpu::Adapter, features: Features, limits: &wgpu::Limits) -> Self {
        let info = adapter.get_info();
        let subgroups = (features.contains(Features::SUBGROUP) && has_subgroup_id())
            .then_some(Subgroups { min: info.subgroup_min_size, max: info.subgroup_max_size });
        // A kernel gives each subgroup a fixed share of its tile, so it must know how many there are.
        // Metal reports a wide range, but every GPU with its matrix units has 32 lanes.
        let lanes = subgroups.and_then(|Subgroups { min, max }| match info.backend {
            wgpu::Backend::Metal => Some(32),
            _ => (min == max).then_some(min),
        });
        let cooperative_matrix = lanes
            .filter(|_| {
                features.contains(
                    Features::EXPERIMENTAL_COOPERATIVE_MATRIX
                        | Features::SHADER_F16
                        | Features::SUBGROUP_BARRIER,
                )
            })
            .and_then(|lanes| Some(CooperativeMatrix { size: matrix_size(adapter)?, lanes }));
        Self {
            f16: features.contains(Features::SHADER_F16),
            f64: features.contains(Features::SHADER_F64),
            i64: features.contains(Features::SHADER_INT64),
            subgroups,
            cooperative_matrix,
            timestamps: features.contains(Features::TIMESTAMP_QUERY),
            max_immediate_bytes: u32::from(features.contains(Features::IMMEDIATES))
                * limits.max_immediate_size,
            max_binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / ALIGN
                * ALIGN,
            max_buffer_bytes: limits.max_buffer_size,
            max_storage_buffers: limits.max_storage_buffers_per_shader_stage,
            max_workgroup_bytes: limits.max_compute_workgroup_storage_size,
            max_workgroup_threads: limits.max_compute_invocations_per_workgroup,
            max_groups: limits.max_compute_workgroups_per_dimension,
        }
    }
}

/// The largest square f16-into-f32 tile that both `adapter` and WGSL have.
fn matrix_size(adapter: &wgpu::Adapter) -> Option<u32> {
    use wgpu::CooperativeScalarType::{F16, F32};
    let offered = adapter.cooperative_matrix_properties();
    [16, 8].into_iter().find(|&size| {
        offered
            .iter()
            .any(|p| [p.m_size, p.n_size, p.k_size] == [size; 3] && (p.ab_type, p.cr_type) == (F16, F32))
    })
}

/// Whether WGSL has `subgroup_id` here. Browsers shipped subgroups before it, and our kernels need both.
fn has_subgroup_id() -> bool {
    #[cfg(target_family = "wasm")]
    {
        let features = crate::js::global("navigator.gpu.wgslLanguageFeatures");
        crate::js::call(&features, "has", ["subgroup_id".into()]).is_ok_and(|has| has.is_truthy())
    }
    #[cfg(not(target_family = "wasm"))]
    true
}
