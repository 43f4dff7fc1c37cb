//! How much was tried. A case is one CFG for a validator, or one program for a tool.

use serde::{Deserialize, Serialize};
use spirv_bmc_model::Setting;

use crate::ToolId;

/// Where a case came from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CaseClass {
    Valid,
    /// The CFGs that break these rules and no others.
    Breaking(Vec<String>),
    /// Some CFGs for each combination of two or more rules, up to this many, that can be broken with no other.
    Combinations(usize),
    Given,
    Mutants,
    Programs,
}

impl CaseClass {
    /// Its name in baselines and tables.
    pub fn name(&self) -> String {
        match self {
            CaseClass::Valid => "valid".into(),
            CaseClass::Breaking(rules) => rules.join(","),
            CaseClass::Combinations(most_rules) => format!("combinations-up-to-{most_rules}"),
            CaseClass::Given => "given".into(),
            CaseClass::Mutants => "mutants".into(),
            CaseClass::Programs => "programs".into(),
        }
    }
}

/// The cases of one class, size and setting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CaseGroup {
    pub setting: Setting,
    pub class: CaseClass,
    /// `None` if the class is not counted by size.
    pub blocks: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub group: CaseGroup,
    pub tried: usize,
    /// Whether the group has no other cases.
    pub in_full: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrialResult {
    Passed,
    /// The program has no path to a return, or the tool writes no module, so nothing was run.
    Compiled,
    Failed,
    /// It failed, and then did not when it was tried again.
    Flaky,
    /// The interpreter cannot tell, for this reason.
    Unsupported(String),
    /// The tool lacks this, which the program needs.
    Lacking(String),
    /// No program could be made, for this reason.
    NotMade(String),
    /// It was not put to the tool, because it is a user's module or a stored test, and the validator rejects it.
    Rejected,
    /// The same, because it is a stored test that does not give its stored output.
    Damaged,
    /// The tool could not be started, for this reason.
    NotStarted(String),
}

impl TrialResult {
    /// Whether it shows anything about the tool.
    pub fn is_judged(&self) -> bool {
        matches!(self, TrialResult::Passed | TrialResult::Compiled | TrialResult::Failed | TrialResult::Flaky)
    }
}

/// What a tool was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrialSubject {
    #[default]
    Programs,
    /// Programs that are valid under the run's rules, and that its validator rejects.
    ContestedPrograms,
    /// A user's modules, as they are.
    Modules,
}

/// How many programs had one result with one tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrialCount {
    pub setting: Setting,
    #[serde(default)]
    pub subject: TrialSubject,
    pub tool: ToolId,
    pub result: TrialResult,
    pub count: usize,
}

/// How many blocks some programs have, and how many of them their runs execute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    pub blocks: usize,
    pub executed: usize,
}

impl Execution {
    pub fn of(program: &spirv_bmc_modules::Program) -> Execution {
        Execution { blocks: program.cfg.block_count(), executed: program.executed_blocks() }
    }

    pub fn plus(self, other: Execution) -> Execution {
        Execution { blocks: self.blocks + other.blocks, executed: self.executed + other.executed }
    }
}
