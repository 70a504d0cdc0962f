//! Choosing an adapter and opening it.

use crate::{
    AdapterInfo, AdapterKind, Backend, Bytes, Capabilities, Error, Gpu, Profile, Result, adapter,
    capabilities, task,
};

/// The smallest binding or buffer limit that can be set.
const LEAST_LIMIT: u64 = 1024;

/// Which adapter to prefer where there are several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Power {
    /// A discrete GPU.
    #[default]
    High,
    /// An integrated GPU.
    Low,
}

/// How to open a [`Gpu`]. A setting left alone comes from the variable that its method names, if that is set.
///
/// ```
/// use warpweft_runtime::{GpuConfig, Power};
///
/// let gpu = GpuConfig::new().power(Power::Low).memory_budget(512 << 20).open()?;
/// assert_eq!(gpu.stats().memory.budget, 512 << 20);
/// # Ok::<(), warpweft_runtime::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GpuConfig {
    adapter: Option<usize>,
    backend: Option<Backend>,
    power: Option<Power>,
    /// What stands for `power` if neither code nor a variable gives it.
    advised_power: Power,
    hardware_only: bool,
    memory_budget: Option<u64>,
    profile: Option<Profile>,
    checks: Option<bool>,
    max_binding_bytes: Option<u64>,
    max_buffer_bytes: Option<u64>,
    max_groups: Option<u32>,
    work_per_submit: Option<u64>,
}

/// What a [`GpuConfig`] comes to on one device.
pub(crate) struct Settings {
    pub(crate) info: AdapterInfo,
    pub(crate) capabilities: Capabilities,
    pub(crate) budget: u64,
    pub(crate) checks: bool,
    pub(crate) work_per_submit: u64,
}

impl GpuConfig {
    /// The best adapter, software ones included, with everything it offers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the adapter at `index` in [`adapters_async`](crate::adapters_async). `WARPWEFT_ADAPTER`.
    pub fn adapter(self, index: usize) -> Self {
        Self { adapter: Some(index), ..self }
    }

    /// Takes only an adapter of `backend`. `WARPWEFT_BACKEND`: `vulkan`, `metal` or `dx12`.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// Prefers a discrete or an integrated GPU. `WARPWEFT_POWER`: `high` or `low`.
    pub fn power(self, power: Power) -> Self {
        Self { power: Some(power), ..self }
    }

    /// Passes over software adapters, unless one is named by index.
    pub fn hardware_only(self, hardware_only: bool) -> Self {
        Self { hardware_only, ..self }
    }

    /// Caps the memory held in buffers. `WARPWEFT_MEMORY_BUDGET`, such as `2GiB`.
    ///
    /// The default is four times the adapter's largest allocation, at least 1 GiB, and at most 8 GiB on a
    /// discrete GPU and 4 GiB on any other.
    pub fn memory_budget(self, bytes: u64) -> Self {
        Self { memory_budget: Some(bytes), ..self }
    }

