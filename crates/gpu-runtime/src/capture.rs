//! Recording a sequence of dispatches once, to run it many times.

use std::{cell::RefCell, fmt};

use crate::{Gpu, Result, record::Command};

thread_local! {
    /// The captures open on this thread, outermost first.
    static OPEN: RefCell<Vec<Capture>> = const { RefCell::new(Vec::new()) };
}

/// Adds `command`, which has just been recorded on `gpu`, to this thread's open captures.
pub(crate) fn note(gpu: &Gpu, command: Command) {
    OPEN.with_borrow_mut(|open| {
        open.iter_mut()
            .filter(|capture| capture.gpu == *gpu)
            .for_each(|capture| capture.commands.push(command.clone()));
    });
}

/// The device of the innermost capture that is open on this thread.
pub(crate) fn open_gpu() -> Option<Gpu> {
    OPEN.with_borrow(|open| open.last().map(|capture| capture.gpu.clone()))
}

/// A list of dispatches and copies, made by [`Gpu::capture`] and encoded afresh at each replay.
///
/// It keeps its buffers alive and always uses the same ones, with the same uniforms. Put whatever varies, such
/// as a position or a seed, in a buffer, and [write](crate::Buffer::write) it between replays. Writes from the
/// host are not captured.
pub struct Capture {
    pub(crate) gpu: Gpu,
    pub(crate) commands: Vec<Command>,
}

impl Gpu {
    /// Runs `work` as usual, and keeps the dispatches and copies that it records on this device from this thread.
    ///
    /// # Errors
    /// Whatever `work` returns.
    pub fn capture<T, E>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<(Capture, T), E> {
        /// Closes the capture even if `work` panics.
        struct Close<'a>(&'a mut Option<Capture>);
        impl Drop for Close<'_> {
            fn drop(&mut self) {
                *self.0 = OPEN.with_borrow_mut(Vec::pop);
            }
        }

        let mut capture = None;
        OPEN.with_borrow_mut(|open| open.push(Capture { gpu: self.clone(), commands: Vec::new() }));
        let value = {
            let _close = Close(&mut capture);
            work()?
        };
        Ok((capture.expect("it was pushed above"), value))
    }
}

impl Capture {
    /// Records the captured work again, overwriting the buffers that it wrote.
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost).
    pub fn replay(&self) -> Result<()> {
        self.commands.iter().try_for_each(|command| {
            if let Command::Dispatch(dispatch) = command {
                self.gpu.wants(&dispatch.pipeline)?;
            }
            self.gpu.enqueue(command.clone())
        })
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Capture({} commands on {})", self.commands.len(), self.gpu.info().name)
    }
}
