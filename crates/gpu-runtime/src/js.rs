//! Reaching JavaScript by name. What a browser lacks is then `undefined` or an `Err`, and never an exception.

use js_sys::{
    Array, Function, Object, Promise, Reflect,
    wasm_bindgen::{JsCast, JsValue},
};
use wasm_bindgen_futures::JsFuture;

/// The value at a dotted `path` from `from`, or `undefined`.
pub fn get(from: &JsValue, path: &str) -> JsValue {
    path.split('.').try_fold(from.clone(), |at, key| Reflect::get(&at, &key.into())).unwrap_or_default()
}

/// The value at a dotted `path` from the global object, or `undefined`.
pub fn global(path: &str) -> JsValue {
    get(&js_sys::global(), path)
}

/// Calls a method.
///
/// # Errors
/// What it throws, or that there is none.
pub fn call<const N: usize>(on: &JsValue, method: &str, arguments: [JsValue; N]) -> Result<JsValue, JsValue> {
    let function: Function =
        get(on, method).dyn_into().map_err(|_| format!("this browser has no `{method}`"))?;
    function.apply(on, &Array::from_iter(arguments))
}

/// An object with these fields.
pub fn object<const N: usize>(fields: [(&str, JsValue); N]) -> JsValue {
    let object = Object::new();
    for (key, value) in fields {
        Reflect::set(&object, &key.into(), &value).expect("a new object takes any field");
    }
    object.into()
}

/// What the promise that a call gave comes to.
///
/// # Errors
/// The call's, or the promise's.
pub async fn settled(promise: Result<JsValue, JsValue>) -> Result<JsValue, JsValue> {
    JsFuture::from(Promise::resolve(&promise?)).await
}

/// The browser's own object for `device`.
pub(crate) fn device(_device: &wgpu::Device) -> JsValue {
    #[cfg(feature = "webgpu")]
    if let Some(device) = _device.as_webgpu() {
        return JsValue::from(device);
    }
    JsValue::UNDEFINED
}
