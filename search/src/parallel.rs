//! Runs tasks on several threads, and hands their output to the calling thread.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use spirv_bmc_solver_glue::{Stop, Stopped};

use crate::Search;

/// How far one task may run ahead of the consumer.
const BATCHES_AHEAD: usize = 64;

/// Where a task puts its output.
pub struct Outlet<B>(SyncSender<B>);

impl<B> Outlet<B> {
    /// Fails once the consumer has had enough.
    pub fn send(&self, batch: B) -> Result<(), Stopped> {
        self.0.send(batch).map_err(|_| Stopped)
    }
}

/// Works on tasks until `stop` is raised, which an error or a panic does. The rest are still taken, so
/// that whoever makes them is never left waiting.
pub fn drain<T, E>(
    stop: &Stop,
    mut tasks: impl Iterator<Item = T>,
    work: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let worked = catch_unwind(AssertUnwindSafe(|| tasks.by_ref().take_while(|_| !stop.is_raised()).try_for_each(work)));
    if !matches!(worked, Ok(Ok(()))) {
        stop.raise();
    }
    tasks.for_each(drop);
    worked.unwrap_or_else(|panic| resume_unwind(panic))
}

/// `tasks` runs on a thread of its own, and passes each task to its second argument. Every
/// closure gets a search whose stop is also raised when `consume` breaks. Each thread gets its work function
/// from `worker`, and may be `tasks_ahead` tasks ahead of an ordered consumer.
pub fn run<T: Send, B: Send, Work: FnMut(&Search, T, &Outlet<B>) -> Result<(), Stopped>>(
    search: &Search,
    tasks_ahead: usize,
    tasks: impl FnOnce(&Search, &mut dyn FnMut(T) -> Result<(), Stopped>) -> Result<(), Stopped> + Send,
    worker: impl Fn() -> Work + Sync,
    mut consume: impl FnMut(B) -> ControlFlow<()>,
) -> Result<ControlFlow<()>, Stopped> {
    let inner = &Search { stop: Stop::inner(&search.stop), ..search.clone() };
    let (queue, queued) = sync_channel::<(T, Outlet<B>)>(search.jobs);
    let (announce, announced) = sync_channel::<Receiver<B>>(tasks_ahead * search.jobs);
    let queued = Mutex::new(queued);
    let next_task = || queued.lock().expect("nothing panics under this lock").recv().ok();
    std::thread::scope(|threads| {
        let producer = threads.spawn(move || {
            // Ordered output has a channel for each task; otherwise all share the first.
            let mut shared: Option<SyncSender<B>> = None;
            tasks(inner, &mut |task| {
                let outlet = match shared.take().filter(|_| !inner.ordered) {
                    Some(outlet) => outlet,
                    None => {
                        let (outlet, output) = sync_channel(BATCHES_AHEAD);
                        announce.send(output).map_err(|_| Stopped)?;
                        outlet
                    }
                };
                shared = (!inner.ordered).then(|| outlet.clone());
                queue.send((task, Outlet(outlet))).map_err(|_| Stopped)
            })
        });
        let worker = || {
            let mut work = worker();
            drain(&inner.stop, std::iter::from_fn(next_task), |(task, outlet)| work(inner, task, &outlet))
        };
        let workers: Vec<_> = (0..search.jobs.max(1)).map(|_| threads.spawn(worker)).collect();
        // After a stop, later tasks' output would follow a gap.
        let flow = announced.into_iter().take_while(|_| !inner.stop.is_raised()).flatten().try_for_each(&mut consume);
        let stopped = inner.stop.check();
        inner.stop.raise();
        let ended = workers
            .into_iter()
            .chain([producer])
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        let ended = ended.fold(stopped, Result::and);
        if flow.is_break() { Ok(flow) } else { ended.map(|()| flow) }
    })
}

/// Works on each task, and consumes the results in the order of the tasks.
pub fn each<T: Send, R: Send>(
    search: &Search,
    tasks: Vec<T>,
    work: impl Fn(&Search, T) -> Result<R, Stopped> + Sync,
    mut consume: impl FnMut(R),
) -> Result<(), Stopped> {
    let flow = run(
        &Search { ordered: true, ..search.clone() },
        tasks.len(),
        |_, submit| tasks.into_iter().try_for_each(submit),
        || |search: &Search, task, outlet: &Outlet<R>| outlet.send(work(search, task)?),
        |result| {
            consume(result);
            ControlFlow::Continue(())
        },
    );
    flow.map(drop)
}
