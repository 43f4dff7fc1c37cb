//! Validators, compilers and drivers, run in isolation, and what they show. This crate formats nothing.

mod campaign;
mod crosscheck;
mod library;
mod pool;
mod process;
mod suite;
mod survey;
mod tool;
mod validator;
mod verdict;
mod worker;

pub use campaign::{Campaign, Test};
pub use crosscheck::{Crosscheck, Selection};
pub use process::{Ended, end_children, shell_on_module};
pub use suite::{Chooser, Cover, Negative, Positive, Suite};
pub use survey::{Baseline, Blame, Cause, Coverage, Finding, Survey, Witness};
pub use tool::Tool;
pub use validator::{Session, Validator};
pub use verdict::{Outcome, Verdict};
pub use worker::{WORKER_ARGUMENT, serve};

#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error("cannot use the {name}: {why}")]
    Unusable { name: String, why: String },
    #[error("cannot run a tool: {0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Emit(#[from] spirv_bmc_modules::EmitError),
}
