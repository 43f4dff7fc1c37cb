//! CFGs for each combination of rules that can be broken together.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_encoder::Size;
use spirv_bmc_model::{Cfg, Digest, RuleSet, Rulebook};
use spirv_bmc_solver_glue::{Literal, Workload};

use crate::sat::{Extras, Models, Problem};
use crate::tuning::COMBINATION_SPLIT_RULES;
use crate::{Question, Search, Stopped};

#[derive(Clone, Copy, Debug)]
pub struct CombinationPlan {
    /// Combinations of more rules than this are left out.
    pub most_rules: usize,
    /// How many CFGs to draw for a combination of two rules. Each further rule divides it by ten, down to one.
    pub draws_per_pair: usize,
    pub seed: u64,
}

/// CFGs of one size that break the same two or more rules, and no others.
#[derive(Clone, Debug)]
pub struct Combination {
    /// Places in the rule set.
    pub broken: Vec<usize>,
    pub cfgs: Vec<Cfg>,
}

impl Search {
    /// Passes on each combination of this shard that some answer to the question has, once for each size.
    pub fn combinations(
        &self,
        book: &Rulebook,
        rules: &RuleSet,
        question: &Question,
        plan: CombinationPlan,
        mut consume: impl FnMut(Vec<Combination>),
    ) -> Result<(), Stopped> {
        let formulas = rules.formulas().collect_vec();
        let parts = 1 << COMBINATION_SPLIT_RULES.min(formulas.len());
        for size in self.scope.sizes() {
            let problem = Problem::new(book, question, Extras::Observable(&formulas), size, self)?;
            let own_parts = (0..parts).filter(|&part| self.shard.has_turn(part)).collect();
            self.each(own_parts, |search, part| search.combinations_in(&problem, size, part, plan), &mut consume)?;
        }
        Ok(())
    }

    /// The combinations in which the bits of `part` say which of the first rules are broken.
    fn combinations_in(
        &self,
        problem: &Arc<Problem>,
        size: Size,
        part: u64,
        plan: CombinationPlan,
    ) -> Result<Vec<Combination>, Stopped> {
        let mut models = Models::new(problem, Workload::Enumerating, self);
        let holds = problem.extras.iter().map(|&rule| models.extra(rule)).collect_vec();
        for (place, &rule) in holds.iter().enumerate().take(COMBINATION_SPLIT_RULES) {
            models.add_clause(&[if part >> place & 1 == 1 { -rule } else { rule }]);
        }
        if plan.most_rules < holds.len() {
            models.allow_at_most(plan.most_rules, holds.iter().map(|rule| -rule));
        }
        let seed = Digest(plan.seed)
            .and_words([(size.blocks + size.instructions) as u32, size.unreachable as u32])
            .and_number(part);
        let random = &mut Rng::with_seed(seed.0);
        let mut combinations = Vec::new();
        while models.solve(&[])? {
            let truths = holds.iter().map(|&rule| if models.holds(rule) { rule } else { -rule }).collect_vec();
            let broken = truths.iter().zip(&holds).positions(|(truth, rule)| truth != rule).collect_vec();
            if let Some(further_rules) = broken.len().checked_sub(2) {
                let wanted = plan.draws_per_pair / 10usize.saturating_pow(further_rules as u32);
                let cfgs = draw(problem, &mut models, &truths, wanted, random)?;
                combinations.push(Combination { broken, cfgs });
            }
            models.add_clause(&truths.iter().map(|truth| -truth).collect_vec());
        }
        Ok(combinations)
    }
}

/// The CFG of the last model, and others in which the rules have the same truths, up to `wanted` in all.
fn draw(
    problem: &Problem,
    models: &mut Models,
    truths: &[Literal],
    wanted: usize,
    random: &mut Rng,
) -> Result<Vec<Cfg>, Stopped> {
    let mut cfgs = Vec::new();
    loop {
        let inputs = models.last_inputs();
        cfgs.push(problem.space.cfg(&inputs));
        if cfgs.len() >= wanted {
            return Ok(cfgs);
        }
        // In another layout the same graph may belong to another combination, so it is excluded only from this one.
        let other_graph = models.difference_from(problem.space.graph(&inputs));
        models.add_clause(&other_graph.into_iter().chain(truths.iter().map(|truth| -truth)).collect_vec());
        models.lean_at_random(random);
        if !models.solve(truths)? {
            return Ok(cfgs);
        }
    }
}