    /// Masks the adapter's abilities. `WARPWEFT_PROFILE`: `full` or `baseline`.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile: Some(profile), ..self }
    }

    /// Keeps wgpu's bounds and loop checks in Warpweft's own shaders, which makes them slower.
    /// Yours always have them. `WARPWEFT_CHECKS`: `1` or `0`.
    pub fn checks(self, checks: bool) -> Self {
        Self { checks: Some(checks), ..self }
    }

    /// Lowers the binding limit (to no less than 1 KiB), to test with small data what happens past it.
    pub fn max_binding_bytes(self, bytes: u64) -> Self {
        Self { max_binding_bytes: Some(bytes.max(LEAST_LIMIT)), ..self }
    }

    /// Lowers the limit on one allocation, as [`Self::max_binding_bytes`] does for bindings.
    pub fn max_buffer_bytes(self, bytes: u64) -> Self {
        Self { max_buffer_bytes: Some(bytes.max(LEAST_LIMIT)), ..self }
    }

    /// Lowers the limit on workgroups along an axis, to test folded grids with small data.
    pub fn max_groups(self, groups: u32) -> Self {
        Self { max_groups: Some(groups.max(1)), ..self }
    }

    /// Bounds the work of one submit, so that other users of the GPU get their turns. The unit is a workgroup of an
    /// elementwise kernel; longer dispatches of ours are cut, and yours are not. `WARPWEFT_WORK_PER_SUBMIT`.
    pub fn work_per_submit(self, work: u64) -> Self {
        Self { work_per_submit: Some(work), ..self }
    }

    /// Opens a device. Each call gives a new one, with its own memory and pipelines.
    ///
    /// # Errors
    /// [`Error::NoAdapter`] where none matches, [`Error::Setting`] for a bad variable, [`Error::Open`] where
    /// the driver refuses.
    pub async fn open_async(self) -> Result<Gpu> {
        task::offload_future(|| self.open_here()).await
    }

    /// The blocking form of [`Self::open_async`].
    ///
    /// # Errors
    /// As [`Self::open_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn open(self) -> Result<Gpu> {
        pollster::block_on(self.open_here())
    }

    async fn open_here(self) -> Result<Gpu> {
        let (given, config) = (self.adapter, self.with_environment()?);
        // A wrong index is a mistake to report, not a reason to fall back to the CPU.
        let adapter = config.choose().await.map_err(|error| match config.adapter {
            Some(index) if given.is_none() => {
                Error::Setting(format!("WARPWEFT_ADAPTER is `{index}`; {error}"))
            }
            _ => error,
        })?;
        let (device, queue) = crate::turnstile::open(&adapter, &config.descriptor(&adapter))
            .await
            .map_err(|error| Error::Open { adapter: adapter.get_info().name, reason: error.to_string() })?;
        let gpu = Gpu::new(config.settings(&adapter, &device), device, queue);
        gpu.health().watch();
        Ok(gpu)
    }

    pub(crate) fn with_environment(self) -> Result<Self> {
        use Backend::{Dx12, Metal, Vulkan};
        let backends = [("vulkan", Vulkan), ("metal", Metal), ("dx12", Dx12)];
        let profiles = [("full", Profile::Full), ("baseline", Profile::Baseline)];
        let index = |text: &str| text.parse().map_err(|_| "an adapter's index".into());
        let size = |text: &str| text.parse::<Bytes>().map(|size| size.0).map_err(String::from);
        // A variable never competes with code about which adapter to take.
        let chosen = self.adapter.is_some() || self.backend.is_some() || self.power.is_some();
        Ok(Self {
            adapter: if chosen { self.adapter } else { setting(None, "WARPWEFT_ADAPTER", index)? },
            backend: match self.adapter {
                Some(_) => self.backend,
                None => setting(self.backend, "WARPWEFT_BACKEND", one_of(&backends))?,
            },
            power: setting(
                self.power,
                "WARPWEFT_POWER",
                one_of(&[("high", Power::High), ("low", Power::Low)]),
            )?,
            memory_budget: setting(self.memory_budget, "WARPWEFT_MEMORY_BUDGET", size)?,
            profile: setting(self.profile, "WARPWEFT_PROFILE", one_of(&profiles))?,
            checks: setting(self.checks, "WARPWEFT_CHECKS", one_of(&[("1", true), ("0", false)]))?,
            work_per_submit: setting(self.work_per_submit, "WARPWEFT_WORK_PER_SUBMIT", |text| {
                text.parse().map_err(|_| "a whole number".into())
            })?,
            ..self
        })
    }

    async fn choose(&self) -> Result<wgpu::Adapter> {
        let low = self.power.unwrap_or(self.advised_power) == Power::Low;
        let preference =
            if low { wgpu::PowerPreference::LowPower } else { wgpu::PowerPreference::HighPerformance };
        let found = adapter::enumerate(preference).await;
        let fits = |index: usize, info: &AdapterInfo| {
            self.backend.is_none_or(|backend| backend == info.backend)
                && match self.adapter {
                    Some(wanted) => wanted == index,
                    None => !self.hardware_only || info.kind != AdapterKind::Software,
                }
        };
        let best = (found.iter().enumerate())
            .filter(|(index, (_, info))| fits(*index, info))
            .min_by_key(|(_, (_, info))| !(low && info.kind == AdapterKind::Integrated));
        match best {
            Some((_, (adapter, _))) => Ok(adapter.clone()),
            None => Err(Error::NoAdapter(self.explain_miss(&found))),
        }
    }

    fn explain_miss(&self, found: &[(wgpu::Adapter, AdapterInfo)]) -> String {
        if found.is_empty() {
            return match cfg!(target_family = "wasm") {
                true => "this browser offers no WebGPU".into(),
                false => "no Vulkan, Metal or DX12 driver was found".into(),
            };
        }
        let wanted = match (self.adapter, self.backend) {
            (Some(index), Some(backend)) => format!("none has index {index} and uses {backend}"),
            (Some(index), None) => format!("none has index {index}"),
            (None, Some(backend)) if self.hardware_only => format!("no hardware uses {backend}"),
            (None, Some(backend)) => format!("none uses {backend}"),
            (None, None) => "all are software".into(),
        };
        let list: Vec<_> =
            found.iter().enumerate().map(|(index, (_, info))| format!("{index}: {info}")).collect();
        format!("{wanted}; found {}", list.join(", "))
    }

    pub(crate) fn descriptor(&self, adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let profile = self.profile.unwrap_or_default();
        wgpu::DeviceDescriptor {
            label: Some("warpweft"),
            required_features: capabilities::wanted_features(adapter, profile),
            required_limits: capabilities::wanted_limits(adapter, profile),
            experimental_features: crate::pipeline::experimental_features(),
            // Our pool already reuses buffers; large driver blocks would only hold memory past the budget.
            memory_hints: wgpu::MemoryHints::Manual {
                suballocated_device_memory_block_size: 8 << 20..8 << 20,
            },
            ..Default::default()
        }
    }

    pub(crate) fn settings(&self, adapter: &wgpu::Adapter, device: &wgpu::Device) -> Settings {
        let profile = self.profile.unwrap_or_default();
        let features = device.features() & capabilities::wanted_features(adapter, profile);
        let limits = device.limits().or_worse_values_from(&capabilities::wanted_limits(adapter, profile));
        let mut caps = Capabilities::new(adapter, features, &limits);
        caps.max_buffer_bytes = caps.max_buffer_bytes.min(self.max_buffer_bytes.unwrap_or(u64::MAX));
        caps.max_binding_bytes =
            caps.max_binding_bytes.min(caps.max_buffer_bytes).min(self.max_binding_bytes.unwrap_or(u64::MAX));
        caps.max_binding_bytes -= caps.max_binding_bytes % crate::pool::ALIGN;
        caps.max_groups = caps.max_groups.min(self.max_groups.unwrap_or(u32::MAX));

        let info = AdapterInfo::of(adapter);
        #[cfg(target_family = "wasm")]
        let info = info.completed(device);
        let ceiling = if info.kind == AdapterKind::Discrete { 8 << 30 } else { 4 << 30 };
        let suggested = info.capabilities.max_buffer_bytes.saturating_mul(4).clamp(1 << 30, ceiling);
        let budget = self.memory_budget.unwrap_or(suggested);
        let work_per_submit = self.work_per_submit.unwrap_or(u64::MAX).max(1);
        Settings { info, capabilities: caps, budget, checks: self.checks.unwrap_or(false), work_per_submit }
    }
}

