//! The different answers of one size that have been grown so far.

use std::ops::ControlFlow;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use spirv_bmc_encoder::Size;
use spirv_bmc_model::{Cfg, Digest};

use super::attempt::Attempt;
use super::grower::Growers;
use crate::Stopped;
use crate::parallel::{Order, Outlet};
use crate::tuning::{ATTEMPTS_AHEAD, FAILED_ATTEMPTS_PER_BLOCK, FAILED_ATTEMPTS_WHEN_LARGE, GROW_ON_FROM_BLOCKS};

/// Attempts are numbered, and each has a seed of its own, so the answers do not depend on the threads.
pub struct Crop {
    size: Size,
    seed: Digest,
    attempts: u64,
    failures_in_a_row: usize,
    /// The digest of each answer's canonical form.
    pub seen: FxHashSet<Digest>,
}

impl Crop {
    pub fn new(size: Size, seed: u64) -> Crop {
        let seed = Digest(seed).and_words([size.blocks as u32, size.unreachable as u32]);
        Crop { size, seed, attempts: 0, failures_in_a_row: 0, seen: FxHashSet::default() }
    }

    /// Whether it has grown this CFG, in any numbering.
    pub fn has(&self, cfg: &Cfg) -> bool {
        self.seen.contains(&cfg.canonical().digest())
    }

    /// Whether growing has stopped giving new answers. The size may still have others.
    pub fn is_spent(&self) -> bool {
        let has_fallback = self.size.blocks < GROW_ON_FROM_BLOCKS;
        self.failures_in_a_row
            >= if has_fallback { FAILED_ATTEMPTS_PER_BLOCK * self.size.blocks } else { FAILED_ATTEMPTS_WHEN_LARGE }
    }

    /// Passes on up to `wanted` new answers, fewer if the crop is spent. It breaks only if `take` does.
    pub fn extend(
        &mut self,
        growers: &mut Growers,
        mut wanted: usize,
        mut take: impl FnMut(Cfg) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        let mut flow = ControlFlow::Continue(());
        if wanted == 0 || self.is_spent() {
            return Ok(flow);
        }
        let Growers { book, search, .. } = *growers;
        let Crop { size, seed, attempts: first, .. } = *self;
        let grower = growers.get(size.unreachable)?;
        let _ = search.workers(Order::OfTasks { ahead: ATTEMPTS_AHEAD }).run::<_, _, Stopped, _>(
            |_, submit| Ok((first..).try_for_each(submit)?),
            |stop| {
                let stop = stop.clone();
                move |number, outlet: &Outlet<_>| {
                    let random = Rng::with_seed(seed.and_number(number).0);
                    let grown = Attempt::new(book, grower, size, search.scope.env, random).run(&stop)?;
                    Ok(outlet.send(grown.map(|cfg| (cfg.canonical().digest(), cfg)))?)
                }
            },
            |grown| {
                self.attempts += 1;
                self.failures_in_a_row += 1;
                if let Some((_, cfg)) = grown.filter(|(digest, _)| self.seen.insert(*digest)) {
                    self.failures_in_a_row = 0;
                    wanted -= 1;
                    flow = take(cfg);
                }
                if wanted == 0 || self.is_spent() { ControlFlow::Break(()) } else { flow }
            },
        )?;
        Ok(flow)
    }
}
