//! The options that several commands share.

mod rules;
mod scope;
mod solver;
mod validators;

pub use rules::{RulesOption, WhereOption, load_rules, load_theory};
pub use scope::{BoundOptions, EnvOptions, ScopeOptions, ShardOption};
pub use solver::{JobOptions, ProofOptions, SolverOptions, conclude, parse_time_limit};
pub use validators::{Opened, ValidatorOptions};
