//! Handing commands to the recorder, and waiting for them. No wait here holds the recorder's lock.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use parking_lot::MutexGuard;

use super::{
    Command, Recorder,
    command::{Bound, Work},
};
use crate::{Gpu, Result, capture, health::Carried, pipeline::Pipeline, task::Wait};

impl Gpu {
    /// Records `command` after everything recorded so far.
    pub(crate) fn enqueue(&self, command: Command) -> Result<()> {
        match self.is_dry() {
            true => command.outputs().for_each(|span| span.storage.pretend_on(self, false)),
            false => self.enqueue_borrowed(&command)?,
        }
        capture::note(self, command);
        Ok(())
    }

    /// [`Self::enqueue`], unseen by captures.
    pub(crate) fn enqueue_borrowed(&self, command: &Command) -> Result<()> {
        let (work, faults) = command.resolve(self, true)?;
        let mut recorder = self.0.recorder.lock();
        if !recorder.has_room(&work) {
            drop(recorder);
            recorder = self.compiled_recorder()?;
            recorder.submit()?;
        }
        recorder.push(&work)?;
        let paced = self.pace(recorder);
        command.written(&faults);
        paced
    }

    /// Encodes `commands` into a caller's encoder, submitting only our own earlier work.
    pub(crate) fn encode(&self, commands: &[Command], encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        if self.is_dry() {
            return Ok(());
        }
        let mut works = Vec::new();
        for command in commands {
            if let Command::Dispatch(dispatch) = command
                && dispatch.pipeline.raw.get().is_none()
            {
                self.block_until_compiled(&dispatch.pipeline)?;
            }
            let (work, faults) = command.resolve(self, false)?;
            command.written(&faults);
            works.push(work);
        }
        // The caller may submit late, so the pool must not lend these out until the work is done or dropped.
        let blocks = works.iter().flat_map(|work| match work {
            Work::Copy(pairs) => pairs.iter().flat_map(|(from, to)| [from, to]).collect(),
            Work::Dispatch(_, bound) => bound
                .iter()
                .filter_map(|arg| if let Bound::Buffer(piece) = arg { Some(piece) } else { None })
                .collect::<Vec<_>>(),
        });
        let pinned = Carried::new(blocks.map(|piece| piece.block.clone()).collect::<Vec<_>>());

        let mut recorder = self.compiled_recorder()?;
        recorder.submit()?;
        recorder.encode_apart(&works, encoder)?;
        encoder.on_submitted_work_done(move || drop(pinned));
        self.pace(recorder)
    }

    /// Submits the batch if it is due, and waits while too much is in flight.
    pub(crate) fn pace<'a>(&'a self, mut recorder: MutexGuard<'a, Recorder>) -> Result<()> {
        if recorder.is_due(self.0.work_per_submit.load(Ordering::Relaxed)) {
            drop(recorder);
            recorder = self.compiled_recorder()?;
            recorder.submit()?;
        }
        // A page cannot block, so there only awaiting a read or a synchronize bounds the work in flight.
        while let Some(_oldest) = recorder.overdue() {
            #[cfg(not(target_family = "wasm"))]
            MutexGuard::unlocked(&mut recorder, || self.health().poll(Some(_oldest)));
        }
        Ok(())
    }

    /// Waits for the compiler's verdict on `pipeline`, and counts the wait as a stall.
    pub(crate) async fn until_compiled(&self, pipeline: &Pipeline) -> Result<()> {
        // A browser's stalls are in its GPU process, and are counted when the verdict comes.
        let waits = pipeline.verdict.get().is_none() && !cfg!(target_family = "wasm");
        let start = waits.then(web_time::Instant::now);
        self.health().until(|| pipeline.verdict.get().map(drop)).await?;
        start.inspect(|start| pipeline.stalled(start.elapsed()));
        Ok(())
    }

    fn block_until_compiled(&self, _pipeline: &Pipeline) -> Result<()> {
        // In a browser a pipeline can be used at once, so nothing is ever waited for here.
        #[cfg(not(target_family = "wasm"))]
        pollster::block_on(self.until_compiled(_pipeline))?;
        Ok(())
    }

    /// The recorder, at a moment when every pipeline in its batch is compiled.
    pub(crate) fn compiled_recorder(&self) -> Result<MutexGuard<'_, Recorder>> {
        let mut recorder = self.0.recorder.lock();
        while let Some(pipeline) = recorder.compiling() {
            MutexGuard::unlocked(&mut recorder, || self.block_until_compiled(&pipeline))?;
        }
        Ok(recorder)
    }

    /// [`Self::compiled_recorder`] without blocking.
    pub(crate) async fn compiled_recorder_async(&self) -> Result<MutexGuard<'_, Recorder>> {
        loop {
            let pipeline = {
                let mut recorder = self.0.recorder.lock();
                match recorder.compiling() {
                    Some(pipeline) => pipeline,
                    None => return Ok(recorder),
                }
            };
            self.until_compiled(&pipeline).await?;
        }
    }

    /// Sees to it that the callbacks of `submission`, or else of everything submitted, run.
    pub(crate) fn drive(&self, _submission: Option<wgpu::SubmissionIndex>, _wait: Wait) {
        #[cfg(not(target_family = "wasm"))]
        match _wait {
            Wait::Blocking => self.health().poll(_submission),
            Wait::Async => self.0.poller.watch(self.health(), _submission),
        }
    }

    /// Submits everything and waits for it.
    pub(crate) async fn finish(&self, wait: Wait) -> Result<()> {
        let done = Arc::new(AtomicBool::new(false));
        {
            let mut recorder = self.compiled_recorder_async().await?;
            recorder.submit_to_wait()?;
            let (signal, health) = (done.clone(), Carried::new(Arc::downgrade(self.health())));
            self.0.queue.on_submitted_work_done(move || {
                signal.store(true, Ordering::Release);
                health.get().upgrade().inspect(|health| health.wake());
            });
        }
        // The callback belongs to the queue's last submission, which on a shared device may not be ours.
        self.drive(None, wait);
        self.health().until(|| done.load(Ordering::Acquire).then_some(())).await?;
        self.health().scopes_answered().await
    }
}
