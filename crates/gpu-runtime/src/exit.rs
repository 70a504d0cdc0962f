//! Keeping other threads out of the driver while the process exits.
//!
//! Closing a device waits for its threads. But one in a `static`, or one at `process::exit`, is never closed, and a driver
//! crashes if its exit handlers run while another thread compiles or submits. Windows ends the other threads first.

use std::{
    cell::Cell,
    process,
    sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

/// How long an exit waits for a compile or for the GPU.
const PATIENCE: Duration = Duration::from_secs(10);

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

/// Call this whenever the driver may have added exit handlers: after opening a device, and after a compile. The latest
/// handler runs first, and so ours is added again, though ever more rarely.
#[allow(unsafe_code, reason = "the standard library has no `atexit`")]
pub(crate) fn get_ahead() {
    static CALLS: AtomicUsize = AtomicUsize::new(1);
    if CALLS.fetch_add(1, SeqCst).is_power_of_two() {
        OWNER.store(process::id(), SeqCst);
        // SAFETY: the handler takes nothing, does not unwind, and uses only statics that are never destroyed.
        unsafe { libc::atexit(wait_for_visits) };
    }
}

extern "C" fn wait_for_visits() {
    let own = usize::from(PASSES.replace(true));
    if OWNER.load(SeqCst) == process::id() && !EXITING.swap(true, SeqCst) {
        let start = Instant::now();
        while INSIDE.load(SeqCst) > own && start.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
