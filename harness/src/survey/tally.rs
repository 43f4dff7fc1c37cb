//! A survey while several threads add to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use spirv_bmc_model::Setting;
use spirv_bmc_search::Search;

use super::{Cause, Coverage, Finding, Survey, Witness};
use crate::{HarnessError, pool};

#[derive(Default)]
struct Counts {
    findings: BTreeMap<Cause, Finding>,
    /// By class and size: how many were tried, and how many the class has, if that is known.
    classes: BTreeMap<(String, Option<usize>), (usize, Option<usize>)>,
    unjudged: BTreeSet<String>,
    lacks_input: bool,
}

#[derive(Default)]
pub struct Tally(Mutex<Counts>);

impl Tally {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().expect("nothing panics under this lock")
    }

    pub fn tried(&self, class: &str, blocks: Option<usize>, count: usize) {
        self.counts().classes.entry((class.into(), blocks)).or_default().0 += count;
    }

    /// Counts a case that shows nothing about the tool.
    pub fn passed_over(&self, class: String, is_damaged: bool) {
        self.tried(&class, None, 1);
        let mut counts = self.counts();
        counts.unjudged.insert(class);
        counts.lacks_input |= is_damaged;
    }

    /// The class is covered in full once this many have been tried.
    pub fn population(&self, class: &str, blocks: Option<usize>, count: usize) {
        self.counts().classes.entry((class.into(), blocks)).or_default().1 = Some(count);
    }

    pub fn has(&self, cause: &Cause) -> bool {
        self.counts().findings.contains_key(cause)
    }

    pub fn record(&self, cause: Cause, witness: Witness) {
        let new = Finding {
            cause,
            count: 1,
            settings: [witness.setting.to_string()].into(),
            found: witness.clone(),
            witness,
        };
        let findings = &mut self.counts().findings;
        match findings.get_mut(&new.cause) {
            Some(known) => known.absorb(new),
            None => _ = findings.insert(new.cause.clone(), new),
        }
    }

    /// The survey, with each witness put through `reduce` unless the search has been stopped.
    pub fn into_survey<State>(
        self,
        search: &Search,
        setting: Setting,
        state: impl Fn() -> State + Sync,
        reduce: impl Fn(&mut State, &Cause, &Witness) -> Result<Witness, HarnessError> + Sync,
    ) -> Result<Survey, HarnessError> {
        let Counts { findings, classes, unjudged, lacks_input } =
            self.0.into_inner().expect("nothing panics under this lock");
        let mut findings: Vec<_> = findings.into_values().collect();
        let work = |state: &mut State, finding: &mut Finding| {
            reduce(state, &finding.cause, &finding.found).map(|reduced| finding.witness = reduced)
        };
        pool::run(search, state, work, |_, submit| findings.iter_mut().for_each(submit))?;
        let row = |((class, blocks), (tried, population))| Coverage {
            setting,
            is_judged: !unjudged.contains(&class),
            class,
            blocks,
            tried,
            in_full: population == Some(tried),
        };
        let mut survey = Survey::default();
        survey.absorb(Survey {
            coverage: classes.into_iter().map(row).collect(),
            findings,
            lacks_input,
            stopped: search.stop.is_raised(),
        });
        Ok(survey)
    }
}
