//! Shrinks a user's function while it still fails in the same way.

use std::process::ExitStatus;
use std::time::Duration;

use spirv_bmc_model::{Cfg, Evaluator, Rule, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::Skeleton;
use spirv_bmc_search::{Stop, reduce};

use crate::process::{run_on_file, shell};
use crate::{HarnessError, Outcome, ToolId, Validator};

/// The way of failing that is to be kept.
pub enum Symptom<'a> {
    /// With no rule, the first one that is broken.
    BreaksRule(Option<&'a Rule>),
    /// With the first of these validators that disagrees with the rules.
    Disagrees(&'a [Validator]),
    /// A shell command in which `{in}` stands for the module.
    FailsCommand { command: &'a str, time_limit: Duration },
}

/// What the reduced CFG still does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kept {
    BrokenRule(String),
    Disagreement { validator: ToolId, outcome: Outcome },
    FailedCommand(ExitStatus),
    HungCommand,
}

#[derive(Clone, Debug)]
pub struct Reduced {
    pub cfg: Cfg,
    pub kept: Kept,
}

pub struct Reduction<'a> {
    pub book: &'a Rulebook,
    pub rules: &'a RuleSet,
    pub original: &'a Cfg,
    pub setting: Setting,
    /// Once it is raised, the smallest CFG so far is the result.
    pub stop: &'a Stop,
    /// Is told of each candidate.
    pub progress: &'a dyn Fn(),
}

impl Reduction<'_> {
    /// `None` if the original does not have the symptom.
    pub fn run(&self, symptom: &Symptom) -> Result<Option<Reduced>, HarnessError> {
        match *symptom {
            Symptom::BreaksRule(wanted) => {
                let mut broken = self.broken(self.original).into_iter();
                let Some(rule) = broken.find(|&rule| wanted.is_none_or(|wanted| wanted.name == rule)) else {
                    return Ok(None);
                };
                self.keeping(Kept::BrokenRule(rule.into()), |_, broken| Ok(broken.contains(&rule)))
            }
            Symptom::Disagrees(validators) => {
                validators.iter().find_map(|validator| self.keeping_response(validator).transpose()).transpose()
            }
            Symptom::FailsCommand { command, time_limit } => self.keeping_status(command, time_limit),
        }
    }

    fn broken(&self, cfg: &Cfg) -> Vec<&str> {
        Evaluator::new(self.book, cfg, self.setting.env()).broken(self.rules)
    }

    fn keeping_response(&self, validator: &Validator) -> Result<Option<Reduced>, HarnessError> {
        let was_valid = self.broken(self.original).is_empty();
        let mut session = validator.session();
        let first = session.judge_cfg(self.original)?;
        if first.agrees(was_valid) {
            return Ok(None);
        }
        self.keeping(Kept::Disagreement { validator: validator.id.clone(), outcome: first.outcome }, |cfg, broken| {
            if broken.is_empty() != was_valid {
                return Ok(false);
            }
            let response = session.judge_cfg(cfg)?;
            Ok(response.outcome == first.outcome && response.pattern() == first.pattern())
        })
    }

    fn keeping_status(&self, command: &str, time_limit: Duration) -> Result<Option<Reduced>, HarnessError> {
        let run = |cfg: &Cfg| {
            let module = Skeleton::new(cfg, self.setting.target, self.setting.mode)?.bytes();
            Ok::<_, HarnessError>(run_on_file(&module, time_limit, |path| shell(command, path, None))?)
        };
        let first = run(self.original)?;
        let kept = match first.status {
            None => Kept::HungCommand,
            Some(status) if status.success() => return Ok(None),
            Some(status) if matches!(status.code(), Some(126 | 127)) => {
                let why = format!("the shell cannot run the command: {}", first.printed.text);
                return Err(HarnessError::Unusable { name: "command".into(), why });
            }
            Some(status) => Kept::FailedCommand(status),
        };
        self.keeping(kept, |cfg, _| Ok(run(cfg)?.status == first.status))
    }

    /// `still_fails` gets a candidate and the rules that it breaks.
    fn keeping(
        &self,
        kept: Kept,
        mut still_fails: impl FnMut(&Cfg, &[&str]) -> Result<bool, HarnessError>,
    ) -> Result<Option<Reduced>, HarnessError> {
        let at_first = self.broken(self.original);
        let cfg = reduce(self.original.clone(), |cfg| {
            if self.stop.is_raised() {
                return Ok(false);
            }
            (self.progress)();
            let broken = self.broken(cfg);
            // Breaking a further rule would trade the failure for a duller one.
            if !broken.iter().all(|rule| at_first.contains(rule)) {
                return Ok(false);
            }
            // A stop kills the tool, so an error after one says nothing.
            still_fails(cfg, &broken).or_else(|error| if self.stop.is_raised() { Ok(false) } else { Err(error) })
        })?;
        Ok(Some(Reduced { cfg, kept }))
    }
}
