//! All the results of a run, and which of its findings are worth reading.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use spirv_bmc_modules::Variant;

use super::coverage::{CaseClass, Coverage, Execution, TrialCount};
use super::finding::{Blame, Cause, Finding};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survey {
    pub coverage: Vec<Coverage>,
    /// Only a run of programs has these two.
    pub trials: Vec<TrialCount>,
    pub execution: Execution,
    /// One for each cause. [`Survey::distinct`] has those worth reading.
    pub findings: Vec<Finding>,
    /// The failures that did not repeat. They are not reduced, and no baseline has them.
    pub flaky: Vec<Finding>,
    /// Whether the run ended before it had tried all that it was asked to.
    pub stopped: bool,
    /// Whether some of its input could not be read, or was damaged.
    pub lacks_input: bool,
    /// Whether some of its tools could not be used.
    pub lacks_tool: bool,
}

/// Adds a finding to the one of its cause, or else to the list.
pub(super) fn add_finding(findings: &mut Vec<Finding>, finding: Finding) {
    match findings.iter_mut().find(|own| own.cause == finding.cause) {
        Some(own) => own.absorb(finding),
        None => findings.push(finding),
    }
}

impl Survey {
    /// Adds another shard, or another setting. The order in which they are added does not show.
    pub fn absorb(&mut self, other: Survey) {
        self.stopped |= other.stopped;
        self.lacks_input |= other.lacks_input;
        self.lacks_tool |= other.lacks_tool;
        self.execution = self.execution.plus(other.execution);
        for row in other.coverage {
            match self.coverage.binary_search_by(|own| own.group.cmp(&row.group)) {
                Ok(place) => {
                    self.coverage[place].tried += row.tried;
                    self.coverage[place].in_full &= row.in_full;
                }
                Err(place) => self.coverage.insert(place, row),
            }
        }
        other.trials.into_iter().for_each(|row| self.add_trials(row));
        for (own, more) in [(&mut self.findings, other.findings), (&mut self.flaky, other.flaky)] {
            more.into_iter().for_each(|finding| add_finding(own, finding));
            own.sort_by(|a, b| (a.witness.cfg.size(), &a.cause).cmp(&(b.witness.cfg.size(), &b.cause)));
        }
    }

    pub(super) fn add_trials(&mut self, row: TrialCount) {
        let key = (row.setting, row.subject, &row.tool, &row.result);
        match self.trials.binary_search_by(|own| (own.setting, own.subject, &own.tool, &own.result).cmp(&key)) {
            Ok(place) => self.trials[place].count += row.count,
            Err(place) => self.trials.insert(place, row),
        }
    }

    /// How many CFGs were put to validators, and how many trials showed something about a tool.
    pub fn judged(&self) -> usize {
        let cfgs = self.coverage.iter().filter(|row| row.group.class != CaseClass::Programs).map(|row| row.tried);
        let trials = self.trials.iter().filter(|row| row.result.is_judged()).map(|row| row.count);
        cfgs.chain(trials).sum()
    }

    /// How many trials showed nothing about a tool.
    pub fn unjudged(&self) -> usize {
        self.trials.iter().filter(|row| !row.result.is_judged()).map(|row| row.count).sum()
    }

    /// The findings, smallest first, less those that only show another one again.
    pub fn distinct(&self) -> Vec<&Finding> {
        let own = self
            .findings
            .iter()
            .filter(|finding| !self.adds_nothing_to_lone_rule(finding) && !self.is_explained(finding));
        let own = own
            .unique_by(|Finding { cause, witness, .. }| (family(cause), &witness.cfg, &witness.kind, witness.setting));
        own.unique_by(|finding| reduced_cause(finding))
            .filter(|finding| !self.has_needless_ingredients(finding))
            .collect()
    }

    /// Whether the same pass, or the same frames, go wrong in the same way with fewer of its ingredients.
    fn has_needless_ingredients(&self, finding: &Finding) -> bool {
        let own = reduced_cause(finding);
        own.origin.is_some()
            && self.findings.iter().map(reduced_cause).any(|other| {
                let is_plainer =
                    other.ingredients.zip(own.ingredients).is_some_and(|(a, b)| a != b && a.common(b) == a);
                is_plainer && Cause { ingredients: own.ingredients, ..other } == own
            })
    }

    fn of_family<'a>(&'a self, cause: &'a Cause) -> impl Iterator<Item = &'a Finding> {
        self.findings.iter().filter(move |other| family(&other.cause) == family(cause))
    }

    /// Whether its witness breaks several rules, although the validator misses its rule alone too.
    fn adds_nothing_to_lone_rule(&self, Finding { cause, witness, .. }: &Finding) -> bool {
        witness.broken.len() > 1 && self.of_family(cause).any(|other| other.witness.broken == [&*cause.detail])
    }

    /// Whether the reading that explains a commoner finding with the same detail explains this one too.
    fn is_explained(&self, Finding { cause, witness, count, .. }: &Finding) -> bool {
        let mut commoner =
            self.of_family(cause).filter(|other| other.cause.detail == cause.detail && other.count > *count);
        commoner
            .any(|other| matches!(&other.cause.blame, Blame::Reading(reading) if witness.readings.contains(reading)))
    }
}

/// Only findings of one family can stand for each other.
fn family(Cause { tool, outcome, is_unlike_model, is_unshared, .. }: &Cause) -> impl Eq + std::hash::Hash {
    (tool, outcome, is_unlike_model, is_unshared)
}

/// Reduction often shows that causes with other ingredients need the same ones.
fn reduced_cause(Finding { cause, witness, .. }: &Finding) -> Cause {
    Cause { ingredients: cause.ingredients.and(witness.variant()).map(Variant::generalized), ..cause.clone() }
}
