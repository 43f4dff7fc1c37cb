//! Chooses a small set of conformance tests for what they cover.

mod choose;
mod contents;
mod negatives;
mod placements;
mod regressions;

pub use choose::SuitePlan;
pub use contents::{Cover, NegativeTest, PositiveTest, Suite};
