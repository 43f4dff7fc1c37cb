//! Where a thread puts the answers that it finds.

use std::time::Instant;

use spirv_bmc_encoder::{Input, Space};
use spirv_bmc_model::{Cfg, Digest};
use spirv_bmc_solver_glue::Stop;

use crate::parallel::Outlet;
use crate::tuning::{BATCH_DELAY, BATCH_SIZE};
use crate::{Shard, Stopped};

/// An answer from the solver or the sieve, not yet decoded.
#[derive(Clone, Copy)]
pub(crate) struct Spelled<'a> {
    space: &'a Space,
    /// Those that are true.
    pub inputs: &'a [Input],
}

impl Spelled<'_> {
    pub fn cfg(self) -> Cfg {
        self.space.cfg(self.inputs)
    }
}

/// One answer. Decoding it takes longer than finding it, so that is left to [`Found::cfg`].
pub struct Found<'a>(pub(crate) FoundForm<'a>);

pub(crate) enum FoundForm<'a> {
    Spelled(Spelled<'a>),
    Grown(&'a Cfg),
}

impl Found<'_> {
    pub fn cfg(&self) -> Cfg {
        match self.0 {
            FoundForm::Spelled(spelled) => spelled.cfg(),
            FoundForm::Grown(cfg) => cfg.clone(),
        }
    }
}

pub fn digest_of(seed: Digest, inputs: &[Input]) -> Digest {
    seed.and_words(inputs.iter().map(|input| input.0))
}

pub trait AnswerSink {
    /// Takes the true inputs of one answer.
    fn answer(&mut self, inputs: &[Input]);

    /// Is called now and then. The sink may hand its answers on here, or end the search.
    fn checkpoint(&mut self) -> Result<(), Stopped>;
}

/// Prepares a shard's share of the answers, and sends the results on in batches.
pub(super) struct Batcher<'a, Prepared> {
    space: &'a Space,
    shard: Shard,
    stop: &'a Stop,
    prepare: &'a dyn Fn(Spelled) -> Prepared,
    outlet: &'a Outlet<Vec<Prepared>>,
    batch: Vec<Prepared>,
    due: Instant,
}

impl<'a, Prepared> Batcher<'a, Prepared> {
    pub fn new(
        space: &'a Space,
        shard: Shard,
        stop: &'a Stop,
        prepare: &'a dyn Fn(Spelled) -> Prepared,
        outlet: &'a Outlet<Vec<Prepared>>,
    ) -> Self {
        Batcher { space, shard, stop, prepare, outlet, batch: Vec::new(), due: Instant::now() }
    }

    /// Lets `find` put answers here, and sends them all on even if it fails.
    pub fn collect(mut self, find: impl FnOnce(&mut dyn AnswerSink) -> Result<(), Stopped>) -> Result<(), Stopped> {
        let outcome = find(&mut self);
        self.outlet.send(self.batch)?;
        outcome
    }
}

impl<Prepared> AnswerSink for Batcher<'_, Prepared> {
    fn answer(&mut self, inputs: &[Input]) {
        if self.shard.holds(|| digest_of(Digest::default(), self.space.graph(inputs))) {
            self.batch.push((self.prepare)(Spelled { space: self.space, inputs }));
        }
    }

    fn checkpoint(&mut self) -> Result<(), Stopped> {
        if self.batch.len() >= BATCH_SIZE || !self.batch.is_empty() && Instant::now() >= self.due {
            self.due = Instant::now() + BATCH_DELAY;
            self.outlet.send(std::mem::take(&mut self.batch))?;
        }
        Ok(self.stop.check()?)
    }
}
