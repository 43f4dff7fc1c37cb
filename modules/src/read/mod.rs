//! From a user's file to the functions that are to be judged.
//!
//! A binary and a text both become a listing of instructions, and one lifter takes the control flow
//! out of that. So a text gets the verdict of the binary that it assembles to.

mod amber;
mod assembly;
mod binary;
mod body;
mod data;
mod grammar;
mod lift;
mod listing;
mod piece;
mod script;
mod subject;
mod tokens;
mod vkscript;
mod widths;

pub use binary::{is_binary, operands_of_each, read_binary, requirements, words_of};
pub use body::{BlockSite, Body};
pub(crate) use grammar::Opcode;
pub use lift::{Function, Module};
pub use listing::ReadError;
pub use piece::{Contents, InputError, Piece, is_input_name};
pub use subject::{ModuleCode, Overrides, Subject};
