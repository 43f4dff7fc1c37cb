//! What a suite holds.

use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Program, Recipe, Specimen};

use crate::survey::Execution;

/// A valid program.
pub struct PositiveTest {
    pub name: String,
    pub recipe: Recipe,
    pub program: Program,
    /// The features that its CFG has, as places in the list of them.
    pub features: Vec<usize>,
    /// The ingredients in kinds of place that it was chosen for, such as `calls_in_continue_construct`.
    pub placements: Vec<String>,
}

/// A CFG that breaks one rule, and is invalid under every plausible reading.
pub struct NegativeTest {
    pub rule: String,
    pub cfg: Cfg,
    pub setting: Setting,
    pub module: Specimen,
}

/// How far a feature is covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Cover {
    /// A test takes a path through it.
    Executed,
    /// A test has it, but in no CFG that was found does it lie on a path to a return.
    Present,
    /// The corpus has it, so no test was sought.
    InCorpus,
    /// The corpus does not have it, and no test was asked for.
    Lacking,
    /// The CFG that was found for it is one that the validator rejects.
    Rejected,
    /// No CFG in scope has it and is valid under every plausible reading.
    NoneInScope,
    /// The same up to this many blocks, and a short search of larger CFGs found none.
    #[strum(to_string = "none-up-to-{0}")]
    NoneUpTo(usize),
}

pub struct Suite {
    /// That of the positive tests.
    pub setting: Setting,
    pub positives: Vec<PositiveTest>,
    pub negatives: Vec<NegativeTest>,
    /// One for each feature.
    pub covers: Vec<Cover>,
}

impl Suite {
    pub fn execution(&self) -> Execution {
        self.positives.iter().map(|test| Execution::of(&test.program)).fold(Execution::default(), Execution::plus)
    }
}
