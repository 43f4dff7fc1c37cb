//! Finds CFGs that cover the features, and makes programs of them.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Cfg, Env, Evaluator, RuleSet, Rulebook};
use spirv_bmc_modules::{Conditions, Program, Recipe, Variant};
use spirv_bmc_search::{Feature, Goals, Question, Search, Stopped};

use super::contents::{Cover, PositiveTest, Suite};
use super::negatives::negative_tests;
use crate::tuning::CONSTANT_TEST_EVERY;
use crate::{HarnessError, Validator, ValidatorSession};

pub struct SuitePlan<'a> {
    pub features: &'a [Feature],
    /// The places of the features that a corpus has. With a corpus, those get no test, and nor do the rules.
    pub in_corpus: Option<&'a BTreeSet<usize>>,
    /// One for [`Suite::setting`].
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
        let search = &search.in_env(Suite::setting().env());
        let readings = book.plausible_readings();
        let negatives = if self.in_corpus.is_none() { negative_tests(book, search, &readings)? } else { Vec::new() };
        let cfgs = self.covering_cfgs(book, search, &readings, starting)?;
        let is_cut_short = self.exhaustive_up_to < *search.scope.blocks.end();
        let absent = if is_cut_short { Cover::NoneUpTo(self.exhaustive_up_to) } else { Cover::NoneInScope };
        let covers = (0..self.features.len()).map(|place| if self.is_wanted(place) { absent } else { Cover::InCorpus });
        let mut builder = SuiteBuilder {
            plan: self,
            suite: Suite { positives: Vec::new(), negatives, covers: covers.collect() },
            session: self.validator.session(),
            random: Rng::with_seed(self.seed),
            namesakes: BTreeSet::new(),
        };
        for (place, cfg) in cfgs.iter().enumerate() {
            builder.add(book, place, cfg)?;
        }
        let suite = builder.suite;
        if suite.positives.is_empty() && suite.covers.contains(&Cover::Rejected) {
            return Err(HarnessError::Unusable { name: "validator".into(), why: "it rejects every test".into() });
        }
        Ok(suite)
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
        for (search, features) in [(exhaustive, withdrawn), (search.in_env(Env::default()), current)] {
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
        let mut evaluator = Evaluator::new(book, cfg, Suite::setting().env());
        let executed =
            present.iter().copied().filter(|&feature| evaluator.holds(features[feature].executed)).collect_vec();
        let name = self.name(&executed, &present).unwrap_or(format!("cfg_{place}"));

        let steered = self.program(cfg, |conditions| conditions == Conditions::Input)?;
        let has_constant_test = place.is_multiple_of(CONSTANT_TEST_EVERY);
        let constant =
            if has_constant_test { self.program(cfg, |conditions| conditions != Conditions::Input)? } else { None };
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
            let test = test.map(|(recipe, program)| PositiveTest { name, recipe, program, features: present.clone() });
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

    /// A program in a random variant with such conditions, if the validator accepts it.
    fn program(
        &mut self,
        cfg: &Cfg,
        fits: impl Fn(Conditions) -> bool,
    ) -> Result<Option<(Recipe, Program)>, HarnessError> {
        let variants = Variant::all().filter(|variant| fits(variant.conditions)).collect_vec();
        let chosen = variants[self.random.usize(..variants.len())];
        // spirv-val's verdict can depend on the layout.
        for variant in [chosen, Variant { shuffled: false, ..chosen }] {
            let recipe = Recipe { cfg: cfg.clone(), variant, seed: self.plan.seed };
            let program = recipe.program(Suite::setting().target, Suite::setting().mode)?;
            if self.session.judge_module(&program.words)?.agrees(true) {
                return Ok(Some((recipe, program)));
            }
        }
        Ok(None)
    }
}
