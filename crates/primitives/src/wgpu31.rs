//! Recording jobs into your own command encoder, on wgpu 31.
//!
//! [`wrap`] your device, [`import`] your buffers, and [`Record::record`] each frame. The `particles` example does all
//! three.

pub use warpweft_runtime::wgpu31::{
    Exported, device, device_descriptor, device_lost, export, import, queue, wgpu, wrap,
};
use warpweft_runtime::{Gpu, Result, wgpu31::Record as _};

use crate::Job;

/// A job that can go into your command encoder.
pub trait Record: private::Sealed {
    /// Encodes the work into `encoder`, which is of `gpu`'s device, and submits none of it. Uploads, and other work
    /// that was waiting on `gpu`, are submitted first.
    ///
    /// Each recording has parameters and scratch of its own until the encoder's work is done or dropped, so you may
    /// submit late, in any order or never.
    ///
    /// # Errors
    /// As [`Job::execute`], and then nothing has been encoded.
    fn record(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<()>;
}

impl Record for Job {
    fn record(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.plan(gpu)?.into_capture().record(encoder)
    }
}

mod private {
    pub trait Sealed {}
    impl Sealed for crate::Job {}
}
