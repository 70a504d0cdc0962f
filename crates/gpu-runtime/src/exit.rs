//! Keeping other threads out of the driver while the process exits.
//!
//! Closing a device waits for its threads. But one in a `static`, or one at `process::exit`, is never closed, and a driver
//! crashes if its exit handlers run while another thread compiles or submits. Windows ends the other threads first.

use std::{
    cell::Cell,
    process,
    sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst},
    sync::{Arc, Weak},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::health::Health;

/// How long an exit waits for a compile or for the GPU.
const PATIENCE: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_micros(200);

static DEVICES: Mutex<Vec<Weak<Health>>> = Mutex::new(Vec::new());
/// Whether a shader has been compiled since the last wait.
static HAS_COMPILED: AtomicBool = AtomicBool::new(false);

/// The threads that are in the driver.
static INSIDE: AtomicUsize = AtomicUsize::new(0);
static EXITING: AtomicBool = AtomicBool::new(false);
/// The process that those threads are of. A forked child has none of them.
static OWNER: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Whether this thread is counted already, or is the one that exits.
    static PASSES: Cell<bool> = const { Cell::new(false) };
}

/// A thread's stay in the driver, for which an exit waits.
pub(crate) struct Visit(());

impl Visit {
    /// Once another thread has begun to exit, this never returns.
    pub(crate) fn begin() -> Option<Self> {
        if PASSES.replace(true) {
            return None;
        }
        INSIDE.fetch_add(1, SeqCst);
        let visit = Self(());
        if EXITING.load(SeqCst) {
            drop(visit);
            loop {
                thread::park();
            }
        }
        Some(visit)
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        INSIDE.fetch_sub(1, SeqCst);
        PASSES.set(false);
    }
}

/// Has an exit wait for the work on this device.
pub(crate) fn watch(health: &Arc<Health>) {
    let mut devices = DEVICES.lock();
    devices.retain(|device| device.strong_count() > 0);
    devices.push(Arc::downgrade(health));
    drop(devices);
    OWNER.store(process::id(), SeqCst);
    get_ahead();
}

/// Call this after a compile. A driver adds exit handlers as it first needs things, some only when the shader first runs.
pub(crate) fn compiled() {
    get_ahead();
    HAS_COMPILED.store(true, SeqCst);
}

/// Call this after a wait for the GPU.
pub(crate) fn waited() {
    if HAS_COMPILED.load(SeqCst) && HAS_COMPILED.swap(false, SeqCst) {
        get_ahead();
    }
}

/// The latest handler runs first, so ours is added again whenever the driver may have added one.
#[allow(unsafe_code, reason = "the standard library has no `atexit`")]
fn get_ahead() {
    // SAFETY: the handler takes nothing, does not unwind, and uses only statics that are never destroyed.
    unsafe { libc::atexit(settle) };
}

/// Call this on the caller's own thread when a device is opened, or asked for from a helper.
///
/// If that is the main one, its thread-local values are dropped at an exit from it before any handler runs, however late that
/// was added.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the standard library does not tell the main thread")]
pub(crate) fn note_thread() {
    struct Last;
    impl Drop for Last {
        fn drop(&mut self) {
            settle();
        }
    }
    thread_local!(static LAST: Last = const { Last });
    // SAFETY: this call takes nothing and cannot fail.
    if unsafe { libc::syscall(libc::SYS_gettid) } == process::id() as libc::c_long {
        let _is_ending = LAST.try_with(|_| ());
    }
}

/// Waits until no other thread is in the driver and no device has work, since a driver may have threads of its own.
extern "C" fn settle() {
    let own = usize::from(PASSES.get());
    if OWNER.load(SeqCst) != process::id() || EXITING.swap(true, SeqCst) {
        return;
    }
    PASSES.set(true);
    let devices: Vec<Arc<Health>> = DEVICES.lock().iter().filter_map(Weak::upgrade).collect();
    if devices.is_empty() {
        return;
    }
    let drain = move || {
        PASSES.set(true);
        while INSIDE.load(SeqCst) > own {
            thread::sleep(TICK);
        }
        devices.iter().for_each(|device| device.poll(None));
        // Closing one now could wait for a thread that is parked.
        std::mem::forget(devices);
    };
    // On a thread of its own, so that it can be given up on.
    if let Ok(thread) = thread::Builder::new().spawn(drain) {
        let start = Instant::now();
        while !thread.is_finished() && start.elapsed() < PATIENCE {
            thread::sleep(TICK);
        }
    }
}
