//! Turning WGSL into a pipeline. All of the runtime's `unsafe` is in this file.
#![allow(unsafe_code)]

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use web_time::Instant;

use super::Pipeline;
use crate::{Error, Hooks, Recipe, Result, health::Health};

/// Leave to use cooperative matrices, which wgpu still calls experimental.
pub(crate) fn experimental_features() -> wgpu::ExperimentalFeatures {
    // SAFETY: the token only permits requesting such features, and we request one: cooperative matrices. Our
    // shaders use them on workgroup arrays alone, at offsets that their templates fix. `Kernel` refuses them
    // in a caller's WGSL.
    unsafe { wgpu::ExperimentalFeatures::enabled() }
}

pub(super) struct Source {
    pub(super) wgsl: String,
    pub(super) entry: String,
    pub(super) recipe: Recipe,
    /// Whether all of the text comes from our templates.
    pub(super) ours: bool,
}

pub(super) struct Compiler {
    pub(super) health: Arc<Health>,
    pub(super) hooks: Mutex<Option<Arc<dyn Hooks>>>,
    pub(super) time: Mutex<Duration>,
    /// Whether our own shaders keep wgpu's runtime checks too.
    checks: bool,
}

impl Compiler {
    pub(super) fn new(health: Arc<Health>, checks: bool) -> Arc<Self> {
        Arc::new(Self { health, hooks: Mutex::default(), time: Mutex::default(), checks })
    }

    fn create(&self, pipeline: &Pipeline, source: &Source) -> (wgpu::ShaderModule, wgpu::ComputePipeline) {
        let (device, label) = (&self.health.device, Some(&*pipeline.label));
        let trusted = !self.checks && source.ours;
        let descriptor = wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Wgsl(source.wgsl.as_str().into()),
        };
        let module = match trusted {
            // SAFETY: `ours` is set only for the sealed `Shader` trait, where the text is wholly one of our
            // templates. Each bounds its loops by its parameters, guards its divisors, tests every index that
            // comes from data, and writes workgroup memory before reading it. Each launcher checks its
            // parameters against the lengths of its buffers. The test suites run with the checks on as well.
            true => unsafe {
                device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
            },
            false => device.create_shader_module(descriptor),
        };
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline.layout.pipeline),
            module: &module,
            entry_point: Some(&source.entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: !trusted,
            },
            cache: None,
        });
        (module, raw)
    }

    /// Compiles `pipeline` on this thread and settles its verdict.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn compile(&self, pipeline: &Pipeline, source: impl FnOnce() -> Source) {
        let _span = tracing::info_span!("compile", label = &*pipeline.label).entered();
        let work = || {
            let (start, source) = (Instant::now(), source());
            let ((module, raw), report) = self.health.catch(|| self.create(pipeline, &source));
            if let Some(error) = report {
                return Err(pollster::block_on(explain(pipeline, &source, &module, error)));
            }
            self.health.check()?;
            pipeline.raw.get_or_init(|| raw);
            self.report(&source.recipe, start);
            Ok(())
        };
        // Readers wait for the verdict, so even a panic in the compiler must give one.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| {
            Err(Error::Shader {
                label: pipeline.label.to_string(),
                message: "the compiler panicked".into(),
                line: None,
            })
        });
        self.settle(pipeline, outcome);
    }

    /// Hands `pipeline` to the browser, which compiles in the background and gives its verdict later.
    #[cfg(target_family = "wasm")]
    pub(super) fn compile(self: Arc<Self>, pipeline: &Arc<Pipeline>, source: impl FnOnce() -> Source) {
        let _span = tracing::info_span!("compile", label = &*pipeline.label).entered();
        let (start, source, pipeline) = (Instant::now(), source(), pipeline.clone());
        let ((module, raw), report) = self.health.catch(|| self.create(&pipeline, &source));
        pipeline.raw.get_or_init(|| raw);
        wasm_bindgen_futures::spawn_local(async move {
            let outcome = match report.await {
                Some(error) => Err(explain(&pipeline, &source, &module, error).await),
                None => Ok(()),
            };
            self.settle(&pipeline, outcome.inspect(|()| self.report(&source.recipe, start)));
        });
    }

    fn report(&self, recipe: &Recipe, start: Instant) {
        let time = start.elapsed();
        *self.time.lock() += time;
        let hooks = self.hooks.lock().clone();
        hooks.inspect(|hooks| hooks.compiled(recipe, time));
    }

    fn settle(&self, pipeline: &Pipeline, outcome: Result<()>) {
        pipeline.verdict.settle(outcome);
        self.health.wake();
    }
}

/// The compiler's own words, with the line that they are about, or else wgpu's `error`.
async fn explain(
    pipeline: &Pipeline,
    source: &Source,
    module: &wgpu::ShaderModule,
    error: wgpu::Error,
) -> Error {
    let messages = module.get_compilation_info().await.messages;
    let first =
        messages.into_iter().find(|message| message.message_type == wgpu::CompilationMessageType::Error);
    let (message, location) =
        first.map_or_else(|| (error.to_string(), None), |first| (first.message, first.location));
    crate::kernel::shader_error(&pipeline.label, &source.wgsl, &message, location.map(|at| at.line_number))
}
