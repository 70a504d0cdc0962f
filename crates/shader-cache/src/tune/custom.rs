//! Tuning a caller's own WGSL.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    sync::Arc,
};

use bytemuck::Pod;
use parking_lot::Mutex;
use warpweft_runtime::{
    self as runtime, Buffer, Gpu, Kernel,
    internal::{Candidate, Recipe},
};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    book::Question,
    builtin::answer,
    rig::{Bench, Selecting, Subject},
};
use crate::{Manifest, Result, ShaderCache, error::invalid};

const MOST_CANDIDATES: usize = 16_384;
const MOST_SIZES: usize = 8;

/// A kernel of yours with `N` knobs, from 1 to 8, such as the sizes of its workgroup and its tile. Give it to [`Tuned`].
///
/// The tuner calls these methods from a thread of its own, and [`Tuned::new`] asks for every candidate's source.
/// Keep no device or buffer in the value, or the device never closes.
pub trait Tunable<const N: usize>: Send + Sync + 'static {
    /// The buffers that a trial reads.
    type Inputs;
    /// The elements of the output.
    type Output: Pod + Send + Sync;

    /// Its label, and the family in its results.
    fn name(&self) -> &str;

    /// The settings of the knobs to choose among: up to 16,384. The first is the default, and must be right.
    fn candidates(&self) -> Vec<[u32; N]>;

    /// The source for one setting.
    fn wgsl(&self, knobs: [u32; N]) -> String;

    /// Makes up data for a problem of these `sizes`, in buffers on the host. Wrong code should get a wrong output from it.
    /// Make it smaller than asked if the slowest candidate would otherwise run for a second.
    ///
    /// # Errors
    /// Any, which leaves the problem untuned, with a warning.
    fn inputs(&self, sizes: &[u64]) -> runtime::Result<Self::Inputs>;

    /// Records one run of `kernel` into a new buffer, and leaves the inputs as they are.
    ///
    /// # Errors
    /// Any, which rejects the candidate.
    fn run(
        &self,
        kernel: &Kernel,
        knobs: [u32; N],
        inputs: &Self::Inputs,
    ) -> runtime::Result<Buffer<Self::Output>>;

    /// Whether a candidate's output is as good as the default's, which is as long. Unless you say otherwise, that takes the
    /// same bits.
    fn agrees(&self, expected: &[Self::Output], found: &[Self::Output]) -> bool {
        bytemuck::cast_slice::<_, u8>(expected) == bytemuck::cast_slice::<_, u8>(found)
    }
}

/// A [`Tunable`] on one device, which gives the best known kernel for each problem.
pub struct Tuned<T, const N: usize> {
    cache: ShaderCache,
    space: Arc<Space<T, N>>,
    candidates: Vec<Candidate>,
    /// A hash of the sources, so that results do not outlive an edit.
    source: u32,
    kernels: Mutex<HashMap<usize, Kernel>>,
    /// Winners that are being compiled while the default stands in.
    coming: Mutex<HashSet<usize>>,
}

struct Space<T, const N: usize> {
    tunable: T,
    knobs: Vec<[u32; N]>,
}

impl<T: Tunable<N>, const N: usize> Space<T, N> {
    fn recipe(&self, candidate: usize) -> Arc<Recipe> {
        Arc::new(Recipe::Source {
            label: self.tunable.name().into(),
            wgsl: self.tunable.wgsl(self.knobs[candidate]),
        })
    }

    async fn kernel(&self, gpu: &Gpu, candidate: usize) -> runtime::Result<Kernel> {
        Kernel::new_async(gpu, self.tunable.name(), &self.tunable.wgsl(self.knobs[candidate])).await
    }
}

impl<T: Tunable<N>, const N: usize> Tuned<T, N> {
    /// Compiles nothing yet.
    ///
    /// # Errors
    /// Where `tunable` has no candidates, or too many.
    pub fn new(cache: &ShaderCache, tunable: T) -> Result<Self> {
        const { assert!(N >= 1 && N <= 8, "a tunable kernel has 1 to 8 knobs") };
        let (mut knobs, mut seen) = (tunable.candidates(), HashSet::new());
        if !(1..=MOST_CANDIDATES).contains(&knobs.len()) {
            let (name, count) = (tunable.name(), knobs.len());
            return Err(invalid(format!("`{name}` has {count} candidates; it needs 1 to {MOST_CANDIDATES}")));
        }
        knobs.retain(|&setting| seen.insert(setting));
        let candidate = |setting: &[u32; N]| Candidate {
            name: setting.map(|knob| knob.to_string()).join("x").into(),
            knobs: std::array::from_fn(|index| setting.get(index).copied().unwrap_or(1)),
        };
        let source = knobs
            .iter()
            .fold(0u64, |hash, &setting| hash.rotate_left(1) ^ xxh3_64(tunable.wgsl(setting).as_bytes()));
        Ok(Self {
            cache: cache.clone(),
            candidates: knobs.iter().map(candidate).collect(),
            source: (source ^ (source >> 32)) as u32,
            space: Arc::new(Space { tunable, knobs }),
            kernels: Mutex::default(),
            coming: Mutex::default(),
        })
    }

