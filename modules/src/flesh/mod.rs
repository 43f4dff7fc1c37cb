//! From a CFG to a compute shader that checks itself: an input buffer steers its branches, and it
//! records the blocks that it visits in an output buffer.

mod program;
mod recipe;
mod routes;
mod shader;
mod variant;

pub use program::Program;
pub use recipe::Recipe;
pub use variant::{Conditions, Variant};
