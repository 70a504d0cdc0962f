//! Threads that compile shaders: at most one a core, and none while there is nothing to compile.

use std::{
    collections::VecDeque,
    sync::Arc,
    thread::{self, JoinHandle},
};

use parking_lot::Mutex;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    running: usize,
    threads: Vec<JoinHandle<()>>,
}

#[derive(Default)]
pub(super) struct Workers(Arc<Mutex<Queue>>);

impl Workers {
    pub(super) fn run(&self, job: impl FnOnce() + Send + 'static) {
        let mut queue = self.0.lock();
        queue.jobs.push_back(Box::new(job));
        if queue.running >= thread::available_parallelism().map_or(1, usize::from) {
            return;
        }
        queue.running += 1;
        queue.threads.retain(|thread| !thread.is_finished());
        let shared = self.0.clone();
        // Drivers' compilers recurse deeply on long unrolled kernels.
        match thread::Builder::new()
            .name("warpweft-compile".into())
            .stack_size(crate::task::DEEP_STACK)
            .spawn(move || drain(&shared))
        {
            Ok(thread) => queue.threads.push(thread),
            Err(_) => {
                drop(queue);
                drain(&self.0);
            }
        }
    }
}

fn drain(shared: &Mutex<Queue>) {
    let mut queue = shared.lock();
    while let Some(job) = queue.jobs.pop_front() {
        parking_lot::MutexGuard::unlocked(&mut queue, job);
    }
    queue.running -= 1;
}

/// A process that exits with a thread inside the driver can crash, so closing a device waits for them.
impl Drop for Workers {
    fn drop(&mut self) {
        let mut queue = self.0.lock();
        queue.jobs.clear();
        let threads = std::mem::take(&mut queue.threads);
        drop(queue);
        threads.into_iter().for_each(crate::task::join);
    }
}
