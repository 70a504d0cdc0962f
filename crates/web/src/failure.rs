//! Errors and promises, as JavaScript sees them.

use js_sys::{Promise, Reflect};
use warpweft_runtime::js::{call, get, global};
use wasm_bindgen::JsValue;

/// What a function of the package gives.
pub type Result<T> = std::result::Result<T, Failure>;

/// An `Error` to throw or to reject with.
#[derive(Debug)]
pub struct Failure(JsValue);

impl Failure {
    /// One that is named `WarpweftError`.
    pub fn new(message: impl ToString) -> Self {
        Self(js_sys::Error::new(&message.to_string()).into()).with("name", "WarpweftError")
    }

    /// JavaScript's own, passed on as it is.
    pub fn from_js(error: JsValue) -> Self {
        Self(error)
    }

    /// One for what JavaScript threw during `what`.
    pub fn thrown(what: &str, error: &JsValue) -> Self {
        let reason = get(error, "message").as_string().or_else(|| error.as_string()).unwrap_or_default();
        Self::new(format!("{what}: {reason}")).with("cause", error)
    }

    fn with(self, key: &str, value: impl Into<JsValue>) -> Self {
        Reflect::set(&self.0, &key.into(), &value.into()).expect("an error takes any field");
        self
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// What came of parsing `text`. A fault in it becomes a `FormulaError`, whose span counts as JavaScript's strings do.
///
/// # Errors
/// That of `outcome`.
pub fn parsed<T>(text: &str, outcome: warpweft_expr::Result<T>) -> Result<T> {
    outcome.map_err(|error| {
        let Some(diagnostic) = error.diagnostic() else { return error.into() };
        let index = |byte: usize| text[..text.floor_char_boundary(byte)].encode_utf16().count();
        Failure::new(&error)
            .with("name", "FormulaError")
            .with("reason", &diagnostic.message)
            .with("start", index(diagnostic.span.start))
            .with("end", index(diagnostic.span.end))
    })
}

/// Runs `begin` now, while its arguments are as the caller gave them, and then the future that it gives. A failure of either
/// rejects the promise.
pub fn promise<T: Into<JsValue>, F: Future<Output = Result<T>> + 'static>(
    begin: impl FnOnce() -> Result<F>,
) -> Promise {
    let begun = begin();
    wasm_bindgen_futures::future_to_promise(async move { Ok(begun?.await?.into()) })
}

/// Has a panic print its message, where the browser would say only `unreachable`.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        drop(call(&global("console"), "error", [panic.to_string().into()]))
    }));
}

/// Lets the page paint and take input.
pub async fn pause() {
    let timer = Promise::new(&mut |wake, _| drop(call(&js_sys::global(), "setTimeout", [wake.into()])));
    wasm_bindgen_futures::JsFuture::from(timer).await.ok();
}
