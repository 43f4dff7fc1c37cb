//! Threads that put work to other tools as it is found.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

use itertools::Itertools;
use spirv_bmc_search::{Search, drain};

use crate::HarnessError;

/// Runs `produce` on this thread, and `work` on each task that it submits. Each worker has a state of
/// its own. After an error or a stop, tasks are dropped, and the search that `produce` gets is stopped.
pub fn run<Task: Send, State, Produced>(
    search: &Search,
    state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, Task) -> Result<(), HarnessError> + Sync,
    produce: impl FnOnce(&Search, &dyn Fn(Task)) -> Produced,
) -> Result<Produced, HarnessError> {
    let outer = &search.stop;
    let search = &Search { stop: search.stop.inner(), ..search.clone() };
    let (submit, submitted) = sync_channel(2 * search.jobs);
    let submitted = Mutex::new(submitted);
    let worker = || {
        let mut state = state();
        let tasks = std::iter::from_fn(|| submitted.lock().expect("nothing panics under this lock").recv().ok());
        // A stop kills the tools, so an error after one says nothing.
        drain(&search.stop, tasks, |task| work(&mut state, task))
            .or_else(|error| if outer.is_raised() { Ok(()) } else { Err(error) })
    };
    std::thread::scope(|threads| {
        let workers = (0..search.jobs).map(|_| threads.spawn(worker)).collect_vec();
        let produced = produce(search, &move |task| submit.send(task).expect("the workers outlive the search"));
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .map(|()| produced)
    })
}
