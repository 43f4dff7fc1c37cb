//! Finds the CFGs that a plan asks for.

use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Cfg, Exit, Mode, Rule, RuleSet, Rulebook, Setting, UnknownRule, Vocabulary};
use spirv_bmc_search::parallel::Submit;
use spirv_bmc_search::{CombinationPlan, Interrupted, Question, Sampling, Search, Stopped, mutant};

use super::disguise::{Leeway, exits_in};
use super::plan::CasePlan;
use crate::survey::{CaseClass, CaseGroup, Recorder};
use crate::tuning::{
    CFGS_PER_REQUEST, LONE_VIOLATIONS_UP_TO_BLOCKS, MUTANTS_PER_PARENT, PAIR_SHARE_OF_CAP, WIDE_COMBINATION_RULES,
    WIDE_COMBINATIONS_UP_TO_BLOCKS,
};

/// Some cases of one group.
pub struct Batch {
    pub group: CaseGroup,
    pub leeway: Leeway,
    pub cfgs: Vec<Cfg>,
}

/// The CFGs that break some rules and no others.
struct ExactClass {
    class: CaseClass,
    all: Question,
    /// Those that break each rule in one place only. A validator that misses some violations
    /// still rejects a CFG that has a further one.
    near_misses: Question,
}

/// The questions whose answers are the cases of a plan.
pub struct CaseQuestions {
    /// `None` if only the CFGs that break the plan's rules are wanted.
    valid: Option<ExactClass>,
    invalid: Vec<ExactClass>,
    /// The plan's constraints alone.
    in_scope: Question,
}

impl CaseQuestions {
    pub fn new(book: &mut Rulebook, rules: &RuleSet, plan: &CasePlan) -> Result<CaseQuestions, UnknownRule> {
        let in_scope = Question::all_of(book, plan.constraints.clone());
        let mut breaking = |broken: &[&Rule]| {
            let all = Question::breaking_only(book, rules, broken).and(book, plan.constraints.clone());
            let nearly = broken.iter().map(|rule| book.terms.nearly(rule.formula)).collect_vec();
            let class = match broken {
                [] => CaseClass::Valid,
                _ => CaseClass::Breaking(broken.iter().map(|rule| rule.name.clone()).collect()),
            };
            ExactClass { class, near_misses: all.clone().and(book, nearly), all }
        };
        if !plan.violated.is_empty() {
            return Ok(CaseQuestions {
                valid: None,
                invalid: vec![breaking(&rules.find_all(&plan.violated)?)],
                in_scope,
            });
        }
        let lone = rules.rules.iter().filter(|_| plan.cap != Some(0));
        Ok(CaseQuestions {
            invalid: lone.map(|rule| breaking(&[rule])).collect(),
            valid: Some(breaking(&[])),
            in_scope,
        })
    }
}

/// Submits one shard's part of the cases.
pub struct CaseFinder<'a, 's> {
    pub book: &'a Rulebook,
    pub rules: &'a RuleSet,
    pub plan: &'a CasePlan,
    pub questions: &'a CaseQuestions,
    pub setting: Setting,
    pub recorder: &'a Recorder,
    pub submit: &'a mut Submit<'s, Batch>,
    /// How many samples have been dealt. Drawing one takes longer than judging it, so each is one shard's alone.
    pub turns: u64,
}

impl CaseFinder<'_, '_> {
    pub fn find_all(&mut self, search: &Search) -> Result<(), Stopped> {
        if !self.plan.given.is_empty() {
            return self.find_given(search);
        }
        let CaseQuestions { valid, invalid, .. } = self.questions;
        let CasePlan { sample, cap, mutants, .. } = *self.plan;
        for blocks in search.scope.blocks.clone() {
            let search = &search.at(blocks);
            let tries_invalid = blocks <= LONE_VIOLATIONS_UP_TO_BLOCKS || cap.is_none() || valid.is_none();
            for class in invalid.iter().filter(|_| tries_invalid) {
                self.find_class(class, cap, search)?;
            }
            let Some(valid) = valid else { continue };
            // Nearly every graph is a valid kernel, and there are millions of valid modules of a few instructions.
            let is_data = search.scope.vocabulary == Vocabulary::Data;
            self.find_class(valid, sample.or(cap.filter(|_| is_data || self.setting.mode == Mode::Kernel)), search)?;
            if tries_invalid && cap != Some(0) {
                self.find_combinations(search)?;
            }
            if mutants > 0 && !is_data && self.takes_turn(search) {
                self.find_mutants(&valid.all, search)?;
            }
        }
        Ok(())
    }

    fn takes_turn(&mut self, search: &Search) -> bool {
        self.turns += 1;
        search.shard.has_turn(self.turns - 1)
    }

    fn group(&self, class: CaseClass, blocks: Option<usize>) -> CaseGroup {
        CaseGroup { setting: self.setting, class, blocks }
    }

    fn submit(&mut self, group: &CaseGroup, leeway: Leeway, cfgs: Vec<Cfg>) -> Result<(), Interrupted> {
        // An empty group still has its row in the coverage.
        self.recorder.count_tried(group, 0);
        for cfgs in &cfgs.into_iter().chunks(CFGS_PER_REQUEST) {
            (self.submit)(Batch { group: group.clone(), leeway, cfgs: cfgs.collect() })?;
        }
        Ok(())
    }

    /// The leeway of a CFG that answers no question about its layout.
    fn narrow_leeway(&self) -> Leeway {
        let reads_exits = self.rules.formulas().any(|formula| self.book.terms[formula].reads_exits);
        Leeway {
            layout: false,
            exits: !reads_exits && self.questions.in_scope.allows_any_exits(self.book),
            may_replace: false,
        }
    }

