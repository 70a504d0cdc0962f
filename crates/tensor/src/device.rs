//! Where tensors live and run.

use std::{
    fmt,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use warpweft_kernels::Job;
use warpweft_runtime::{
    self as runtime, Buffer, Gpu, GpuConfig,
    internal::{Bytes, or_cpu},
};

use crate::{DType, Result, cpu, error::invalid};

/// The CPU or one GPU. Clones are cheap and name the same device.
///
/// Each call that opens a GPU gives a device of its own, whose tensors do not mix with another's; so open one
/// and clone it. For a budget, a back end or a device shared with your own wgpu code, make a [`Gpu`] and convert
/// it with [`From`]. A GPU that is opened here gets a shader cache, with the feature `cache`; a converted one keeps
/// the cache that it has, if any.
#[derive(Clone)]
pub struct Device {
    gpu: Option<Gpu>,
    generator: Arc<Generator>,
}

/// A seed, and the number of random tensors drawn from it.
#[derive(Default)]
struct Generator {
    seed: u64,
    drawn: AtomicU64,
}

async fn open_async(config: GpuConfig) -> runtime::Result<Gpu> {
    #[cfg(feature = "cache")]
    return Ok(crate::cache::CacheConfig::new().open_async(config).await?.gpu().clone());
    #[cfg(not(feature = "cache"))]
    config.open_async().await
}

#[cfg(not(target_family = "wasm"))]
fn open(config: GpuConfig) -> runtime::Result<Gpu> {
    #[cfg(feature = "cache")]
    return Ok(crate::cache::CacheConfig::new().open(config)?.gpu().clone());
    #[cfg(not(feature = "cache"))]
    config.open()
}

impl Device {
    fn new(gpu: Option<Gpu>) -> Self {
        // One for the process, so that two handles made apart do not repeat each other's numbers.
        static UNSEEDED: LazyLock<Arc<Generator>> = LazyLock::new(Arc::default);
        Self { gpu, generator: UNSEEDED.clone() }
    }

    /// The CPU, with all its cores.
    pub fn cpu() -> Self {
        Self::new(None)
    }

    /// The best hardware GPU, or the CPU if there is none that opens. Printing the device says which.
    ///
    /// # Errors
    /// Where a `WARPWEFT_*` variable has no meaning.
    pub async fn best_async() -> Result<Self> {
        Ok(or_cpu(open_async(GpuConfig::new().hardware_only(true)).await)?.into())
    }

    /// The GPU at `index` in [`runtime::adapters_async`], which may be a software one. 0 is the best.
    ///
    /// # Errors
    /// Where there is no such adapter, or it does not open.
    pub async fn gpu_async(index: usize) -> Result<Self> {
        Ok(open_async(GpuConfig::new().adapter(index)).await?.into())
    }

    /// The blocking form of [`Self::best_async`].
    ///
    /// # Errors
    /// As [`Self::best_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn best() -> Result<Self> {
        Ok(or_cpu(open(GpuConfig::new().hardware_only(true)))?.into())
    }

    /// The blocking form of [`Self::gpu_async`].
    ///
    /// # Errors
    /// As [`Self::gpu_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn gpu(index: usize) -> Result<Self> {
        Ok(open(GpuConfig::new().adapter(index))?.into())
    }

    /// The GPU, unless this is the CPU: for statistics, profiles and kernels of your own.
    pub fn as_gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }

    /// The GPU's shader cache, to precompile, tune and see what stalled. The CPU has none.
    #[cfg(feature = "cache")]
    pub fn cache(&self) -> Option<crate::cache::ShaderCache> {
        crate::cache::ShaderCache::of(self.gpu.as_ref()?)
    }

    /// A handle to the same device whose random tensors come from `seed`.
    ///
    /// One seed gives one sequence of tensors on every device: [`Tensor::rand`](crate::Tensor::rand) bit for
    /// bit, and [`Tensor::randn`](crate::Tensor::randn) within rounding. Handles without a seed share one
    /// sequence, which starts from seed 0 in each process.
    #[must_use]
    pub fn with_seed(&self, seed: u64) -> Self {
        Self { gpu: self.gpu.clone(), generator: Arc::new(Generator { seed, drawn: AtomicU64::new(0) }) }
    }

    /// The key and the stream of the next random tensor.
    pub(crate) fn draw(&self) -> [u32; 3] {
        let Generator { seed, drawn } = &*self.generator;
        let stream = drawn.fetch_add(1, Relaxed);
        [*seed as u32, ((seed ^ stream) >> 32) as u32, stream as u32]
    }

    /// Waits for all work that has been started. A tensor that nobody has read or
    /// [evaluated](crate::Tensor::eval) has started none.
    ///
    /// # Errors
    /// Where the device is lost.
    pub async fn synchronize_async(&self) -> Result<()> {
        match &self.gpu {
            Some(gpu) => Ok(gpu.synchronize_async().await?),
            None => Ok(()),
        }
    }

    /// The blocking form of [`Self::synchronize_async`].
    ///
    /// # Errors
    /// As [`Self::synchronize_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.gpu.as_ref().map_or(Ok(()), Gpu::synchronize)?)
    }

    /// Whether tensors of `dtype` can live here. All can but f64, which a GPU's shaders may lack.
    pub fn supports(&self, dtype: DType) -> bool {
        dtype != DType::F64 || self.gpu.as_ref().map(Gpu::capabilities).is_none_or(|has| has.f64 && has.i64)
    }

    pub(crate) fn check_dtype(&self, op: &'static str, dtype: DType) -> Result<()> {
        match self.supports(dtype) {
            true => Ok(()),
            false => Err(invalid!(op, "{self} has no {dtype}; use the CPU, or cast to f32 there first")),
        }
    }

    /// Refuses a result that could never be stored, before any of its pieces is.
    pub(crate) fn check_budget(&self, op: &'static str, shape: &[usize], dtype: DType) -> Result<()> {
        let bytes = shape.iter().fold(dtype.size() as u64, |bytes, &size| bytes.saturating_mul(size as u64));
        match self.gpu.as_ref().map(Gpu::memory_budget) {
            Some(budget) if bytes > budget => Err(invalid!(
                op,
                "{dtype} {shape:?} needs {}, and the memory budget is {}",
                Bytes(bytes),
                Bytes(budget)
            )),
            _ => Ok(()),
        }
    }

    /// The most elements of `dtype` that a kernel can reach in one tensor.
    pub(crate) fn room(&self, dtype: DType) -> usize {
        let bytes =
            self.gpu.as_ref().map_or(u64::MAX, |gpu| gpu.capabilities().max_binding_bytes.min(1 << 31));
        usize::try_from(bytes / dtype.size() as u64).unwrap_or(usize::MAX)
    }

    pub(crate) fn run(&self, job: &Job) -> Result<Buffer<u8>> {
        Ok(match &self.gpu {
            Some(gpu) => job.run(gpu)?,
            None => cpu::run(job)?,
        })
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        warpweft_kernels::prepare(&gpu);
        Self::new(Some(gpu))
    }
}

/// `None` is the CPU, as [`Gpu::best_async`] gives it.
impl From<Option<Gpu>> for Device {
    fn from(gpu: Option<Gpu>) -> Self {
        gpu.map_or_else(Self::cpu, Self::from)
    }
}

/// Two handles are equal when their tensors can be mixed, whatever their seeds.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.gpu == other.gpu
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.gpu {
            Some(gpu) => gpu.info().fmt(f),
            None => f.write_str("CPU"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
