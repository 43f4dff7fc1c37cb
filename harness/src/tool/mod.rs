//! Compilers and drivers behind one interface: a program goes in, and passes or does not.
//!
//! A new compiler is a variant of `Compiler`. A tool that must stay loaded is a `Role` of a worker.

mod compiler;
mod llc;
mod passes;
mod session;
mod trial;

pub use session::{Tool, ToolSession};
pub use trial::{Exhibit, Failure, Trial};
