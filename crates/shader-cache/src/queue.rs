//! The shaders that wait to be precompiled, and the pool that compiles them.
//!
//! A shader is known to the runtime only once a worker takes it. So a miss finds nothing queued, and is compiled at once
//! on the runtime's own threads; workers take nothing new meanwhile, and later find that shader done.

use std::{collections::VecDeque, panic::AssertUnwindSafe, sync::Arc};

use futures_lite::FutureExt;
use parking_lot::Mutex;
use warpweft_runtime::{
    Error,
    internal::{Backstage, Recipe},
};

use crate::{
    Manifest, Progress,
    task::{Bell, Task},
};

/// How many of its problems a ticket keeps.
const MOST_PROBLEMS: usize = 100;

/// The account of one manifest.
#[derive(Default)]
pub(crate) struct Ticket {
    progress: Mutex<Progress>,
    pub(crate) problems: Mutex<Vec<Error>>,
    pub(crate) bell: Bell,
}

impl Ticket {
    pub(crate) fn progress(&self) -> Progress {
        *self.progress.lock()
    }
}

struct Job {
    recipe: Arc<Recipe>,
    critical: bool,
    ticket: Arc<Ticket>,
}

impl Job {
    /// Notes the `outcome`, or that there will be none.
    fn end(self, outcome: Option<Result<(), Error>>) {
        let (mut progress, mut problems) = (self.ticket.progress.lock(), self.ticket.problems.lock());
        *match outcome {
            None => &mut progress.cancelled,
            Some(Ok(())) => &mut progress.compiled,
            Some(Err(Error::Limit(_))) => &mut progress.skipped,
            Some(Err(_)) => &mut progress.failed,
        } += 1;
        progress.critical_left -= usize::from(self.critical);
        if let Some(Err(error)) = outcome.filter(|_| problems.len() < MOST_PROBLEMS) {
            problems.push(error);
        }
        drop((progress, problems));
        self.ticket.bell.ring();
    }
}

#[derive(Default)]
struct Lanes {
    critical: VecDeque<Job>,
    /// Not critical, but somebody waits for them.
    awaited: VecDeque<Job>,
    background: VecDeque<Job>,
    /// Whether the background lane is held back.
    deferred: bool,
    closed: bool,
    most_workers: usize,
    working: usize,
    workers: Vec<Task>,
}

impl Lanes {
    fn runnable(&self) -> usize {
        self.critical.len() + self.awaited.len() + if self.deferred { 0 } else { self.background.len() }
    }

    fn take(&mut self) -> Option<Job> {
        let urgent = self.critical.pop_front().or_else(|| self.awaited.pop_front());
        urgent.or_else(|| if self.deferred { None } else { self.background.pop_front() })
    }

    fn cancel(&mut self, is_meant: impl Fn(&Job) -> bool) {
        for lane in [&mut self.critical, &mut self.awaited, &mut self.background] {
            let meant: VecDeque<_>;
            (meant, *lane) = lane.drain(..).partition(&is_meant);
            meant.into_iter().for_each(|job| job.end(None));
        }
    }
}

pub(crate) struct Queue {
    stage: Arc<Backstage>,
    lanes: Mutex<Lanes>,
}

impl Queue {
    /// It compiles nothing before [`Self::allow`].
    pub(crate) fn new(stage: Arc<Backstage>) -> Arc<Self> {
        Arc::new(Self { stage, lanes: Mutex::default() })
    }

    /// Sets the size of the pool, and whether shaders that nobody waits for are `deferred`.
    pub(crate) fn allow(self: &Arc<Self>, workers: usize, deferred: bool) {
        self.change(|lanes| (lanes.most_workers, lanes.deferred) = (workers.max(1), deferred));
    }

    pub(crate) fn add(self: &Arc<Self>, manifest: &Manifest) -> Arc<Ticket> {
        let critical_left = manifest.entries.iter().filter(|entry| entry.critical).count();
        let progress = Progress { total: manifest.len(), critical_left, ..Progress::default() };
        let ticket = Arc::new(Ticket { progress: Mutex::new(progress), ..Ticket::default() });
        self.change(|lanes| {
            for entry in &manifest.entries {
                let job =
                    Job { recipe: entry.recipe.clone(), critical: entry.critical, ticket: ticket.clone() };
                if entry.critical { &mut lanes.critical } else { &mut lanes.background }.push_back(job);
            }
        });
        ticket
    }

    /// Moves the shaders of `ticket` out of the background, since somebody waits for them.
    pub(crate) fn hurry(self: &Arc<Self>, ticket: &Arc<Ticket>) {
        self.change(|lanes| {
            let ours: VecDeque<_>;
            (ours, lanes.background) =
                lanes.background.drain(..).partition(|job| Arc::ptr_eq(&job.ticket, ticket));
            lanes.awaited.extend(ours);
        });
    }

    pub(crate) fn cancel(&self, ticket: &Arc<Ticket>) {
        self.lanes.lock().cancel(|job| Arc::ptr_eq(&job.ticket, ticket));
    }

    /// Cancels everything, and waits for the compiles that are under way.
    pub(crate) fn close(self: &Arc<Self>) {
        self.change(|lanes| lanes.closed = true);
        let workers = std::mem::take(&mut self.lanes.lock().workers);
        workers.into_iter().for_each(Task::join);
    }

    /// Applies `change`, and then starts as many workers as there is room and work for.
    fn change(self: &Arc<Self>, change: impl FnOnce(&mut Lanes)) {
        let mut lanes = self.lanes.lock();
        change(&mut lanes);
        if lanes.closed {
            return lanes.cancel(|_| true);
        }
        lanes.workers.retain(|worker| !worker.is_over());
        for _ in 0..lanes.runnable().min(lanes.most_workers.saturating_sub(lanes.working)) {
            let queue = self.clone();
            match Task::spawn("warpweft-warm", || queue.work()) {
                Some(worker) => lanes.workers.push(worker),
                None if lanes.working == 0 => return lanes.cancel(|_| true),
                None => return,
            }
            lanes.working += 1;
        }
    }

    async fn work(self: Arc<Self>) {
        while let Some(job) = self.next() {
            let outcome = AssertUnwindSafe(self.stage.prepare(&job.recipe)).catch_unwind().await;
            job.end(Some(
                outcome.unwrap_or_else(|_| Err(Error::Invalid("reading a shader panicked".into()))),
            ));
        }
    }

    /// A worker's next job. Without one, it ends.
    fn next(&self) -> Option<Job> {
        let mut lanes = self.lanes.lock();
        let job = if lanes.working > lanes.most_workers { None } else { lanes.take() };
        lanes.working -= usize::from(job.is_none());
        job
    }
}
