//! The reference semantics: a small-step interpreter for programs, and for what compilers make of them.
//!
//! It takes a valid module, and runs the invocations of its entry point one after another.

mod bits;
mod definitions;
mod fault;
mod interface;
mod run;
mod step;
mod value;

pub use fault::Fault;
pub use run::interpret;
pub(crate) use run::interpret_module;
