//! Answers from all over a scope.

mod request;
mod sample;
mod steered;
mod stratum;

pub use request::Sampling;
pub use sample::{Sample, SampleEnd};
