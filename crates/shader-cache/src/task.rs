//! Background work, written once as futures: on a thread each on native, and on the page's event loop in a browser.

use std::time::Duration;

use event_listener::Event;
use warpweft_runtime::internal::Portable;
use web_time::{Instant, SystemTime, UNIX_EPOCH};

/// The seconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// Work that has been started.
pub(crate) struct Task(#[cfg(not(target_family = "wasm"))] std::thread::JoinHandle<()>);

#[cfg(not(target_family = "wasm"))]
impl Task {
    /// Gives nothing if there is no thread to be had.
    pub(crate) fn spawn<F: Future<Output = ()> + 'static>(
        name: &str,
        work: impl FnOnce() -> F + Portable + 'static,
    ) -> Option<Self> {
        let thread =
            std::thread::Builder::new().name(name.into()).stack_size(warpweft_runtime::internal::DEEP_STACK);
        thread.spawn(|| pollster::block_on(work())).ok().map(Self)
    }

    pub(crate) fn is_over(&self) -> bool {
        self.0.is_finished()
    }

    /// A process that exits with a thread inside the driver can crash, so closing a device waits for them all.
    pub(crate) fn join(self) {
        warpweft_runtime::internal::join(self.0);
    }
}

#[cfg(target_family = "wasm")]
impl Task {
    pub(crate) fn spawn<F: Future<Output = ()> + 'static>(
        _name: &str,
        work: impl FnOnce() -> F + Portable + 'static,
    ) -> Option<Self> {
        wasm_bindgen_futures::spawn_local(work());
        Some(Self())
    }

    pub(crate) fn is_over(&self) -> bool {
        true
    }

    pub(crate) fn join(self) {}
}

/// Tells waiters that what they look at may have changed.
#[derive(Default)]
pub(crate) struct Bell(Event);

impl Bell {
    pub(crate) fn ring(&self) {
        self.0.notify(usize::MAX);
    }

    /// Waits until `ready` gives a value.
    pub(crate) async fn until<T>(&self, mut ready: impl FnMut() -> Option<T>) -> T {
        loop {
            let listener = self.0.listen();
            if let Some(value) = ready() {
                return value;
            }
            listener.await;
        }
    }

    /// Waits until `ready` or for `limit`. On native this blocks, so it is only for a [`Task`].
    pub(crate) async fn pause(&self, limit: Duration, mut ready: impl FnMut() -> bool) {
        let start = Instant::now();
        loop {
            let listener = self.0.listen();
            let Some(left) = limit.checked_sub(start.elapsed()).filter(|_| !ready()) else { return };
            #[cfg(not(target_family = "wasm"))]
            event_listener::Listener::wait_timeout(listener, left);
            #[cfg(target_family = "wasm")]
            within(left, listener).await;
        }
    }
}

/// What `work` gives, unless `limit` passes first.
#[cfg(target_family = "wasm")]
pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    use warpweft_runtime::js;
    let timer = js_sys::Promise::new(&mut |resolve, _| {
        let _ = js::call(
            &js_sys::global(),
            "setTimeout",
            [resolve.into(), (limit.as_millis() as f64 + 1.0).into()],
        );
    });
    futures_lite::future::or(async { Some(work.await) }, async {
        js::settled(Ok(timer.into())).await.ok().and(None)
    })
    .await
}
