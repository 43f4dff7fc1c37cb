//! The one way in which work is shared among threads.
//!
//! One thread makes tasks, several do them, and the calling thread consumes their output.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use crossbeam_channel::{Receiver, Sender, bounded};
use spirv_bmc_solver_glue::{Interrupted, Stop};

use crate::tuning::BATCHES_AHEAD;

/// The order in which the consumer gets the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Any,
    /// That of the tasks. Each thread may be `ahead` tasks ahead of the consumer.
    OfTasks {
        ahead: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Workers {
    pub threads: usize,
    pub order: Order,
    pub stop: Stop,
}

/// Takes a task. It fails once no more are wanted.
pub type Submit<'a, Task> = dyn FnMut(Task) -> Result<(), Interrupted> + 'a;

/// Where a task puts its output.
pub struct Outlet<Output>(Sender<Output>);

impl<Output> Outlet<Output> {
    /// Fails once the consumer has had enough.
    pub fn send(&self, output: Output) -> Result<(), Interrupted> {
        self.0.send(output).map_err(|_| Interrupted)
    }
}

/// Keeps the first error of any thread, and stops the others.
struct FirstError<'a, Error> {
    error: Mutex<Option<Error>>,
    stop: &'a Stop,
}

impl<Error> FirstError<'_, Error> {
    /// Runs `step`. A panic in it also raises the stop, and is given back to be passed on later.
    fn guard(&self, step: impl FnOnce() -> Result<(), Error>) -> std::thread::Result<()> {
        let outcome = catch_unwind(AssertUnwindSafe(step));
        if let Err(error) = outcome.inspect_err(|_| self.stop.raise())? {
            self.error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
            self.stop.raise();
        }
        Ok(())
    }
}

/// Gives each task its outlet, and tells the consumer which channel to read next.
struct Outlets<Output> {
    order: Order,
    announce: Sender<Receiver<Output>>,
    latest: Option<Sender<Output>>,
}

impl<Output> Outlets<Output> {
    /// Ordered output needs a channel for each task. Otherwise all tasks share the first.
    fn for_next_task(&mut self) -> Result<Outlet<Output>, Interrupted> {
        if let Some(shared) = &self.latest {
            return Ok(Outlet(shared.clone()));
        }
        let (outlet, output) = bounded(BATCHES_AHEAD);
        self.announce.send(output).map_err(|_| Interrupted)?;
        self.latest = (self.order == Order::Any).then(|| outlet.clone());
        Ok(Outlet(outlet))
    }
}

impl Workers {
    /// Runs `produce` on a thread of its own. Each other thread calls `new_worker` once, and gives the
    /// function that it returns task after task.
    ///
    /// Both get a stop that is raised with [`Workers::stop`], after the first error, and when `consume` breaks.
    pub fn run<Task: Send, Output: Send, Error: From<Interrupted> + Send, Work>(
        &self,
        produce: impl FnOnce(&Stop, &mut Submit<Task>) -> Result<(), Error> + Send,
        new_worker: impl Fn(&Stop) -> Work + Sync,
        consume: impl FnMut(Output) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Error>
    where
        Work: FnMut(Task, &Outlet<Output>) -> Result<(), Error>,
    {
        let stop = &self.stop.inner();
        let first = &FirstError { error: Mutex::new(None), stop };
        let threads = self.threads.max(1);
        let ahead = if let Order::OfTasks { ahead } = self.order { ahead.max(1) } else { 1 };
        let (queue, queued) = bounded::<(Task, Outlet<Output>)>(2 * threads);
        let (announce, announced) = bounded(ahead * threads);
        let mut outlets = Outlets { order: self.order, announce, latest: None };

        let producer = move || {
            let submit = &mut |task| {
                stop.check()?;
                queue.send((task, outlets.for_next_task()?)).map_err(|_| Interrupted)
            };
            first.guard(|| produce(stop, submit))
        };
        let worker = || {
            let outcome = first.guard(|| {
                let mut work = new_worker(stop);
                let mut tasks = queued.iter().take_while(|_| !stop.is_raised());
                tasks.try_for_each(|(task, outlet)| work(task, &outlet))
            });
            // The remaining tasks are still taken, so that the producer is never left waiting.
            queued.iter().for_each(drop);
            outcome
        };
        let (flow, was_stopped) = std::thread::scope(|scope| {
            let mut handles = vec![scope.spawn(producer)];
            handles.extend((0..threads).map(|_| scope.spawn(worker)));
            // After a stop, the output of later tasks would follow a gap.
            let mut outputs = announced.into_iter().take_while(|_| !stop.is_raised()).flatten();
            let flow = catch_unwind(AssertUnwindSafe(|| outputs.try_for_each(consume)));
            if !matches!(flow, Ok(ControlFlow::Continue(()))) {
                stop.raise();
            }
            drop(outputs);
            for handle in handles {
                handle.join().flatten().unwrap_or_else(|panic| resume_unwind(panic));
            }
            (flow.unwrap_or_else(|panic| resume_unwind(panic)), stop.is_raised())
        });
        match first.error.lock().unwrap_or_else(PoisonError::into_inner).take() {
            _ if flow.is_break() => Ok(flow),
            Some(error) => Err(error),
            None if was_stopped => Err(Interrupted.into()),
            None => Ok(flow),
        }
    }

    /// Does each task, and consumes its one result.
    pub fn map<Task: Send, Output: Send, Error: From<Interrupted> + Send>(
        &self,
        tasks: impl IntoIterator<Item = Task> + Send,
        work: impl Fn(&Stop, Task) -> Result<Output, Error> + Sync,
        mut consume: impl FnMut(Output),
    ) -> Result<(), Error> {
        let work = &work;
        let flow = self.run(
            |_, submit| Ok(tasks.into_iter().try_for_each(submit)?),
            |stop| {
                let stop = stop.clone();
                move |task, outlet: &Outlet<Output>| Ok(outlet.send(work(&stop, task)?)?)
            },
            |output| {
                consume(output);
                ControlFlow::Continue(())
            },
        );
        flow.map(drop)
    }
}
