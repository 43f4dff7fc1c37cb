//! Samples of large sizes, by a random walk among the answers.
//!
//! At 16 blocks a solver takes about a second to find an answer far from its last one. The
//! evaluator tries thousands of small changes in that time, and keeps those that are answers too.

use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_encoder::Size;
use spirv_bmc_model::{Block, BlockId, Cfg, Evaluator, Exit, Merge, Rulebook, Terminator};
use spirv_bmc_solver_glue::Stopped;

use crate::{Question, Search, parallel};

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
        let (search, mut found) = (Search { ordered: true, ..self.clone() }, Vec::new());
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
            let (mut cfg, reachable) = (start.clone(), start.reachable_blocks().len());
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
            samples.collect::<Result<Vec<_>, _>>()
        };
        let mut visited = Vec::new();
        parallel::each(self, walks, one_walk, |samples| visited.extend(samples.into_iter().skip(WARM_UP)))?;
        Ok(visited.into_iter().chain(starts).unique_by(Cfg::canonical).take(count).collect())
    }
}

/// A CFG of as many blocks that differs in one or two of them.
fn changed(cfg: &Cfg, switch_targets: usize, random: &mut Rng) -> Option<Cfg> {
    let mut blocks = cfg.blocks().to_vec();
    let (at, count) = (random.usize(..blocks.len()), blocks.len());
    let (own, old) = (BlockId::from_index(at), &cfg.blocks()[at]);
    // Mostly a block that this one names already, or that an earlier header does.
    let named = |random: &mut Rng| {
        let nearby = match random.u8(..4) {
            0 | 1 => random.choice(old.successors().collect_vec()),
            2 => random.choice(
                cfg.blocks()[..=at]
                    .iter()
                    .flat_map(|block| block.merge_block().into_iter().chain(block.continue_target()))
                    .collect_vec(),
            ),
            _ => None,
        };
        nearby.unwrap_or_else(|| BlockId::from_index(random.usize(..count)))
    };
    let terminator = |random: &mut Rng| match random.u8(..6) {
        0 => Terminator::Exit(Exit::Return),
        1 | 2 => Terminator::Branch(named(random)),
        3 | 4 => Terminator::Conditional([named(random), named(random)]),
        _ => Terminator::Switch((0..=random.usize(..=switch_targets)).map(|_| named(random)).collect()),
    };
    match random.u8(..8) {
        0 => *blocks[at].successors_mut().nth(random.usize(..old.successors().count().max(1)))? = named(random),
        1 | 2 => blocks[at].terminator = terminator(random),
        3 => blocks[at] = Block { merge: Merge::None, terminator: terminator(random) },
        4 => blocks[at] = Block { merge: Merge::Selection { merge: named(random) }, terminator: terminator(random) },
        5 => {
            let merge = named(random);
            blocks[at] = Block {
                merge: Merge::Loop { merge, continue_target: own },
                terminator: Terminator::Conditional([own, merge]),
            };
        }
        // Takes a block out of the graph, and puts it back as a continue target, behind a block, or on an edge.
        _ => {
            let spare = BlockId::from_index(random.usize(..count));
            let onward = cfg[spare].successors().next().filter(|_| spare != BlockId::ENTRY && spare != own)?;
            blocks.iter_mut().flat_map(Block::successors_mut).filter(|id| **id == spare).for_each(|id| *id = onward);
            let jump = |to| Block { merge: Merge::None, terminator: Terminator::Branch(to) };
            if old.merge == Merge::None && random.u8(..3) == 0 {
                let merge = named(random);
                blocks[at].merge = Merge::Loop { merge, continue_target: spare };
                blocks[at].terminator = Terminator::Conditional([spare, merge]);
                blocks[spare.index()] = jump(own);
            } else if random.bool() {
                let moved = std::mem::replace(&mut blocks[at].terminator, Terminator::Branch(spare));
                blocks[spare.index()] = Block { merge: Merge::None, terminator: moved };
            } else {
                let slot = random.usize(..old.successors().count().max(1));
                let target = std::mem::replace(blocks[at].successors_mut().nth(slot)?, spare);
                blocks[spare.index()] = jump(target);
            }
        }
    }
    Cfg::new(blocks)
}
