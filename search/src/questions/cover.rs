//! A few small answers that together meet many goals.

use itertools::Itertools;
use spirv_bmc_encoder::Size;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Evaluator, Rulebook};
use spirv_bmc_solver_glue::Workload;

use crate::sat::{Extras, Models, Problem};
use crate::tuning::{COVER_CONFLICTS, COVER_SOLVERS};
use crate::{Question, Search, Stopped, reduce};

#[derive(Clone, Copy)]
pub struct Goals<'a> {
    pub question: &'a Question,
    /// Further demands that few answers break. To keep it quick, a solver is told of one only once it has broken it.
    pub seldom_broken: &'a [TermId],
    pub wanted: &'a [TermId],
    /// Goals that are sought only in the exhaustive search.
    pub lesser: &'a [TermId],
    /// A goal that no result meets is met by no answer in scope of up to this many blocks.
    pub exhaustive_up_to: usize,
}

impl Search {
    /// Answers that meet the goals, none of which can be left out for that.
    /// `starting` is told each number of blocks.
    pub fn cover(&self, book: &Rulebook, goals: Goals, mut starting: impl FnMut(usize)) -> Result<Vec<Cfg>, Stopped> {
        let all = goals.wanted.iter().chain(goals.lesser).copied().unique().collect_vec();
        let mut found = Vec::<(Cfg, Vec<TermId>)>::new();
        for size in self.scope.sizes() {
            let conflicts = (size.blocks > goals.exhaustive_up_to).then_some(COVER_CONFLICTS);
            // The solver is quicker without long switches, which smaller sizes have had room for.
            let size = Size {
                instructions: 0,
                switch_targets: if conflicts.is_some() { size.switch_targets.min(1) } else { size.switch_targets },
                ..size
            };
            starting(size.blocks);

            let sought = if conflicts.is_some() { goals.wanted } else { &all };
            let open =
                sought.iter().filter(|goal| !found.iter().any(|(_, met)| met.contains(goal))).copied().collect_vec();
            let groups = (0..COVER_SOLVERS.min(open.len()))
                .map(|own| open.iter().copied().skip(own).step_by(COVER_SOLVERS).collect_vec())
                .collect();
            let keep = |cfgs: Vec<Cfg>| {
                found.extend(cfgs.into_iter().map(|cfg| (cfg.clone(), self.holding(book, &cfg, &all))))
            };
            self.each(groups, |search, group| search.meet(book, goals, size, group, conflicts), keep)?;
        }
        Ok(without_spares(found))
    }

    fn holding(&self, book: &Rulebook, cfg: &Cfg, formulas: &[TermId]) -> Vec<TermId> {
        let mut evaluator = Evaluator::new(book, cfg, self.scope.env);
        formulas.iter().copied().filter(|&formula| evaluator.holds(formula)).collect()
    }

    /// Answers for as many of the open goals as one size, and so many conflicts for each, allow.
    fn meet(
        &self,
        book: &Rulebook,
        goals: Goals,
        size: Size,
        open: Vec<TermId>,
        conflicts: Option<u32>,
    ) -> Result<Vec<Cfg>, Stopped> {
        let problem =
            Problem::new(book, goals.question, Extras::Assumable(&[&open, goals.seldom_broken].concat()), size, self)?;
        let (bits, withheld) = problem.extras.split_at(open.len());
        let mut models = Models::new(&problem, Workload::Deciding, self);
        let mut open = open.into_iter().zip(bits).collect_vec();
        let mut cfgs = Vec::new();
        let demands = [goals.question.demands(), goals.seldom_broken].concat();
        while let Some(&(goal, &bit)) = open.last() {
            let assumed = [models.extra(bit)];
            let is_met = match conflicts {
                Some(limit) => models.solve_within(&assumed, limit)? == Some(true),
                None => models.solve(&assumed)?,
            };
            if !is_met {
                open.pop();
                continue;
            }
            let cfg = models.last_cfg(&[goal]);
            let mut evaluator = Evaluator::new(book, &cfg, self.scope.env);
            if let Some(broken) = goals.seldom_broken.iter().position(|&formula| !evaluator.holds(formula)) {
                let demand = models.extra(withheld[broken]);
                models.add_clause(&[demand]);
                continue;
            }
            let met = open.extract_if(.., |(goal, _)| evaluator.holds(*goal)).map(|(goal, _)| goal).collect_vec();
            cfgs.push(reduce(cfg, |smaller| {
                let mut evaluator = Evaluator::new(book, smaller, self.scope.env);
                Ok::<_, Stopped>(
                    self.scope.blocks.contains(&smaller.block_count())
                        && demands.iter().chain(&met).all(|&formula| evaluator.holds(formula)),
                )
            })?);
        }
        Ok(cfgs)
    }
}

/// Drops each CFG whose goals are all met by others, the smallest first.
fn without_spares(mut found: Vec<(Cfg, Vec<TermId>)>) -> Vec<Cfg> {
    found.sort_by_key(|(cfg, _)| cfg.size());
    let mut times_met = found.iter().flat_map(|(_, met)| met.iter().copied()).counts();
    let mut kept = Vec::new();
    for (cfg, met) in found {
        if met.iter().all(|goal| times_met[goal] > 1) {
            met.iter().for_each(|goal| *times_met.entry(*goal).or_default() -= 1);
        } else {
            kept.push(cfg);
        }
    }
    kept
}
