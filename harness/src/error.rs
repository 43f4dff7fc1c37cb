//! Why the harness cannot go on. A fault of a tool under test is a finding, not an error.

use spirv_bmc_model::UnknownRule;
use spirv_bmc_modules::EmitError;
use spirv_bmc_search::{Interrupted, Stopped};

#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error("cannot use the {name}: {why}")]
    Unusable { name: String, why: String },
    #[error("cannot run a tool: {0}")]
    Io(#[from] std::io::Error),
    #[error("a test must be valid, and this breaks {}", .0.join(", "))]
    InvalidTest(Vec<String>),
    #[error(transparent)]
    UnknownRule(#[from] UnknownRule),
    #[error(transparent)]
    Emit(#[from] EmitError),
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

impl From<Interrupted> for HarnessError {
    fn from(interrupted: Interrupted) -> HarnessError {
        HarnessError::Stopped(interrupted.into())
    }
}
