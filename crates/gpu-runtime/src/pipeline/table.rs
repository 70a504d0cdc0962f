//! Finding a pipeline by its shader's struct or by its recipe. Nothing here compiles.

use std::{
    any::Any,
    hash::BuildHasher,
    sync::{Arc, OnceLock},
};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use parking_lot::Mutex;
use warpweft_shaders::{Interface, Shader, Target, assemble};

use super::{
    Layout, Pipeline, Signature,
    entry::{Entry, Render, Source},
};
use crate::{
    Capabilities, Error, Result,
    health::Health,
    kernel::{Reflection, check_depth},
    recipe::Recipe,
};

#[derive(Default)]
struct Maps {
    by_struct: HashTable<(u64, Box<dyn Any + Send + Sync>, Arc<Pipeline>)>,
    by_recipe: HashTable<(u64, Arc<Pipeline>)>,
    layouts: HashMap<Signature, Arc<Layout>>,
}

pub(crate) struct Table {
    health: Arc<Health>,
    capabilities: Capabilities,
    hasher: DefaultHashBuilder,
    maps: Mutex<Maps>,
}

impl Table {
    pub(super) fn new(health: Arc<Health>, capabilities: Capabilities) -> Self {
        Self { health, capabilities, hasher: DefaultHashBuilder::default(), maps: Mutex::default() }
    }

    pub(super) fn all(&self) -> Vec<Arc<Pipeline>> {
        self.maps.lock().by_recipe.iter().map(|(_, pipeline)| pipeline.clone()).collect()
    }

    /// The pipeline of one of our shaders. A hit hashes the shader's struct and nothing else.
    pub(crate) fn builtin<S: Shader>(&self, shader: &S) -> Result<Arc<Pipeline>> {
        let hash = self.hasher.hash_one(shader);
        let is_it =
            |(_, known, _): &(u64, Box<dyn Any + Send + Sync>, _)| known.downcast_ref() == Some(shader);
        if let Some((.., pipeline)) = self.maps.lock().by_struct.find(hash, is_it) {
            return Ok(pipeline.clone());
        }

        let recipe = Recipe::Builtin { family: S::FAMILY.into(), key: shader.key() };
        let pipeline = self.known(&recipe).map(Ok).unwrap_or_else(|| {
            let (label, interface, shader) = (shader.label(), shader.interface(), shader.clone());
            let (signature, target) = self.fit(&label, &interface)?;
            let ours = !shader.has_foreign_code();
            let render = move || Source {
                wgsl: assemble(&interface, &shader.body(), target),
                entry_point: "main".into(),
                ours,
            };
            self.insert(recipe, &label, signature, ours, Box::new(render))
        })?;
        let entry = || (hash, Box::new(shader.clone()) as _, pipeline.clone());
        self.maps.lock().by_struct.entry(hash, is_it, |entry| entry.0).or_insert_with(entry);
        Ok(pipeline)
    }

    /// The pipeline of a caller's WGSL.
    pub(crate) fn custom(&self, label: &str, wgsl: &str, reflection: &Reflection) -> Result<Arc<Pipeline>> {
        let recipe = Recipe::Source { label: label.into(), wgsl: wgsl.into() };
        let (wgsl, entry_point) = (reflection.for_target(), reflection.entry.clone());
        let render = move || Source { wgsl: wgsl.clone(), entry_point: entry_point.clone(), ours: false };
        let first = self.insert(recipe, label, reflection.signature(), false, Box::new(render))?;
        Ok(Arc::new(Pipeline { label: label.into(), entry: first.entry.clone() }))
    }

    /// The pipeline of a stored `recipe`, which may be anything. This needs a deep stack.
    ///
    /// [`Error::Limit`] means that the recipe is not for this device or this program.
    pub(super) fn stored(&self, recipe: &Recipe) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = self.known(recipe) {
            return Ok(pipeline);
        }
        let (family, key) = match recipe {
            Recipe::Builtin { family, key } => (family, key),
            Recipe::Source { label, wgsl } => {
                return self.custom(label, wgsl, &Reflection::new(&self.capabilities, label, wgsl)?);
            }
        };
        let variant = warpweft_shaders::rebuild(family, key)
            .map_err(|why| Error::Limit(format!("{family:.60}: {why}")))?;
        let (has, needs, label) = (&self.capabilities, variant.interface.needs, &variant.label);
        let matrix_units = has.cooperative_matrix.map(|matrix| [matrix.size, matrix.lanes]);
        if (needs.f16 && !has.f16)
            || (needs.f64 && !(has.f64 && has.i64))
            || (needs.subgroups && has.subgroups.is_none())
            || (needs.cooperative_matrix && variant.matrix_units != matrix_units)
        {
            return Err(Error::Limit(format!("{label} needs a feature that this device lacks")));
        }
        let (signature, target) = self.fit(label, &variant.interface)?;
        let (wgsl, ours) = (variant.wgsl(target), !variant.has_foreign_code);
        if !ours {
            check_depth(label, &wgsl)?;
        }
        // Under the key as we would write it, so that the text is a function of the key that a launcher asks for.
        let recipe = Recipe::Builtin { family: variant.family.into(), key: variant.key.clone() };
        let render = move || Source { wgsl: wgsl.clone(), entry_point: "main".into(), ours };
        self.insert(recipe, label, signature, ours, Box::new(render))
    }

    /// How one of our shaders is bound and assembled on this device.
    fn fit(&self, label: &str, interface: &Interface) -> Result<(Signature, Target)> {
        let Capabilities { max_storage_buffers, max_immediate_bytes, .. } = self.capabilities;
        let needed = interface.bindings.len();
        if needed > max_storage_buffers as usize {
            return Err(Error::Limit(format!(
                "{label} binds {needed} buffers; the limit is {max_storage_buffers}"
            )));
        }
        let immediates = interface.param_bytes() <= max_immediate_bytes;
        Ok((
            Signature::of(interface, immediates),
            Target { browser: cfg!(target_family = "wasm"), immediates },
        ))
    }

    pub(crate) fn known(&self, recipe: &Recipe) -> Option<Arc<Pipeline>> {
        let hash = self.hasher.hash_one(recipe.identity());
        let maps = self.maps.lock();
        let found = maps.by_recipe.find(hash, |(_, known)| known.recipe.identity() == recipe.identity());
        found.map(|(_, pipeline)| pipeline.clone())
    }

    /// Adds a pipeline for `recipe`, unless there is one by now.
    fn insert(
        &self,
        recipe: Recipe,
        label: &str,
        signature: Signature,
        ours: bool,
        render: Render,
    ) -> Result<Arc<Pipeline>> {
        let hash = self.hasher.hash_one(recipe.identity());
        let Maps { by_recipe, layouts, .. } = &mut *self.maps.lock();
        if let Some((_, known)) =
            by_recipe.find(hash, |(_, known)| known.recipe.identity() == recipe.identity())
        {
            return Ok(known.clone());
        }
        let layout = match layouts.get(&signature) {
            Some(layout) => layout.clone(),
            None => Layout::new(&self.health, signature.clone())?,
        };
        layouts.insert(signature, layout.clone());
        let entry = Entry {
            recipe: Arc::new(recipe),
            layout,
            verdict: Arc::default(),
            raw: OnceLock::new(),
            render: Mutex::new(Some(render)),
            counts: Default::default(),
            wants_priming: ours.into(),
        };
        let pipeline = Arc::new(Pipeline { label: label.into(), entry: Arc::new(entry) });
        by_recipe.insert_unique(hash, (hash, pipeline.clone()), |entry| entry.0);
        Ok(pipeline)
    }
}
