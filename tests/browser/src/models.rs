//! A language model, from each kind of source that a page has.

use serde_json::Value;
use warpweft_models::{
    LanguageModel, ModelFiles,
    hub::Hub,
    llama::{Decoder, Llama, Options},
};
use warpweft_runtime::js::{call, get, global, settled};
use warpweft_tensor::{Device, KvFormat};
use wasm_bindgen::JsValue;

use crate::Outcome;

/// Checks the logits after the fixture's first 27 tokens against transformers'.
async fn check(files: &ModelFiles, device: &Device) -> Outcome {
    let fixture: Value =
        serde_json::from_str(include_str!("../../../crates/models/tests/fixtures/language.json"))?;
    let ids: Vec<u32> = serde_json::from_value(fixture["inputs"]["ids"].clone())?;
    let wanted: Vec<f32> = serde_json::from_value(fixture["mixed"]["logits"][2].clone())?;
    let llama = Llama::load_async(files, device, &Options::new().cache(KvFormat::F32)).await?;
    let found = Decoder::new(&llama)?.logits_async(&ids[..27]).await?;
    assert!(
        found.iter().step_by(11).zip(wanted).all(|(a, b)| (a - b).abs() < 1e-4),
        "from {files}: {found:?}"
    );
    Ok(String::new())
}

pub(crate) async fn a_gguf_loads_from_a_url_a_blob_and_the_hub() -> Outcome {
    let (cpu, page, text) = (&Device::cpu(), js_sys::global(), |error: JsValue| format!("{error:?}"));
    check(&ModelFiles::url("llama.gguf?download=true"), &crate::gpu().await?).await?;

    let response = settled(call(&page, "fetch", ["llama.gguf".into()])).await.map_err(text)?;
    let blob =
        ModelFiles::blobs([("mine.gguf".into(), settled(call(&response, "blob", [])).await.map_err(text)?)]);
    check(&blob, cpu).await?;
    let mut chat = LanguageModel::load_async(&blob, cpu, &Options::new()).await?.conversation()?;
    assert!(chat.say("Hello")?.next_async().await.transpose()?.is_some());

    let hub = Hub::new().endpoint(global("location.origin").as_string().unwrap_or_default());
    check(&hub.open_async("owner/model/llama.gguf").await?, cpu).await?;
    let fetch = get(&page, "fetch");
    let set = |value: &JsValue| js_sys::Reflect::set(&page, &"fetch".into(), value).map_err(text);
    set(&js_sys::Function::new_no_args("return Promise.reject(new Error('offline'))"))?;
    let cached = async { check(&hub.open_async("owner/model/llama.gguf").await?, cpu).await }.await;
    let other = hub.open_async("owner/other").await;
    set(&fetch)?;
    assert!(other.is_err_and(|error| error.to_string().contains("offline")));
    cached
}
