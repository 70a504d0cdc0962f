//! From a command to a submitted batch.
//!
//! A [`Command`] names buffers. Resolving it moves them to the GPU and names allocations instead; a batch then
//! binds it and keeps it as a step, and at a submit all steps are encoded, as many to a pass as can be.
//!
//! Locks are taken in the order storage, recorder, pool. wgpu runs callbacks inside a submit, so no callback
//! takes a storage's lock or the recorder's.

#[cfg(not(target_family = "wasm"))]
mod ahead;
mod batch;
mod bind;
mod command;
mod flags;
mod queue;
mod recorder;
mod staging;

pub(crate) use command::{Arg, Command, Describe, Dispatch, Words, fold_grid};
pub(crate) use recorder::{BATCH_UPLOAD_BYTES, FIRST_BATCH, Recorder};
pub(crate) use staging::{Download, Staging};
