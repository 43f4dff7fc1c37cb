//! One try at growing one answer.

use fastrand::Rng;
use spirv_bmc_encoder::Size;
use spirv_bmc_model::{Cfg, Env, Evaluator, Exit, Rulebook};
use spirv_bmc_solver_glue::{Interrupted, Stop};

use super::draft::Draft;
use super::grower::Grower;
use super::stock::{Taste, idle_blocks};
use crate::mutate::{mutant, weighted};
use crate::tuning::{
    AIMLESS_GROWTH, BLOCKS_PER_IDLE_BLOCK, FINAL_TRIES, GROWTH_STEP_WEIGHTS, NESTING_ODDS, STALLED_TRIES,
    TRIES_PER_IDLE_BLOCK,
};

#[derive(Clone, Copy)]
enum Step {
    Piece,
    PieceWithIdleBlocks,
    Hint,
    Branch,
    Mutation,
}

/// How good a CFG is that meets the kept demands.
#[derive(Clone, Copy)]
struct Fitness {
    /// From all the goals together.
    distance: f64,
    /// The blocks that are not runnable.
    idle_blocks: usize,
}

pub struct Attempt<'a> {
    book: &'a Rulebook,
    grower: &'a Grower,
    size: Size,
    env: Env,
    random: Rng,
    taste: Taste,
    /// How many idle blocks it may have. Half of all attempts allow none.
    idle_allowance: usize,
    /// The chance that a piece goes into the latest one.
    nesting: f32,
    /// While some goal is unmet, the chance that a piece which brings it no closer is kept.
    aimless_growth: f32,
}

impl<'a> Attempt<'a> {
    pub fn new(book: &'a Rulebook, grower: &'a Grower, size: Size, env: Env, mut random: Rng) -> Self {
        let most_idle = size.blocks.div_ceil(BLOCKS_PER_IDLE_BLOCK);
        Attempt {
            book,
            grower,
            size,
            env,
            taste: grower.stock.taste(&mut random),
            idle_allowance: size.unreachable + if random.bool() { 0 } else { random.usize(1..=most_idle) },
            nesting: NESTING_ODDS[random.usize(..NESTING_ODDS.len())],
            aimless_growth: AIMLESS_GROWTH[random.usize(..AIMLESS_GROWTH.len())],
            random,
        }
    }

    /// An answer of the size, which the evaluator has confirmed, or `None` if this attempt does not get there.
    pub fn run(mut self, stop: &Stop) -> Result<Option<Cfg>, Interrupted> {
        let grower = self.grower;
        let hint = self
            .random
            .choice(&grower.hints)
            .filter(|hint| hint.block_count() <= self.size.blocks && self.random.bool());
        let start = hint.unwrap_or(&grower.seedling).laid_out();
        let Some(mut fitness) = self.fitness(&start, usize::MAX) else { return Ok(None) };
        let mut draft = Draft::new(start);
        let mut tries_without_growth = 0;
        while draft.cfg.block_count() < self.size.blocks {
            stop.check()?;
            tries_without_growth += 1;
            if tries_without_growth > STALLED_TRIES {
                return Ok(None);
            }
            let Some(next) = self.step(&draft, fitness).filter(|next| next.cfg.block_count() <= self.size.blocks)
            else {
                continue;
            };
            let has_grown = next.cfg.block_count() > draft.cfg.block_count();
            // Some questions can be met only with idle blocks, which shows when nothing else will do.
            let more_idle = tries_without_growth / TRIES_PER_IDLE_BLOCK;
            let most_idle = fitness.idle_blocks.max(self.idle_allowance) + more_idle;
            let Some(new) = self.fitness(&next.cfg.laid_out(), most_idle) else { continue };
            let is_aimless = has_grown && new.distance > 0.0 && new.distance >= fitness.distance;
            if new.distance <= fitness.distance && (!is_aimless || self.random.f32() < self.aimless_growth) {
                tries_without_growth = if has_grown { 0 } else { tries_without_growth };
                draft = next;
                fitness = new;
            }
        }
        self.finish(draft.cfg.laid_out(), fitness, stop)
    }

    fn step(&mut self, draft: &Draft, fitness: Fitness) -> Option<Draft> {
        let Grower { stock, hints, .. } = self.grower;
        let random = &mut self.random;
        let steps = [Step::Piece, Step::PieceWithIdleBlocks, Step::Hint, Step::Branch, Step::Mutation];
        let site = draft.site(random.f32() < self.nesting, random);
        let piece =
            match weighted(&std::array::from_fn::<_, 5, _>(|place| (steps[place], GROWTH_STEP_WEIGHTS[place])), random)
            {
                Step::Branch => return draft.with_branch(site, self.size.switch_targets, random),
                Step::Mutation => return draft.mutated(self.size.switch_targets, random),
                Step::Piece => stock.draw(&self.taste, false, random)?,
                Step::PieceWithIdleBlocks => stock.draw(&self.taste, true, random)?,
                Step::Hint => random.choice(hints).filter(|hint| fitness.distance > 0.0 && hint.block_count() > 1)?,
            };
        draft.with_piece(piece, site, random)
    }

    /// Tries to meet the remaining goals by small changes, which may now be to the layout and the exits too.
    fn finish(mut self, mut cfg: Cfg, mut fitness: Fitness, stop: &Stop) -> Result<Option<Cfg>, Interrupted> {
        let goals = || self.grower.goals.iter().map(|&goal| &self.book.terms[goal]);
        let keeps_layout = goals().any(|goal| goal.reads_layout);
        let changes_exits = goals().any(|goal| goal.reads_exits);
        for _ in 0..FINAL_TRIES {
            if fitness.distance == 0.0 {
                break;
            }
            stop.check()?;
            let random = &mut self.random;
            let next = if changes_exits && random.bool() {
                let site = random.usize(..cfg.block_count());
                let other = |exit| if exit == Exit::Return { Exit::Unreachable } else { Exit::Return };
                cfg.with_exits(|id, exit| if id.index() == site { other(exit) } else { exit })
            } else {
                mutant(&cfg, self.size.switch_targets, random)
            };
            let next = if keeps_layout { next } else { next.laid_out() };
            let is_better = |new: &Fitness| {
                new.distance < fitness.distance
                    || new.distance == fitness.distance && new.idle_blocks <= fitness.idle_blocks
            };
            if let Some(new) = self.fitness(&next, usize::MAX).filter(is_better) {
                cfg = next;
                fitness = new;
            }
        }
        Ok((fitness.distance == 0.0).then_some(cfg))
    }

    /// `None` if the CFG breaks a kept demand, or has too many idle blocks or the wrong number of unreachable ones.
    fn fitness(&self, cfg: &Cfg, most_idle: usize) -> Option<Fitness> {
        let idle_blocks = idle_blocks(cfg);
        let unreachable = if idle_blocks == 0 { 0 } else { cfg.unreachable_count() };
        if idle_blocks > most_idle || unreachable != self.size.unreachable {
            return None;
        }
        let mut evaluator = Evaluator::new(self.book, cfg, self.env);
        let is_sound = self.grower.kept.iter().all(|&demand| evaluator.holds(demand));
        is_sound.then(|| Fitness {
            distance: self.grower.goals.iter().map(|&goal| evaluator.distance(goal)).sum(),
            idle_blocks,
        })
    }
}
