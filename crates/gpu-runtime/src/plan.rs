//! Work that is laid out in full before any of it is recorded.

use bytemuck::Pod;
use warpweft_shaders::Shader;

use crate::{
    Buffer, Capture, Gpu, Result,
    buffer::{Access, Storage},
    launch::Launch,
    record::Command,
};

/// Launches and copies that have not run. If building it fails, nothing has been written.
#[must_use]
pub struct Plan(Capture);

impl Plan {
    /// An empty plan for `gpu`.
    pub fn new(gpu: &Gpu) -> Self {
        Self(Capture { gpu: gpu.clone(), commands: Vec::new() })
    }

    /// The device that it is for.
    pub fn gpu(&self) -> &Gpu {
        &self.0.gpu
    }

    /// `len` elements from the pool, holding whatever their last owner left. A plan may be replayed, so it must
    /// write them before it reads them.
    ///
    /// # Errors
    /// As [`Buffer::to_gpu`].
    pub fn scratch<T: Pod + Send + Sync>(&self, len: u64) -> Result<Buffer<T>> {
        self.scratch_rows(len, 1)
    }

    /// [`Self::scratch`] for `rows` rows of `width` elements, none of which lies across two allocations.
    ///
    /// # Errors
    /// As [`Buffer::to_gpu`].
    pub fn scratch_rows<T: Pod + Send + Sync>(&self, rows: u64, width: u64) -> Result<Buffer<T>> {
        let (bytes, row) =
            (Buffer::<T>::bytes_for(rows.saturating_mul(width))?, Buffer::<T>::bytes_for(width)?);
        let buffer = Buffer::whole(Storage::new(bytes, row, None));
        buffer.span.resolve(self.gpu(), Access::Overwrite)?;
        Ok(buffer)
    }

    /// Adds `groups` workgroups of `shader`, or nothing if there are none.
    ///
    /// # Errors
    /// As [`Launch::run`].
    pub fn launch<S: Shader>(&mut self, launch: Launch, shader: &S, groups: u64) -> Result<()> {
        let Capture { gpu, commands } = &mut self.0;
        launch.emit(gpu, shader, groups, |command| {
            commands.push(command);
            Ok(())
        })
    }

    /// Adds a copy between two separate buffers of one length.
    ///
    /// # Errors
    /// [`Error::Invalid`](crate::Error::Invalid) where either is misaligned.
    pub fn copy<T>(&mut self, from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
        assert_eq!(from.span.len(), to.span.len(), "a copy is between buffers of one length");
        self.0.commands.push(Command::copy(&from.span, &to.span)?);
        Ok(())
    }

    /// Records the work after everything recorded so far.
    ///
    /// # Errors
    /// As [`Launch::run`].
    pub fn run(self) -> Result<()> {
        let Capture { gpu, commands } = self.0;
        gpu.health().check()?;
        commands.into_iter().try_for_each(|command| gpu.enqueue(command))
    }

    /// The work as a capture that has not run yet, to replay or to record into a caller's encoder.
    pub fn into_capture(self) -> Capture {
        self.0
    }
}
