//! One thread's work: puts programs to the tools, and records what becomes of them.

use std::io;

use itertools::Itertools;
use spirv_bmc_model::{Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Program, Recipe, SpecimenKind};
use spirv_bmc_search::Stop;

use super::test::Test;
use crate::survey::{
    Blame, CaseClass, CaseGroup, Cause, Execution, Recorder, Suspicion, TrialCount, TrialResult, Witness,
};
use crate::tool::{Failure, ToolSession, Trial};
use crate::{HarnessError, Tool, ToolId, Validator, ValidatorSession};

pub struct Tester<'a> {
    book: &'a Rulebook,
    readings: &'a [RuleSet],
    tools: &'a [Tool],
    /// One for each tool.
    sessions: Vec<ToolSession<'a>>,
    validator: ValidatorSession<'a>,
}

impl<'a> Tester<'a> {
    pub fn new(book: &'a Rulebook, readings: &'a [RuleSet], tools: &'a [Tool], validator: &'a Validator) -> Self {
        let sessions = tools.iter().map(|tool| tool.session(validator)).collect();
        Tester { book, readings, tools, sessions, validator: validator.session() }
    }

    fn setting(&self) -> Setting {
        self.validator.validator.setting
    }

    /// Puts each program of the test to each tool. `progress` is told of each program.
    pub fn run(
        &mut self,
        test: Test,
        recorder: &Recorder,
        stop: &Stop,
        progress: impl Fn(),
    ) -> Result<(), HarnessError> {
        let setting = self.setting();
        let group = CaseGroup { setting, class: CaseClass::Programs, blocks: None };
        let is_stored = matches!(test, Test::Stored(..));
        for (recipe, program) in test.into_programs(setting)? {
            stop.check()?;
            let objection = self.objection(&program, is_stored)?;
            for (place, tool) in self.tools.iter().enumerate() {
                let result = match objection
                    .clone()
                    .map_or_else(|| self.try_tool(place, &recipe, &program, &group, recorder), Ok)
                {
                    Err(HarnessError::Io(error)) if !stop.is_raised() => TrialResult::NotStarted(error.to_string()),
                    result => result?,
                };
                recorder.count_trials(TrialCount { setting, tool: tool.id.clone(), result, count: 1 });
            }
            if objection.is_none() {
                recorder.count_tried(&group, 1);
                recorder.count_execution(Execution::of(&program));
            }
            progress();
        }
        Ok(())
    }

    /// Why no tool should get this program. A tool may do anything with a module that its validator rejects,
    /// and a stored program may have been changed into one that never ends.
    fn objection(&mut self, program: &Program, is_stored: bool) -> io::Result<Option<TrialResult>> {
        if !self.validator.judge_module(&program.words)?.agrees(true) {
            return Ok(Some(TrialResult::Rejected));
        }
        Ok((is_stored && !program.is_consistent()).then_some(TrialResult::Damaged))
    }

    fn try_tool(
        &mut self,
        place: usize,
        recipe: &Recipe,
        program: &Program,
        group: &CaseGroup,
        recorder: &Recorder,
    ) -> Result<TrialResult, HarnessError> {
        let tool = &self.tools[place];
        let failure = match self.sessions[place].try_program(program, tool.time_limit)? {
            Trial::Passed => return Ok(TrialResult::Passed),
            Trial::Compiled => return Ok(TrialResult::Compiled),
            Trial::Unsupported(what) => return Ok(TrialResult::Unsupported(what)),
            Trial::Failed(failure) => failure,
        };
        let repeats = recorder.confirm(group, self.suspicion(&tool.id, recipe, failure), |time_factor| {
            let trial = self.sessions[place].try_program(program, tool.time_limit.saturating_mul(time_factor))?;
            Ok(matches!(trial, Trial::Failed(_)))
        })?;
        Ok(if repeats { TrialResult::Failed } else { TrialResult::Flaky })
    }

    /// The witness, if the recipe's program fails with this cause.
    pub fn witness_of(&mut self, cause: &Cause, recipe: &Recipe) -> Result<Option<Witness>, HarnessError> {
        let place = self.tools.iter().position(|tool| tool.id == cause.tool).expect("a cause names one of the tools");
        let program = recipe.program(self.setting().target, self.setting().mode)?;
        if self.objection(&program, false)?.is_some() {
            return Ok(None);
        }
        // A tool that no longer starts leaves its witness as it is.
        let Ok(Trial::Failed(failure)) = self.sessions[place].try_program(&program, self.tools[place].time_limit)
        else {
            return Ok(None);
        };
        let Suspicion { causes, witness } = self.suspicion(&cause.tool, recipe, failure);
        Ok(causes.contains(cause).then_some(witness))
    }

    fn suspicion(&self, tool: &ToolId, recipe: &Recipe, Failure { response, detail }: Failure) -> Suspicion {
        let setting = self.setting();
        let mut evaluator = Evaluator::new(self.book, &recipe.cfg, setting.env());
        let forbidding = self.readings.iter().filter(|reading| !evaluator.is_valid(reading));
        let readings = forbidding.map(|reading| reading.name.clone()).collect_vec();
        let cause = Cause {
            tool: tool.clone(),
            outcome: response.outcome,
            detail,
            blame: readings.first().cloned().map_or(Blame::Tool, Blame::Reading),
            is_unlike_model: false,
            is_unshared: false,
        };
        let witness = Witness {
            cfg: recipe.cfg.clone(),
            setting,
            kind: SpecimenKind::Program { variant: recipe.variant, seed: recipe.seed },
            broken: Vec::new(),
            message: response.message,
            readings,
            others: Vec::new(),
        };
        Suspicion { causes: vec![cause], witness }
    }
}
