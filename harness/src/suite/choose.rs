//! Finds CFGs that cover the features, and makes programs of them.

use std::collections::BTreeSet;

use enumset::{EnumSet, enum_set};
use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Cfg, Env, Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Ingredient, Program, Recipe, Variant};
use spirv_bmc_search::{Feature, Goals, Place, Question, Search, Stopped};

use super::contents::{Cover, PositiveTest, Suite};
use super::negatives::negative_tests;
use super::placements::{Placement, placements};
use super::regressions::regressions;
use crate::tuning::{CONSTANT_TEST_EVERY, TEST_SEEDS};
use crate::{HarnessError, Validator, ValidatorSession};

/// The ingredients that the test of a feature may have. They need nothing of a device, and leave every path open.
const HARMLESS: EnumSet<Ingredient> = {
    use Ingredient::*;
    enum_set!(
        Phi | Many | Scattered | Shuffled | Calls | Twin | Hints | Carried | Distant | Private | Aggregate | Lines
    )
};

pub struct SuitePlan<'a> {
    pub features: &'a [Feature],
    pub places: &'a [Place],
    /// The places of the features that a corpus has. With a corpus, those get no test, and nor do the rules,
    /// the ingredients or the known faults.
    pub in_corpus: Option<&'a BTreeSet<usize>>,
    /// Its setting is that of the positive tests.
    pub validator: &'a Validator,
    /// Past this many blocks the search for a feature is cut short.
    pub exhaustive_up_to: usize,
    pub seed: u64,
}

impl SuitePlan<'_> {
    /// `starting` is told each number of blocks as the search gets to it.
    pub fn choose(
        &self,
        book: &mut Rulebook,
        search: &Search,
        starting: impl FnMut(usize),
    ) -> Result<Suite, HarnessError> {
        let search = &search.in_env(self.setting().env());
        let readings = book.plausible_readings();
        let negatives = if self.in_corpus.is_none() { negative_tests(book, search, &readings)? } else { Vec::new() };
        let cfgs = self.covering_cfgs(book, search, &readings, starting)?;
        let is_cut_short = self.exhaustive_up_to < *search.scope.blocks.end();
        let absent = if is_cut_short { Cover::NoneUpTo(self.exhaustive_up_to) } else { Cover::NoneInScope };
        let covers = (0..self.features.len()).map(|place| if self.is_wanted(place) { absent } else { Cover::InCorpus });
        let mut builder = SuiteBuilder {
            plan: self,
            suite: Suite { setting: self.setting(), positives: Vec::new(), negatives, covers: covers.collect() },
            session: self.validator.session(),
            random: Rng::with_seed(self.seed),
            namesakes: BTreeSet::new(),
        };
        for (place, cfg) in cfgs.iter().enumerate() {
            builder.add(book, place, cfg)?;
        }
        if self.in_corpus.is_none() {
            builder.add_placements(book)?;
            builder.add_regressions(search)?;
        }
        let suite = builder.suite;
        if suite.positives.is_empty() && suite.covers.contains(&Cover::Rejected) {
            return Err(HarnessError::Unusable { name: "validator".into(), why: "it rejects every test".into() });
        }
        Ok(suite)
    }

    fn setting(&self) -> Setting {
        self.validator.setting
    }

    fn is_wanted(&self, feature: usize) -> bool {
        self.in_corpus.is_none_or(|has| !has.contains(&feature))
    }

    /// CFGs that are valid under every reading. Only those for a withdrawn feature are invalid in the newest version.
    fn covering_cfgs(
        &self,
        book: &mut Rulebook,
        search: &Search,
        readings: &[RuleSet],
        mut starting: impl FnMut(usize),
    ) -> Result<Vec<Cfg>, Stopped> {
        let spirv = &readings[0];
        let valid = Question::valid(book, spirv);
        let of_other_readings =
            readings.iter().flat_map(RuleSet::formulas).filter(|formula| !spirv.formulas().contains(formula));
        let seldom_broken = of_other_readings.unique().collect_vec();
        let wanted = (0..self.features.len()).filter(|&place| self.is_wanted(place)).map(|place| &self.features[place]);
        let (withdrawn, current): (Vec<_>, Vec<_>) = wanted.partition(|feature| feature.is_withdrawn);
        let exhaustive_up_to = self.exhaustive_up_to;
        let exhaustive = search.within(*search.scope.blocks.start()..=exhaustive_up_to.min(*search.scope.blocks.end()));
        let mut cfgs = Vec::new();
        for (search, features) in
            [(exhaustive, withdrawn), (search.in_env(Env { mode: self.setting().mode, ..Env::default() }), current)]
        {
            let executed = features.iter().map(|feature| feature.executed).collect_vec();
            let present = features.iter().map(|feature| feature.present).collect_vec();
            let goals = Goals {
                question: &valid,
                seldom_broken: &seldom_broken,
                wanted: &executed,
                lesser: &present,
                exhaustive_up_to,
            };
            cfgs.extend(search.cover(book, goals, &mut starting)?);
        }
        Ok(cfgs)
    }
}

