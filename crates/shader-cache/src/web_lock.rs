//! Web Locks, which end with the tab that holds them and can be taken from one that is frozen.

use js_sys::Promise;
use warpweft_runtime::js::{call, global, object, settled};
use wasm_bindgen::{JsValue, closure::Closure};

/// The function that releases the lock; `undefined` where there are no locks to be had, and so nothing to wait for.
#[derive(Default)]
pub(crate) struct WebLock(JsValue);

impl WebLock {
    /// Nothing if it is taken.
    pub(crate) async fn if_free(name: &str) -> Option<Self> {
        Self::request(name, "ifAvailable").await
    }

    /// Takes it from whoever has it.
    pub(crate) async fn steal(name: &str) -> Self {
        Self::request(name, "steal").await.unwrap_or_default()
    }

    async fn request(name: &str, option: &str) -> Option<Self> {
        let answer = Promise::new(&mut |answer, fail| {
            // The lock is held until the promise that this returns is resolved.
            let granted = Closure::once_into_js(move |lock: JsValue| {
                Promise::new(&mut |release, _| {
                    let _ = answer.call1(&JsValue::NULL, if lock.is_null() { &lock } else { &release });
                    if lock.is_null() {
                        let _ = release.call0(&JsValue::NULL);
                    }
                })
            });
            let arguments = [name.into(), object([(option, true.into())]), granted];
            let held = settled(call(&global("navigator.locks"), "request", arguments));
            // This fails at once if the request is refused, or later if the lock is stolen.
            wasm_bindgen_futures::spawn_local(async move {
                drop(held.await.map_err(|why| fail.call1(&JsValue::NULL, &why)));
            });
        });
        let release = settled(Ok(answer.into())).await.unwrap_or_default();
        (!release.is_null()).then(|| Self(release))
    }
}

impl Drop for WebLock {
    fn drop(&mut self) {
        let _ = call(&self.0, "call", []);
    }
}
