//! A device, and what it tells of itself.

use std::time::Duration;

use js_sys::{Array, Promise};
use warpweft_runtime::{Gpu, js::object};
use warpweft_tensor::cache::{CacheConfig, ShaderReport, Stored};
use warpweft_web::{
    argument::Options,
    failure::{Failure, Result, promise},
    opening::{Opened, Wanted},
};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Device {
    opened: Opened,
    pub(crate) inner: warpweft_tensor::Device,
}

#[wasm_bindgen]
pub fn open(options: JsValue) -> Promise {
    promise(|| {
        let (wanted, seed) = Options::read("open", &options, |it| Ok((Wanted::read(it)?, it.get("seed")?)))?;
        Ok(async move {
            let opened = wanted.open().await?;
            let inner = opened.device();
            Ok(Device { opened, inner: seed.map_or(inner.clone(), |seed| inner.with_seed(seed)) })
        })
    })
}

/// As a JavaScript number, where wasm-bindgen would make a `BigInt`.
pub(crate) fn number(count: u64) -> JsValue {
    (count as f64).into()
}

fn milliseconds(time: Duration) -> JsValue {
    (time.as_secs_f64() * 1e3).into()
}

impl Device {
    pub(crate) fn gpu_for(&self, op: &str) -> Result<&Gpu> {
        self.opened.0.as_ref().map_err(|reason| Failure::new(format!("{op} needs a GPU, and {reason}")))
    }
}

#[wasm_bindgen]
impl Device {
    #[wasm_bindgen(getter)]
    pub fn name(&self) -> String {
        self.opened.name()
    }

    #[wasm_bindgen(getter)]
    pub fn fallback(&self) -> Option<String> {
        self.opened.fallback()
    }

    #[wasm_bindgen(getter)]
    pub fn lost(&self) -> Promise {
        self.opened.lost()
    }

    #[wasm_bindgen(getter)]
    pub fn capabilities(&self) -> JsValue {
        let Some(has) = self.opened.gpu().map(Gpu::capabilities) else { return JsValue::UNDEFINED };
        object([
            ("f16", has.f16.into()),
            ("subgroups", has.subgroups.is_some().into()),
            ("timestamps", has.timestamps.into()),
            ("maxBindingBytes", number(has.max_binding_bytes)),
            ("maxWorkgroupBytes", has.max_workgroup_bytes.into()),
            ("maxWorkgroupThreads", has.max_workgroup_threads.into()),
        ])
    }

    pub fn stats(&self) -> JsValue {
        let stats = self.opened.gpu().map(Gpu::stats).unwrap_or_default();
        object([
            ("budgetBytes", number(stats.memory.budget)),
            ("liveBytes", number(stats.memory.live)),
            ("uploadedBytes", number(stats.uploaded)),
            ("downloadedBytes", number(stats.downloaded)),
            ("pipelines", number(stats.pipelines.created)),
            ("dispatches", number(stats.dispatches)),
        ])
    }

    pub fn synchronize(&self) -> Promise {
        let device = self.inner.clone();
        promise(|| Ok(async move { Ok(device.synchronize_async().await.map(|()| JsValue::UNDEFINED)?) }))
    }

    #[wasm_bindgen(js_name = cacheReport)]
    pub fn cache_report(&self) -> Promise {
        let shader = |shader: &ShaderReport| {
            object([
                ("label", shader.label.as_str().into()),
                ("compileMs", shader.compile_time.map(milliseconds).unwrap_or_default()),
                ("hits", number(shader.hits)),
                ("misses", number(shader.misses)),
                ("stalledMs", milliseconds(shader.stalled)),
            ])
        };
        let record = |record: &Stored| {
            object([
                ("kind", format!("{:?}", record.kind).to_lowercase().into()),
                ("bytes", number(record.bytes)),
            ])
        };
        let cache = self.inner.cache();
        promise(|| {
            Ok(async move {
                let Some(cache) = cache else { return Ok(JsValue::UNDEFINED) };
                cache.save_async().await;
                // Where the storage cannot be had, the warnings say so.
                let records =
                    CacheConfig::new().contents_async().await.map(|it| it.records).unwrap_or_default();
                Ok(object([
                    ("shaders", cache.report().shaders.iter().map(shader).collect::<Array>().into()),
                    ("stored", records.iter().map(record).collect::<Array>().into()),
                    ("warnings", cache.warnings().into()),
                ]))
            })
        })
    }
}
