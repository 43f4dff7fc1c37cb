//! What all attempts at one question share.

use std::collections::btree_map::{BTreeMap, Entry};

use fastrand::Rng;
use spirv_bmc_encoder::Size;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Block, Cfg, Evaluator, Rulebook};
use spirv_bmc_solver_glue::Workload;

use super::stock::{Stock, idle_blocks};
use crate::sat::{Extras, Models, Problem};
use crate::tuning::{HINT_BLOCKS, HINT_CONFLICTS, HINTED_GOALS, HINTS_PER_SIZE};
use crate::{Question, Search, Stopped};

pub struct Grower {
    /// The simplest CFG with the right number of unreachable blocks.
    pub seedling: Cfg,
    /// The demands that the seedling meets. No step may break one.
    pub kept: Vec<TermId>,
    /// The other demands. No step may lead away from them.
    pub goals: Vec<TermId>,
    pub stock: Stock,
    /// Small CFGs that meet the kept demands and some goal.
    pub hints: Vec<Cfg>,
}

/// A grower for each number of unreachable blocks, made when it is first needed.
pub struct Growers<'a> {
    pub book: &'a Rulebook,
    pub question: &'a Question,
    pub search: &'a Search,
    made: BTreeMap<usize, Grower>,
}

impl<'a> Growers<'a> {
    pub fn new(book: &'a Rulebook, question: &'a Question, search: &'a Search) -> Self {
        Growers { book, question, search, made: BTreeMap::new() }
    }

    pub(super) fn get(&mut self, unreachable: usize) -> Result<&Grower, Stopped> {
        Ok(match self.made.entry(unreachable) {
            Entry::Occupied(made) => made.into_mut(),
            Entry::Vacant(place) => place.insert(Grower::new(self.book, self.question, self.search, unreachable)?),
        })
    }
}

impl Grower {
    fn new(book: &Rulebook, question: &Question, search: &Search, unreachable: usize) -> Result<Grower, Stopped> {
        let seedling = Cfg::new(vec![Block::RETURN; 1 + unreachable]).expect("it has no operands");
        let mut evaluator = Evaluator::new(book, &seedling, search.scope.env);
        let (kept, goals): (Vec<_>, Vec<_>) = question.demands().iter().partition(|&&demand| evaluator.holds(demand));
        // Demands on layout or exits would make the listing slow, and each step is checked against them anyway.
        let on_graph = kept
            .iter()
            .copied()
            .filter(|&demand| !question.needs_layout(book, demand) && !book.terms[demand].reads_exits);
        let base = question.with_demands(on_graph);
        let stock = Stock::collect(book, &base, search)?;
        let mut hints = Vec::new();
        let find_hints = |search: &Search, goal| hints_for(book, &base.clone().and(book, [goal]), search, unreachable);
        search.each(goals.iter().copied().take(HINTED_GOALS).collect(), find_hints, |more| hints.extend(more))?;
        Ok(Grower { seedling, kept, goals, stock, hints })
    }
}

/// Some answers of the smallest sizes that have any, and of those the half with the fewest idle blocks.
fn hints_for(book: &Rulebook, question: &Question, search: &Search, unreachable: usize) -> Result<Vec<Cfg>, Stopped> {
    let mut hints = Vec::new();
    let random = &mut Rng::with_seed(0);
    for blocks in unreachable + 1..=HINT_BLOCKS {
        let size = Size { blocks, instructions: 0, unreachable, switch_targets: search.scope.switch_targets };
        let problem = Problem::new(book, question, Extras::None, size, search)?;
        let mut models = Models::new(&problem, Workload::Enumerating, search);
        for _ in 0..HINTS_PER_SIZE {
            models.lean_at_random(random);
            if models.solve_within(&[], HINT_CONFLICTS)? != Some(true) {
                break;
            }
            let inputs = models.last_inputs();
            hints.push(problem.space.cfg(&inputs));
            models.exclude(problem.space.graph(&inputs));
        }
        if hints.len() > HINTS_PER_SIZE {
            break;
        }
    }
    hints.sort_by_cached_key(idle_blocks);
    hints.truncate(hints.len().div_ceil(2));
    Ok(hints)
}
