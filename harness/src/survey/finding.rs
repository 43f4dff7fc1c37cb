//! The failures that have one cause.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{EmitError, Specimen, SpecimenKind};

use super::coverage::CaseGroup;
use crate::{Outcome, ToolId};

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
    pub tool: ToolId,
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
    pub kind: SpecimenKind,
    /// The rules that it breaks.
    pub broken: Vec<String>,
    pub message: String,
    /// Every reading that [`Blame::Reading`] could name.
    pub readings: Vec<String>,
    /// What the run's other validators say of it.
    pub others: Vec<(ToolId, Outcome)>,
}

impl Witness {
    pub fn specimen(&self) -> Result<Specimen, EmitError> {
        Specimen::new(&self.cfg, self.kind, self.setting)
    }

    /// Lower is simpler.
    fn rank(&self) -> impl Ord + '_ {
        (self.broken.len(), self.cfg.size(), &self.cfg, self.kind, self.setting != Setting::default(), self.setting)
    }
}

/// How many cases of one group have some cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occurrences {
    pub group: CaseGroup,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub cause: Cause,
    /// How many cases it has in all.
    pub count: usize,
    pub settings: BTreeSet<Setting>,
    /// In the order of their groups. Results of format 1 have none.
    pub occurrences: Vec<Occurrences>,
    /// The simplest case that was tried.
    pub simplest: Witness,
    /// What that case was reduced to.
    pub witness: Witness,
}

impl Finding {
    pub fn of_one_case(cause: Cause, witness: Witness, group: CaseGroup) -> Finding {
        Finding {
            cause,
            count: 1,
            settings: [group.setting].into(),
            occurrences: vec![Occurrences { group, count: 1 }],
            simplest: witness.clone(),
            witness,
        }
    }

    /// Adds the cases of another finding of the same cause.
    pub(super) fn absorb(&mut self, other: Finding) {
        self.count += other.count;
        self.settings.extend(other.settings);
        for more in other.occurrences {
            match self.occurrences.binary_search_by(|own| own.group.cmp(&more.group)) {
                Ok(place) => self.occurrences[place].count += more.count,
                Err(place) => self.occurrences.insert(place, more),
            }
        }
        if other.simplest.rank() < self.simplest.rank() {
            self.simplest = other.simplest;
            self.witness = other.witness;
        }
    }
}
