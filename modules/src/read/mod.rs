//! From a user's file to the functions that are to be judged.
//!
//! A binary and a text both become a listing of instructions, and one lifter takes the control flow
//! out of that. So a text gets the verdict of the binary that it assembles to.

mod amber;
mod assembly;
mod binary;
mod body;
mod data;
mod disassembly;
mod fragment;
mod glslang;
mod grammar;
mod lift;
mod listing;
mod overrides;
mod pasted;
mod piece;
mod piece_reader;
mod positions;
mod script;
mod subject;
mod tokens;
mod values;
mod vkscript;
mod widths;

pub(crate) use assembly::read_assembly;
pub(crate) use binary::binary_listing;
pub use binary::{is_binary, operands_of_each, read_binary, requirements, words_of};
pub use body::{BlockSite, Body};
pub(crate) use grammar::{Opcode, result_position};
pub use lift::{Function, Module};
pub use listing::ReadError;
pub(crate) use listing::{Id, Instruction, Listing, Place, Spelling, fail};
pub use overrides::Overrides;
pub use piece::{Contents, InputError, Piece, is_input_name};
pub use positions::SourcePosition;
pub use subject::{ModuleCode, Subject};
pub(crate) use tokens::Words;
pub use values::Values;
