//! Running a caller's WGSL on our buffers.

mod call;
mod depth;
mod reflect;
pub(crate) mod snippet;

use std::{fmt, sync::Arc};

pub use call::Call;
pub use reflect::check_offline;
pub(crate) use reflect::{Reflection, check_depth, shader_error};

use crate::{Gpu, Result, pipeline::Pipeline, task};

/// A compute shader of your own, checked and compiled. See the [crate's example](crate).
///
/// The module has one `@compute` entry point, and its buffers and uniforms in `@group(0)`. It always runs
/// with wgpu's bounds checks. The source may be up to 4 MiB long, with 4,096 declarations at module scope, and
/// 1,024 levels deep, counting brackets, the operators of one expression and the branches of one `if`.
#[derive(Clone)]
pub struct Kernel {
    gpu: Gpu,
    pipeline: Arc<Pipeline>,
    reflection: Arc<Reflection>,
}

impl Kernel {
    /// Compiles `wgsl`. `label` names it in errors, profiles and GPU captures.
    ///
    /// # Errors
    /// [`Error::Shader`](crate::Error::Shader), quoting the line at fault, where the source is invalid or asks
    /// for more than the device has.
    pub async fn new_async(gpu: &Gpu, label: &str, wgsl: &str) -> Result<Self> {
        let (gpu, label, wgsl) = (gpu.clone(), label.to_owned(), wgsl.to_owned());
        task::offload(move || Self::start(gpu, &label, &wgsl)).await?.compiled().await
    }

    /// The blocking form of [`Self::new_async`].
    ///
    /// # Errors
    /// As [`Self::new_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn new(gpu: &Gpu, label: &str, wgsl: &str) -> Result<Self> {
        pollster::block_on(Self::start(gpu.clone(), label, wgsl)?.compiled())
    }

    fn start(gpu: Gpu, label: &str, wgsl: &str) -> Result<Self> {
        let reflection = Arc::new(task::on_deep_stack(|| Reflection::new(gpu.capabilities(), label, wgsl))?);
        let pipeline = gpu.0.pipelines.table.custom(label, wgsl, &reflection)?;
        gpu.wants(&pipeline)?;
        Ok(Self { gpu, pipeline, reflection })
    }

    /// A bad pipeline would spoil every batch that it was in, so a kernel exists only once it is known good.
    async fn compiled(self) -> Result<Self> {
        if !self.gpu.is_dry() {
            self.gpu.until_compiled(&self.pipeline).await?;
        }
        self.pipeline.verdict.get().cloned().unwrap_or(Ok(())).map(|()| self)
    }

    /// Begins a call on at least `count` threads along x: whole workgroups, so the shader must test its index.
    ///
    /// Past the device's limit on groups along an axis (often 65,535) the grid is folded into y and z. That is
    /// done only for an entry point that takes `@builtin(num_workgroups)`, as it needs to number its groups:
    /// `id.x + count.x * (id.y + count.y * id.z)`. For any other it is an error.
    pub fn threads(&self, count: u64) -> Call<'_> {
        Call::new(self, call::row_of_groups(self, count))
    }

    /// Begins a call on a grid of workgroups.
    pub fn groups(&self, grid: [u32; 3]) -> Call<'_> {
        Call::new(self, call::checked_grid(self, grid))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({})", self.pipeline.label)
    }
}
