//! Every shader variant, through the browser's own compiler, which checks what naga does not.
//!
//! This calls WebGPU directly, because wgpu has no way to wait for a pipeline to be built.

use js_sys::{Array, Date, Function, JSON, Promise, Reflect};
use warpweft_shaders::{Target, Variant};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use crate::Outcome;

/// A software driver takes seconds over a large kernel, so no more are begun after this.
const PIPELINE_MILLISECONDS: f64 = 20_000.0;

fn describe(error: JsValue) -> String {
    format!("{error:?}")
}

fn get(object: &JsValue, name: &str) -> Result<JsValue, String> {
    Reflect::get(object, &name.into()).map_err(describe)
}

/// Calls a method, and waits if it gives a promise.
async fn call(object: &JsValue, method: &str, arguments: &[&JsValue]) -> Result<JsValue, String> {
    let function: Function = get(object, method)?.dyn_into().map_err(describe)?;
    let result = function.apply(object, &arguments.iter().collect::<Array>()).map_err(describe)?;
    JsFuture::from(Promise::resolve(&result)).await.map_err(describe)
}

fn object(fields: &[(&str, &JsValue)]) -> Result<JsValue, String> {
    let object = js_sys::Object::new();
    for &(name, value) in fields {
        Reflect::set(&object, &name.into(), value).map_err(describe)?;
    }
    Ok(object.into())
}

struct Compiler {
    device: JsValue,
    has_f16: bool,
}

impl Compiler {
    /// Fails without subgroups: uniformity matters most in the shaders that use them.
    async fn open() -> Result<Self, String> {
        let adapter =
            call(&get(&get(&js_sys::global(), "navigator")?, "gpu")?, "requestAdapter", &[]).await?;
        let has_f16 = call(&get(&adapter, "features")?, "has", &[&"shader-f16".into()]).await?.is_truthy();
        let features = if has_f16 { r#"["subgroups", "shader-f16"]"# } else { r#"["subgroups"]"# };
        let limit = "maxComputeWorkgroupStorageSize";
        let descriptor = object(&[
            ("requiredFeatures", &JSON::parse(features).map_err(describe)?),
            ("requiredLimits", &object(&[(limit, &get(&get(&adapter, "limits")?, limit)?)])?),
        ])?;
        Ok(Self { device: call(&adapter, "requestDevice", &[&descriptor]).await?, has_f16 })
    }

    /// The variants for browsers that this one has the features for, and then those that it lacks f16 for.
    fn variants(&self) -> (Vec<Variant>, Vec<Variant>) {
        let all = [
            warpweft_kernels::variants(),
            warpweft_primitives::internal::variants(),
            warpweft_expr::internal::variants(),
            warpweft_viz::internal::variants(),
        ];
        let portable = all.into_iter().flatten().filter(|variant| {
            let needs = variant.interface.needs;
            !needs.cooperative_matrix && !needs.f64
        });
        portable.partition(|variant| self.has_f16 || !variant.interface.needs.f16)
    }

    /// A warning is an error too, since it would fill every user's console.
    async fn module(&self, variant: &Variant) -> Result<JsValue, String> {
        let wgsl = variant.wgsl(Target { browser: true, immediates: false });
        call(&self.device, "pushErrorScope", &[&"validation".into()]).await?;
        let module =
            call(&self.device, "createShaderModule", &[&object(&[("code", &wgsl.as_str().into())])?]).await?;
        let error = call(&self.device, "popErrorScope", &[]).await?;
        let messages = Array::from(&get(&call(&module, "getCompilationInfo", &[]).await?, "messages")?);
        if let Some(first) = messages.iter().next().or(error.is_truthy().then_some(error)) {
            let number = get(&first, "lineNum")?.as_f64().unwrap_or_default() as usize;
            let line = wgsl.lines().nth(number.wrapping_sub(1)).unwrap_or_default().trim();
            let text = get(&first, "message")?.as_string().unwrap_or_default();
            return Err(format!("{}: {text}\n{number:>5} | {line}", variant.label));
        }
        Ok(module)
    }
}

pub(crate) async fn every_shader_compiles() -> Outcome {
    let compiler = Compiler::open().await?;
    let (variants, lacking) = compiler.variants();
    let mut errors = Vec::new();
    for variant in &variants {
        errors.extend(compiler.module(variant).await.err());
    }
    assert!(errors.is_empty(), "{} shaders fail:\n{}", errors.len(), errors.join("\n"));
    let with_subgroups = variants.iter().filter(|variant| variant.interface.needs.subgroups).count();
    assert!(with_subgroups > 0);
    let labels: Vec<_> = lacking.iter().map(|variant| &variant.label).collect();
    Ok(format!(
        "{} compiled, {with_subgroups} of them with subgroups; {} not compiled for want of f16 {labels:?}",
        variants.len(),
        lacking.len(),
    ))
}

pub(crate) async fn pipelines_build() -> Outcome {
    let compiler = Compiler::open().await?;
    let (mut variants, _) = compiler.variants();
    // The shortest first, so that the time covers the most.
    variants.sort_by_cached_key(|variant| variant.wgsl(Target::default()).len());
    let (start, mut built) = (Date::now(), 0);
    for variant in variants.iter().take_while(|_| Date::now() - start < PIPELINE_MILLISECONDS) {
        let stage = object(&[("module", &compiler.module(variant).await?)])?;
        let descriptor = object(&[("layout", &"auto".into()), ("compute", &stage)])?;
        let pipeline = call(&compiler.device, "createComputePipelineAsync", &[&descriptor]).await;
        pipeline.map_err(|error| format!("{}: {error}", variant.label))?;
        built += 1;
    }
    assert!(built > 0);
    Ok(format!("{built} of {} built in the time allowed", variants.len()))
}
