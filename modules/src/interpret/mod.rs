//! The reference semantics: a small-step interpreter for programs, and for what compilers make of them.
//!
//! It takes a valid module, and runs the invocations of its entry point one after another, or as
//! tangles if it has ballots or barriers.

mod bits;
mod definitions;
mod fault;
mod interface;
mod memory;
mod run;
mod step;
mod tangles;
mod value;

pub use fault::Fault;
pub(crate) use interface::workgroup_invocations;
pub use run::interpret;
pub(crate) use run::{interpret_module, load};
pub use tangles::Cases;
