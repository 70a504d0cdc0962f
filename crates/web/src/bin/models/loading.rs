//! Where a model comes from, and the device that it goes to.

use futures_lite::future;
use js_sys::{Array, Function, Promise};
use warpweft_models::{ModelFiles, hub::Hub};
use warpweft_runtime::js::{call, get, object, settled};
use warpweft_tensor::Device;
use warpweft_web::{
    argument::Options,
    arguments,
    failure::{Failure, Result},
    opening::{Opened, Wanted},
};
use wasm_bindgen::{JsCast, JsValue};

pub(crate) enum Source {
    Hub(String),
    Url(String),
    Files(Vec<(String, JsValue)>),
}

arguments! {
    Source: "a name on the hub, a URL object, or an array of files", |value| {
        let url = || get(value, "href").as_string().map(Self::Url);
        value.as_string().map(Self::Hub).or_else(url).or_else(|| value.dyn_ref::<Array>()?.iter().map(named).collect::<Option<_>>().map(Self::Files))
    };
}

/// A file, under its path within the folder that was chosen.
fn named(file: JsValue) -> Option<(String, JsValue)> {
    let within = get(&file, "webkitRelativePath")
        .as_string()
        .and_then(|path| Some(path.split_once('/')?.1.to_owned()));
    Some((within.or_else(|| get(&file, "name").as_string())?, file))
}

/// The options that every model takes.
pub(crate) struct Loading {
    wanted: Wanted,
    hub: Hub,
    on_progress: Option<Function>,
    signal: JsValue,
}

impl Loading {
    pub(crate) fn read(it: &mut Options) -> Result<Self> {
        let hub = it.apply(Hub::new(), "hub", |hub, url: String| hub.endpoint(url))?;
        Ok(Self {
            wanted: Wanted::read(it)?,
            hub,
            on_progress: it.get("onProgress")?,
            signal: it.raw("signal"),
        })
    }

    /// Opens a device and has `load` put the model on it, unless the signal comes first.
    pub(crate) async fn load<T>(
        self,
        source: Source,
        load: impl AsyncFnOnce(&ModelFiles, &Device) -> warpweft_models::Result<T>,
    ) -> Result<(T, Opened)> {
        let Self { wanted, hub, on_progress, signal } = self;
        let aborted = async {
            if !get(&signal, "aborted").is_truthy() {
                let listen = &mut |wake: Function, _| {
                    drop(call(&signal, "addEventListener", ["abort".into(), wake.into()]))
                };
                settled(Ok(Promise::new(listen).into())).await.ok();
            }
            Err(Failure::from_js(get(&signal, "reason")))
        };
        let loaded = async {
            let mut files = match source {
                Source::Hub(name) => hub.open_async(&name).await?,
                Source::Url(url) => ModelFiles::url(&url),
                Source::Files(files) => ModelFiles::blobs(files),
            };
            if let Some(callback) = on_progress {
                files = files.on_progress(move |it| {
                    let [done, total] =
                        [Some(it.done), it.total].map(|bytes| bytes.map(|bytes| bytes as f64).into());
                    // What a progress bar throws is no reason to lose a download.
                    callback
                        .call1(
                            &JsValue::NULL,
                            &object([("file", it.file.into()), ("done", done), ("total", total)]),
                        )
                        .ok();
                });
            }
            let opened = wanted.open().await?;
            Ok((load(&files, &opened.device()).await?, opened))
        };
        future::or(aborted, loaded).await
    }
}

/// What a model tells of its device.
pub(crate) fn describe(opened: &Opened) -> JsValue {
    object([
        ("name", opened.name().into()),
        ("fallback", opened.fallback().into()),
        ("lost", opened.lost().into()),
    ])
}
