//! Fault flags: how a kernel reports a bad value without anybody waiting for it.
//!
//! A dispatch gets four zero words of its own. All of a batch's flags are read back together at its end, and
//! each settles its dispatch's verdict. A flag that stayed zero is used again as it is.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Describe, Staging};
use crate::{
    Error, Result,
    fault::Verdict,
    health::Health,
    pool::{Allocation, create_buffer},
};

pub(super) const FLAG_BYTES: u64 = 16;

pub(super) struct Flag {
    pub(super) allocation: Arc<Allocation>,
    describe: Describe,
    verdict: Arc<Verdict>,
}

/// A flag whose work was dropped unsubmitted found nothing wrong.
impl Drop for Flag {
    fn drop(&mut self) {
        self.verdict.settle(Ok(()));
    }
}

pub(super) struct Flags {
    health: Arc<Health>,
    clean: Mutex<Vec<Arc<Allocation>>>,
}

impl Flags {
    pub(super) fn new(health: Arc<Health>) -> Arc<Self> {
        Arc::new(Self { health, clean: Mutex::default() })
    }

    pub(super) fn take(&self, describe: Describe, verdict: Arc<Verdict>) -> Result<Flag> {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        let clean = self.clean.lock().pop();
        let allocation = match clean {
            Some(allocation) => allocation,
            None => {
                Allocation::new(create_buffer(&self.health, "warpweft fault flag", FLAG_BYTES, usage)?, false)
            }
        };
        Ok(Flag { allocation, describe, verdict })
    }

    /// Has `encoder` read `flags` back and settle their verdicts.
    pub(super) fn check(
        self: &Arc<Self>,
        flags: Vec<Flag>,
        staging: &Arc<Staging>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        if flags.is_empty() {
            return Ok(());
        }
        let target = staging.take(FLAG_BYTES * flags.len() as u64)?;
        for (flag, index) in flags.iter().zip(0..) {
            encoder.copy_buffer_to_buffer(&flag.allocation.raw, 0, &target, index * FLAG_BYTES, FLAG_BYTES);
        }
        let this = Arc::downgrade(self);
        staging.read_after(encoder, target, move |bytes| {
            for (flag, bytes) in flags.iter().zip(bytes.chunks_exact(FLAG_BYTES as usize)) {
                match bytemuck::pod_read_unaligned::<[u32; 4]>(bytes) {
                    [0, ..] => {
                        this.upgrade().iter().for_each(|this| this.clean.lock().push(flag.allocation.clone()))
                    }
                    words => flag.verdict.settle(Err(Error::Fault((flag.describe)(words)))),
                }
            }
        });
        Ok(())
    }
}