    fn find_given(&mut self, search: &Search) -> Result<(), Stopped> {
        let env = search.scope.env;
        let exits = exits_in(env.mode);
        let own = self.plan.given.iter().filter(|given| given.env.is_none_or(|own| own == env));
        let own =
            own.map(|given| given.cfg.with_exits(|_, exit| if exits.contains(&exit) { exit } else { Exit::Return }));
        let own = own.unique().filter(|cfg| search.shard.holds(|| cfg.digest())).collect_vec();
        let given = self.group(CaseClass::Given, None);
        let mutants = self.group(CaseClass::Mutants, None);
        let leeway = self.narrow_leeway();
        self.recorder.set_population(&given, own.len());
        for cfg in own {
            self.submit(&mutants, leeway, self.mutants_of(&cfg, self.plan.mutants, search))?;
            self.submit(&given, leeway, vec![cfg])?;
        }
        Ok(())
    }

    fn find_mutants(&mut self, valid: &Question, search: &Search) -> Result<(), Stopped> {
        let CasePlan { mutants, seed, .. } = *self.plan;
        let sampling = Sampling { count: mutants.div_ceil(MUTANTS_PER_PARENT), seed, uniform_up_to: mutants };
        let parents = search.whole().sample(self.book, valid, sampling)?.cfgs;
        let is_in_scope = |cfg: &Cfg| {
            cfg.unreachable_count() <= search.scope.unreachable
                && self.questions.in_scope.is_answered_by(self.book, cfg, search.scope.env)
        };
        let mutants = parents.iter().flat_map(|parent| self.mutants_of(parent, MUTANTS_PER_PARENT, search));
        let mutants = mutants.unique().filter(is_in_scope).collect();
        let group = self.group(CaseClass::Mutants, Some(*search.scope.blocks.end()));
        Ok(self.submit(&group, self.narrow_leeway(), mutants)?)
    }

    fn mutants_of(&self, cfg: &Cfg, count: usize, search: &Search) -> Vec<Cfg> {
        let random = &mut Rng::with_seed(cfg.digest().and_number(self.plan.seed).0);
        let count = if cfg.lone_annex().is_some() { 0 } else { count };
        (0..count).map(|_| mutant(cfg, search.scope.switch_targets, random)).filter(|new| new != cfg).unique().collect()
    }

    fn find_combinations(&mut self, search: &Search) -> Result<(), Stopped> {
        let blocks = *search.scope.blocks.end();
        let by_default = if blocks <= WIDE_COMBINATIONS_UP_TO_BLOCKS { WIDE_COMBINATION_RULES } else { 2 };
        let most_rules = self.plan.combine.unwrap_or(by_default);
        if most_rules < 2 {
            return Ok(());
        }
        let draws_per_pair = self.plan.cap.unwrap_or(CasePlan::DEFAULT_CAP) / PAIR_SHARE_OF_CAP;
        let plan = CombinationPlan { most_rules, draws_per_pair, seed: self.plan.seed };
        let group = self.group(CaseClass::Combinations(most_rules), Some(blocks));
        let leeway = self.narrow_leeway();
        search.combinations(self.book, self.rules, &self.questions.in_scope, plan, |combinations| {
            // A refusal means that the search has been stopped, which it sees for itself.
            let _ = self.submit(&group, leeway, combinations.into_iter().flat_map(|found| found.cfgs).collect());
        })
    }

    /// Submits `most` CFGs of the class, or all of them.
    fn find_class(&mut self, class: &ExactClass, most: Option<usize>, search: &Search) -> Result<(), Stopped> {
        let book = self.book;
        let group = self.group(class.class.clone(), Some(*search.scope.blocks.end()));
        let leeway = Leeway {
            layout: class.all.allows_any_valid_layout(book),
            exits: class.all.allows_any_exits(book),
            may_replace: true,
        };
        let mut count = 0;
        let is_all = match most {
            None => {
                let take = |cfgs: Vec<Cfg>| {
                    count += cfgs.len();
                    self.submit(&group, leeway, cfgs).map_or(ControlFlow::Break(()), ControlFlow::Continue)
                };
                search.enumerate(book, &class.all, |found| found.cfg(), take)?.is_continue()
            }
            Some(_) if !self.takes_turn(search) => false,
            Some(most) => {
                let (cfgs, is_all) = self.draw(class, most, &search.whole())?;
                count = cfgs.len();
                self.submit(&group, leeway, cfgs)?;
                is_all
            }
        };
        if is_all {
            self.recorder.set_population(&group, count);
        }
        Ok(())
    }

    /// Up to `most` CFGs of the class, and whether they are all. Of an invalid class, half are near misses.
    fn draw(&self, class: &ExactClass, most: usize, search: &Search) -> Result<(Vec<Cfg>, bool), Stopped> {
        let sample = |question, count| {
            search.sample(self.book, question, Sampling { count, seed: self.plan.seed, uniform_up_to: most })
        };
        if class.class == CaseClass::Valid {
            return sample(&class.all, most).map(|sample| (sample.cfgs, sample.is_whole));
        }
        let mut spread = sample(&class.all, most.div_ceil(2))?;
        if !spread.is_whole && spread.population.is_some_and(|population| population <= most) {
            spread = sample(&class.all, most)?;
        }
        let near_misses = if !spread.is_whole {
            sample(&class.near_misses, most / 2)?.cfgs
        } else if !class.all.allows_any_valid_layout(self.book) {
            // The solver chooses one layout for each graph, and that of a near miss is the better one.
            sample(&class.near_misses, most)?.cfgs
        } else {
            Vec::new()
        };
        Ok((near_misses.into_iter().chain(spread.cfgs).unique_by(Cfg::canonical).take(most).collect(), spread.is_whole))
    }
}
