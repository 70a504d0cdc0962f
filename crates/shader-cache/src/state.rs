//! What a cache's handles, hooks and background work share.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
};

use parking_lot::Mutex;
use warpweft_runtime::{
    Gpu,
    internal::{Backstage, Recipe},
};

use crate::{
    CacheConfig, Conduct, DeviceProfile, Objective, Signals, StartingPoint, StoredKind, Threads, Tuning,
    keeper::Request,
    learned::Learned,
    peers::Peers,
    power::Sensors,
    queue::Queue,
    store::{Key, Store},
    task::Bell,
    tune::{Book, Results},
};

/// The inputs of the power policy.
pub(crate) struct PowerState {
    pub(crate) level: u8,
    pub(crate) sensed: Signals,
    pub(crate) forced: Option<Signals>,
}

impl PowerState {
    pub(crate) fn signals(&self) -> Signals {
        self.forced.unwrap_or(self.sensed)
    }
}

pub(crate) struct State {
    pub(crate) stage: Arc<Backstage>,
    pub(crate) config: CacheConfig,
    pub(crate) start: StartingPoint,
    pub(crate) queue: Arc<Queue>,
    pub(crate) store: Store,
    pub(crate) peers: Peers,
    pub(crate) sensors: Sensors,
    pub(crate) power: Mutex<PowerState>,
    pub(crate) book: Mutex<Book>,
    /// Wakes the keeper, and those who wait for it.
    pub(crate) bell: Arc<Bell>,
    /// What callers have asked of the keeper; nothing once it has ended.
    pub(crate) requests: Mutex<Option<Vec<Arc<Request>>>>,
    /// Shaders to store as if they had been used.
    pub(crate) remembered: Mutex<Vec<Arc<Recipe>>>,
    /// How many shaders have been compiled.
    pub(crate) compiles: Arc<AtomicU64>,
    /// The length of the driver's data, as last read or written.
    pub(crate) driver_bytes: AtomicU64,
    closing: AtomicBool,
}

impl State {
    /// `config` is resolved.
    pub(crate) async fn open(config: CacheConfig, gpu: &Gpu) -> Self {
        let (stage, bell) = (Arc::new(Backstage::of(gpu)), Arc::<Bell>::default());
        let start =
            config.profile.unwrap_or_else(|| DeviceProfile::detect(gpu.info())).starting_point(gpu.info());
        stage.assume_multiprocessors(start.multiprocessors);
        let compiles = Arc::<AtomicU64>::default();
        let (count, wake) = (compiles.clone(), bell.clone());
        stage.on_compile(move |_, _| {
            count.fetch_add(1, SeqCst);
            wake.ring();
        });
        let (store, sensors) =
            (Store::open(config.place(), config.cap()).await, Sensors::open(bell.clone()).await);
        let level = config.power_level.unwrap_or(start.power_level);
        let state = Self {
            queue: Queue::new(stage.clone()),
            peers: Peers::new(store.shelf.as_ref(), bell.clone()),
            power: Mutex::new(PowerState { level, sensed: sensors.read(), forced: config.signals }),
            book: Mutex::new(Book::new(gpu.info().name.clone())),
            requests: Mutex::new(Some(Vec::new())),
            remembered: Mutex::default(),
            driver_bytes: AtomicU64::new(0),
            closing: AtomicBool::new(false),
            stage,
            config,
            start,
            store,
            sensors,
            bell,
            compiles,
        };
        state.change_power(|_| {});
        state.open_driver_cache().await;
        state.reload().await;
        state
    }

    /// What a record of `kind` is stored under. Each depends on less than the whole, so as to outlive more changes.
    pub(crate) fn key(&self, kind: StoredKind) -> Key {
        let info = self.stage.info();
        let (adapter, driver) = (format!("{} ({})", info.name, info.backend), &info.driver);
        let program = self.config.program.clone().unwrap_or_else(|| {
            let path = std::env::current_exe().unwrap_or_default();
            path.file_stem().map_or("site".into(), |name| name.to_string_lossy().into())
        });
        // Masking a feature or a limit changes which shaders run, and how fast.
        let can = self.stage.capabilities();
        let features = [
            (can.f16, "f16 "),
            (can.subgroups.is_some(), "subgroups "),
            (can.cooperative_matrix.is_some(), "matrices "),
        ];
        let features: String = features.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect();
        let abilities = format!("{features}{}/{}", can.max_workgroup_threads, can.max_workgroup_bytes);
        let text = match kind {
            StoredKind::Driver => format!("{program:.200}; {adapter}; {driver}"),
            StoredKind::Manifest => format!("{program:.200}; {adapter}; {abilities}"),
            StoredKind::Tuning => format!("{adapter}; {driver}; {abilities}"),
        };
        Key { kind, text }
    }

    #[allow(unsafe_code, reason = "a driver takes its cache on trust")]
    async fn open_driver_cache(&self) {
        let Some(shelf) = self.store.shelf.as_ref().filter(|_| self.stage.has_driver_cache()) else { return };
        if !shelf.is_private() {
            let folder = shelf.location();
            return self
                .store
                .warnings
                .add(format!("the shader cache keeps no driver data in {folder}, which anyone can write"));
        }
        let open = |data: Option<&[u8]>| {
            // SAFETY: these bytes passed the checksum that was made when the driver gave them, under a key that names this
            // adapter and driver, in a folder that other users cannot write.
            unsafe { self.stage.open_driver_cache(data) };
            self.driver_bytes.store(data.map_or(0, <[u8]>::len) as u64, SeqCst);
        };
        if self.store.read(&self.key(StoredKind::Driver), |data| open(Some(data))).await.is_none() {
            open(None);
        }
    }

    /// Takes in the stored tuning results, and starts to compile the stored shaders.
    pub(crate) async fn reload(&self) {
        self.reload_results().await;
        let learned: Learned = self.store.read_json(&self.key(StoredKind::Manifest)).await;
        self.queue.add(&learned.manifest());
    }

    pub(crate) async fn reload_results(&self) {
        let stored: Results = self.store.read_json(&self.key(StoredKind::Tuning)).await;
        self.book.lock().take_in(stored);
    }

    pub(crate) fn conduct(&self) -> Conduct {
        let power = self.power.lock();
        Conduct::new(power.level, &power.signals())
    }

    /// Applies `change`, and what the policy makes of it.
    pub(crate) fn change_power(&self, change: impl FnOnce(&mut PowerState)) {
        let mut power = self.power.lock();
        change(&mut power);
        let conduct = Conduct::new(power.level, &power.signals());
        self.stage.limit_submits(conduct.work_per_submit);
        self.queue.allow(conduct.workers(self.threads()), conduct.defers_warmup);
        self.book.lock().aim_for(self.config.objective.unwrap_or(conduct.objective));
    }

    pub(crate) fn threads(&self) -> usize {
        match self.config.threads {
            Some(Threads::Exactly(count)) => count,
            _ => self.start.compile_threads,
        }
    }

    pub(crate) fn tuning(&self) -> Tuning {
        self.config.tuning.unwrap_or(if self.start.tunes_when_idle { Tuning::Idle } else { Tuning::Manual })
    }

    pub(crate) fn objective(&self) -> Objective {
        self.book.lock().objective()
    }

    pub(crate) fn has_requests(&self) -> bool {
        self.requests.lock().as_ref().is_some_and(|requests| !requests.is_empty())
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.closing.load(SeqCst)
    }

    /// Has the keeper stop tuning, save and end.
    pub(crate) fn close(&self) {
        self.closing.store(true, SeqCst);
        self.bell.ring();
    }
}
