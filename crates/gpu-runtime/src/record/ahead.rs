//! Encoding a pass on another thread, before it is asked for.
//!
//! Encoding is most of what a small dispatch costs the host, and wgpu's command buffers serve only once. But a loop, such as
//! a model's decoding, asks for the very same passes again and again. So a pass that has come twice is encoded once more in
//! the background, and the next time that it comes it is only submitted. A browser encodes in its GPU process anyway.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak, mpsc},
    thread::{self, JoinHandle},
};

use parking_lot::Mutex;

use super::batch::{Step, encode_pass};
use crate::health::Health;

/// A shorter pass is encoded sooner than a thread is woken.
const SHORTEST: usize = 12;
/// The passes that are remembered, and so the most batches in a loop that gains.
const REMEMBERED: usize = 64;

struct Pass {
    steps: Vec<Step>,
    /// Locked while it is being encoded.
    spare: Mutex<Option<wgpu::CommandBuffer>>,
}

#[derive(Default)]
pub(super) struct Ahead {
    /// The latest last.
    passes: VecDeque<Arc<Pass>>,
    worker: Option<(mpsc::Sender<Weak<Pass>>, JoinHandle<()>)>,
}

impl Ahead {
    /// The commands of a pass of `steps`, if they are ready.
    pub(super) fn take(&mut self, health: &Arc<Health>, steps: &[Step]) -> Option<wgpu::CommandBuffer> {
        if steps.len() < SHORTEST {
            return None;
        }
        let known = self.passes.iter().position(|pass| pass.steps == steps);
        let Some(pass) = known.and_then(|index| self.passes.remove(index)) else {
            self.passes.drain(..self.passes.len().saturating_sub(REMEMBERED - 1));
            self.passes.push_back(Arc::new(Pass { steps: steps.to_vec(), spare: Mutex::default() }));
            return None;
        };
        let ready = pass.spare.try_lock().and_then(|mut spare| spare.take());
        self.request(health, &pass);
        self.passes.push_back(pass);
        ready
    }

    /// Lets go of every pass, and so of the buffers that they bind.
    pub(super) fn clear(&mut self) {
        self.passes.drain(..).for_each(|pass| drop(pass.spare.lock().take()));
    }

    fn request(&mut self, health: &Arc<Health>, pass: &Arc<Pass>) {
        if self.worker.is_none() {
            let ((sender, requests), health) = (mpsc::channel::<Weak<Pass>>(), health.clone());
            let run = move || {
                requests.iter().filter_map(|pass| pass.upgrade()).for_each(|pass| pass.encode(&health))
            };
            self.worker =
                thread::Builder::new().name("warpweft-encode".into()).spawn(run).ok().map(|it| (sender, it));
        }
        // With no thread to be had, each pass is encoded when it comes.
        self.worker.as_ref().map(|(sender, _)| sender.send(Arc::downgrade(pass)));
    }
}

impl Pass {
    fn encode(&self, health: &Health) {
        let encode = || {
            let descriptor = wgpu::CommandEncoderDescriptor { label: Some("warpweft") };
            let mut encoder = health.device.create_command_encoder(&descriptor);
            encode_pass(&mut encoder, &self.steps, None);
            encoder.finish()
        };
        let mut spare = self.spare.lock();
        // A failure shows again when the pass is encoded for its owner.
        if spare.is_none()
            && let (commands, None) = health.catch(encode)
        {
            *spare = Some(commands);
        }
    }
}

impl Drop for Ahead {
    fn drop(&mut self) {
        self.clear();
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            crate::task::join(thread);
        }
    }
}
