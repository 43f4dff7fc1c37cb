//! Shares a sample among the sizes of a scope, and chooses how each size is drawn from.

use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Cfg, Digest, Rulebook};

use crate::sat::{Extras, Problem};
use crate::tuning::{CHEAP_TO_LIST_BLOCKS, WALK_FROM};
use crate::{Found, Question, Search, Stopped};

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub count: usize,
    pub seed: u64,
    /// A size with at most this many answers is enumerated, and then sampled uniformly. Past
    /// 6 blocks, where enumerating is dear, the limit is twice `count` at most.
    pub uniform_up_to: usize,
}

impl Sampling {
    pub fn of(count: usize, seed: u64) -> Sampling {
        Sampling { count, seed, uniform_up_to: 2_000_000 }
    }
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub cfgs: Vec<Cfg>,
    /// How many answers the scope has, if each size was enumerated.
    pub population: Option<usize>,
    /// Whether the shards' samples together are every answer.
    pub is_whole: bool,
}

/// How the answers of one size are drawn.
enum Stratum<'a> {
    /// As many as could be wanted, in random order, out of a known number.
    Uniform {
        drawn: Vec<Cfg>,
        population: usize,
    },
    BySolver(Arc<Problem<'a>>),
    ByWalk {
        starts: Vec<Cfg>,
    },
}

impl Stratum<'_> {
    fn population(&self) -> Option<usize> {
        if let Stratum::Uniform { population, .. } = self { Some(*population) } else { None }
    }
}

impl Search {
    /// Distinct answers, shared equally among the sizes that have enough.
    pub fn sample(&self, book: &Rulebook, question: &Question, sampling: Sampling) -> Result<Sample, Stopped> {
        let mut sample = self.whole().sample_whole(book, question, sampling)?;
        sample.cfgs.retain(|cfg| self.shard.holds(|| cfg.digest()));
        Ok(sample)
    }

    fn sample_whole(&self, book: &Rulebook, question: &Question, sampling: Sampling) -> Result<Sample, Stopped> {
        let mut strata = Vec::<Stratum>::new();
        let mut random = Rng::with_seed(sampling.seed);
        for size in self.scope.sizes() {
            strata.push(if size.blocks >= WALK_FROM && question.allows_any_valid_layout(book) {
                match self.first_answers(book, question, size, sampling.count)? {
                    (drawn, true) => Stratum::Uniform {
                        population: drawn.len(),
                        drawn: drawn.into_iter().sorted_by_cached_key(|_| random.u64(..)).collect(),
                    },
                    (starts, false) => Stratum::ByWalk { starts },
                }
            } else {
                // Sizes grow, so after one has too many answers there is no use in trying as hard.
                let hopeless = strata.iter().any(|stratum| stratum.population().is_none());
                let sampling =
                    Sampling { uniform_up_to: if hopeless { 0 } else { sampling.uniform_up_to }, ..sampling };
                self.uniform_if_small(Problem::new(book, question, Extras::BlockKinds, size, self)?, sampling)?
            });
        }
        let population = strata.iter().map(Stratum::population).sum();
        // The sizes with fewest answers take their share first, and leave the rest to the others.
        strata.sort_by_key(|stratum| stratum.population().unwrap_or(usize::MAX));
        let mut cfgs = Vec::new();
        for (left, stratum) in (1..strata.len() + 1).rev().zip(strata) {
            let share = (sampling.count - cfgs.len()) / left;
            match stratum {
                Stratum::Uniform { drawn, .. } => cfgs.extend(drawn.into_iter().take(share)),
                Stratum::BySolver(problem) => cfgs.extend(
                    self.steered(&problem, share, sampling.seed)?.iter().map(|inputs| problem.space.cfg(inputs)),
                ),
                Stratum::ByWalk { starts } => cfgs.extend(self.walk(book, question, starts, share, &mut random)?),
            }
        }
        cfgs.sort_by_key(Cfg::block_count);
        Ok(Sample { is_whole: population == Some(cfgs.len()), cfgs, population })
    }

    /// Keeps the answers with the lowest seeded hashes, unless there are too many to go through.
    fn uniform_if_small<'a>(&self, problem: Arc<Problem<'a>>, sampling: Sampling) -> Result<Stratum<'a>, Stopped> {
        let cheap = problem.space.size.blocks <= CHEAP_TO_LIST_BLOCKS && !problem.space.has_free_choices();
        let most =
            sampling.count.max(sampling.uniform_up_to.min(if cheap { usize::MAX } else { 2 * sampling.count + 1 }));
        let mut lowest = BinaryHeap::new();
        let mut population = 0;
        let rank = |found: Found| {
            let inputs = found.inputs.to_vec();
            (Digest(sampling.seed).and_words(inputs.iter().map(|input| input.0)), inputs)
        };
        let flow = self.enumerate_problem(&problem, rank, |batch| {
            population += batch.len();
            for ranked in batch {
                if lowest.len() < sampling.count {
                    lowest.push(ranked);
                } else if let Some(mut highest) = lowest.peek_mut().filter(|highest| ranked < **highest) {
                    *highest = ranked;
                }
            }
            if population > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if flow.is_break() {
            return Ok(Stratum::BySolver(problem));
        }
        let drawn = lowest.into_sorted_vec().iter().map(|(_, inputs)| problem.space.cfg(inputs)).collect();
        Ok(Stratum::Uniform { drawn, population })
    }
}
