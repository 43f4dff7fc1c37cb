//! A survey while several threads add to it. It takes a failure as a finding only once it has repeated.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use spirv_bmc_search::Search;

use super::coverage::{CaseGroup, Coverage, Execution, TrialCount, TrialResult};
use super::finding::{Cause, Finding, Witness};
use super::whole::{Survey, add_finding};
use crate::threads::share_work;
use crate::tuning::{HANG_FACTOR, THOROUGH_RERUNS};
use crate::{HarnessError, Outcome};

/// One tool's failure on one module, seen once.
#[derive(Clone)]
pub struct Suspicion {
    /// A validator that accepts a module has one cause for each rule that it misses.
    pub causes: Vec<Cause>,
    pub witness: Witness,
}

#[derive(Default)]
struct Progress {
    tried: usize,
    /// How many cases the group has, once that is known.
    population: Option<usize>,
}

#[derive(Default)]
struct Records {
    survey: Survey,
    groups: BTreeMap<CaseGroup, Progress>,
}

#[derive(Default)]
pub struct Recorder(Mutex<Records>);

impl Recorder {
    fn records(&self) -> MutexGuard<'_, Records> {
        self.0.lock().expect("nothing panics under this lock")
    }

    pub fn count_tried(&self, group: &CaseGroup, count: usize) {
        self.records().groups.entry(group.clone()).or_default().tried += count;
    }

    /// The group is covered in full once this many of its cases have been tried.
    pub fn set_population(&self, group: &CaseGroup, count: usize) {
        self.records().groups.entry(group.clone()).or_default().population = Some(count);
    }

    pub fn count_trials(&self, row: TrialCount) {
        let survey = &mut self.records().survey;
        survey.lacks_input |= row.result == TrialResult::Damaged;
        survey.lacks_tool |= matches!(row.result, TrialResult::NotStarted(_));
        survey.add_trials(row);
    }

    pub fn count_execution(&self, execution: Execution) {
        let survey = &mut self.records().survey;
        survey.execution = survey.execution.plus(execution);
    }

    /// Records the failure as a finding if it repeats, and else as flaky. Says whether it repeated.
    /// `fails_again` tries the module once more, with this many times the usual time limit.
    pub fn confirm(
        &self,
        group: &CaseGroup,
        Suspicion { causes, witness }: Suspicion,
        mut fails_again: impl FnMut(u32) -> Result<bool, HarnessError>,
    ) -> Result<bool, HarnessError> {
        let is_hang = causes.iter().any(|cause| cause.outcome == Outcome::Timeout);
        let (reruns, time_factor) = match (self.is_doubtful(&causes), is_hang) {
            (true, true) => (1, HANG_FACTOR),
            (true, false) => (THOROUGH_RERUNS, 1),
            (false, _) => (1, 1),
        };
        let mut repeats = true;
        for _ in 0..reruns {
            repeats = repeats && fails_again(time_factor)?;
        }
        let survey = &mut self.records().survey;
        let list = if repeats { &mut survey.findings } else { &mut survey.flaky };
        for cause in causes {
            add_finding(list, Finding::of_one_case(cause, witness.clone(), group.clone()));
        }
        Ok(repeats)
    }

    /// Whether one of the causes is new, or its tool has been flaky.
    fn is_doubtful(&self, causes: &[Cause]) -> bool {
        let Survey { findings, flaky, .. } = &self.records().survey;
        causes.iter().any(|cause| {
            !findings.iter().any(|known| known.cause == *cause)
                || flaky.iter().any(|known| known.cause.tool == cause.tool)
        })
    }

    /// The survey, with the simplest case of each finding put through `reduce` unless the search has been stopped.
    pub fn into_survey<Sessions>(
        self,
        search: &Search,
        open_sessions: impl Fn() -> Sessions + Sync,
        reduce: impl Fn(&mut Sessions, &Cause, &Witness) -> Result<Witness, HarnessError> + Sync,
    ) -> Result<Survey, HarnessError> {
        let Records { mut survey, groups } = self.0.into_inner().expect("nothing panics under this lock");
        let work = |sessions: &mut Sessions, finding: &mut Finding| {
            finding.witness = reduce(sessions, &finding.cause, &finding.simplest)?;
            Ok(())
        };
        share_work(search, open_sessions, work, |_, submit| Ok(survey.findings.iter_mut().try_for_each(submit)?))?;
        let row =
            |(group, Progress { tried, population })| Coverage { group, tried, in_full: population == Some(tried) };
        survey.absorb(Survey {
            coverage: groups.into_iter().map(row).collect(),
            stopped: search.stop.is_raised(),
            ..Survey::default()
        });
        Ok(survey)
    }
}
