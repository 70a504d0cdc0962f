//! Finding out which shaders a workload needs, with or without running it.

use std::sync::Arc;

use warpweft_runtime::{
    Gpu,
    internal::{Backstage, Recipe, dry, rehearsed},
};

use crate::Manifest;

/// A stand-in for a device that compiles nothing, allocates nothing on the GPU and runs nothing, and lists the shaders
/// that it was asked for. See the [crate's example](crate).
///
/// Run the workload on [`Self::gpu`]; for tensors, on `Device::from(dry.gpu().clone())`, and evaluate or read the results,
/// since they are lazy. Kernels write nothing there, so new results read as zeros, and buffers made elsewhere keep their
/// values. Data that is uploaded to it is dropped. A workload that branches on what it reads needs a [`Recording`].
#[derive(Debug)]
pub struct DryRun(Gpu);

impl DryRun {
    /// A stand-in for `gpu` that makes the same choices, tuned ones included.
    pub fn new(gpu: &Gpu) -> Self {
        Self(dry(gpu))
    }

    /// The device to run the workload on.
    pub fn gpu(&self) -> &Gpu {
        &self.0
    }

    /// The shaders asked for so far, in order of first use.
    pub fn manifest(&self) -> Manifest {
        Manifest::of(rehearsed(&self.0))
    }
}

/// Lists the shaders that a device really runs, from any thread, while this exists.
#[derive(Debug)]
pub struct Recording {
    gpu: Gpu,
    since: u64,
}

impl Recording {
    /// Starts to record.
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), since: Backstage::of(gpu).uses() }
    }

    /// The shaders used since the start, whenever they were compiled.
    pub fn manifest(&self) -> Manifest {
        Manifest::of(used_since(&Backstage::of(&self.gpu), self.since))
    }
}

/// The good shaders that were used after the device's count of uses was `since`, in order of first use.
pub(crate) fn used_since(stage: &Backstage, since: u64) -> Vec<Arc<Recipe>> {
    let mut used = stage.usage();
    used.retain(|usage| usage.used[1] > since && !usage.is_broken);
    used.sort_by_key(|usage| usage.used[0]);
    used.into_iter().map(|usage| usage.recipe).collect()
}
