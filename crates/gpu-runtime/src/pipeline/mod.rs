//! Pipelines: finding them by key, and compiling the missing ones in the background.

mod compile;
mod layout;
#[cfg(not(target_family = "wasm"))]
mod workers;

use std::{
    any::Any,
    hash::BuildHasher,
    sync::{Arc, OnceLock},
};

pub(crate) use compile::experimental_features;
use compile::{Compiler, Source};
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
pub(crate) use layout::{Layout, Signature, Slot, SlotKind};
use parking_lot::Mutex;
use warpweft_shaders::{Shader, Target, assemble};

use crate::{Capabilities, Error, Hooks, PipelineStats, Recipe, Result, fault::Verdict, health::Health};

/// A compute pipeline that may still be compiling. Its layout is known at once, so work can be recorded with it.
pub(crate) struct Pipeline {
    pub(crate) label: Arc<str>,
    pub(crate) layout: Arc<Layout>,
    /// In once the compiler is done; `raw` is set before a good one.
    pub(crate) verdict: Arc<Verdict>,
    pub(crate) raw: OnceLock<wgpu::ComputePipeline>,
}

type Key = Box<dyn Any + Send + Sync>;

#[derive(Default)]
struct Table {
    entries: HashTable<(u64, Key, Arc<Pipeline>)>,
    layouts: HashMap<Signature, Arc<Layout>>,
    hits: u64,
}

pub(crate) struct Pipelines {
    compiler: Arc<Compiler>,
    hasher: DefaultHashBuilder,
    table: Mutex<Table>,
    capabilities: Capabilities,
    #[cfg(not(target_family = "wasm"))]
    workers: workers::Workers,
}

impl Pipelines {
    pub(crate) fn new(health: Arc<Health>, capabilities: &Capabilities, checks: bool) -> Self {
        Self {
            compiler: Compiler::new(health, checks),
            hasher: DefaultHashBuilder::default(),
            table: Mutex::default(),
            capabilities: capabilities.clone(),
            #[cfg(not(target_family = "wasm"))]
            workers: Default::default(),
        }
    }

    pub(crate) fn stats(&self) -> PipelineStats {
        let table = self.table.lock();
        PipelineStats {
            created: table.entries.len() as u64,
            hits: table.hits,
            compile_time: *self.compiler.time.lock(),
        }
    }

    pub(crate) fn set_hooks(&self, hooks: Arc<dyn Hooks>) {
        *self.compiler.hooks.lock() = Some(hooks);
    }

    pub(crate) fn hooks(&self) -> Option<Arc<dyn Hooks>> {
        self.compiler.hooks.lock().clone()
    }

    /// The pipeline of one of our shaders. A hit hashes the shader's struct and nothing else.
    pub(crate) fn builtin<S: Shader>(&self, shader: &S) -> Result<Arc<Pipeline>> {
        self.find(shader, || {
            let (interface, label) = (shader.interface(), shader.label());
            let Capabilities { max_storage_buffers, max_immediate_bytes, .. } = self.capabilities;
            if interface.bindings.len() > max_storage_buffers as usize {
                let needed = interface.bindings.len();
                return Err(Error::Limit(format!(
                    "{label} binds {needed} buffers; the limit is {max_storage_buffers}"
                )));
            }
            let immediates = interface.param_bytes() <= max_immediate_bytes;
            let signature = Signature::of(&interface, immediates);
            let shader = shader.clone();
            Ok((label, signature, move || {
                let target = Target { browser: cfg!(target_family = "wasm"), immediates };
                let recipe = Recipe::Builtin { family: S::FAMILY.into(), key: shader.key() };
                let wgsl = assemble(&interface, &shader.body(), target);
                Source { wgsl, entry: "main".into(), recipe, ours: !shader.has_foreign_code() }
            }))
        })
    }

    /// The pipeline of a caller's WGSL, whose bindings are `signature`.
    pub(crate) fn custom(
        &self,
        label: &str,
        wgsl: &str,
        entry: &str,
        signature: Signature,
    ) -> Result<Arc<Pipeline>> {
        let recipe = Recipe::Source { label: label.into(), wgsl: wgsl.into(), entry: entry.into() };
        self.find(&recipe, || {
            let source =
                Source { wgsl: wgsl.into(), entry: entry.into(), recipe: recipe.clone(), ours: false };
            Ok((label.into(), signature, || source))
        })
    }

    /// The pipeline for `key`. On a miss, `describe` gives its label, its bindings and a way to get its text.
    fn find<K, F>(
        &self,
        key: &K,
        describe: impl FnOnce() -> Result<(String, Signature, F)>,
    ) -> Result<Arc<Pipeline>>
    where
        K: Any + Clone + Eq + std::hash::Hash + Send + Sync,
        F: FnOnce() -> Source + Send + 'static,
    {
        let hash = self.hasher.hash_one(key);
        let mut table = self.table.lock();
        if let Some((.., pipeline)) =
            table.entries.find(hash, |(_, known, _)| known.downcast_ref() == Some(key))
        {
            let pipeline = pipeline.clone();
            table.hits += 1;
            return pipeline.verdict.get().cloned().unwrap_or(Ok(())).map(|()| pipeline);
        }

        let (label, signature, source) = describe()?;
        let layout = match table.layouts.get(&signature) {
            Some(layout) => layout.clone(),
            None => Layout::new(&self.compiler.health, signature.clone())?,
        };
        table.layouts.insert(signature, layout.clone());
        let pipeline =
            Arc::new(Pipeline { label: label.into(), layout, verdict: Arc::default(), raw: OnceLock::new() });
        table.entries.insert_unique(hash, (hash, Box::new(key.clone()), pipeline.clone()), |entry| entry.0);
        drop(table);

        let (compiler, target) = (self.compiler.clone(), pipeline.clone());
        #[cfg(not(target_family = "wasm"))]
        self.workers.run(move || compiler.compile(&target, source));
        #[cfg(target_family = "wasm")]
        compiler.compile(&target, source);
        Ok(pipeline)
    }
}
