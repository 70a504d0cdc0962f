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

/// Adds our exit handler. The latest runs first, so call this whenever the driver may have added one, as after a compile.
#[allow(unsafe_code, reason = "the standard library has no `atexit`")]
pub(crate) fn get_ahead() {
    // SAFETY: the handler takes nothing, does not unwind, and uses only statics that are never destroyed.
    unsafe { libc::atexit(settle) };
}

/// A driver can still add a handler later, from a thread of its own. But an exit from the main thread drops that thread's
/// values before any handler runs, so the loader gives it one as the program starts.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "nothing else is sure to run on the main thread")]
#[used]
// SAFETY: the section holds functions that the loader calls, and this one needs nothing that is set up for `main`.
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = {
    struct Last;
    impl Drop for Last {
        fn drop(&mut self) {
            settle();
        }
    }
    thread_local!(static LAST: Last = const { Last });
    extern "C" fn start() {
        // SAFETY: this call takes nothing and cannot fail.
        let thread = unsafe { libc::syscall(libc::SYS_gettid) };
        // A library may be loaded by any thread.
        if thread == process::id() as libc::c_long {
            LAST.with(|_| ());
        }
    }
    start
};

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
