//! Answers from all over a scope.

use std::collections::BinaryHeap;
use std::hash::{BuildHasher, Hash};
use std::ops::ControlFlow;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::{FxHashSet, FxSeededState};
use spirv_bmc_encoder::Input;
use spirv_bmc_model::{Cfg, Rulebook};
use spirv_bmc_solver_glue::{Stopped, Workload};

use crate::enumerate::Found;
use crate::models::{Models, literal};
use crate::problem::{Extras, Problem};
use crate::{Question, Search, parallel};

/// How many samples one solver draws. Fixed, so that the result does not depend on the threads.
const CHUNK: usize = 125;
/// From this many blocks on, a random walk is quicker than the solver.
const WALK_FROM: usize = 8;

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
enum Stratum {
    /// As many as could be wanted, in random order, out of a known number.
    Uniform {
        drawn: Vec<Cfg>,
        population: usize,
    },
    BySolver(Arc<Problem>),
    ByWalk {
        starts: Vec<Cfg>,
    },
}

impl Stratum {
    fn population(&self) -> Option<usize> {
        if let Stratum::Uniform { population, .. } = self { Some(*population) } else { None }
    }
}

pub(crate) fn mix(seed: u64, value: impl Hash) -> u64 {
    Rng::with_seed(FxSeededState::with_seed(Rng::with_seed(seed).usize(..)).hash_one(value)).u64(..)
}

impl Search {
    /// Distinct answers, shared equally among the sizes that have enough.
    pub fn sample(&self, book: &Rulebook, question: &Question, sampling: Sampling) -> Result<Sample, Stopped> {
        let mut sample = self.whole().sample_whole(book, question, sampling)?;
        sample.cfgs.retain(|cfg| self.shard.holds(cfg));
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
                self.uniform_if_small(Problem::new(book, question, Extras::Features, size, self)?, sampling)?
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
                    self.spread(&problem, share, sampling.seed)?.iter().map(|inputs| problem.space.cfg(inputs)),
                ),
                Stratum::ByWalk { starts } => cfgs.extend(self.walk(book, question, starts, share, &mut random)?),
            }
        }
        cfgs.sort_by_key(Cfg::block_count);
        Ok(Sample { is_whole: population == Some(cfgs.len()), cfgs, population })
    }

    /// Keeps the answers with the lowest seeded hashes, unless there are too many to go through.
    fn uniform_if_small(&self, problem: Arc<Problem>, sampling: Sampling) -> Result<Stratum, Stopped> {
        let cheap = problem.space.size.blocks <= 6 && !problem.space.free_layout;
        let most =
            sampling.count.max(sampling.uniform_up_to.min(if cheap { usize::MAX } else { 2 * sampling.count + 1 }));
        let mut lowest = BinaryHeap::new();
        let mut population = 0;
        let rank = |found: Found| {
            let inputs = found.inputs.to_vec();
            (mix(sampling.seed, &inputs), inputs)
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

    /// Answers that each grant as many as they can of some random wishes. The size must have `count` answers.
    fn spread(&self, problem: &Arc<Problem>, count: usize, seed: u64) -> Result<Vec<Vec<Input>>, Stopped> {
        let space = problem.space;
        let graph = |inputs: &[Input]| space.graph(inputs).to_vec();
        let mut drawn = Vec::new();
        let mut graphs = FxHashSet::default();
        while drawn.len() < count {
            let earlier = drawn.iter().map(|inputs: &Vec<_>| graph(inputs)).collect_vec();
            let missing = count - drawn.len();
            let draw = |search: &Search, first: usize| {
                let mut random =
                    Rng::with_seed(mix(seed, (space.size.blocks, space.size.unreachable, earlier.len(), first)));
                let mut models = Models::new(problem, Workload::Enumerating, search);
                earlier.iter().for_each(|inputs| models.exclude(inputs));
                let mut chunk = Vec::new();
                while chunk.len() < CHUNK.min(missing - first) && draw_one(problem, &mut models, &mut random)? {
                    chunk.push(models.true_inputs(0..space.input_count()));
                    models.exclude(&graph(&chunk[chunk.len() - 1]));
                }
                Ok(chunk)
            };
            let keep =
                |chunk: Vec<Vec<Input>>| drawn.extend(chunk.into_iter().filter(|inputs| graphs.insert(graph(inputs))));
            parallel::each(self, (0..missing).step_by(CHUNK).collect(), draw, keep)?;
        }
        Ok(drawn)
    }
}

/// Finds a model that leans to random blocks and grants random wishes: for or against each kind
/// of block, so that rare mixes of kinds come up, and for a few parts of particular blocks.
fn draw_one(problem: &Problem, models: &mut Models, random: &mut Rng) -> Result<bool, Stopped> {
    const CONFLICTS: u32 = 30;
    const FIRM_CHOICES: usize = 3;
    let mut leanings = Vec::new();
    for (place, choice) in
        (0..problem.space.size.blocks).flat_map(|block| problem.space.choices(block).into_iter().enumerate())
    {
        // Too many headers or labels would leave the solver with few blocks to name.
        let chosen = match place {
            0 | 1 if random.bool() => random.usize(..choice.len().min(1 + 2 * place)),
            _ => random.usize(..choice.len()),
        };
        choice.iter().enumerate().for_each(|(option, &input)| {
            models.prefer(if option == chosen { literal(input) } else { -literal(input) })
        });
        leanings.push(literal(choice[chosen]));
    }
    let mut wishes = problem
        .extras
        .iter()
        .map(|&feature| models.extra(if random.bool() { feature } else { !feature }))
        .collect_vec();
    random.shuffle(&mut wishes);
    wishes.extend(random.choose_multiple(leanings, FIRM_CHOICES));
    while !wishes.is_empty() {
        match models.solve_within(&wishes, CONFLICTS)? {
            Some(true) => return Ok(true),
            Some(false) => match wishes.iter().rposition(|&wish| models.blames(wish)) {
                Some(last) => _ = wishes.remove(last),
                None => return Ok(false),
            },
            None => wishes.truncate(wishes.len() / 2),
        }
    }
    models.solve(&[])
}
