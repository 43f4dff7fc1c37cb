//! A question at one size as a circuit, and that circuit in a solver.

mod models;
mod problem;

pub use models::{Models, literal};
pub use problem::{Extras, Problem};
