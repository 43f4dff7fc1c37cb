//! Why a search can end without its result.

use spirv_bmc_encoder::Size;
use spirv_bmc_solver_glue::Interrupted;

/// The search has not covered its scope, so it says nothing about what it did not find.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    /// Its [`crate::Stop`] was raised.
    #[error("stopped before the scope was covered")]
    Interrupted,
    #[error(
        "this question is too large for the solver at {blocks} blocks, so there may be answers that were not found; ask it of fewer"
    )]
    TooLarge { blocks: usize },
    #[error(
        "this question has too many atoms for the solver, so there may be answers that were not found; ask it of fewer"
    )]
    TooManyAtoms,
    #[error("the checker refused a proof: {0}")]
    ProofRejected(String),
}

impl Stopped {
    pub(crate) fn too_large(size: Size) -> Stopped {
        if size.blocks == 0 { Stopped::TooManyAtoms } else { Stopped::TooLarge { blocks: size.blocks } }
    }
}

impl From<Interrupted> for Stopped {
    fn from(_: Interrupted) -> Stopped {
        Stopped::Interrupted
    }
}
