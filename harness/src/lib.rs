//! Validators, compilers and drivers, run in isolation, and what they show.
//!
//! This crate reads and writes the formats that later runs open. It lays out no report.

mod advice;
mod assembler;
mod campaign;
mod crosscheck;
mod error;
mod gate;
mod process;
mod reduction;
mod response;
mod stored;
mod suite;
mod survey;
mod threads;
mod tool;
mod tool_id;
mod tuning;
mod validator;
mod worker;

pub use advice::{Advice, Adviser, Remedy};
pub use assembler::assemble;
pub use campaign::{Campaign, Test, TestSource, Variety};
pub use crosscheck::{CasePlan, Crosscheck, GivenCfg, all_settings};
pub use error::HarnessError;
pub use gate::{Baseline, Conclusion, Increase, Novelty, Review, ReviewedFinding};
pub use process::end_children;
pub use reduction::{Kept, Reduced, Reduction, Symptom};
pub use response::{Outcome, Response};
pub use stored::{
    Activity, CfgFiles, Checksum, InputCount, Manifest, MergeError, NegativeEntry, PositiveEntry, Query, QueryOptions,
    QueryScope, Results, ShardResults, Sought, Yield,
};
pub use suite::{Cover, NegativeTest, PositiveTest, Suite, SuitePlan};
pub use survey::{
    Blame, CaseClass, CaseGroup, Cause, Coverage, Execution, Finding, Occurrences, Paths, Structurizing, Survey,
    TrialCount, TrialResult, TrialSubject, Witness,
};
pub use tool::Tool;
pub use tool_id::ToolId;
pub use validator::{Validator, ValidatorSession};
pub use worker::{WORKER_ARGUMENT, serve};
