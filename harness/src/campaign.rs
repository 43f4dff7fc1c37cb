//! Runs programs through tools, and groups the failures by cause.

use std::hash::BuildHasher;
use std::io;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use spirv_bmc_model::{Cfg, Env, Evaluator, RuleSet, Rulebook};
use spirv_bmc_modules::{Conditions, Program, Recipe, Variant};
use spirv_bmc_search::{Search, reduce};

use crate::survey::Tally;
use crate::tool::{Bench, Trial};
use crate::{Blame, Cause, HarnessError, Outcome, Session, Survey, Tool, Validator, Witness, pool};

/// Constants are random, so a smaller CFG that has them gets this many seeds to fail with.
const SEEDS_WHEN_REDUCING: u64 = 4;
/// A hang is tried again with this many times the patience before it is reported.
const HANG_FACTOR: u32 = 4;

/// Some work for the tools. Each CFG must be valid.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Test {
    /// The program of a suite, as it was stored.
    Stored(Recipe, Program),
    /// Each different program that these variants make of the CFG, with this seed.
    Variants(Cfg, Vec<Variant>, u64),
}

impl Test {
    /// One of the variants, chosen by the CFG and the seed.
    pub fn one_of(cfg: Cfg, variants: &[Variant], seed: u64) -> Test {
        let chosen = fastrand::Rng::with_seed(FxBuildHasher.hash_one((&cfg, seed))).choice(variants);
        Test::Variants(cfg, chosen.into_iter().copied().collect(), seed)
    }
}

pub struct Campaign<'a> {
    pub rules: &'a RuleSet,
    pub tools: &'a [Tool],
    /// Judges each program, and what compilers make of it.
    pub validator: &'a Validator,
}

struct Hands<'a> {
    benches: io::Result<Vec<Bench<'a>>>,
    validator: Session<'a>,
}

impl<'a> Hands<'a> {
    fn bench(&mut self, tool: usize) -> io::Result<&mut Bench<'a>> {
        self.benches.as_mut().map(|benches| &mut benches[tool]).map_err(|error| io::Error::other(error.to_string()))
    }

    /// A tool may do anything with a module that its validator rejects.
    fn is_accepted(&mut self, program: &Program) -> io::Result<bool> {
        Ok(self.validator.judge_words(std::slice::from_ref(&program.words))?[0].agrees(true))
    }
}

