//! One thread's work: puts programs to the tools, and records what becomes of them.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use spirv_bmc_model::{Cfg, Digest, Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Body, Recipe};
use spirv_bmc_search::Stop;

use super::case::{Case, Gatekeeper};
use super::diagnosis::{Diagnosis, Diagnostician};
use super::test::Test;
use crate::survey::{
    Blame, CaseClass, CaseGroup, Cause, Execution, Recorder, Structurizing, Suspicion, TrialCount, TrialResult,
    TrialSubject, Witness,
};
use crate::tool::{Failure, ToolSession, Trial};
use crate::{HarnessError, Outcome, Tool, ToolId, Validator};

/// The rule set that stands for the validator, where no plausible reading shares its objection.
const VALIDATOR_READING: &str = "spirv-val";

pub struct Tester<'a> {
    book: &'a Rulebook,
    readings: &'a [RuleSet],
    /// One for each tool.
    sessions: Vec<ToolSession<'a>>,
    gatekeeper: Gatekeeper<'a>,
    /// If the tools are structurizers, the rules of the CFGs that they may not refuse.
    reducible: Option<&'a RuleSet>,
}

impl<'a> Tester<'a> {
    pub fn new(
        book: &'a Rulebook,
        readings: &'a [RuleSet],
        reducible: Option<&'a RuleSet>,
        tools: &'a [Tool],
        validator: &'a Validator,
    ) -> Self {
        let sessions = tools.iter().map(|tool| tool.session(validator)).collect();
        let gatekeeper = Gatekeeper { session: validator.session(), expects_structure: reducible.is_none() };
        Tester { book, readings, sessions, gatekeeper, reducible }
    }

    fn setting(&self) -> Setting {
        self.gatekeeper.session.validator.setting
    }

    fn group(&self) -> CaseGroup {
        CaseGroup { setting: self.setting(), class: CaseClass::Programs, blocks: None }
    }

    pub fn examiner(&mut self, tool: &ToolId) -> Diagnostician<'_, 'a> {
        let session = self.sessions.iter_mut().find(|session| session.tool.id == *tool);
        Diagnostician { session: session.expect("a cause names one of the tools"), gatekeeper: &mut self.gatekeeper }
    }

    /// Puts each program of the test to each tool. `progress` is told of each program.
    pub fn run(
        &mut self,
        test: Test,
        recorder: &Recorder,
        stop: &Stop,
        progress: impl Fn(),
    ) -> Result<(), HarnessError> {
        match test {
            Test::Variants { cfg, variants } => {
                let mut seen = FxHashSet::default();
                for (variant, seed) in variants {
                    stop.check()?;
                    match Case::of_recipe(Recipe { cfg: cfg.clone(), variant, seed }, &mut self.gatekeeper) {
                        Err(HarnessError::Emit(why)) => {
                            self.skip(TrialSubject::Programs, TrialResult::NotMade(why.kind().into()), recorder)
                        }
                        Err(error) => return Err(error),
                        Ok(case) if !seen.insert(Digest(seed).and_words(case.program.words.iter().copied())) => {
                            continue;
                        }
                        Ok(case) => self.try_each_tool(&case, recorder, stop)?,
                    }
                    progress();
                }
                return Ok(());
            }
            // No rule set vouches for these, and a stored program may have been changed into one that never ends.
            Test::Stored(recipe, program) => match Case::of_program(recipe, program, &mut self.gatekeeper)? {
                case if case.objection.is_some() => self.skip(TrialSubject::Programs, TrialResult::Rejected, recorder),
                case if !case.program.is_consistent() => {
                    self.skip(TrialSubject::Programs, TrialResult::Damaged, recorder)
                }
                case => self.try_each_tool(&case, recorder, stop)?,
            },
            Test::Module { file, cfg, words } => match Case::of_module(file, cfg, words, &mut self.gatekeeper)? {
                case if case.objection.is_some() => self.skip(TrialSubject::Modules, TrialResult::Rejected, recorder),
                case => self.try_each_tool(&case, recorder, stop)?,
            },
        }
        progress();
        Ok(())
    }

    fn skip(&self, subject: TrialSubject, result: TrialResult, recorder: &Recorder) {
        for tool in self.sessions.iter().map(|session| session.tool.id.clone()) {
            recorder.count_trials(TrialCount {
                setting: self.setting(),
                subject,
                tool,
                result: result.clone(),
                count: 1,
            });
        }
    }

    fn try_each_tool(&mut self, case: &Case, recorder: &Recorder, stop: &Stop) -> Result<(), HarnessError> {
        for tool in self.sessions.iter().map(|session| session.tool).collect_vec() {
            let result = match self.try_tool(tool, case, recorder) {
                Err(HarnessError::Io(error)) if !stop.is_raised() => TrialResult::NotStarted(error.to_string()),
                result => result?,
            };
            let tool = tool.id.clone();
            recorder.count_trials(TrialCount {
                setting: self.setting(),
                subject: case.subject(),
                tool,
                result,
                count: 1,
            });
        }
        recorder.count_tried(&self.group(), 1);
        if case.subject() != TrialSubject::Modules {
            recorder.count_execution(Execution::of(&case.program));
        }
        Ok(())
    }

    fn is_irreducible(&self, cfg: &Cfg) -> bool {
        self.reducible.is_some_and(|rules| !Evaluator::new(self.book, cfg, self.setting().env()).is_valid(rules))
    }

