//! The options that several commands share.

mod inputs;
mod rules;
mod scope;
mod solver;
mod validators;

pub use inputs::{ExcludeOption, InputOptions, Inputs};
pub use rules::{
    Answers, CapabilityOption, Constraints, RulesOption, UnstructuredOptions, WhereOption, WithoutOption, load_rules,
    load_theory,
};
pub use scope::{BoundOptions, DEFAULT_INSTRUCTIONS, EnvOptions, ScopeOptions, ShardOption};
pub use solver::{JobOptions, ProofOptions, SolverOptions, certification, conclude, parse_time_limit};
pub use validators::{Opened, ValidatorOptions};
