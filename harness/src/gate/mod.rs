//! Holds a survey against a baseline, and decides whether the run passes.

mod baseline;
mod baseline_text;
mod review;

pub use baseline::{Baseline, Increase, Novelty};
pub use review::{Conclusion, Review, ReviewedFinding};
