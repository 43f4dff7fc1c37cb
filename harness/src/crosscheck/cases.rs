//! Which CFGs are put to the validators.

use std::hash::BuildHasher;
use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Env, Evaluator, Exit, Mode, RuleSet, Rulebook};
use spirv_bmc_search::{Question, Sampling, Search, Stopped, mutant};

/// Up to this many blocks each CFG is tried in both of its guises; past it, in one.
const BOTH_GUISES_UP_TO: usize = 5;
/// Past this many blocks, showing that no CFG breaks some rule alone takes minutes. Mutants stand in.
const LONE_VIOLATIONS_UP_TO: usize = 7;
const MUTANTS_PER_PARENT: usize = 16;

/// What to try.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If any, these and their mutants are tried, and the scope is not.
    /// Each is tried only in its environment, if it has one.
    pub given: Vec<(Option<Env>, Cfg)>,
    /// If any, only the CFGs that break just these rules are tried. They are in the order of the rule set.
    pub violated: Vec<String>,
    /// Further formulas that each CFG of the scope must meet.
    pub constraints: Vec<TermId>,
    /// How many CFGs to try at each size: of the valid ones, and of each other class. `None` for all.
    pub sample: Option<usize>,
    pub cap: Option<usize>,
    /// How many mutants to make at each size, or of each given CFG.
    pub mutants: usize,
    pub seed: u64,
}

/// The CFGs that break some rules and no others.
pub struct Class {
    pub name: String,
    all: Question,
    /// Those that break the rule in one place only. A validator that misses some violations
    /// still rejects a CFG that has a further one.
    near_misses: Question,
    is_valid: bool,
}

/// Some CFGs of one class and size.
pub struct Batch<'a> {
    pub class: &'a str,
    pub blocks: Option<usize>,
    /// `None` if that takes the evaluator to tell.
    pub is_valid: Option<bool>,
    /// Whether any valid layout of these would be of the class too.
    pub has_free_layout: bool,
    pub cfgs: Vec<Cfg>,
}

fn exits(mode: Mode) -> &'static [Exit] {
    &[Exit::Return, Exit::Unreachable, Exit::Kill, Exit::Terminate][..if mode == Mode::Kernel { 2 } else { 4 }]
}

impl Batch<'_> {
    /// The modules to make of a CFG: itself, and a guise with another layout and other exits.
    pub fn guises(&self, cfg: &Cfg, mode: Mode) -> Vec<Cfg> {
        let random = &mut Rng::with_seed(FxBuildHasher.hash_one(cfg));
        let is_both = cfg.block_count() <= BOTH_GUISES_UP_TO || self.is_valid.is_none();
        if !is_both && random.bool() {
            return vec![cfg.clone()];
        }
        let exits = exits(mode);
        let other = cfg.with_exits(|_, _| exits[random.usize(..exits.len())]);
        let other = match self.has_free_layout {
            true if random.bool() => other.laid_out_breadth_first(),
            true => other.laid_out_by(|_| random.u64(..)),
            false => other,
        };
        is_both.then(|| cfg.clone()).into_iter().chain([other]).dedup().collect()
    }
}

/// Takes batches, and after the last of a class and size, how many there were if they were all.
pub trait Taker<'a> {
    fn take(&self, batch: Batch<'a>);
    fn exhausted(&self, class: &str, blocks: Option<usize>, count: usize);
}

impl Selection {
    pub(super) fn classes(&self, book: &mut Rulebook, rules: &RuleSet) -> Vec<Class> {
        let lone = rules.rules.iter().filter(|_| self.cap != Some(0)).map(|rule| vec![&*rule.name]);
        let violated = self.violated.iter().map(String::as_str).collect_vec();
        let classes = if violated.is_empty() { [violated].into_iter().chain(lone).collect() } else { vec![violated] };
        let class = |broken: Vec<&str>| {
            let all = Question::violating(book, rules, &broken).and(book, self.constraints.clone());
            let nearly = broken
                .iter()
                .filter_map(|name| rules.rule(name))
                .map(|rule| book.terms.nearly(rule.formula))
                .collect_vec();
            let name = if broken.is_empty() { "valid".into() } else { broken.join(",") };
            Class { name, near_misses: all.clone().and(book, nearly), all, is_valid: broken.is_empty() }
        };
        classes.into_iter().map(class).collect()
    }

