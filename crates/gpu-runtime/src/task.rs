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

/// Like [`offload`] for wgpu's futures, which on native do their slow work when made or first polled.
#[cfg(not(target_family = "wasm"))]
pub(crate) async fn offload_future<F: Future<Output: Send + 'static>>(
    make: impl FnOnce() -> F + Send + 'static,
) -> F::Output {
    offload(|| pollster::block_on(make())).await
}

#[cfg(target_family = "wasm")]
pub(crate) async fn offload_future<F: Future>(make: impl FnOnce() -> F) -> F::Output {
    make().await
}

/// Who drives the device while a caller waits for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    /// The calling thread, which saves two thread switches.
    #[cfg(not(target_family = "wasm"))]
    Blocking,
    /// The device's polling thread, or the browser.
    Async,
}

/// Joins `thread`, unless that is the caller: the last handle to a device may be dropped anywhere.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn join(thread: std::thread::JoinHandle<()>) {
    if thread.thread().id() != std::thread::current().id() {
        // A panic there has been printed, and there is nobody left to hand it to.
        let _ = thread.join();
    }
}
