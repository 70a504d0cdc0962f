//! Turning WGSL into a pipeline. All that the runtime does unchecked is in this file.
#![allow(unsafe_code)]

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use web_time::Instant;

use super::{Pipeline, entry::Source};
use crate::{Error, Result, health::Health, recipe::Recipe};

type Observer = Arc<dyn Fn(&Recipe, Duration) + Send + Sync>;

/// Leave to use cooperative matrices, which wgpu still calls experimental.
pub(crate) fn experimental_features() -> wgpu::ExperimentalFeatures {
    // SAFETY: the token only permits requesting such features, and we request one: cooperative matrices. Our
    // shaders use them on workgroup arrays alone, at offsets that their templates fix. `Kernel` refuses them
    // in a caller's WGSL.
    unsafe { wgpu::ExperimentalFeatures::enabled() }
}

pub(crate) struct Compiler {
    pub(super) health: Arc<Health>,
    pub(crate) observers: Mutex<Vec<Observer>>,
    /// The compiles under way that the program may be waiting for.
    #[cfg(not(target_family = "wasm"))]
    pub(super) demanded: std::sync::atomic::AtomicUsize,
    driver_cache: OnceLock<wgpu::PipelineCache>,
    /// Whether our own shaders keep wgpu's runtime checks too.
    checks: bool,
}

impl Compiler {
    pub(super) fn new(health: Arc<Health>, checks: bool) -> Arc<Self> {
        Arc::new(Self {
            health,
            observers: Mutex::default(),
            #[cfg(not(target_family = "wasm"))]
            demanded: Default::default(),
            driver_cache: OnceLock::new(),
            checks,
        })
    }

    /// # Safety
    /// `data` is what [`Self::driver_cache`] once gave.
    pub(crate) unsafe fn open_driver_cache(&self, data: Option<&[u8]>) {
        let descriptor = wgpu::PipelineCacheDescriptor { label: Some("warpweft"), data, fallback: true };
        // SAFETY: the caller vouches for the bytes, and wgpu turns away those of another adapter or driver.
        let (cache, _report) =
            self.health.catch(|| unsafe { self.health.device.create_pipeline_cache(&descriptor) });
        // A cache that the driver refused would spoil every pipeline made with it.
        #[cfg(not(target_family = "wasm"))]
        if _report.is_some() {
            return;
        }
        self.driver_cache.get_or_init(|| cache);
    }

    pub(crate) fn driver_cache(&self) -> Option<Vec<u8>> {
        self.health.catch(|| self.driver_cache.get()?.get_data()).0
    }

    fn for_wgpu<'a>(&self, source: &'a Source) -> wgpu::ShaderSource<'a> {
        #[cfg(not(target_family = "wasm"))]
        if source.ours
            && let Some(module) = super::barriers::mended(&source.wgsl)
            && self.health.device.adapter_info().backend == wgpu::Backend::Vulkan
        {
            return wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module));
        }
        wgpu::ShaderSource::Wgsl(source.wgsl.as_str().into())
    }

    fn create(&self, pipeline: &Pipeline, source: &Source) -> (wgpu::ShaderModule, wgpu::ComputePipeline) {
        let (device, label) = (&self.health.device, Some(&*pipeline.label));
        let trusted = !self.checks && source.ours;
        let descriptor = wgpu::ShaderModuleDescriptor { label, source: self.for_wgpu(source) };
        let module = match trusted {
            // SAFETY: `ours` is set only for the sealed `Shader` trait, where the text is wholly one of our
            // templates. Each bounds its loops by its parameters, guards its divisors, tests every index that
            // comes from data, and writes workgroup memory before reading it. Each launcher checks its
            // parameters against the lengths of its buffers, and a variant that came from a stored key gets work only if a
            // launcher asks for that key. The test suites run with the checks on as well.
            true => unsafe {
                device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
            },
            false => device.create_shader_module(descriptor),
        };
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline.layout.pipeline),
            module: &module,
            entry_point: Some(&source.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: !trusted,
            },
            cache: self.driver_cache.get(),
        });
        (module, raw)
    }

    /// Compiles `pipeline` on this thread and settles its verdict.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn compile(&self, pipeline: &Pipeline, render: &super::entry::Render) {
        let _span = tracing::info_span!("compile", label = &*pipeline.label).entered();
        let work = || {
            let (start, source) = (Instant::now(), render());
            let ((module, raw), report) = self.health.catch(|| self.create(pipeline, &source));
            #[cfg(unix)]
            crate::exit::get_ahead();
            if let Some(error) = report {
                return Err(pollster::block_on(explain(pipeline, &source, &module, error)));
            }
            self.health.check()?;
            pipeline.raw.get_or_init(|| raw);
            self.report(pipeline, start);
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

    /// Hands `pipeline` to the browser, which compiles in the background and gives its verdict later. `warm` is when
    /// the async call began on the same source, and what it made.
    #[cfg(target_family = "wasm")]
    pub(super) fn compile(
        self: Arc<Self>,
        pipeline: Arc<Pipeline>,
        source: Source,
        warm: Option<(Instant, js_sys::wasm_bindgen::JsValue)>,
    ) {
        let _span = tracing::info_span!("compile", label = &*pipeline.label).entered();
        let start = Instant::now();
        let ((module, raw), report) = self.health.catch(|| self.create(&pipeline, &source));
        pipeline.raw.get_or_init(|| raw);
        wasm_bindgen_futures::spawn_local(async move {
            let outcome = match report.await {
                Some(error) => Err(explain(&pipeline, &source, &module, error).await),
                None => Ok(()),
            };
            if warm.is_none() {
                // The page went on, but the browser held all work on the device back until now.
                pipeline.stalled(start.elapsed());
            }
            let start = warm.as_ref().map_or(start, |(start, _)| *start);
            self.settle(&pipeline, outcome.inspect(|()| self.report(&pipeline, start)));
        });
    }

    fn report(&self, pipeline: &Pipeline, start: Instant) {
        let time = *pipeline.counts.compile_time.get_or_init(|| start.elapsed());
        let observers = self.observers.lock().clone();
        observers.iter().for_each(|observer| observer(&pipeline.recipe, time));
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