    /// Passes on this shard's part of the selection.
    pub(super) fn produce<'a>(
        &self,
        book: &Rulebook,
        classes: &'a [Class],
        search: &Search,
        taker: &impl Taker<'a>,
    ) -> Result<(), Stopped> {
        let unclassed =
            |class, blocks, cfgs| taker.take(Batch { class, blocks, is_valid: None, has_free_layout: false, cfgs });
        if !self.given.is_empty() {
            let own = self.given.iter().filter(|(env, _)| env.is_none_or(|env| env == search.scope.env));
            let own = own.map(|(_, cfg)| {
                cfg.with_exits(|_, exit| if exits(search.scope.env.mode).contains(&exit) { exit } else { Exit::Return })
            });
            let own = own.unique().filter(|cfg| search.shard.holds(cfg)).collect_vec();
            taker.exhausted("given", None, own.len());
            return own.into_iter().try_for_each(|cfg| {
                unclassed("mutants", None, self.mutants_of(&cfg, self.mutants, search));
                unclassed("given", None, vec![cfg]);
                search.stop.check()
            });
        }
        // Drawing a sample takes longer than judging it, so each is one shard's alone.
        let mut turns = (1..=search.shard.count).cycle().map(|number| number == search.shard.number);
        for blocks in search.scope.blocks.clone() {
            let search = &search.at(blocks);
            for class in
                classes.iter().take(if blocks <= LONE_VIOLATIONS_UP_TO || self.cap.is_none() { usize::MAX } else { 1 })
            {
                // Nearly every graph is a valid kernel.
                let most = if class.is_valid {
                    self.sample.or(self.cap.filter(|_| search.scope.env.mode == Mode::Kernel))
                } else {
                    self.cap
                };
                if most.is_none() || turns.next() == Some(true) {
                    self.produce_class(book, class, most, search, taker)?;
                }
            }
            if self.violated.is_empty() && self.mutants > 0 && turns.next() == Some(true) {
                let sampling = Sampling {
                    count: self.mutants.div_ceil(MUTANTS_PER_PARENT),
                    seed: self.seed,
                    uniform_up_to: self.mutants,
                };
                let parents = search.whole().sample(book, &classes[0].all, sampling)?.cfgs;
                let is_in_scope = |cfg: &Cfg| {
                    let mut evaluator = Evaluator::new(book, cfg, search.scope.env);
                    blocks - cfg.reachable_blocks().len() <= search.scope.unreachable
                        && self.constraints.iter().all(|&formula| evaluator.holds(formula))
                };
                let mutants = parents.iter().flat_map(|parent| self.mutants_of(parent, MUTANTS_PER_PARENT, search));
                unclassed("mutants", Some(blocks), mutants.unique().filter(is_in_scope).collect());
            }
        }
        Ok(())
    }

    fn mutants_of(&self, cfg: &Cfg, count: usize, search: &Search) -> Vec<Cfg> {
        let random = &mut Rng::with_seed(FxBuildHasher.hash_one((cfg, self.seed)));
        (0..count).map(|_| mutant(cfg, search.scope.switch_targets, random)).filter(|new| new != cfg).unique().collect()
    }

    fn produce_class<'a>(
        &self,
        book: &Rulebook,
        class: &'a Class,
        most: Option<usize>,
        search: &Search,
        taker: &impl Taker<'a>,
    ) -> Result<(), Stopped> {
        let blocks = Some(*search.scope.blocks.end());
        let has_free_layout = class.all.allows_any_valid_layout(book);
        let mut count = 0;
        let mut take = |cfgs: Vec<Cfg>| {
            count += cfgs.len();
            taker.take(Batch { class: &class.name, blocks, is_valid: Some(class.is_valid), has_free_layout, cfgs });
            ControlFlow::Continue(())
        };
        let is_all = match most {
            None => search.enumerate(book, &class.all, |found| found.cfg(), take)?.is_continue(),
            Some(most) => {
                let sample = |question, count| {
                    search.whole().sample(book, question, Sampling { count, seed: self.seed, uniform_up_to: most })
                };
                let mut spread = sample(&class.all, if class.is_valid { most } else { most.div_ceil(2) })?;
                if !spread.is_whole
                    && spread.cfgs.len() < most
                    && spread.population.is_some_and(|population| population <= most)
                {
                    spread = sample(&class.all, most)?;
                }
                // The solver chooses one layout for each graph, so those of near misses are preferred.
                let near_misses = match (class.is_valid, spread.is_whole) {
                    (false, false) => sample(&class.near_misses, most / 2)?.cfgs,
                    (false, true) if !has_free_layout => sample(&class.near_misses, most)?.cfgs,
                    _ => Vec::new(),
                };
                take(near_misses.into_iter().chain(spread.cfgs).unique_by(Cfg::canonical).take(most).collect())
                    .is_continue()
                    && spread.is_whole
            }
        };
        if is_all {
            taker.exhausted(&class.name, blocks, count);
        }
        Ok(())
    }
}
