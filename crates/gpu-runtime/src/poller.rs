//! The thread that drives a native device while futures wait for it.

use std::{
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use parking_lot::Mutex;

use crate::health::Health;

type Submission = Option<wgpu::SubmissionIndex>;

/// Starts with the first future that needs it, sleeps while none does, and ends with the device.
#[derive(Default)]
pub(crate) struct Poller(Mutex<Option<(mpsc::Sender<Submission>, JoinHandle<()>)>>);

impl Poller {
    /// Sees to it that the callbacks of `submission` run once it is done.
    pub(crate) fn watch(&self, health: &Arc<Health>, submission: Submission) {
        let mut running = self.0.lock();
        if running.is_none() {
            let (sender, submissions) = mpsc::channel();
            let health = health.clone();
            let run = move || submissions.into_iter().for_each(|submission| health.poll(submission));
            *running =
                thread::Builder::new().name("warpweft-poll".into()).spawn(run).ok().map(|t| (sender, t));
        }
        if running.as_ref().is_none_or(|(sender, _)| sender.send(submission.clone()).is_err()) {
            // With no thread to be had, blocking the executor is better than never waking it.
            health.poll(submission);
        }
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.get_mut().take() {
            drop(sender);
            crate::task::join(thread);
        }
    }
}
