//! The shader cache's paths that differ in a browser: async compiles, IndexedDB, power signals and `fetch`.

use std::time::Duration;

use warpweft_runtime::{Buffer, Gpu, GpuConfig, Kernel, js};
use warpweft_shader_cache::{
    CacheConfig, DeviceProfile, DryRun, Error, Refusal, ShaderCache, Signals, Strain, Trust, Tuning,
};
use warpweft_tensor::{Device, Tensor};
use wasm_bindgen::JsValue;

use crate::Outcome;

pub(crate) type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Runs a script, and waits for the promise that it may give.
pub(crate) async fn script(source: &str) -> Fallible<JsValue> {
    Ok(js::settled(js_sys::eval(source)).await.map_err(|error| format!("{error:?}"))?)
}

pub(crate) async fn eventually(what: &str, mut is_so: impl FnMut() -> bool) -> Fallible {
    let start = js_sys::Date::now();
    while !is_so() {
        if js_sys::Date::now() - start > Duration::from_secs(120).as_millis() as f64 {
            return Err(format!("waited in vain until {what}").into());
        }
        script("new Promise((resolve) => setTimeout(resolve, 20))").await?;
    }
    Ok(())
}

/// A device whose cache is in `database`, and which the machine's load does not slow down.
pub(crate) async fn open(database: &str) -> Fallible<ShaderCache> {
    let config = CacheConfig::new().database(database).signals(Signals::default()).tuning(Tuning::Manual);
    Ok(config.open_async(GpuConfig::new()).await?)
}

/// Runs a kernel of this label and number, and checks its result.
pub(crate) async fn store(gpu: &Gpu, label: &str, number: u32) -> Fallible {
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
         @compute @workgroup_size(1) fn main() {{ out[0] = {number}u; }}"
    );
    let out = Buffer::<u32>::zeros(1)?;
    Kernel::new_async(gpu, label, &source).await?.threads(1).bind("out", &out).run()?;
    assert_eq!(out.to_vec_async().await?, [number]);
    Ok(())
}

pub(crate) fn has_compiled(cache: &ShaderCache, label: &str) -> bool {
    cache.report().shaders.iter().any(|shader| shader.label == label && shader.compile_time.is_some())
}

/// Logs each pipeline call of the page.
const WATCH_PIPELINES: &str = "
    globalThis.calls = [];
    for (const name of ['createComputePipeline', 'createComputePipelineAsync']) {
        const original = GPUDevice.prototype[name];
        GPUDevice.prototype[name] = function (descriptor) {
            calls.push(name);
            const made = original.call(this, descriptor);
            made.then?.(() => { globalThis.resolved = Date.now(); });
            return made;
        };
    }";

pub(crate) async fn precompiling_goes_through_the_async_call() -> Outcome {
    let workload = async |gpu: &Gpu| {
        let ones = Tensor::from_vec(vec![1f32; 40 * 24], [40, 24], &Device::from(gpu.clone()))?;
        ones.matmul(&ones.t()?)?.sqrt()?.square()?.round()?.sum([0, 1])?.to_scalar_async::<f32>().await
    };
    let cache = open("async").await?;
    let dry = DryRun::new(cache.gpu());
    workload(dry.gpu()).await?;
    script(WATCH_PIPELINES).await?;
    let progress = cache.precompile(&dry.manifest()).wait_async().await?;
    let after_async = script("Date.now() - resolved").await?.as_f64().unwrap_or(f64::NAN);
    let calls =
        async || script("calls.splice(0).join(' ')").await.map(|calls| calls.as_string().unwrap_or_default());
    let ahead = calls().await?;
    assert!(
        progress.compiled == progress.total && ahead.starts_with("createComputePipelineAsync"),
        "{progress:?}"
    );
    assert_eq!(ahead.matches("Async").count(), progress.total);

    let start = js_sys::Date::now();
    assert_eq!(workload(cache.gpu()).await?, 40.0 * 40.0 * 24.0);
    let (first_run, report) = (js_sys::Date::now() - start, cache.report());
    assert_eq!((calls().await?, report.misses(), report.stalled()), (String::new(), 0, Duration::ZERO));
    Ok(format!(
        "{} shaders in {:.0?}, of which {after_async} ms after the last async call; a first run of {first_run} ms",
        progress.total,
        report.compile_time()
    ))
}