struct SuiteBuilder<'a> {
    plan: &'a SuitePlan<'a>,
    suite: Suite,
    session: ValidatorSession<'a>,
    random: Rng,
    /// The features after which some test is named.
    namesakes: BTreeSet<usize>,
}

impl SuiteBuilder<'_> {
    /// Adds the tests of the CFG that has this place among all.
    fn add(&mut self, book: &Rulebook, place: usize, cfg: &Cfg) -> Result<(), HarnessError> {
        let features = self.plan.features;
        let present = Feature::present_in(features, book, cfg);
        let mut evaluator = Evaluator::new(book, cfg, self.plan.setting().env());
        let executed =
            present.iter().copied().filter(|&feature| evaluator.holds(features[feature].executed)).collect_vec();
        let name = self.name(&executed, &present).unwrap_or(format!("cfg_{place}"));

        let steered = self.in_random_variant(cfg, None)?;
        let has_constant_test = place.is_multiple_of(CONSTANT_TEST_EVERY);
        let constants = self.random.choice([Ingredient::Mixed, Ingredient::Constant]);
        let constant = if has_constant_test { self.in_random_variant(cfg, constants)? } else { None };
        for &feature in &present {
            let cover = &mut self.suite.covers[feature];
            *cover = match *cover {
                Cover::InCorpus | Cover::Executed => *cover,
                _ if steered.is_some() && executed.contains(&feature) => Cover::Executed,
                _ if steered.is_some() => Cover::Present,
                Cover::Present => Cover::Present,
                _ => Cover::Rejected,
            };
        }
        for (name, test) in [(name.clone(), steered), (format!("{name}_constant"), constant)] {
            let test = test.map(|(recipe, program)| PositiveTest {
                name,
                recipe,
                program,
                features: present.clone(),
                placements: Vec::new(),
            });
            self.suite.positives.extend(test);
        }
        Ok(())
    }

    /// The name of the most particular feature that the CFG is the first to cover. Later ones in the list are more particular.
    fn name(&mut self, executed: &[usize], present: &[usize]) -> Option<String> {
        let candidates = executed.iter().rev().chain(present.iter().rev()).copied();
        let mut uncovered =
            candidates.filter(|&feature| !matches!(self.suite.covers[feature], Cover::Executed | Cover::InCorpus));
        uncovered
            .find(|&feature| self.namesakes.insert(feature))
            .map(|feature| self.plan.features[feature].name.clone())
    }

    /// A program in a random variant, with these constants if any, if the validator accepts it.
    fn in_random_variant(
        &mut self,
        cfg: &Cfg,
        constants: Option<Ingredient>,
    ) -> Result<Option<(Recipe, Program)>, HarnessError> {
        let harmless =
            Variant::random(self.plan.setting().mode, |ingredient| HARMLESS.contains(ingredient), &mut self.random);
        let variant = constants.and_then(|constants| harmless.with(constants)).unwrap_or(harmless);
        let recipe = Recipe { cfg: cfg.clone(), variant, seed: self.random.u64(..TEST_SEEDS) };
        // spirv-val's verdict can depend on the layout.
        let in_order = Recipe { variant: variant.without(Ingredient::Shuffled), ..recipe.clone() };
        self.accepted(recipe).transpose().or_else(|| self.accepted(in_order).transpose()).transpose()
    }

    fn accepted(&mut self, recipe: Recipe) -> Result<Option<(Recipe, Program)>, HarnessError> {
        let Setting { target, mode } = self.plan.setting();
        let program = recipe.program(target, mode)?;
        Ok(self.session.judge_module(&program.words)?.agrees(true).then_some((recipe, program)))
    }

    fn add_extra(&mut self, name: String, recipe: Recipe, placements: Vec<String>) -> Result<(), HarnessError> {
        let test = self.accepted(recipe)?;
        self.suite.positives.extend(test.map(|(recipe, program)| PositiveTest {
            name,
            recipe,
            program,
            features: Vec::new(),
            placements,
        }));
        Ok(())
    }

    /// Adds the tests of the ingredients, on the CFGs of the features.
    fn add_placements(&mut self, book: &Rulebook) -> Result<(), HarnessError> {
        let SuitePlan { places, seed, .. } = *self.plan;
        let cfgs = self
            .suite
            .positives
            .iter()
            .map(|test| &test.recipe.cfg)
            .unique()
            .sorted_by_key(|cfg| cfg.size())
            .collect_vec();
        for Placement { variant, recipe, places: own } in placements(book, places, &cfgs, self.plan.setting(), seed) {
            let marks = variant.to_string().replace('-', "_");
            let names = own.into_iter().map(|place| format!("{marks}_in_{}", places[place].name)).collect_vec();
            self.add_extra(names[0].clone(), recipe, names)?;
        }
        Ok(())
    }

    fn add_regressions(&mut self, search: &Search) -> Result<(), HarnessError> {
        let has_ballots = Variant::default().in_mode(self.plan.setting().mode).has(Ingredient::Ballots);
        for (name, recipe) in regressions() {
            if search.scope.blocks.contains(&recipe.cfg.block_count())
                && recipe.variant.has(Ingredient::Ballots) == has_ballots
            {
                self.add_extra(format!("regression_{name}"), recipe, Vec::new())?;
            }
        }
        Ok(())
    }
}