    /// What `check` makes of a structurizer's output, if the validator rejects that.
    fn structurizing(&self, case: &Case, failure: &Failure) -> Structurizing {
        let is_irreducible = self.is_irreducible(&case.cfg);
        let Some(Body { cfg, faults, .. }) = failure.output.as_deref() else {
            return Structurizing { is_irreducible, ..Structurizing::default() };
        };
        let mut evaluator = Evaluator::new(self.book, cfg, self.setting().env());
        let of_form = faults.iter().map(|fault| fault.rule.name()).unique();
        let broken = of_form.chain(evaluator.broken(&self.readings[0])).map(String::from).collect();
        let forbidding = self.readings.iter().find(|reading| !evaluator.is_valid(reading));
        let reading = forbidding.map(|reading| reading.name.clone());
        Structurizing { is_irreducible, output: Some(cfg.notation()), broken, reading }
    }

    fn try_tool(&mut self, tool: &Tool, case: &Case, recorder: &Recorder) -> Result<TrialResult, HarnessError> {
        let is_irreducible = self.is_irreducible(&case.cfg);
        let mut examiner = self.examiner(&tool.id);
        let failure = match examiner.session.try_program(case.exhibit(), tool.time_limit)? {
            Trial::Passed => return Ok(TrialResult::Passed),
            Trial::Compiled => return Ok(TrialResult::Compiled),
            Trial::Unsupported(what) => return Ok(TrialResult::Unsupported(what)),
            Trial::Lacking(what) => return Ok(TrialResult::Lacking(what)),
            Trial::Failed(failure) => failure,
        };
        if is_irreducible && failure.response.outcome == Outcome::Reject {
            return Ok(TrialResult::Lacking("irreducible control flow".into()));
        }
        if let Some(need) = examiner.lack(case, &failure)? {
            return Ok(TrialResult::Lacking(need.to_string()));
        }
        let (case, failure) = examiner.plainest(case, failure)?;
        let diagnosis = examiner.diagnose(case, failure)?;
        let (cause, witness) = self.describe(&tool.id, &diagnosis);
        let repeats = recorder.confirm(&self.group(), Suspicion { causes: vec![cause], witness }, |time_factor| {
            let time_limit = tool.time_limit.saturating_mul(time_factor);
            let trial = self.examiner(&tool.id).session.try_program(diagnosis.case.exhibit(), time_limit)?;
            Ok(matches!(trial, Trial::Failed(_)))
        })?;
        Ok(if repeats { TrialResult::Failed } else { TrialResult::Flaky })
    }

    /// What the other tools make of a case. One that cannot tell is left out.
    pub fn others_on(&mut self, tool: &ToolId, case: &Case) -> Vec<(ToolId, Outcome)> {
        let others = self.sessions.iter().map(|session| session.tool).filter(|other| other.id != *tool).collect_vec();
        let mut outcome = |other: &Tool| {
            let mut examiner = self.examiner(&other.id);
            match examiner.session.try_program(case.exhibit(), other.time_limit).ok()? {
                Trial::Passed | Trial::Compiled => Some(Outcome::Accept),
                Trial::Failed(failure) => {
                    examiner.lack(case, &failure).ok()?.is_none().then_some(failure.response.outcome)
                }
                Trial::Unsupported(_) | Trial::Lacking(_) => None,
            }
        };
        others.into_iter().filter_map(|other| Some((other.id.clone(), outcome(other)?))).collect()
    }

    pub fn describe(&self, tool: &ToolId, Diagnosis { case, failure, passes }: &Diagnosis) -> (Cause, Witness) {
        let setting = self.setting();
        let mut evaluator = Evaluator::new(self.book, &case.cfg, setting.env());
        let forbidding =
            self.readings.iter().filter(|reading| self.reducible.is_none() && !evaluator.is_valid(reading));
        let readings = forbidding.map(|reading| reading.name.clone()).collect_vec();
        let reading = readings.first().cloned().or(case.objection.as_ref().map(|_| VALIDATOR_READING.into()));
        let outcome = failure.response.outcome;
        let origin = passes.last().or(failure.response.frames.as_ref()).cloned();
        let is_vague =
            outcome == Outcome::WrongResult || origin.is_none() && matches!(outcome, Outcome::Timeout | Outcome::Crash);
        let cause = Cause {
            tool: tool.clone(),
            outcome,
            // Where the pass is known, it tells more than the place where a run goes wrong.
            detail: if outcome == Outcome::WrongResult && origin.is_some() {
                String::new()
            } else {
                failure.detail.clone()
            },
            blame: reading.map_or(Blame::Tool, Blame::Reading),
            is_unlike_model: false,
            is_unshared: false,
            origin,
            ingredients: case.variant_and_seed().map(|(variant, _)| variant.generalized()).filter(|_| is_vague),
        };
        let objection =
            case.objection.iter().map(|response| (self.gatekeeper.session.validator.id.clone(), response.outcome));
        let witness = Witness {
            cfg: case.cfg.clone(),
            setting,
            kind: case.kind.clone(),
            broken: Vec::new(),
            message: failure.response.message.clone(),
            readings,
            others: objection.collect(),
            passes: passes.clone(),
            structurizing: self.reducible.map(|_| self.structurizing(case, failure)),
            paths: failure.paths.clone(),
        };
        (cause, witness)
    }
}
