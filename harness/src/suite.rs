//! Chooses a small set of conformance tests for what they cover.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Env, Evaluator, Rule, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Conditions, Program, Recipe, Variant};
use spirv_bmc_search::{Feature, Goals, Question, Scope, Search, Stopped};

use crate::{HarnessError, Validator};

/// The Vulkan CTS assembles the scripts of an index as SPIR-V 1.0.
const SETTINGS: [&str; 3] = ["vulkan1.0 shader", "vulkan1.3 shader", "vulkan1.3 maximal-reconvergence"];
/// Past this, showing that no CFG breaks some rule alone takes long, and no further rule turns up.
const NEGATIVE_BLOCKS: usize = 6;
/// One CFG in this many gets a second test, with constant conditions.
const CONSTANT_EVERY: usize = 4;

/// A valid program.
pub struct Positive {
    pub name: String,
    pub recipe: Recipe,
    pub program: Program,
    /// The features that its CFG has, as places in the list of them.
    pub features: Vec<usize>,
}

/// A CFG that breaks one rule, and is invalid under every plausible reading.
pub struct Negative {
    pub rule: String,
    pub cfg: Cfg,
    pub setting: Setting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Cover {
    /// A test takes a path through it.
    Executed,
    /// A test has it, but in no CFG that was found does it lie on a path to a return.
    Present,
    /// The corpus has it, so no test was sought.
    InCorpus,
    /// The CFG that was found for it is one that the validator rejects.
    Rejected,
    /// No CFG in scope has it and is valid under every plausible reading.
    NoneInScope,
    /// The same up to this many blocks, and a short search of larger CFGs found none.
    #[strum(to_string = "none-up-to-{0}")]
    NoneUpTo(usize),
}

pub struct Suite {
    pub positives: Vec<Positive>,
    pub negatives: Vec<Negative>,
    /// For each feature.
    pub covers: Vec<Cover>,
}

impl Suite {
    /// That of the positive tests.
    pub fn setting() -> Setting {
        SETTINGS[0].parse().expect("it is well formed")
    }
}

pub struct Chooser<'a> {
    pub features: &'a [Feature],
    /// The places of the features that a corpus has. They get no test, and nor do the rules.
    pub in_corpus: Option<&'a BTreeSet<usize>>,
    /// For [`Suite::setting`], which the search's scope has too.
    pub validator: &'a Validator,
    /// Past this many blocks the search for a feature is cut short.
    pub exhaustive_up_to: usize,
    pub seed: u64,
}

impl Chooser<'_> {
    /// `starting` is told each number of blocks as the search gets to it.
    pub fn choose(
        &self,
        book: &mut Rulebook,
        search: &Search,
        starting: impl FnMut(usize),
    ) -> Result<Result<Suite, Stopped>, HarnessError> {
        let Chooser { features, in_corpus, validator, exhaustive_up_to, seed } = *self;
        let readings = book.plausible_readings();
        let is_wanted = |place: &usize| in_corpus.is_none_or(|has| !has.contains(place));
        let wanted = (0..features.len()).filter(is_wanted).map(|place| &features[place]).collect_vec();
        let negatives = if in_corpus.is_none() { negatives(book, search, &readings) } else { Ok(Vec::new()) };
        let (Ok(negatives), Ok(cfgs)) =
            (negatives, covering(book, search, &readings, &wanted, exhaustive_up_to, starting))
        else {
            return Ok(Err(Stopped));
        };

        let Setting { target, mode } = Suite::setting();
        let mut session = validator.session();
        let random = &mut Rng::with_seed(seed);
        let (steered, constant): (Vec<_>, Vec<_>) =
            Variant::all().partition(|variant| variant.conditions == Conditions::Input);
        let absent = if exhaustive_up_to < *search.scope.blocks.end() {
            Cover::NoneUpTo(exhaustive_up_to)
        } else {
            Cover::NoneInScope
        };
        let mut positives = Vec::<Positive>::new();
        let mut covers = vec![absent; features.len()];
        let mut names = BTreeSet::new();
        for (place, cfg) in cfgs.iter().enumerate() {
            let present = Feature::present_in(features, book, cfg);
            let mut evaluator = Evaluator::new(book, cfg, search.scope.env);
            let executed =
                present.iter().copied().filter(|&feature| evaluator.holds(features[feature].executed)).collect_vec();
            let is_new = |&feature: &usize| is_wanted(&feature) && covers[feature] != Cover::Executed;
            // The last of the list is the most particular.
            let subject = executed
                .iter()
                .rev()
                .chain(present.iter().rev())
                .copied()
                .filter(is_new)
                .find(|&feature| names.insert(feature));
            let name = subject.map_or(format!("cfg_{place}"), |feature| features[feature].name.clone());

            let before = positives.len();
            for (variants, suffix) in [(&steered, ""), (&constant, "_constant")]
                .into_iter()
                .take(if place % CONSTANT_EVERY == 0 { 2 } else { 1 })
            {
                // spirv-val's verdict can depend on the layout.
                let chosen = variants[random.usize(..variants.len())];
                for variant in [chosen, Variant { shuffled: false, ..chosen }] {
                    let recipe = Recipe { cfg: cfg.clone(), variant, seed };
                    let program = recipe.program(target, mode)?;
                    if session.judge_words(std::slice::from_ref(&program.words))?[0].agrees(true) {
                        positives.push(Positive {
                            name: format!("{name}{suffix}"),
                            recipe,
                            program,
                            features: present.clone(),
                        });
                        break;
                    }
                }
            }
            let is_steered = positives[before..].iter().any(|test| test.recipe.variant.conditions == Conditions::Input);
            for &feature in &present {
                covers[feature] = match covers[feature] {
                    _ if is_steered && executed.contains(&feature) => Cover::Executed,
                    Cover::NoneInScope | Cover::NoneUpTo(_) | Cover::Rejected => {
                        if is_steered {
                            Cover::Present
                        } else {
                            Cover::Rejected
                        }
                    }
                    known => known,
                };
            }
        }
        in_corpus.into_iter().flatten().for_each(|&feature| covers[feature] = Cover::InCorpus);
        Ok(Ok(Suite { positives, negatives, covers }))
    }
}

