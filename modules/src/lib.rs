//! SPIR-V in and out. This crate knows nothing of SAT.
//!
//! The readers look only at the instructions that bear on control flow, so a module may use
//! opcodes and capabilities that they have never heard of.

mod data;
mod dispatch;
mod flesh;
mod interpret;
mod members;
mod mend;
mod read;
mod specimen;
mod tangles;
mod write;

pub use data::{DataInstruction, DataModule, FIRST_RESULT_ID, Scalar, Shape, Trait, small_type_capability};
pub use dispatch::{Buffers, Deviation, Dispatch, INPUT_BINDING, Launch, OUTPUT_BINDING, Oracle, PIXEL_ROWS};
pub use flesh::{Ingredient, Program, Recipe, Variant};
pub use interpret::{Cases, Fault, interpret};
pub use members::Members;
pub use mend::{MendError, MendedFile, new_block_name};
pub use read::{
    BlockSite, Body, Contents, Function, InputError, Module, ModuleCode, Overrides, Piece, ReadError, SourcePosition,
    Subject, Values, is_binary, is_input_name, read_binary, requirements, words_of,
};
pub use rspirv::spirv::Capability;
pub use specimen::{Specimen, SpecimenKind, SpecimenRun};
pub use tangles::{Bounds, Fate, Tangles, Visit, Walk, WrongBallot};
pub use write::{
    AmberNeeds, EmitError, FIRST_LABEL_ID, LLVM_TRIPLE, Need, Skeleton, VulkanNeeds, bytes_of, is_fragment, llvm_ir,
    vertex_shader,
};
