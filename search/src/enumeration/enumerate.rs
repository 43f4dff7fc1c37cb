//! Shares the enumeration of a scope among threads.

use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use spirv_bmc_encoder::Size;
use spirv_bmc_model::{Cfg, Rulebook};
use spirv_bmc_solver_glue::Stop;

use super::cube::Cube;
use super::halves::Halves;
use super::plan::{self, Cut};
use super::sink::{Batcher, Found};
use crate::parallel::{Order, Outlet};
use crate::sat::{Extras, Problem};
use crate::tuning::TASKS_AHEAD;
use crate::{Question, Search, Shard, Stopped};

impl Search {
    /// Finds each CFG in scope that answers the question, once. `prepare` runs on the worker
    /// threads; `consume` gets its results in batches on this thread, and may break off the search.
    pub fn enumerate<T: Send>(
        &self,
        book: &Rulebook,
        question: &Question,
        prepare: impl Fn(Found) -> T + Sync,
        consume: impl FnMut(Vec<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        self.enumerate_sizes(book, question, self.parts(), prepare, consume)
    }

    pub(crate) fn enumerate_sizes<T: Send>(
        &self,
        book: &Rulebook,
        question: &Question,
        sizes: impl Iterator<Item = Size>,
        prepare: impl Fn(Found) -> T + Sync,
        mut consume: impl FnMut(Vec<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        for size in sizes {
            let problem = Problem::new(book, question, Extras::None, size, self)?;
            if self.enumerate_problem(&problem, &prepare, &mut consume)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub(crate) fn enumerate_problem<T: Send>(
        &self,
        problem: &Arc<Problem>,
        prepare: impl Fn(Found) -> T + Sync,
        consume: impl FnMut(Vec<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        let workers = self.workers(if self.ordered { Order::OfTasks { ahead: TASKS_AHEAD } } else { Order::Any });
        let prepare = &prepare;
        let share_of = |cube: &Cube| if cube.is_dealt { Shard::WHOLE } else { self.shard };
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

    /// Calls `visit`, on all threads, with each CFG in scope that is valid under `spirv`, and says how
    /// many there were. A panic in it ends the search and is passed on, so it may assert.
    pub fn for_each_valid(&self, visit: impl Fn(Cfg) + Sync) -> Result<usize, Stopped> {
        let mut book = Rulebook::default();
        let spirv = book.spirv();
        let valid = Question::valid(&mut book, &spirv);
        self.count_with(&book, &valid, |found| visit(found.cfg()))
    }

    /// How many CFGs in scope answer the question.
    pub fn count(&self, book: &Rulebook, question: &Question) -> Result<usize, Stopped> {
        self.count_with(book, question, |_| ())
    }

    fn count_with(&self, book: &Rulebook, question: &Question, visit: impl Fn(Found) + Sync) -> Result<usize, Stopped> {
        let mut count = 0;
        let tally = |batch: Vec<()>| {
            count += batch.len();
            ControlFlow::Continue(())
        };
        self.enumerate(book, question, visit, tally).map(|_| count)
    }
}
