//! Puts work to other tools on several threads, as it is found.

use std::ops::ControlFlow;

use spirv_bmc_search::Search;
use spirv_bmc_search::parallel::{Order, Outlet, Submit};

use crate::HarnessError;

/// Does `work` on each task that `produce` submits. Each thread has sessions of its own with the tools.
///
/// If the search is stopped, the remaining tasks are dropped and the result is `Ok`. A stop kills the
/// tools, so an error after one says nothing.
pub fn share_work<Task: Send, Sessions>(
    search: &Search,
    open_sessions: impl Fn() -> Sessions + Sync,
    work: impl Fn(&mut Sessions, Task) -> Result<(), HarnessError> + Sync,
    produce: impl FnOnce(&Search, &mut Submit<Task>) -> Result<(), HarnessError> + Send,
) -> Result<(), HarnessError> {
    let work = &work;
    let outcome = search.workers(Order::Any).run(
        |stop, submit| produce(&search.obeying(stop), submit),
        |_| {
            let mut sessions = open_sessions();
            move |task, _: &Outlet<()>| work(&mut sessions, task)
        },
        ControlFlow::Continue,
    );
    if search.stop.is_raised() { Ok(()) } else { outcome.map(drop) }
}
