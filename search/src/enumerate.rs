//! Every answer in scope, each once.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use spirv_bmc_encoder::{Input, Size, Space};
use spirv_bmc_model::{Cfg, Rulebook};
use spirv_bmc_solver_glue::Stopped;

use crate::cube::{self, Cube, Cut};
use crate::halves::Halves;
use crate::parallel::{self, Outlet};
use crate::problem::{Extras, Problem};
use crate::sieve::Emit;
use crate::{Question, Search};

/// Results are handed over once there are this many, or once they have waited this long.
const BATCH: usize = 2048;
const PATIENCE: Duration = Duration::from_millis(20);
/// How many tasks for each thread may wait for an ordered consumer. One task can hold many megabytes of results.
const TASKS_AHEAD: usize = 2;

/// One answer, not yet decoded.
pub struct Found<'a> {
    pub(crate) space: &'a Space,
    pub(crate) inputs: &'a [Input],
}

impl Found<'_> {
    pub fn cfg(&self) -> Cfg {
        self.space.cfg(self.inputs)
    }
}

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
        let deliver = |search: &Search, cube: &Cube, outlet: &Outlet<Vec<T>>, find: &mut dyn FnMut(&mut Emit) -> _| {
            let mut batch = Vec::new();
            let mut due = Instant::now();
            let mut emit = |answer: Option<&[Input]>| {
                match answer {
                    Some(inputs) if !cube.is_dealt && !search.shard.holds(problem.space.graph(inputs)) => {}
                    Some(inputs) => batch.push(prepare(Found { space: &problem.space, inputs })),
                    None if batch.len() >= BATCH || !batch.is_empty() && Instant::now() >= due => {
                        due = Instant::now() + PATIENCE;
                        outlet.send(std::mem::take(&mut batch))?;
                    }
                    None => search.stop.check()?,
                }
                Ok(())
            };
            let completed = find(&mut emit);
            outlet.send(batch).and(completed)
        };
        match Cut::of(problem, self) {
            Cut::Whole(ref cube) if self.jobs > 1 && !cube::is_plain(problem, self) => {
                let halves = Halves::new(problem, cube);
                let deliver = &deliver;
                let worker = || {
                    let mut sift = halves.sifter();
                    move |search: &Search, pairs, outlet: &Outlet<_>| {
                        deliver(search, cube, outlet, &mut |emit| sift(&pairs, emit))
                    }
                };
                parallel::run(self, TASKS_AHEAD, |search, submit| halves.list(search, submit), worker, consume)
            }
            cut => {
                let work = |search: &Search, cube: Cube, outlet: &Outlet<_>| {
                    deliver(search, &cube, outlet, &mut |emit| cube.complete(problem, search, emit))
                };
                parallel::run(
                    self,
                    TASKS_AHEAD,
                    |search, submit| cube::split(problem, cut, search, submit),
                    || work,
                    consume,
                )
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
