//! The settings of a cache.

use std::time::Duration;

use warpweft_runtime::{
    self as runtime, Gpu, GpuConfig,
    internal::{Bytes, advise_power, offload_future, one_of, setting},
};

use crate::{
    Conduct, Contents, DeviceProfile, Error, Objective, Result, ShaderCache, Signals,
    power::{Sensors, check_level},
    store::{self, Place, Shelf},
};

const MOST_THREADS: usize = 256;

/// How many shaders are precompiled at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Threads {
    /// One for each core; fewer in some [profiles](crate::StartingPoint::compile_threads).
    #[default]
    Auto,
    /// This many, from 1 to 256. Power levels below 4 use fewer.
    Exactly(usize),
}

/// When kernels are tuned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tuning {
    /// Never, and stored winners are ignored. This pins every matmul, whose rounding depends on its configuration.
    Off,
    /// Only in [`ShaderCache::tune_async`]. Stored winners are used.
    Manual,
    /// Also in the background, while the device is idle.
    Idle,
}

/// How to attach a [`ShaderCache`]. A setting left alone comes from the variable that its method names, if that is set.
///
/// ```
/// use warpweft_shader_cache::{CacheConfig, Threads, Tuning, runtime::Gpu};
///
/// let cache = CacheConfig::new().threads(Threads::Exactly(2)).tuning(Tuning::Off).power_level(2).attach(&Gpu::open()?)?;
/// assert!(cache.conduct().defers_warmup);
/// # Ok::<(), warpweft_shader_cache::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CacheConfig {
    place: Place,
    pub(crate) persistent: Option<bool>,
    max_bytes: Option<u64>,
    pub(crate) program: Option<String>,
    pub(crate) threads: Option<Threads>,
    pub(crate) tuning: Option<Tuning>,
    pub(crate) tuning_budget: Option<Duration>,
    pub(crate) objective: Option<Objective>,
    pub(crate) profile: Option<DeviceProfile>,
    pub(crate) power_level: Option<u8>,
    pub(crate) signals: Option<Signals>,
}

impl CacheConfig {
    /// The platform's cache folder or IndexedDB, and whatever suits the device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the cache in `folder`, which only you should be able to write. `WARPWEFT_CACHE_DIR`.
    #[cfg(not(target_family = "wasm"))]
    pub fn folder(self, folder: impl Into<std::path::PathBuf>) -> Self {
        Self { place: Some(folder.into()), ..self }
    }

    /// Keeps the cache in the IndexedDB database of this name, in place of `warpweft-cache`.
    #[cfg(target_family = "wasm")]
    pub fn database(self, name: &str) -> Self {
        Self { place: Some(name.into()), ..self }
    }

    /// With `false`, reads and writes nothing. `WARPWEFT_CACHE`: `1` or `0`; a folder given in code overrides that.
    pub fn persistent(self, persistent: bool) -> Self {
        Self { persistent: Some(persistent), ..self }
    }

