//! Finding adapters.

use std::fmt;

use serde::Serialize;

use crate::{Capabilities, Profile, capabilities};

/// A graphics API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// Vulkan, on Linux, Windows and Android.
    Vulkan,
    /// Metal, on Apple's systems.
    Metal,
    /// Direct3D 12, on Windows.
    Dx12,
    /// A browser's WebGPU.
    WebGpu,
    /// Another one, on a device that the caller opened.
    Other,
}

/// What kind of hardware an adapter is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AdapterKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A GPU behind a hypervisor.
    Virtual,
    /// The driver does not say, as in a browser.
    Unknown,
    /// A driver that runs on the CPU, such as lavapipe or SwiftShader.
    Software,
}

/// A GPU that can be opened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AdapterInfo {
    /// The product's name.
    pub name: String,
    /// The API that reaches it.
    pub backend: Backend,
    /// The kind of hardware.
    pub kind: AdapterKind,
    /// The driver's name and version. For a device in a browser, the user agent.
    pub driver: String,
    /// Everything it offers. [`Gpu::capabilities`](crate::Gpu::capabilities) tells what a device got.
    pub capabilities: Capabilities,
}

impl AdapterInfo {
    pub(crate) fn of(adapter: &wgpu::Adapter) -> Self {
        let info = adapter.get_info();
        let features = capabilities::wanted_features(adapter, Profile::Full);
        Self {
            name: if info.name.is_empty() { "WebGPU adapter".into() } else { info.name },
            backend: match info.backend {
                wgpu::Backend::Vulkan => Backend::Vulkan,
                wgpu::Backend::Metal => Backend::Metal,
                wgpu::Backend::Dx12 => Backend::Dx12,
                wgpu::Backend::BrowserWebGpu => Backend::WebGpu,
                _ => Backend::Other,
            },
            kind: match info.device_type {
                wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
                wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
                wgpu::DeviceType::VirtualGpu => AdapterKind::Virtual,
                wgpu::DeviceType::Cpu => AdapterKind::Software,
                wgpu::DeviceType::Other => AdapterKind::Unknown,
            },
            driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
            capabilities: Capabilities::new(adapter, features, &adapter.limits()),
        }
    }
}

#[cfg(target_family = "wasm")]
impl AdapterInfo {
    /// wgpu's account of a browser's adapter is nearly blank, and the device has the rest.
    pub(crate) fn completed(mut self, device: &wgpu::Device) -> Self {
        use crate::js;
        let info = js::get(&js::device(device), "adapterInfo");
        let words =
            ["vendor", "architecture", "device", "description"].map(|key| js::get(&info, key).as_string());
        let words: Vec<_> = words.into_iter().flatten().filter(|word| !word.is_empty()).collect();
        if !words.is_empty() {
            self.name = words.join(" ");
        }
        // The browser is the shader compiler, and the only driver whose version a page is told.
        self.driver = js::global("navigator.userAgent").as_string().unwrap_or_default();
        self
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Vulkan => "Vulkan",
            Self::Metal => "Metal",
            Self::Dx12 => "DX12",
            Self::WebGpu => "WebGPU",
            Self::Other => "other",
        })
    }
}

impl fmt::Display for AdapterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for AdapterInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, {})", self.name, self.backend, self.kind)
    }
}

fn instance() -> Option<wgpu::Instance> {
    let backends = wgpu::Backends::PRIMARY & wgpu::Instance::enabled_backend_features();
    // wgpu panics when it was built without a back end for this platform.
    (!backends.is_empty()).then(|| {
        wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            // The validation layers are slow, so even a debug build gets them only by `WGPU_VALIDATION=1`.
            flags: wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL.with_env(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        })
    })
}

/// Every adapter, the likely fastest first: the order that indices refer to.
#[cfg(not(target_family = "wasm"))]
pub(crate) async fn enumerate(_: wgpu::PowerPreference) -> Vec<(wgpu::Adapter, AdapterInfo)> {
    // Loading the drivers takes up to a second, so it happens once.
    static INSTANCE: std::sync::LazyLock<Option<wgpu::Instance>> = std::sync::LazyLock::new(instance);
    let Some(instance) = &*INSTANCE else { return Vec::new() };
    let adapters = instance.enumerate_adapters(wgpu::Backends::PRIMARY).await;
    let mut found: Vec<_> =
        adapters.into_iter().map(|adapter| (adapter.clone(), AdapterInfo::of(&adapter))).collect();
    found.sort_by_key(|(_, info)| (info.kind as u8, info.backend as u8));
    found
}

/// The one adapter that a browser offers for `power_preference`.
#[cfg(target_family = "wasm")]
pub(crate) async fn enumerate(power_preference: wgpu::PowerPreference) -> Vec<(wgpu::Adapter, AdapterInfo)> {
    let Some(instance) = instance() else { return Vec::new() };
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    let adapter = instance.request_adapter(&options).await;
    adapter.into_iter().map(|adapter| (adapter.clone(), AdapterInfo::of(&adapter))).collect()
}

/// Lists the adapters, the likely fastest first. A position in this list is an adapter's index.
pub async fn adapters_async() -> Vec<AdapterInfo> {
    let found = crate::task::offload_future(|| enumerate(wgpu::PowerPreference::HighPerformance)).await;
    found.into_iter().map(|(_, info)| info).collect()
}

/// Whether there is any adapter, a software one included.
pub async fn is_available_async() -> bool {
    !adapters_async().await.is_empty()
}

/// The blocking form of [`adapters_async`].
#[cfg(not(target_family = "wasm"))]
pub fn adapters() -> Vec<AdapterInfo> {
    pollster::block_on(adapters_async())
}

/// The blocking form of [`is_available_async`].
#[cfg(not(target_family = "wasm"))]
pub fn is_available() -> bool {
    pollster::block_on(is_available_async())
}