    /// The kernel and the knobs for a problem of these `sizes`, of which there are up to 8: the winner for problems like it,
    /// or else the default. Call it at every launch, which is how the cache learns what to tune.
    ///
    /// # Errors
    /// As [`Kernel::new_async`], for the default.
    pub async fn kernel_async(&self, sizes: &[u64]) -> Result<(Kernel, [u32; N])> {
        if sizes.len() > MOST_SIZES {
            return Err(invalid(format!("a problem has up to {MOST_SIZES} sizes, not {}", sizes.len())));
        }
        let (family, candidates) = (self.space.tunable.name(), &self.candidates[..]);
        let question = Question { family, kind: self.source, sizes, candidates, default: 0 };
        let subject = |_: &_| Box::new(Problem { space: self.space.clone(), sizes: sizes.into() }) as _;
        if let Some(winner) =
            answer(&self.cache.state, &question, subject).filter(|&winner| self.is_no_stall(winner))
            && let Ok(chosen) = self.kernel_of(winner).await
        {
            return Ok(chosen);
        }
        self.kernel_of(0).await
    }

    /// The blocking form of [`Self::kernel_async`].
    ///
    /// # Errors
    /// As that.
    #[cfg(not(target_family = "wasm"))]
    pub fn kernel(&self, sizes: &[u64]) -> Result<(Kernel, [u32; N])> {
        pollster::block_on(self.kernel_async(sizes))
    }

    /// Whether taking `winner` means no more of a wait than taking the default. If not, it is now compiling.
    fn is_no_stall(&self, winner: usize) -> bool {
        let kernels = self.kernels.lock();
        if kernels.contains_key(&winner) || !kernels.contains_key(&0) {
            return true;
        }
        let (state, recipe) = (&self.cache.state, self.space.recipe(winner));
        let is_compiled = state.stage.is_compiled(&recipe);
        if !is_compiled && self.coming.lock().insert(winner) {
            state.queue.add(&Manifest::of([recipe]).critical());
        }
        is_compiled
    }

    async fn kernel_of(&self, candidate: usize) -> Result<(Kernel, [u32; N])> {
        let known = self.kernels.lock().get(&candidate).cloned();
        let kernel = match known {
            Some(kernel) => kernel,
            None => {
                let kernel = self.space.kernel(self.cache.gpu(), candidate).await?;
                self.kernels.lock().entry(candidate).or_insert(kernel).clone()
            }
        };
        Ok((kernel, self.space.knobs[candidate]))
    }
}

impl<T: Tunable<N>, const N: usize> fmt::Debug for Tuned<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tuned({})", self.space.tunable.name())
    }
}

struct Problem<T, const N: usize> {
    space: Arc<Space<T, N>>,
    sizes: Vec<u64>,
}

struct Loaded<T: Tunable<N>, const N: usize> {
    space: Arc<Space<T, N>>,
    inputs: T::Inputs,
    kernels: HashMap<usize, Kernel>,
    selected: usize,
}

impl<T: Tunable<N>, const N: usize> Subject for Problem<T, N> {
    fn open(&self, _: u32) -> runtime::Result<Box<dyn Bench>> {
        let inputs = self.space.tunable.inputs(&self.sizes)?;
        Ok(Box::new(Loaded { space: self.space.clone(), inputs, kernels: HashMap::new(), selected: 0 }))
    }
}

impl<T: Tunable<N>, const N: usize> Bench for Loaded<T, N> {
    fn recipes(&self, _: &Gpu, candidate: usize) -> runtime::Result<Vec<Arc<Recipe>>> {
        Ok(vec![self.space.recipe(candidate)])
    }

    fn select<'a>(&'a mut self, gpu: &'a Gpu, candidate: usize) -> Selecting<'a> {
        Box::pin(async move {
            if !self.kernels.contains_key(&candidate) {
                let kernel = self.space.kernel(gpu, candidate).await?;
                self.kernels.insert(candidate, kernel);
            }
            self.selected = candidate;
            Ok(())
        })
    }

    fn run(&self, _: &Gpu) -> runtime::Result<Vec<Buffer<u8>>> {
        let (kernel, knobs) = (&self.kernels[&self.selected], self.space.knobs[self.selected]);
        Ok(vec![self.space.tunable.run(kernel, knobs, &self.inputs)?.cast()?])
    }

    fn agrees(&self, expected: &[u8], found: &[u8]) -> bool {
        self.space
            .tunable
            .agrees(&bytemuck::pod_collect_to_vec(expected), &bytemuck::pod_collect_to_vec(found))
    }
}
