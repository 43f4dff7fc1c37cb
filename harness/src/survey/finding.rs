//! The failures that have one cause.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use spirv_bmc_model::{BlockId, Cfg, Setting};
use spirv_bmc_modules::{EmitError, Specimen, SpecimenKind, Variant};

use super::coverage::CaseGroup;
use crate::{Outcome, ToolId};

/// Whose fault a finding is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blame {
    Tool,
    /// Under this shipped reading the validator is right, or the compiler's input is invalid.
    Reading(String),
    /// The validator objects to the module around the control flow.
    Emitter,
}

/// What the cases of one finding have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// The first pass of an optimizer that goes wrong, or else the top frames of a crash.
    #[serde(default)]
    pub origin: Option<String>,
    /// What the program cannot do without, where nothing else would tell one fault from another.
    #[serde(default)]
    pub ingredients: Option<Variant>,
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
    /// What the run's other validators or tools make of it. For a program, its validator is here if it objects.
    pub others: Vec<(ToolId, Outcome)>,
    /// The passes of an optimizer that are enough to show it.
    #[serde(default)]
    pub passes: Vec<String>,
    /// Only where the tool was to give the CFG its structure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub structurizing: Option<Structurizing>,
    /// Only where an invocation has gone the wrong way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paths: Option<Paths>,
}

/// The blocks that one invocation should have visited, and those that it did, numbered as in the module.
/// Higher numbers than the entry point has stand for the blocks of callees, or for records that no block writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Paths {
    pub expected: Vec<BlockId>,
    pub actual: Vec<BlockId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Structurizing {
    pub is_irreducible: bool,
    /// The CFG of an output that the validator rejects, in the notation, and the rules of `spirv` that it breaks.
    pub output: Option<String>,
    pub broken: Vec<String>,
    /// The first plausible reading under which that CFG is invalid.
    pub reading: Option<String>,
}

impl Witness {
    pub fn specimen(&self) -> Result<Specimen, EmitError> {
        Specimen::new(&self.cfg, &self.kind, self.setting)
    }

    pub fn variant(&self) -> Option<Variant> {
        if let SpecimenKind::Program { variant, .. } = self.kind { Some(variant) } else { None }
    }

    /// Lower is simpler.
    fn rank(&self) -> impl Ord + '_ {
        // A generated program can be reduced, and a user's module cannot.
        let is_given = matches!(self.kind, SpecimenKind::Given { .. });
        (
            is_given,
            self.broken.len(),
            self.cfg.size(),
            &self.cfg,
            &self.kind,
            self.setting != Setting::default(),
            self.setting,
        )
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
