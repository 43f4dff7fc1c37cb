//! A scope together with the means to search it.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use spirv_bmc_encoder::{Cnf, Size};
use spirv_bmc_model::Env;
use spirv_bmc_solver_glue::{Engine, Stop};

use crate::parallel::{Order, Workers};
use crate::{Scope, Shard, Stopped};

/// Counts the proofs that the checker has accepted.
#[derive(Debug, Default)]
pub struct Proofs(AtomicUsize);

impl Proofs {
    pub fn accepted(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn add_one(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

type Observer = dyn Fn(&str, Size, &Cnf) + Send + Sync;

/// Is shown each CNF that decides whether a question has an answer, with the question's label.
#[derive(Clone)]
pub struct CnfObserver(pub Arc<Observer>);

impl fmt::Debug for CnfObserver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("CnfObserver")
    }
}

/// A scope and the means to search it.
#[derive(Clone, Debug)]
pub struct Search {
    pub scope: Scope,
    pub engine: Engine,
    pub jobs: usize,
    pub stop: Stop,
    /// The part of their results that [`Search::enumerate`], [`Search::count`] and [`Search::sample`] give.
    pub shard: Shard,
    /// Whether results come in an order that does not depend on `jobs`. Threads may then wait for each other.
    pub ordered: bool,
    /// Whether to ask the solver for every single result. Far slower; it exists to check the fast way.
    pub plain: bool,
    /// If set, each "none exists" of [`Search::first`], [`Search::smallest`], [`Search::compare`]
    /// and [`Search::audit`] rests on a checked proof, which is counted here.
    pub proofs: Option<Arc<Proofs>>,
    pub observer: Option<CnfObserver>,
}

impl Search {
    /// With the default solver, on all cores.
    pub fn over(scope: Scope) -> Search {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Search {
            scope,
            engine: Engine::default(),
            jobs,
            stop: Stop::default(),
            shard: Shard::WHOLE,
            ordered: false,
            plain: false,
            proofs: None,
            observer: None,
        }
    }

    /// Threads that obey this search's stop.
    pub fn workers(&self, order: Order) -> Workers {
        Workers { threads: self.jobs, order, stop: self.stop.clone() }
    }

    /// Does each task on some thread, and consumes the results in the order of the tasks.
    pub(crate) fn each<Task: Send, Output: Send>(
        &self,
        tasks: Vec<Task>,
        work: impl Fn(&Search, Task) -> Result<Output, Stopped> + Sync,
        consume: impl FnMut(Output),
    ) -> Result<(), Stopped> {
        let workers = self.workers(Order::OfTasks { ahead: tasks.len() });
        workers.map(tasks, |stop, task| work(&self.obeying(stop), task), consume)
    }

    /// The same search with another stop.
    pub fn obeying(&self, stop: &Stop) -> Search {
        Search { stop: stop.clone(), ..self.clone() }
    }

    /// The same search in another environment.
    pub fn in_env(&self, env: Env) -> Search {
        Search { scope: Scope { env, ..self.scope.clone() }, ..self.clone() }
    }

    /// The same search over other numbers of blocks.
    pub fn within(&self, blocks: RangeInclusive<usize>) -> Search {
        Search { scope: Scope { blocks, ..self.scope.clone() }, ..self.clone() }
    }

    /// The same search, not split into shards.
    pub fn whole(&self) -> Search {
        Search { shard: Shard::WHOLE, ..self.clone() }
    }

    /// The same search over the CFGs of exactly this many blocks.
    pub fn at(&self, blocks: usize) -> Search {
        self.within(blocks..=blocks)
    }
}
