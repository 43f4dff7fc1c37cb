//! From a CFG to a shader that checks itself: an input buffer steers its branches, and it records the
//! blocks that it visits in an output buffer.
//!
//! A `Recipe` is first made into a plan for each function, then into a crowd of invocations with their
//! paths, and last into instructions.

mod assembly;
mod counting;
mod crowd;
mod function;
mod ingredients;
mod plan;
mod program;
mod recipe;
mod routes;
mod shader;
mod uniform;
mod variant;
mod walks;

pub use program::{Program, disassembly};
pub use recipe::Recipe;
pub use variant::{Ingredient, Variant};
