//! Compiling through `createComputePipelineAsync`, which wgpu does not offer.
//!
//! A browser makes the plain call wait in its GPU process, and all later work with it. After the async call has made a
//! pipeline of the same source and layout, and while that one is alive, the plain call finds it and returns at once.

use js_sys::{Array, wasm_bindgen::JsValue};

use super::{Signature, Slot, SlotKind, entry::Source};
use crate::{
    health::Health,
    js::{call, object, settled},
};

/// `GPUShaderStage.COMPUTE`.
const COMPUTE: u32 = 4;

/// The browser's pipeline, to be kept until wgpu has made its own; `undefined` if it failed, which wgpu's will explain.
pub(super) async fn compile_async(health: &Health, signature: &Signature, source: &Source) -> JsValue {
    let (promise, report) = health.catch(|| begin(&crate::js::device(&health.device), signature, source));
    let pipeline = settled(promise).await.unwrap_or_default();
    report.await;
    pipeline
}

fn begin(device: &JsValue, signature: &Signature, source: &Source) -> Result<JsValue, JsValue> {
    let entry = |&Slot { binding, kind }: &Slot| {
        let buffer = match kind {
            SlotKind::Read => object([("type", "read-only-storage".into())]),
            SlotKind::Write => object([("type", "storage".into())]),
            SlotKind::Value(bytes) => object([
                ("type", "uniform".into()),
                ("hasDynamicOffset", true.into()),
                ("minBindingSize", bytes.into()),
            ]),
        };
        object([("binding", binding.into()), ("visibility", COMPUTE.into()), ("buffer", buffer)])
    };
    let entries: Array = signature.slots.iter().map(entry).collect();
    let group = call(device, "createBindGroupLayout", [object([("entries", entries.into())])])?;
    let layout =
        call(device, "createPipelineLayout", [object([("bindGroupLayouts", Array::of1(&group).into())])])?;
    let module = call(device, "createShaderModule", [object([("code", source.wgsl.as_str().into())])])?;
    let compute = object([("module", module), ("entryPoint", source.entry_point.as_str().into())]);
    call(device, "createComputePipelineAsync", [object([("layout", layout), ("compute", compute)])])
}
