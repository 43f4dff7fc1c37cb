//! Samples of large sizes, by a random walk among the answers.
//!
//! At 16 blocks a solver takes about a second to find an answer far from its last one. The
//! evaluator tries thousands of small changes in that time, and keeps those that are answers too.

use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_encoder::Size;
use spirv_bmc_model::{Cfg, Evaluator, Rulebook};

use super::mutate::changed;
use crate::{Question, Search, Stopped};

/// How many samples one walk yields. Fixed, so that the result does not depend on the threads.
const WALK: usize = 50;
const TRIES_PER_BLOCK: usize = 32;
/// A walk takes this many samples' worth of steps before its first.
const WARM_UP: usize = 4;

impl Search {
    /// The first answers of one size, and whether they are all. Gives up after `most`.
    pub(crate) fn first_answers(
        &self,
        book: &Rulebook,
        question: &Question,
        size: Size,
        most: usize,
    ) -> Result<(Vec<Cfg>, bool), Stopped> {
        let search = Search { ordered: true, ..self.clone() };
        let mut found = Vec::new();
        let flow = search.enumerate_sizes(
            book,
            question,
            search.parts_of(size),
            |found| found.cfg(),
            |batch| {
                found.extend(batch);
                if found.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        )?;
        found.truncate(most);
        Ok((found, flow.is_continue()))
    }

    /// `count` distinct answers of the size of `starts`, which are at least as many. They make up
    /// the number if the walks cannot get far enough.
    pub(crate) fn walk(
        &self,
        book: &Rulebook,
        question: &Question,
        starts: Vec<Cfg>,
        count: usize,
        random: &mut Rng,
    ) -> Result<Vec<Cfg>, Stopped> {
        let walks =
            (0..count.div_ceil(WALK) + 1).filter_map(|_| Some((random.choice(&starts)?, random.fork()))).collect();
        let one_walk = |search: &Search, (start, mut random): (&Cfg, Rng)| {
            let mut cfg = start.clone();
            let reachable = start.reachable_blocks().len();
            let samples = (0..WARM_UP + WALK.min(count)).map(|_| {
                search.stop.check()?;
                for _ in 0..TRIES_PER_BLOCK * cfg.block_count() {
                    let candidate = changed(&cfg, search.scope.switch_targets, &mut random)
                        .filter(|new| new.reachable_blocks().len() == reachable);
                    let Some(candidate) = candidate.map(|new| new.laid_out()).filter(|new| *new != cfg) else {
                        continue;
                    };
                    let mut evaluator = Evaluator::new(book, &candidate, search.scope.env);
                    if question.demands().iter().all(|&demand| evaluator.holds(demand)) {
                        cfg = candidate;
                    }
                }
                Ok(cfg.clone())
            });
            samples.collect::<Result<Vec<_>, Stopped>>()
        };
        let mut visited = Vec::new();
        self.each(walks, one_walk, |samples| visited.extend(samples.into_iter().skip(WARM_UP)))?;
        Ok(visited.into_iter().chain(starts).unique_by(Cfg::canonical).take(count).collect())
    }
}
