//! The handle to a device's cache, and its attachment to that device.

use std::{any::Any, fmt, sync::Arc, time::Duration};

use warpweft_runtime::{
    self as runtime, Gpu,
    internal::{Choice, Hooks, hooks, set_hooks},
};

use crate::{
    CacheConfig, Conduct, Manifest, Report, Result, Signals, StartingPoint, Tuning, TuningResult, Warmup,
    error::invalid,
    keeper::{self, Errand},
    power::check_level,
    state::State,
    task::Task,
    tune,
};

/// The cache of one device. See the [crate's example](crate).
///
/// It stays attached until the device closes, whether or not you keep this handle, and saves a second after the last
/// compile and at the close. Clones are cheap.
#[derive(Clone)]
pub struct ShaderCache {
    gpu: Gpu,
    pub(crate) state: Arc<State>,
}

/// What the device holds. The background work has no handle to the device, so this is dropped when the program's are.
struct Attachment {
    state: Arc<State>,
    keeper: Option<Task>,
}

impl Hooks for Attachment {
    fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
        tune::choose_builtin(&self.state, choice)
    }

    fn is_patient(&self) -> bool {
        true
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.state.close();
        self.state.queue.close();
        self.keeper.take().into_iter().for_each(Task::join);
    }
}

impl ShaderCache {
    pub(crate) async fn start(config: CacheConfig, gpu: Gpu) -> runtime::Result<Self> {
        // Or two tasks could each find none, and the second would close the first's.
        static ATTACHING: async_lock::Mutex<()> = async_lock::Mutex::new(());
        let (config, _turn) = (config.resolved()?, ATTACHING.lock().await);
        if Self::of(&gpu).is_some() {
            let message = "this device has a shader cache already; to choose its settings, attach it to a `Gpu` \
                           that you open yourself";
            return Err(runtime::Error::Invalid(message.into()));
        }
        let state = Arc::new(State::open(config, &gpu).await);
        set_hooks(&gpu, Arc::new(Attachment { keeper: keeper::start(&state), state: state.clone() }));
        Ok(Self { gpu, state })
    }

    /// The cache of `gpu`, which is attached with the default [settings](CacheConfig) if it has none.
    ///
    /// # Errors
    /// Where a `WARPWEFT_*` variable has no meaning.
    pub async fn attach_async(gpu: &Gpu) -> Result<Self> {
        match Self::of(gpu) {
            Some(cache) => Ok(cache),
            None => CacheConfig::new().attach_async(gpu).await.or_else(|error| Self::of(gpu).ok_or(error)),
        }
    }

    /// The cache that is attached to `gpu`, if there is one.
    pub fn of(gpu: &Gpu) -> Option<Self> {
        let hooks = hooks(gpu)?;
        let attachment: &Attachment = (&*hooks as &dyn Any).downcast_ref()?;
        Some(Self { gpu: gpu.clone(), state: attachment.state.clone() })
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Starts to compile `manifest` on the pool, critical shaders first, and returns at once.
    ///
    /// The program can go on meanwhile. A shader that it needs before its turn is compiled then, ahead of the others.
    pub fn precompile(&self, manifest: &Manifest) -> Warmup {
        Warmup {
            cache: self.clone(),
            ticket: self.state.queue.add(manifest),
            manifest: Arc::new(manifest.clone()),
        }
    }

    /// Has later runs of this program precompile the shaders of `manifest` as they start, as if this run had used them.
    pub fn remember(&self, manifest: &Manifest) {
        self.state.remembered.lock().extend(manifest.entries.iter().map(|entry| entry.recipe.clone()));
    }

    /// Each shader's compile time, hits, misses and stalls, since the device was opened.
    pub fn report(&self) -> Report {
        Report::of(&self.state.stage)
    }

    /// What has gone wrong with the store or with tuning, which cost time and no result. `tracing` gets the same.
    pub fn warnings(&self) -> Vec<String> {
        self.state.store.warnings.list()
    }

    /// Stores now what has been learnt. Call it before an exit that drops nothing, such as `process::exit`.
    ///
    /// False if the cache is not persistent, or a [warning](Self::warnings) says why not.
    pub async fn save_async(&self) -> bool {
        keeper::ask(&self.state, Errand::Save).await.is_saved
    }

    /// Tunes the problems that the device has met, really or in a [`DryRun`](crate::DryRun), the most frequent first, and
    /// gives the new results. It passes over those that are tuned already, and shares the rest with other tabs or
    /// processes.
    ///
    /// It ends when `budget` is spent, give or take one compile and one timing. Leave the device idle meanwhile, or the
    /// timings will suffer.
    ///
    /// # Errors
    /// Under [`Tuning::Off`].
    pub async fn tune_async(&self, budget: Duration) -> Result<Vec<TuningResult>> {
        if self.state.tuning() == Tuning::Off {
            return Err(invalid("tuning is off, by `CacheConfig::tuning` or WARPWEFT_TUNE"));
        }
        Ok(keeper::ask(&self.state, Errand::Tune(budget)).await.results)
    }

    /// Every tuning result that is known for this adapter, stored or new.
    pub fn tuning_results(&self) -> Vec<TuningResult> {
        self.state.book.lock().results()
    }

    /// The profile in force, with its figures and whether they were measured.
    pub fn starting_point(&self) -> &StartingPoint {
        &self.state.start
    }

    /// What the power policy makes of its level and the signals.
    pub fn conduct(&self) -> Conduct {
        self.state.conduct()
    }

    /// The signals that the power policy goes by.
    pub fn signals(&self) -> Signals {
        self.state.power.lock().signals()
    }

    /// Has the power policy go by `signals` that you know better, or with `None` by the platform's again.
    pub fn set_signals(&self, signals: Option<Signals>) {
        self.state.change_power(|power| power.forced = signals);
        self.state.bell.ring();
    }

    /// Changes the [power level](CacheConfig::power_level), for all but the choice of adapter.
    ///
    /// # Errors
    /// Where it is not from 1 to 5.
    pub fn set_power_level(&self, level: u8) -> Result<()> {
        let level = check_level(level)?;
        self.state.change_power(|power| power.level = level);
        self.state.bell.ring();
        Ok(())
    }
}

#[cfg(not(target_family = "wasm"))]
impl ShaderCache {
    /// The blocking form of [`Self::attach_async`].
    ///
    /// # Errors
    /// As that.
    pub fn attach(gpu: &Gpu) -> Result<Self> {
        Self::of(gpu).map_or_else(|| pollster::block_on(Self::attach_async(gpu)), Ok)
    }

    /// The blocking form of [`Self::save_async`].
    pub fn save(&self) -> bool {
        pollster::block_on(self.save_async())
    }

    /// The blocking form of [`Self::tune_async`].
    ///
    /// # Errors
    /// As that.
    pub fn tune(&self, budget: Duration) -> Result<Vec<TuningResult>> {
        pollster::block_on(self.tune_async(budget))
    }
}

impl fmt::Debug for ShaderCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ShaderCache({})", self.gpu.info())
    }
}
