//! Formulas over all CFGs of one size, as a circuit and as CNF.
//!
//! The circuit's inputs spell a CFG in its canonical numbering, so one assignment that meets the
//! constraints is one CFG. This crate knows no particular rule and no solver.

mod circuit;
mod cnf;
mod instances;
mod integer;
mod lanes;
mod matrix;
mod paths;
mod space;
mod translate;
mod vicinity;

pub use circuit::{Bit, Circuit, Input};
pub use cnf::{ClauseWriter, Cnf};
pub use lanes::{GateProgram, LANES, Lanes, Specialized};
pub use space::{AnnexSpace, MAX_SYMMETRY_BROKEN, Size, Space};
pub use translate::Encoder;
pub use vicinity::Vicinity;
