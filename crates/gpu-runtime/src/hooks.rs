//! Where a tuner attaches to a device, and how a launcher asks it which configuration to run.

use std::{
    any::Any,
    borrow::Cow,
    hash::{BuildHasher, Hash},
    sync::Arc,
};

use hashbrown::{DefaultHashBuilder, HashSet};
use parking_lot::Mutex;

use crate::{Buffer, Gpu, Result, pipeline::Pipeline};

/// How many launches [`Steering`] remembers to be compiled.
const REMEMBERED: usize = 4096;

/// `Send + Sync` where there are threads.
pub trait Portable: wgpu::WasmNotSendSync {}
impl<T: wgpu::WasmNotSendSync> Portable for T {}

/// One configuration of a tunable kernel.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The name under which it is stored.
    pub name: Cow<'static, str>,
    /// Its sizes. Candidates whose sizes are alike are expected to run alike.
    pub knobs: [u32; 8],
}

/// Records one run on made-up data, and gives its outputs. Every right configuration gives the same bytes.
pub type Run = Box<dyn Fn(&Gpu) -> Result<Vec<Buffer<u8>>>>;

/// Makes up data for a problem like the one that was asked about, on the host, with its work halved so many times.
pub type Trial = Arc<dyn Fn(u32) -> Result<Run> + Send + Sync>;

/// A tunable kernel asking which configuration to run.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    /// The kernel, such as `matmul_f32`.
    pub family: &'static str,
    /// Types and layouts, which must match exactly for two problems to be alike.
    pub kind: u32,
    /// The sizes of the problem; for a matmul, the batch, M, N and K.
    pub sizes: &'a [u64],
    /// The configurations that can run it on this device.
    pub candidates: &'a [Candidate],
    /// How many of them, from the first, the launcher itself picks among. The rest are there to be searched.
    pub usual: usize,
    /// The index of the one that runs unless the hook says otherwise.
    pub default: usize,
    /// Gives the means to try the candidates.
    pub trial: &'a dyn Fn() -> Trial,
}

/// Steers tunable kernels. Its methods are called from any thread, and must not use the device.
pub trait Hooks: Any + Portable {
    /// Picks one of `choice.candidates` by index. `None`, or an index past the end, leaves the default.
    fn choose(&self, choice: &Choice<'_>) -> Option<usize>;

    /// Whether the default may stand in while a pick's shaders compile.
    fn is_patient(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub(crate) struct Steering {
    hooks: Mutex<Option<Arc<dyn Hooks>>>,
    hasher: DefaultHashBuilder,
    /// Hashes of the launches whose picks are compiled. A collision costs a stall, and nothing else.
    compiled: Mutex<HashSet<u64>>,
}

impl Steering {
    pub(crate) fn hooks(&self) -> Option<Arc<dyn Hooks>> {
        self.hooks.lock().clone()
    }
}

/// Attaches `hooks` to `gpu`, in place of any earlier ones.
pub fn set_hooks(gpu: &Gpu, hooks: Arc<dyn Hooks>) {
    // The old ones are dropped after the lock is, since that may wait for their threads.
    let _old = gpu.0.steering.hooks.lock().replace(hooks);
}

/// The hooks of `gpu`.
pub fn hooks(gpu: &Gpu) -> Option<Arc<dyn Hooks>> {
    gpu.0.steering.hooks()
}

/// The index of the candidate to run.
///
/// Switching to a pick must not stall a running program, so `launch` rehearses it on a device that runs nothing, and
/// while its shaders compile the default goes on. `variant` is whatever else decides which shaders those are.
pub fn choose(
    gpu: &Gpu,
    choice: &Choice<'_>,
    variant: impl Hash,
    launch: impl Fn(&Gpu, usize) -> Result<()>,
) -> usize {
    let steering = &gpu.0.steering;
    let Some(hooks) = steering.hooks() else { return choice.default };
    let pick =
        hooks.choose(choice).filter(|&index| index < choice.candidates.len()).unwrap_or(choice.default);
    if pick == choice.default || !hooks.is_patient() || gpu.is_dry() {
        return pick;
    }
    let hash = steering.hasher.hash_one((choice.family, choice.kind, choice.sizes, pick, variant));
    if steering.compiled.lock().contains(&hash) {
        return pick;
    }

    let needs = |index| {
        let dry = gpu.dry();
        launch(&dry, index).map(|()| dry.rehearsed())
    };
    let are_compiled = |pipelines: &[Arc<Pipeline>]| pipelines.iter().all(|pipeline| pipeline.is_compiled());
    let Ok(wanted) = needs(pick) else { return choice.default };
    if are_compiled(&wanted) {
        let mut compiled = steering.compiled.lock();
        if compiled.len() >= REMEMBERED {
            compiled.clear();
        }
        compiled.insert(hash);
        return pick;
    }
    let is_broken = wanted.iter().any(|pipeline| pipeline.is_broken());
    if !is_broken && !needs(choice.default).is_ok_and(|usual| are_compiled(&usual)) {
        // There is a wait either way.
        return pick;
    }
    for pipeline in &wanted {
        gpu.0.pipelines.start(pipeline);
    }
    choice.default
}

/// Random words for a [`Trial`], from a 64-bit linear congruential generator's upper half.
pub fn noise(seed: u64) -> impl Iterator<Item = u32> {
    let step = |state: &u64| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407))
    };
    std::iter::successors(Some(seed), step).skip(2).map(|state| (state >> 32) as u32)
}