/// Flips a bit in every record of the database `kept`.
const DAMAGE: &str = "new Promise((resolve) => {
    indexedDB.open('kept').onsuccess = ({ target: { result: database } }) => {
        const records = database.transaction('records', 'readwrite').objectStore('records');
        records.getAll().onsuccess = ({ target: { result } }) => result.forEach((record) => {
            record.bytes[record.bytes.length - 3] ^= 1;
            records.put(record);
        });
        records.transaction.oncomplete = () => resolve(database.close());
    };
})";

pub(crate) async fn indexed_db_keeps_shaders_and_survives_damage() -> Outcome {
    let first = open("kept").await?;
    store(first.gpu(), "kept", 1).await?;
    drop(first);
    let config = || CacheConfig::new().database("kept");
    while config().contents_async().await?.records.is_empty() {}

    let second = open("kept").await?;
    eventually("the stored shader is compiled", || has_compiled(&second, "kept")).await?;
    assert_eq!((second.report().misses(), second.warnings()), (0, vec![]));
    drop(second);

    script(DAMAGE).await?;
    let third = open("kept").await?;
    store(third.gpu(), "kept", 1).await?;
    third.save_async().await;
    assert!(
        matches!(&third.warnings()[..], [warning] if warning.contains("damaged")),
        "{:?}",
        third.warnings()
    );
    assert_eq!(config().contents_async().await?.records[0].problem, None);
    config().clear_async().await?;
    assert!(config().contents_async().await?.records.is_empty());

    let cramped = config().max_bytes(10).open_async(GpuConfig::new()).await?;
    store(cramped.gpu(), "kept", 2).await?;
    cramped.save_async().await;
    assert!(cramped.warnings()[0].contains("cap"));
    Ok(String::new())
}

/// A battery, a source of pressure and a visibility that the test can set.
const STAND_INS: &str = "
    globalThis.real = globalThis.PressureObserver;
    globalThis.PressureObserver = class { constructor(tell) { globalThis.tell = tell; } async observe() {} disconnect() {} };
    navigator.getBattery = async () => ({ charging: false, level: 0.6 });
    globalThis.hide = (value) => {
        Object.defineProperty(document, 'hidden', { value, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
    };
    hide(false);";

pub(crate) async fn the_power_policy_reads_the_browsers_signals() -> Outcome {
    let unforced = || CacheConfig::new().persistent(false).open_async(GpuConfig::new());
    let real = unforced().await?;
    let (info, signals) = (real.gpu().info().clone(), real.signals());
    assert!(info.name.contains("swiftshader") && info.driver.contains("Chrome/"), "{info:?}");
    assert_eq!(real.starting_point().profile, DeviceProfile::Software);

    script(STAND_INS).await?;
    let cache = unforced().await?;
    assert_eq!(
        (cache.signals().battery, cache.conduct().level, cache.conduct().defers_warmup),
        (Some(60), 3, false)
    );
    script("hide(true)").await?;
    eventually("hiding defers the warm-up", || cache.conduct().defers_warmup).await?;
    script("tell([{ state: 'fair' }, { state: 'critical' }])").await?;
    eventually("pressure lowers the level", || cache.conduct().level == 1).await?;
    assert_eq!(cache.signals().pressure, Some(Strain::Critical));
    script("delete document.hidden; delete navigator.getBattery; globalThis.PressureObserver = real;")
        .await?;
    Ok(format!("{signals:?}"))
}

pub(crate) async fn a_bundle_comes_from_the_trusted_origin_alone() -> Outcome {
    let text = async |source| script(source).await.map(|value| value.as_string().unwrap_or_default());
    let (own, other) =
        (text("location.origin").await?, text("new URLSearchParams(location.search).get('other')").await?);
    assert_ne!(own, other);
    let key = "ed25519:d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a".parse()?;
    let (trust, url) = (Trust::new().key(key).origin(&other)?, format!("{other}/bundle.bin"));

    let cache = open("bundle").await?;
    assert_eq!(cache.install(&trust.fetch_async(&url).await?).wait_async().await?.compiled, 2);
    store(cache.gpu(), "1", 1).await?;
    assert_eq!(cache.report().misses(), 0);

    let refusals = [
        (trust.clone(), format!("{own}/bundle.bin"), Refusal::Origin),
        (trust.clone(), format!("{other}/altered.bin"), Refusal::Altered),
        (trust.max_bytes(100), url.clone(), Refusal::Oversized),
        (Trust::new().origin(&other)?, url, Refusal::UnknownKey),
    ];
    for (trust, url, expected) in refusals {
        let outcome = trust.fetch_async(&url).await;
        assert!(matches!(outcome, Err(Error::Refused { rule: why, .. }) if why == expected), "{outcome:?}");
    }
    Ok(String::new())
}
