//! Puts valid and invalid CFGs to validators, and groups the disagreements by cause.

mod cases;
mod triage;

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_search::{Search, reduce};

use crate::survey::Tally;
use crate::{Cause, HarnessError, Session, Survey, Validator, Witness, pool};
pub use cases::Selection;
use cases::{Batch, Taker};
use triage::{Triage, blames_emitter};

/// How many CFGs a validator gets at once.
const BATCH: usize = 256;

pub struct Crosscheck<'a> {
    pub rules: &'a RuleSet,
    pub selection: &'a Selection,
    /// That of the validators, and of the search's scope.
    pub setting: Setting,
    pub validators: &'a [Validator],
}

struct Queue<'a, 'q> {
    submit: &'q dyn Fn(Batch<'a>),
    tally: &'q Tally,
}

impl<'a> Taker<'a> for Queue<'a, '_> {
    fn take(&self, batch: Batch<'a>) {
        self.tally.tried(batch.class, batch.blocks, 0);
        for cfgs in &batch.cfgs.into_iter().chunks(BATCH) {
            (self.submit)(Batch { cfgs: cfgs.collect(), ..batch });
        }
    }

    fn exhausted(&self, class: &str, blocks: Option<usize>, count: usize) {
        self.tally.population(class, blocks, count);
    }
}

impl Crosscheck<'_> {
    /// `progress` is told how many more CFGs have been judged.
    pub fn run(
        &self,
        book: &mut Rulebook,
        search: &Search,
        progress: impl Fn(usize) + Sync,
    ) -> Result<Survey, HarnessError> {
        let classes = self.selection.classes(book, self.rules);
        let triage = Triage::new(book, self.rules, self.setting);
        let book = &*book;
        let tally = Tally::default();
        let sessions = || self.validators.iter().map(Validator::session).collect_vec();
        let judge = |sessions: &mut Vec<Session>, batch: Batch| {
            let guises = batch.cfgs.iter().map(|cfg| batch.guises(cfg, self.setting.mode)).collect_vec();
            let mut causes = self.causes(book, &triage, sessions, &guises.concat(), batch.is_valid)?.into_iter();
            for guises in &guises {
                let found = causes.by_ref().take(guises.len()).flatten().collect_vec();
                for (place, (cause, witness)) in found.iter().enumerate() {
                    if found[..place].iter().all(|(earlier, _)| earlier != cause) {
                        tally.record(cause.clone(), witness.clone());
                    }
                }
            }
            tally.tried(batch.class, batch.blocks, batch.cfgs.len());
            progress(batch.cfgs.len());
            Ok(())
        };
        // A stop shows in the search itself.
        let _ = pool::run(search, sessions, judge, |search, submit| {
            self.selection.produce(book, &classes, search, &Queue { submit, tally: &tally })
        })?;

        tally.into_survey(search, self.setting, sessions, |sessions, cause, found| {
            let mut simplest = found.clone();
            reduce(found.cfg.clone(), |cfg| {
                if search.stop.is_raised() {
                    return Ok(false);
                }
                let causes = self.causes(book, &triage, sessions, std::slice::from_ref(cfg), None)?.concat();
                let same = causes
                    .into_iter()
                    .find(|(own, witness)| own == cause && witness.broken.len() <= simplest.broken.len());
                Ok(same.map(|(_, witness)| simplest = witness).is_some())
            })
            .map(|_| simplest)
        })
    }

    /// For each CFG, what the validators get wrong.
    fn causes(
        &self,
        book: &Rulebook,
        triage: &Triage,
        sessions: &mut [Session],
        cfgs: &[Cfg],
        is_valid: Option<bool>,
    ) -> Result<Vec<Vec<(Cause, Witness)>>, HarnessError> {
        let verdicts: Vec<_> = sessions.iter_mut().map(|session| session.judge(cfgs)).try_collect()?;
        let causes = cfgs.iter().enumerate().map(|(place, cfg)| {
            let verdicts = self.validators.iter().zip(verdicts.iter().map(|own| &own[place]));
            let evaluated = || Evaluator::new(book, cfg, self.setting.env()).is_valid(self.rules);
            let is_valid = is_valid.unwrap_or_else(evaluated);
            if verdicts.clone().all(|(_, verdict)| verdict.agrees(is_valid) && !blames_emitter(verdict)) {
                return Vec::new();
            }
            let causes = triage.causes(book, cfg, &verdicts.collect_vec());
            let is_confirmed = causes.first().is_some_and(|(_, witness)| witness.broken.is_empty() == is_valid);
            assert!(is_confirmed, "the evaluator and the encoder disagree on {cfg}");
            causes
        });
        Ok(causes.collect())
    }
}
