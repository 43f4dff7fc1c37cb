//! What a run of `crosscheck` or `test` has tried and found. Its serialized form is a stored format.

mod baseline;
mod tally;

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Recipe, Variant};

use crate::Outcome;
pub use baseline::Baseline;
pub(crate) use tally::Tally;

/// Whose fault a finding is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blame {
    Tool,
    /// Under this shipped reading the validator is right, or the compiler's input is invalid.
    Reading(String),
    /// The validator objects to the module around the control flow.
    Emitter,
}

/// What the cases of one finding have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cause {
    /// Its name and version.
    pub tool: String,
    pub outcome: Outcome,
    /// The rule that a validator misses, or else the pattern of the message.
    pub detail: String,
    pub blame: Blame,
    /// The rule set `spirv-val` gives the other verdict.
    pub is_unlike_model: bool,
    /// Another validator of the run has another outcome.
    pub is_unshared: bool,
}

/// One module on which a tool goes wrong.
#[serde_as]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    #[serde_as(as = "DisplayFromStr")]
    pub cfg: Cfg,
    pub setting: Setting,
    /// The variant and the seed, if the module is a program and not a skeleton.
    #[serde_as(as = "Option<(DisplayFromStr, _)>")]
    pub fleshing: Option<(Variant, u64)>,
    pub broken: Vec<String>,
    pub message: String,
    /// Every reading that [`Blame::Reading`] could name.
    pub readings: Vec<String>,
    /// What the run's other validators say of it.
    pub others: Vec<(String, Outcome)>,
}

impl Witness {
    pub fn recipe(&self) -> Option<Recipe> {
        self.fleshing.map(|(variant, seed)| Recipe { cfg: self.cfg.clone(), variant, seed })
    }

    /// Lower is simpler.
    fn rank(&self) -> impl Ord + '_ {
        (
            self.broken.len(),
            self.cfg.size(),
            &self.cfg,
            self.fleshing,
            self.setting != Setting::default(),
            self.setting.to_string(),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub cause: Cause,
    /// How many CFGs, or programs, in all the settings.
    pub count: usize,
    pub settings: BTreeSet<String>,
    /// The simplest case that was tried, and what it was reduced to.
    pub found: Witness,
    pub witness: Witness,
}

impl Finding {
    fn absorb(&mut self, other: Finding) {
        self.count += other.count;
        self.settings.extend(other.settings);
        if other.found.rank() < self.found.rank() {
            (self.found, self.witness) = (other.found, other.witness);
        }
    }
}

/// How many cases of one class were tried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub setting: Setting,
    pub class: String,
    /// `None` if the class is not counted by size.
    pub blocks: Option<usize>,
    pub tried: usize,
    pub in_full: bool,
    /// If not, these were skipped or unsupported, and show nothing about the tool.
    pub is_judged: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survey {
    pub coverage: Vec<Coverage>,
    /// One for each cause. [`Survey::distinct`] has those worth reading.
    pub findings: Vec<Finding>,
    /// Whether the run ended before it had tried all that it was asked to.
    pub stopped: bool,
    /// Whether some of its input could not be read, or was damaged.
    pub lacks_input: bool,
}

impl Survey {
    /// Adds another shard, or another setting. The order in which they are added does not show.
    pub fn absorb(&mut self, other: Survey) {
        self.stopped |= other.stopped;
        self.lacks_input |= other.lacks_input;
        for row in other.coverage {
            match self
                .coverage
                .iter_mut()
                .find(|own| (own.setting, &own.class, own.blocks) == (row.setting, &row.class, row.blocks))
            {
                Some(own) => (own.tried, own.in_full) = (own.tried + row.tried, own.in_full && row.in_full),
                None => self.coverage.push(row),
            }
        }
        self.coverage
            .sort_by_cached_key(|row| (row.setting.to_string(), row.class != "valid", row.class.clone(), row.blocks));
        for finding in other.findings {
            match self.findings.iter_mut().find(|own| own.cause == finding.cause) {
                Some(own) => own.absorb(finding),
                None => self.findings.push(finding),
            }
        }
        self.findings.sort_by(|a, b| (a.witness.cfg.size(), &a.cause).cmp(&(b.witness.cfg.size(), &b.cause)));
    }

    /// How many cases were judged, or else how many were not.
    pub fn cases(&self, are_judged: bool) -> usize {
        self.coverage.iter().filter(|row| row.is_judged == are_judged).map(|row| row.tried).sum()
    }

    /// Whether it has judged nothing, other than by showing that there is nothing to judge.
    pub fn is_vacuous(&self) -> bool {
        self.cases(true) == 0 && (self.coverage.is_empty() || self.coverage.iter().any(|row| !row.in_full))
    }

    /// The findings, smallest first, less those that only show another again: by the same witness, by one
    /// that combines rules which the validator misses singly, or by one that a commoner finding's reading explains too.
    pub fn distinct(&self) -> Vec<&Finding> {
        fn kind(Cause { tool, outcome, is_unlike_model, is_unshared, .. }: &Cause) -> impl Eq + std::hash::Hash {
            (tool, outcome, is_unlike_model, is_unshared)
        }
        let is_combination = |Finding { cause, witness, .. }: &Finding| {
            let is_missed_alone = |rule: &String| {
                self.findings.iter().any(|other| kind(&other.cause) == kind(cause) && other.witness.broken == [&**rule])
            };
            witness.broken.len() > 1 && is_missed_alone(&cause.detail)
        };
        let is_explained = |Finding { cause, witness, count, .. }: &Finding| {
            let mut alike = self.findings.iter().filter(|other| {
                kind(&other.cause) == kind(cause) && other.cause.detail == cause.detail && other.count > *count
            });
            alike.any(
                |other| matches!(&other.cause.blame, Blame::Reading(reading) if witness.readings.contains(reading)),
            )
        };
        let own = self.findings.iter().filter(|finding| !is_combination(finding) && !is_explained(finding));
        own.unique_by(|finding| {
            (kind(&finding.cause), &finding.witness.cfg, finding.witness.fleshing, finding.witness.setting.to_string())
        })
        .collect()
    }
}
