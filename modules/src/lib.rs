//! SPIR-V in and out. This crate knows nothing of SAT.
//!
//! The readers look only at the instructions that bear on control flow, so a module may use
//! opcodes and capabilities that they have never heard of.

mod dispatch;
mod flesh;
mod interpret;
mod read;
mod specimen;
mod write;

pub use dispatch::{Deviation, Dispatch, INPUT_BINDING, OUTPUT_BINDING};
pub use flesh::{Conditions, Program, Recipe, Variant};
pub use interpret::{Fault, interpret};
pub use read::{
    BlockSite, Body, Contents, Function, InputError, Module, Overrides, Piece, ReadError, Subject, is_binary,
    is_input_name, read_binary, requirements, words_of,
};
pub use specimen::{Specimen, SpecimenKind, SpecimenRun};
pub use write::{EmitError, FIRST_LABEL_ID, Skeleton, VulkanNeeds, bytes_of};
