//! SPIR-V in and out. This crate knows nothing of SAT.
//!
//! The readers look only at the instructions that bear on control flow, so a module may use
//! opcodes and capabilities that they have never heard of.

mod amber;
mod assembly;
mod binary;
mod emit;
mod flesh;
mod input;
mod interpret;
mod lift;
mod limits;
mod script;

pub use assembly::read_assembly;
pub use binary::{is_binary, read_binary, requirements, words_of};
pub use emit::{EmitError, FIRST_LABEL_ID, Skeleton, bytes_of};
pub use flesh::{Conditions, Dispatch, INPUT_BINDING, OUTPUT_BINDING, Program, Recipe, Variant};
pub use input::{Contents, InputError, Overrides, Piece, Subject, is_input_name};
use interpret::Interpreter;
pub use interpret::{Fault, interpret};
pub use lift::{BlockSite, Function, Module, ReadError};
pub use limits::{Breach, Limit};
pub use script::{Script, Shader, is_script, read_script};
