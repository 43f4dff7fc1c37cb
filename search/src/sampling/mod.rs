//! Answers from all over a scope.

mod mutate;
mod sample;
mod steered;
mod walk;

pub use mutate::mutant;
pub use sample::{Sample, Sampling};
