//! Judges the cases, confirms the disagreements, and reduces one for each cause.

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_search::{Search, reduce};

use super::cases::{Batch, CaseFinder, CaseQuestions};
use super::plan::CasePlan;
use super::triage::{Triage, is_right};
use crate::survey::{CaseClass, Cause, Recorder, Survey, Suspicion, Witness};
use crate::threads::share_work;
use crate::{HarnessError, Validator, ValidatorSession};

pub struct Crosscheck<'a> {
    pub rules: &'a RuleSet,
    pub plan: &'a CasePlan,
    /// That of the validators.
    pub setting: Setting,
    pub validators: &'a [Validator],
}

impl Crosscheck<'_> {
    /// `progress` is told how many more CFGs have been judged.
    pub fn run(
        &self,
        book: &mut Rulebook,
        search: &Search,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Survey, HarnessError> {
        let Crosscheck { rules, plan, setting, validators } = *self;
        let search = &search.in_env(setting.env());
        let questions = &CaseQuestions::new(book, rules, plan)?;
        let triage = Triage::new(book, rules, setting);
        let book = &*book;
        let examiner = Examiner { book, rules, setting, triage };
        let recorder = Recorder::default();
        let open_sessions = || validators.iter().map(Validator::session).collect_vec();
        share_work(
            search,
            open_sessions,
            |sessions, batch: Batch| {
                examiner.judge(&batch, sessions, &recorder)?;
                progress(batch.cfgs.len());
                Ok(())
            },
            |search, submit| {
                let mut finder =
                    CaseFinder { book, rules, plan, questions, setting, recorder: &recorder, submit, turns: 0 };
                Ok(finder.find_all(search)?)
            },
        )?;
        recorder.into_survey(search, open_sessions, |sessions, cause, found| {
            examiner.reduce(cause, found, sessions, search)
        })
    }
}

/// Holds the validators' responses against the rules.
struct Examiner<'a> {
    book: &'a Rulebook,
    rules: &'a RuleSet,
    setting: Setting,
    triage: Triage<'a>,
}

impl Examiner<'_> {
    fn judge(&self, batch: &Batch, sessions: &mut [ValidatorSession], recorder: &Recorder) -> Result<(), HarnessError> {
        let is_valid = match batch.group.class {
            CaseClass::Valid => Some(true),
            CaseClass::Breaking(_) | CaseClass::Combinations(_) => Some(false),
            _ => None,
        };
        let forms = batch.cfgs.iter().map(|cfg| batch.leeway.forms(cfg, self.setting.mode)).collect_vec();
        let mut suspicions = self.suspicions(&forms.concat(), is_valid, sessions)?.into_iter();
        for forms in &forms {
            // A case counts once for a cause, however many of its forms show it.
            let mut counted = Vec::new();
            for (validator, mut suspicion) in suspicions.by_ref().take(forms.len()).flatten() {
                suspicion.causes.retain(|cause| !counted.contains(cause));
                if !suspicion.causes.is_empty() {
                    counted.extend(suspicion.causes.clone());
                    confirm(batch, suspicion, &mut sessions[validator], recorder)?;
                }
            }
        }
        recorder.count_tried(&batch.group, batch.cfgs.len());
        Ok(())
    }

    /// For each CFG, the places of the validators that get it wrong, each with how.
    /// `is_valid` is `None` if that takes the evaluator to tell.
    fn suspicions(
        &self,
        cfgs: &[Cfg],
        is_valid: Option<bool>,
        sessions: &mut [ValidatorSession],
    ) -> Result<Vec<Vec<(usize, Suspicion)>>, HarnessError> {
        let by_validator: Vec<_> = sessions.iter_mut().map(|session| session.judge(cfgs)).try_collect()?;
        let on_one_cfg = |(place, cfg): (usize, &Cfg)| {
            let is_valid =
                is_valid.unwrap_or_else(|| Evaluator::new(self.book, cfg, self.setting.env()).is_valid(self.rules));
            let responses =
                sessions.iter().zip(&by_validator).map(|(session, own)| (&session.validator.id, &own[place]));
            if responses.clone().all(|(_, response)| is_right(response, cfg, is_valid)) {
                return Vec::new();
            }
            self.triage.suspicions(self.book, cfg, is_valid, &responses.collect_vec())
        };
        Ok(cfgs.iter().enumerate().map(on_one_cfg).collect())
    }

    fn reduce(
        &self,
        cause: &Cause,
        found: &Witness,
        sessions: &mut [ValidatorSession],
        search: &Search,
    ) -> Result<Witness, HarnessError> {
        let mut simplest = found.clone();
        reduce(found.cfg.clone(), |cfg| {
            if search.stop.is_raised() {
                return Ok::<_, HarnessError>(false);
            }
            let suspicions = self.suspicions(std::slice::from_ref(cfg), None, sessions)?.concat();
            let same = suspicions.into_iter().map(|(_, suspicion)| suspicion).find(|Suspicion { causes, witness }| {
                causes.contains(cause) && witness.broken.len() <= simplest.broken.len()
            });
            Ok(same.map(|suspicion| simplest = suspicion.witness).is_some())
        })?;
        Ok(simplest)
    }
}

fn confirm(
    batch: &Batch,
    suspicion: Suspicion,
    session: &mut ValidatorSession,
    recorder: &Recorder,
) -> Result<bool, HarnessError> {
    let cfg = suspicion.witness.cfg.clone();
    let is_valid = suspicion.witness.broken.is_empty();
    recorder.confirm(&batch.group, suspicion, |time_factor| {
        let response = session.judge_cfg_within(&cfg, session.validator.time_limit.saturating_mul(time_factor))?;
        Ok(!is_right(&response, &cfg, is_valid))
    })
}
