//! Shares the enumeration of one size among threads.

use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use spirv_bmc_encoder::Size;
use spirv_bmc_model::Rulebook;
use spirv_bmc_solver_glue::Stop;

use super::cube::{Cube, Sharing};
use super::halves::Halves;
use super::plan::{self, Cut};
use super::sink::{Batcher, Spelled};
use crate::parallel::{Order, Outlet};
use crate::sat::{Extras, Problem};
use crate::tuning::TASKS_AHEAD;
use crate::{Question, Search, Shard, Stopped};

impl Search {
    /// Has the solver find each answer of one size, once.
    pub(crate) fn enumerate_size<T: Send>(
        &self,
        book: &Rulebook,
        question: &Question,
        size: Size,
        prepare: impl Fn(Spelled) -> T + Sync,
        consume: impl FnMut(Vec<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        self.enumerate_problem(&Problem::new(book, question, Extras::None, size, self)?, prepare, consume)
    }

    pub(crate) fn enumerate_problem<T: Send>(
        &self,
        problem: &Arc<Problem>,
        prepare: impl Fn(Spelled) -> T + Sync,
        consume: impl FnMut(Vec<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        let workers = self.workers(if self.ordered { Order::OfTasks { ahead: TASKS_AHEAD } } else { Order::Any });
        let prepare = &prepare;
        let share_of = |cube: &Cube| if cube.sharing == Sharing::ByAnswer { self.shard } else { Shard::WHOLE };
        match Cut::of(problem, self) {
            // One solver lists the halves, and every thread sifts pairs of them.
            Cut::Whole(ref cube) if self.jobs > 1 && !plan::is_plain(problem, self) => {
                let halves = &Halves::new(problem, cube);
                let sifter = |stop: &Stop| {
                    let stop = stop.clone();
                    let mut sieve = LazyCell::new(|| halves.sieve());
                    move |pairs, outlet: &Outlet<_>| {
                        let batcher = Batcher::new(&problem.space, share_of(cube), &stop, prepare, outlet);
                        batcher.collect(|sink| sieve.sift(&pairs, sink))
                    }
                };
                workers.run(
                    |stop, submit| halves.list(&self.obeying(stop), &mut |pairs| Ok(submit(pairs)?)),
                    sifter,
                    consume,
                )
            }
            cut => {
                let completer = |stop: &Stop| {
                    let search = self.obeying(stop);
                    move |cube: Cube, outlet: &Outlet<_>| {
                        let batcher = Batcher::new(&problem.space, share_of(&cube), &search.stop, prepare, outlet);
                        batcher.collect(|sink| plan::complete(&cube, problem, &search, sink))
                    }
                };
                workers.run(|stop, submit| cut.cubes(problem, &self.obeying(stop), submit), completer, consume)
            }
        }
    }
}