/// CFGs that are valid under every reading. Only the one for that feature has a `cond` with equal labels.
fn covering(
    book: &mut Rulebook,
    search: &Search,
    readings: &[RuleSet],
    features: &[&Feature],
    exhaustive_up_to: usize,
    mut starting: impl FnMut(usize),
) -> Result<Vec<Cfg>, Stopped> {
    let valid = Question::valid(book, &readings[0]);
    let is_further = |&formula: &TermId| readings[0].rules.iter().all(|own| own.formula != formula);
    let further = readings
        .iter()
        .flat_map(|reading| &reading.rules)
        .map(|rule| rule.formula)
        .filter(is_further)
        .unique()
        .collect_vec();
    let (equal, others): (Vec<&Feature>, Vec<&Feature>) =
        features.iter().partition(|feature| feature.name == "equal_labels");
    // Equal labels are invalid from version 1.6 on.
    let newest = Search { scope: Scope { env: Env::default(), ..search.scope.clone() }, ..search.clone() };
    let small = Search {
        scope: Scope {
            blocks: *search.scope.blocks.start()..=exhaustive_up_to.min(*search.scope.blocks.end()),
            ..search.scope.clone()
        },
        ..search.clone()
    };
    let covers = [(small, equal), (newest, others)].map(|(search, features)| {
        let (wanted, lesser): (Vec<_>, Vec<_>) =
            features.iter().map(|feature| (feature.executed, feature.present)).unzip();
        search.cover(
            book,
            Goals { question: &valid, seldom_broken: &further, wanted: &wanted, lesser: &lesser, exhaustive_up_to },
            &mut starting,
        )
    });
    covers.into_iter().flatten_ok().collect()
}

fn negatives(book: &mut Rulebook, search: &Search, readings: &[RuleSet]) -> Result<Vec<Negative>, Stopped> {
    let spirv = &readings[0];
    let mut negatives = Vec::new();
    let invalid = readings.iter().map(|reading| {
        let valid = book.terms.and(reading.rules.iter().map(|rule| rule.formula));
        book.terms.not(valid)
    });
    let invalid = invalid.collect_vec();
    let any = "ret".parse().expect("it is well formed");
    for Rule { name, condition, .. } in &spirv.rules {
        let mut settings = SETTINGS.iter().map(|setting| setting.parse::<Setting>().expect("it is well formed"));
        let Some(setting) = settings.find(|setting| Evaluator::new(book, &any, setting.env()).holds(*condition)) else {
            continue;
        };
        let blocks = *search.scope.blocks.start()..=NEGATIVE_BLOCKS.min(*search.scope.blocks.end());
        let search = Search { scope: Scope { blocks, env: setting.env(), ..search.scope.clone() }, ..search.clone() };
        let question = Question::violating(book, spirv, &[name]).and(book, invalid.clone());
        negatives.extend(search.smallest(book, &question)?.map(|cfg| Negative { rule: name.clone(), cfg, setting }));
    }
    Ok(negatives)
}
