//! Opening a GPU for a page, or learning why there is none.

use js_sys::Promise;
use warpweft_runtime::{
    Error, Gpu, GpuConfig, Power,
    js::{call, get, global},
    wgpu31,
};
use warpweft_tensor::{Device, cache::CacheConfig};
use wasm_bindgen::{JsValue, closure::Closure};

use crate::{
    argument::Options,
    failure::{Failure, Result, report_panics},
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Backend {
    #[default]
    Auto,
    Gpu,
    Cpu,
}

/// Which device is wanted.
#[derive(Default)]
pub struct Wanted {
    backend: Backend,
    config: GpuConfig,
}

/// The GPU that was opened, or why the CPU stands in.
#[derive(Clone)]
pub struct Opened(pub std::result::Result<Gpu, String>);

impl Wanted {
    /// Takes `backend`, `power` and `memoryBudget`.
    ///
    /// # Errors
    /// If one has no meaning.
    pub fn read(options: &mut Options) -> Result<Self> {
        let backends = [("auto", Backend::Auto), ("gpu", Backend::Gpu), ("cpu", Backend::Cpu)];
        let backend = options.choice("backend", &backends)?.unwrap_or_default();
        let mut config = options.apply(GpuConfig::new(), "memoryBudget", GpuConfig::memory_budget)?;
        if let Some(power) = options.choice("power", &[("high", Power::High), ("low", Power::Low)])? {
            config = config.power(power);
        }
        Ok(Self { backend, config })
    }

    /// Opens it, with a shader cache.
    ///
    /// # Errors
    /// As [`Self::open_with`].
    pub async fn open(self) -> Result<Opened> {
        self.open_with(async |config| Ok(CacheConfig::new().open_async(config).await?.gpu().clone())).await
    }

    /// Opens it with `open`.
    ///
    /// # Errors
    /// If only a GPU will do, and there is none.
    pub async fn open_with(
        self,
        open: impl AsyncFnOnce(GpuConfig) -> warpweft_runtime::Result<Gpu>,
    ) -> Result<Opened> {
        report_panics();
        let reason = match () {
            () if self.backend == Backend::Cpu => "the CPU was asked for".into(),
            () if global("isSecureContext") == false => "WebGPU needs a page on HTTPS or localhost".into(),
            () if !global("navigator.gpu").is_object() => {
                "this browser has no WebGPU, or has it turned off".into()
            }
            () => match open(self.config).await {
                Ok(gpu) => return Ok(Opened(Ok(gpu))),
                Err(Error::NoAdapter(_)) => {
                    "this browser has WebGPU, but offers no adapter for this machine's GPU".into()
                }
                Err(error) => error.to_string(),
            },
        };
        if self.backend == Backend::Gpu {
            Err(Failure::new(format!("no GPU: {reason}")))
        } else {
            Ok(Opened(Err(reason)))
        }
    }
}

impl Opened {
    /// The GPU, if there is one.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.0.as_ref().ok()
    }

    /// It, as a device for tensors.
    pub fn device(&self) -> Device {
        self.gpu().cloned().into()
    }

    /// What to call it.
    pub fn name(&self) -> String {
        self.gpu().map_or("CPU".into(), |gpu| gpu.info().name.clone())
    }

    /// Why there is no GPU.
    pub fn fallback(&self) -> Option<String> {
        self.0.as_ref().err().cloned()
    }

    /// The browser's own `GPUDevice`, or `undefined`.
    pub fn raw(&self) -> JsValue {
        self.gpu().and_then(|gpu| wgpu31::device(gpu).as_webgpu()).map(JsValue::from).unwrap_or_default()
    }

    /// Comes to the reason when the GPU is lost. The CPU's never settles.
    pub fn lost(&self) -> Promise {
        let reason = Closure::once_into_js(|info: JsValue| {
            let message = get(&info, "message");
            if message.is_truthy() { message } else { get(&info, "reason") }
        });
        call(&get(&self.raw(), "lost"), "then", [reason])
            .map_or_else(|_| Promise::new(&mut |_, _| ()), Promise::from)
    }
}