/// `config`, preferring the adapter of `power` unless it or a variable has a preference of its own.
pub fn advise_power(config: GpuConfig, power: Power) -> GpuConfig {
    GpuConfig { advised_power: power, ..config }
}

/// `given`, or else the variable `name`. On failure `parse` says what it expected.
///
/// # Errors
/// [`Error::Setting`].
pub fn setting<T>(
    given: Option<T>,
    name: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>> {
    let value = std::env::var_os(name).filter(|value| given.is_none() && !value.is_empty());
    let Some(value) = value else { return Ok(given) };
    let value = value.to_string_lossy();
    parse(value.trim())
        .map(Some)
        .map_err(|expected| Error::Setting(format!("{name} is `{value}`; expected {expected}")))
}

/// Turns the lack of a GPU into `None`, for the CPU to stand in. A mistake in the settings stays an error.
///
/// # Errors
/// Any but [`Error::NoAdapter`] and [`Error::Open`].
pub fn or_cpu<T>(opened: Result<T>) -> Result<Option<T>> {
    match opened {
        Err(reason @ (Error::NoAdapter(_) | Error::Open { .. })) => {
            tracing::info!(%reason, "using the CPU");
            Ok(None)
        }
        opened => opened.map(Some),
    }
}

/// A parser for [`setting`] that takes one of these names, in any case.
pub fn one_of<T: Copy>(choices: &[(&str, T)]) -> impl Fn(&str) -> Result<T, String> {
    move |text| match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
        Some(&(_, value)) => Ok(value),
        None => Err(choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" or ")),
    }
}