    /// Caps the size of all that is stored, at 256 MiB if not set. `WARPWEFT_CACHE_SIZE`, such as `1GiB`.
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { max_bytes: Some(bytes), ..self }
    }

    /// Names the program, whose shaders are remembered apart from those of others. It is the executable's name if not set,
    /// and in a browser one name for the whole site.
    pub fn program(self, name: &str) -> Self {
        Self { program: Some(name.into()), ..self }
    }

    /// Sizes the pool that precompiles. `WARPWEFT_COMPILE_THREADS`: `auto` or a number.
    pub fn threads(self, threads: Threads) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Says when to tune, in place of the profile. `WARPWEFT_TUNE`: `off`, `manual` or `idle`.
    pub fn tuning(self, tuning: Tuning) -> Self {
        Self { tuning: Some(tuning), ..self }
    }

    /// Caps the time spent tuning in the background while the device is open, at 30 seconds if not set.
    /// `WARPWEFT_TUNE_BUDGET`, in seconds.
    pub fn tuning_budget(self, budget: Duration) -> Self {
        Self { tuning_budget: Some(budget), ..self }
    }

    /// Says what to tune for, in place of the power policy. `WARPWEFT_TUNE_FOR`: `latency`, `throughput`, `memory` or
    /// `gpu-time`.
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective: Some(objective), ..self }
    }

    /// Forces a profile. `WARPWEFT_DEVICE_PROFILE`: its name in lower case.
    pub fn profile(self, profile: DeviceProfile) -> Self {
        Self { profile: Some(profile), ..self }
    }

    /// Sets the power level, from 1 to 5, which signals may lower. It is 4 if not set, and 3 on a phone.
    /// `WARPWEFT_POWER_LEVEL`.
    pub fn power_level(self, level: u8) -> Self {
        Self { power_level: Some(level), ..self }
    }

    /// Takes these signals in place of the platform's, as [`ShaderCache::set_signals`] does later.
    pub fn signals(self, signals: Signals) -> Self {
        Self { signals: Some(signals), ..self }
    }

    /// These settings with the variables read in, and checked.
    pub(crate) fn resolved(self) -> runtime::Result<Self> {
        let size = |text: &str| text.parse::<Bytes>().map(|size| size.0).map_err(String::from);
        let threads = |text: &str| match text.parse() {
            Ok(count @ 1..=MOST_THREADS) => Ok(Threads::Exactly(count)),
            _ if text.eq_ignore_ascii_case("auto") => Ok(Threads::Auto),
            _ => Err(format!("auto or a number from 1 to {MOST_THREADS}")),
        };
        let seconds = |text: &str| {
            let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            seconds.ok_or_else(|| "a number of seconds".into())
        };
        let level =
            |text: &str| text.parse().ok().and_then(|level| check_level(level).ok()).ok_or("1 to 5".into());
        let tunings = [("off", Tuning::Off), ("manual", Tuning::Manual), ("idle", Tuning::Idle)];
        if let Some(Threads::Exactly(count)) = self.threads
            && !(1..=MOST_THREADS).contains(&count)
        {
            return Err(runtime::Error::Setting(format!(
                "{count} compile threads; expected 1 to {MOST_THREADS}"
            )));
        }
        let persistent = self.persistent.or(self.place.is_some().then_some(true));
        Ok(Self {
            persistent: setting(persistent, "WARPWEFT_CACHE", one_of(&[("1", true), ("0", false)]))?,
            #[cfg(not(target_family = "wasm"))]
            place: self.place.or_else(|| {
                std::env::var_os("WARPWEFT_CACHE_DIR").filter(|it| !it.is_empty()).map(Into::into)
            }),
            max_bytes: setting(self.max_bytes, "WARPWEFT_CACHE_SIZE", size)?,
            threads: setting(self.threads, "WARPWEFT_COMPILE_THREADS", threads)?,
            tuning: setting(self.tuning, "WARPWEFT_TUNE", one_of(&tunings))?,
            tuning_budget: setting(self.tuning_budget, "WARPWEFT_TUNE_BUDGET", seconds)?,
            objective: setting(self.objective, "WARPWEFT_TUNE_FOR", one_of(&Objective::NAMES))?,
            profile: setting(self.profile, "WARPWEFT_DEVICE_PROFILE", one_of(&DeviceProfile::NAMES))?,
            power_level: setting(
                self.power_level.map(check_level).transpose()?,
                "WARPWEFT_POWER_LEVEL",
                level,
            )?,
            ..self
        })
    }

    /// Where to store, if anywhere.
    pub(crate) fn place(&self) -> Option<&Place> {
        (self.persistent != Some(false)).then_some(&self.place)
    }

    pub(crate) fn cap(&self) -> u64 {
        self.max_bytes.unwrap_or(256 << 20)
    }

    /// Attaches a cache to `gpu`, reads what is stored, and starts to compile what the program used in earlier runs.
    ///
    /// # Errors
    /// [`Error::Runtime`] for a bad setting, or where the device has a cache already. A store that cannot be used is only
    /// a [warning](ShaderCache::warnings).
    pub async fn attach_async(self, gpu: &Gpu) -> Result<ShaderCache> {
        let gpu = gpu.clone();
        Ok(offload_future(|| ShaderCache::start(self, gpu)).await?)
    }

    /// Opens a device as `config` says, on the adapter that the power policy prefers unless `config` has a preference,
    /// and attaches a cache to it. [`ShaderCache::gpu`] is the device.
    ///
    /// # Errors
    /// The runtime's own, for a bad setting and as [`GpuConfig::open_async`].
    pub async fn open_async(self, config: GpuConfig) -> runtime::Result<ShaderCache> {
        offload_future(|| async {
            let this = self.resolved()?;
            let signals = match this.signals {
                Some(signals) => signals,
                None => Sensors::open(Default::default()).await.read(),
            };
            let config = advise_power(config, Conduct::new(this.power_level.unwrap_or(4), &signals).adapter);
            ShaderCache::start(this, config.open_async().await?).await
        })
        .await
    }

    /// Lists what is stored, with no device.
    ///
    /// # Errors
    /// [`Error::Unavailable`] where the store cannot be read; [`Error::Runtime`] for a bad setting.
    pub async fn contents_async(self) -> Result<Contents> {
        let this = self.resolved()?;
        offload_future(|| async move {
            store::contents(&this.place, this.cap()).await.map_err(|why| this.unavailable("read", &why))
        })
        .await
    }

    /// Removes all that is stored, for every program, and nothing else that is in the folder.
    ///
    /// # Errors
    /// As [`Self::contents_async`].
    pub async fn clear_async(self) -> Result<()> {
        let this = self.resolved()?;
        offload_future(|| async move {
            let cleared = async { Shelf::open(&this.place).await?.clear().await };
            cleared.await.map_err(|why| this.unavailable("clear", &why))
        })
        .await
    }

    fn unavailable(&self, verb: &str, why: &str) -> Error {
        let place = self.place.as_ref().map(|place| format!(" in {place:?}")).unwrap_or_default();
        Error::Unavailable(format!("cannot {verb} the shader cache{place}: {why}"))
    }
}

#[cfg(not(target_family = "wasm"))]
impl CacheConfig {
    /// The blocking form of [`Self::attach_async`].
    ///
    /// # Errors
    /// As that.
    pub fn attach(self, gpu: &Gpu) -> Result<ShaderCache> {
        Ok(pollster::block_on(ShaderCache::start(self, gpu.clone()))?)
    }

    /// The blocking form of [`Self::open_async`].
    ///
    /// # Errors
    /// As that.
    pub fn open(self, config: GpuConfig) -> runtime::Result<ShaderCache> {
        pollster::block_on(self.open_async(config))
    }

    /// The blocking form of [`Self::contents_async`].
    ///
    /// # Errors
    /// As that.
    pub fn contents(self) -> Result<Contents> {
        pollster::block_on(self.contents_async())
    }

    /// The blocking form of [`Self::clear_async`].
    ///
    /// # Errors
    /// As that.
    pub fn clear(self) -> Result<()> {
        pollster::block_on(self.clear_async())
    }
}
