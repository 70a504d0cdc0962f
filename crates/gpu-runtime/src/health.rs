//! Device loss, wgpu's error scopes, and waiting.
//!
//! Every wait on a device goes through [`Health::until`], so that losing the device ends all of them.

use std::sync::{Arc, OnceLock};

use event_listener::Event;

use crate::{Error, Result, turnstile::LastHandle};

/// What wgpu reports of some work: known at once on native, and later in a browser.
#[cfg(not(target_family = "wasm"))]
pub(crate) type Report = Option<wgpu::Error>;
#[cfg(target_family = "wasm")]
pub(crate) type Report = std::pin::Pin<Box<dyn Future<Output = Option<wgpu::Error>>>>;

pub(crate) struct Health {
    pub(crate) device: wgpu::Device,
    loss: OnceLock<Error>,
    progress: Event,
    /// Error scopes that the browser has yet to answer.
    #[cfg(target_family = "wasm")]
    open_scopes: std::cell::RefCell<std::collections::BTreeSet<u64>>,
    #[cfg(target_family = "wasm")]
    next_scope: std::cell::Cell<u64>,
    _last: LastHandle,
}

impl Health {
    #[cfg_attr(not(unix), allow(clippy::let_and_return, reason = "only Unix has more to do"))]
    pub(crate) fn new(device: wgpu::Device) -> Arc<Self> {
        let health = Arc::new(Self {
            _last: LastHandle::new(&device),
            device,
            loss: OnceLock::new(),
            progress: Event::new(),
            #[cfg(target_family = "wasm")]
            open_scopes: Default::default(),
            #[cfg(target_family = "wasm")]
            next_scope: Default::default(),
        });
        #[cfg(unix)]
        crate::exit::watch(&health);
        health
    }

    /// Takes the device's loss callback. Only for a device that we opened: a caller's handlers stay theirs.
    pub(crate) fn watch(self: &Arc<Self>) {
        let health = Carried::new(Arc::downgrade(self));
        self.device.set_device_lost_callback(move |reason, message| {
            if let Some(health) = health.get().upgrade() {
                health.lose(if message.is_empty() { format!("{reason:?}").to_lowercase() } else { message });
            }
        });
    }

    /// Marks the device lost, keeping the first reason given, and returns the error that says so.
    pub(crate) fn lose(&self, reason: impl Into<String>) -> Error {
        let error = self.loss.get_or_init(|| Error::DeviceLost(reason.into())).clone();
        self.wake();
        error
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.loss.get().cloned().map_or(Ok(()), Err)
    }

    /// Has every waiter look at its condition again.
    pub(crate) fn wake(&self) {
        self.progress.notify(usize::MAX);
    }

    /// Waits until `ready` gives a value. Whoever changes what it looks at calls [`Self::wake`].
    pub(crate) async fn until<T>(&self, mut ready: impl FnMut() -> Option<T>) -> Result<T> {
        let mut listener = None;
        loop {
            self.check()?;
            if let Some(value) = ready() {
                return Ok(value);
            }
            // Listen, look once more, and only then sleep, so that no wake-up is missed.
            match listener.take() {
                None => listener = Some(self.progress.listen()),
                Some(listener) => listener.await,
            }
        }
    }

    /// Runs `work` and catches what wgpu reports of it, which would otherwise panic or reach the
    /// handler of whoever owns the device.
    pub(crate) fn catch<T>(&self, work: impl FnOnce() -> T) -> (T, Report) {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        #[cfg(unix)]
        let _visit = crate::exit::Visit::begin();
        let [first, second, third] =
            [Validation, Internal, OutOfMemory].map(|kind| self.device.push_error_scope(kind));
        let value = work();
        let (third, second, first) = (third.pop(), second.pop(), first.pop());
        let report = async { third.await.or(second.await).or(first.await) };
        #[cfg(not(target_family = "wasm"))]
        return (value, pollster::block_on(report));
        #[cfg(target_family = "wasm")]
        return (value, Box::pin(report));
    }

    /// Runs `work`, which our own checks should have made valid. If wgpu disagrees it drops work of unknown
    /// owners, so that no later result could be trusted, and the device counts as lost.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn guard<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> Result<T> {
        let (value, report) = self.catch(work);
        if let Some(error) = report {
            self.lose(error.to_string());
        }
        self.check().map(|()| value)
    }

    /// A browser answers later, so reads wait for [`Self::scopes_answered`].
    #[cfg(target_family = "wasm")]
    pub(crate) fn guard<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> Result<T> {
        let (value, report) = self.catch(work);
        let (health, scope) = (self.clone(), self.next_scope.replace(self.next_scope.get() + 1));
        self.open_scopes.borrow_mut().insert(scope);
        wasm_bindgen_futures::spawn_local(async move {
            if let Some(error) = report.await {
                health.lose(error.to_string());
            }
            health.open_scopes.borrow_mut().remove(&scope);
            health.wake();
        });
        self.check().map(|()| value)
    }

    /// Waits until wgpu has passed everything guarded so far.
    pub(crate) async fn scopes_answered(&self) -> Result<()> {
        #[cfg(target_family = "wasm")]
        {
            let end = self.next_scope.get();
            self.until(|| self.open_scopes.borrow().range(..end).next().is_none().then_some(())).await?;
        }
        self.check()
    }

    /// Blocks until `submission` is done, or else everything submitted, and runs the callbacks that are due.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn poll(&self, submission: Option<wgpu::SubmissionIndex>) {
        #[cfg(unix)]
        let _visit = crate::exit::Visit::begin();
        let wait = wgpu::PollType::Wait { submission_index: submission, timeout: None };
        // wgpu panics when the driver reports a lost device here.
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.device.poll(wait))) {
            Ok(Ok(_)) => {}
            Ok(Err(error)) => drop(self.lose(error.to_string())),
            Err(_) => drop(self.lose("the driver failed while it was waited for")),
        }
    }
}

/// Carries a value into a wgpu callback that demands `Send` even in a browser, where our types are not.
pub(crate) struct Carried<T>(
    #[cfg(not(target_family = "wasm"))] T,
    #[cfg(target_family = "wasm")] send_wrapper::SendWrapper<T>,
);

impl<T> Carried<T> {
    pub(crate) fn new(value: T) -> Self {
        #[cfg(target_family = "wasm")]
        let value = send_wrapper::SendWrapper::new(value);
        Self(value)
    }

    pub(crate) fn get(&self) -> &T {
        &self.0
    }
}
