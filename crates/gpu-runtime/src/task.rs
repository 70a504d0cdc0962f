//! Keeping slow work off executor threads, with no tie to any executor.

/// Runs `work` on a helper thread, so that the calling task's executor stays responsive.
#[cfg(not(target_family = "wasm"))]
pub async fn offload<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let span = tracing::Span::current();
    blocking::unblock(move || span.in_scope(work)).await
}

/// Runs `work` at once: a page has only one thread.
#[cfg(target_family = "wasm")]
pub async fn offload<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Like [`offload`] for futures that on native do their slow work when made or polled, as wgpu's do.
#[cfg(not(target_family = "wasm"))]
pub async fn offload_future<F: Future<Output: Send + 'static>>(
    make: impl FnOnce() -> F + Send + 'static,
) -> F::Output {
    offload(|| pollster::block_on(make())).await
}

/// Runs the future that `make` gives.
#[cfg(target_family = "wasm")]
pub async fn offload_future<F: Future>(make: impl FnOnce() -> F) -> F::Output {
    make().await
}

/// The stack of a thread that compiles shaders, which recurses deeply. Only the part that is used takes memory.
#[cfg(not(target_family = "wasm"))]
pub const DEEP_STACK: usize = 64 << 20;

/// Runs `work` with a [`DEEP_STACK`], or on this thread if no other can be had.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn on_deep_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(DEEP_STACK).spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}

#[cfg(target_family = "wasm")]
pub(crate) fn on_deep_stack<T>(work: impl Fn() -> T) -> T {
    work()
}

/// Who drives the device while a caller waits for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// The calling thread, which saves two thread switches.
    #[cfg(not(target_family = "wasm"))]
    Blocking,
    /// The device's polling thread, or the browser.
    Async,
}

/// Joins `thread`, unless that is the caller: the last handle to a device may be dropped anywhere.
#[cfg(not(target_family = "wasm"))]
pub fn join(thread: std::thread::JoinHandle<()>) {
    if thread.thread().id() != std::thread::current().id() {
        // A panic there has been printed, and there is nobody left to hand it to.
        let _ = thread.join();
    }
}
