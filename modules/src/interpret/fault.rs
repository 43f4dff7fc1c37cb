//! The ways in which a run can fail.

use rspirv::dr::Instruction;

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// This says nothing about the module.
    #[error("the interpreter does not support {0}")]
    Unsupported(String),
    #[error("it does not end within the step limit")]
    StepLimit,
    #[error("it executes OpUnreachable")]
    Unreachable,
    #[error("it goes past the end of a buffer or an array")]
    OutOfBounds,
    #[error("it uses an undefined value as {0}")]
    Undefined(&'static str),
    #[error("it executes {0} where control flow need not be uniform")]
    NotUniform(&'static str),
}

pub fn unsupported(instruction: &Instruction) -> Fault {
    Fault::Unsupported(format!("Op{}", instruction.class.opname))
}