impl Campaign<'_> {
    /// Runs the tests that `produce` submits. `progress` is told of each program.
    pub fn run(
        &self,
        book: &Rulebook,
        readings: &[RuleSet],
        search: &Search,
        produce: impl FnOnce(&Search, &dyn Fn(Test)),
        progress: impl Fn() + Sync,
    ) -> Result<Survey, HarnessError> {
        let setting = self.validator.setting;
        let tally = Tally::default();
        let hands = || Hands {
            benches: self.tools.iter().map(|tool| tool.bench(self.validator)).collect(),
            validator: self.validator.session(),
        };
        let failure = |tool: usize, recipe: &Recipe, trial: Trial| {
            let Trial::Failed(verdict, detail) = trial else { return None };
            let mut evaluator = Evaluator::new(book, &recipe.cfg, setting.env());
            let readings = readings
                .iter()
                .filter(|reading| !evaluator.is_valid(reading))
                .map(|reading| reading.name.clone())
                .collect_vec();
            let blame = readings.first().cloned().map_or(Blame::Tool, Blame::Reading);
            let cause = Cause {
                tool: self.tools[tool].name.clone(),
                outcome: verdict.outcome,
                detail,
                blame,
                is_unlike_model: false,
                is_unshared: false,
            };
            let cfg = recipe.cfg.clone();
            let fleshing = Some((recipe.variant, recipe.seed));
            Some((
                cause,
                Witness {
                    cfg,
                    setting,
                    fleshing,
                    broken: Vec::new(),
                    message: verdict.message,
                    readings,
                    others: Vec::new(),
                },
            ))
        };
        let work = |hands: &mut Hands, test: Test| {
            let is_stored = matches!(test, Test::Stored(..));
            for (recipe, program) in self.programs(test)?.iter().take_while(|_| !search.stop.is_raised()) {
                let is_accepted = hands.is_accepted(program)?;
                // A stored program may have been changed into one that never ends.
                let is_damaged = is_accepted && is_stored && !program.is_consistent();
                let objection = (!is_accepted)
                    .then_some("the validator rejects them")
                    .or(is_damaged.then_some("they do not give their stored output"));
                for (index, tool) in self.tools.iter().enumerate() {
                    let mut trial =
                        objection.is_none().then(|| hands.bench(index)?.try_program(program)).transpose()?;
                    // A busy machine can make one run slow. Once a hang is confirmed, others are taken as they come.
                    if trial
                        .clone()
                        .and_then(|trial| failure(index, recipe, trial))
                        .is_some_and(|(cause, _)| cause.outcome == Outcome::Timeout && !tally.has(&cause))
                    {
                        trial = Some(hands.bench(index)?.try_patiently(program, HANG_FACTOR)?);
                    }
                    let result = match &trial {
                        None => format!("skipped, as {}", objection.unwrap_or_default()),
                        Some(Trial::Passed) => "passed".into(),
                        Some(Trial::Compiled) => "compiled, with nothing to run".into(),
                        Some(Trial::Unsupported(what)) => format!("unsupported ({what})"),
                        Some(Trial::Failed(..)) => "failed".into(),
                    };
                    match (&trial, format!("{}: {result}", tool.name)) {
                        (None | Some(Trial::Unsupported(_)), class) => tally.passed_over(class, is_damaged),
                        (_, class) => tally.tried(&class, None, 1),
                    }
                    trial
                        .and_then(|trial| failure(index, recipe, trial))
                        .into_iter()
                        .for_each(|(cause, witness)| tally.record(cause, witness));
                }
                progress();
            }
            Ok(())
        };
        pool::run(search, hands, work, produce)?;

        tally.into_survey(search, setting, hands, |hands, cause, found| {
            let tool = self.tools.iter().position(|tool| tool.name == cause.tool).expect("a cause names a tool");
            let mut simplest = found.clone();
            let (variant, seed) = found.fleshing.expect("a program has a recipe");
            // Shrinking must not make the CFG one that a later version forbids.
            let newest = Env { mode: setting.mode, ..Env::default() };
            let env =
                if Evaluator::new(book, &found.cfg, newest).is_valid(self.rules) { newest } else { setting.env() };
            let mut fails = |cfg: &Cfg, variant: Variant| {
                if search.stop.is_raised()
                    || ![env, setting.env()].iter().all(|&env| Evaluator::new(book, cfg, env).is_valid(self.rules))
                {
                    return Ok(false);
                }
                for seed in (0..if variant.conditions == Conditions::Input { 1 } else { SEEDS_WHEN_REDUCING })
                    .map(|more| seed.wrapping_add(more))
                {
                    let recipe = Recipe { cfg: cfg.clone(), variant, seed };
                    let program = recipe.program(setting.target, setting.mode)?;
                    let trial =
                        hands.is_accepted(&program)?.then(|| hands.bench(tool)?.try_program(&program)).transpose()?;
                    if let Some((_, witness)) =
                        trial.and_then(|trial| failure(tool, &recipe, trial)).filter(|(own, _)| own == cause)
                    {
                        simplest = witness;
                        return Ok(true);
                    }
                }
                Ok::<_, HarnessError>(false)
            };
            let cfg = reduce(found.cfg.clone(), |cfg| fails(cfg, variant))?;
            for plainer in Variant::all().filter(|&plainer| plainer != variant && plainer.is_within(variant)) {
                if fails(&cfg, plainer)? {
                    break;
                }
            }
            Ok(simplest)
        })
    }

    fn programs(&self, test: Test) -> Result<Vec<(Recipe, Program)>, HarnessError> {
        let (cfg, variants, seed) = match test {
            Test::Stored(recipe, program) => return Ok(vec![(recipe, program)]),
            Test::Variants(cfg, variants, seed) => (cfg, variants, seed),
        };
        let setting = self.validator.setting;
        let recipes = variants.into_iter().map(|variant| Recipe { cfg: cfg.clone(), variant, seed });
        let programs: Vec<_> = recipes
            .map(|recipe| recipe.program(setting.target, setting.mode).map(|program| (recipe, program)))
            .try_collect()?;
        Ok(programs.into_iter().unique_by(|(_, program)| program.words.clone()).collect())
    }
}
