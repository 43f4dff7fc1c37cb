//! The questions that have one answer or a few: witnesses, comparisons, audits and covers.

mod audit;
mod cases;
mod combinations;
mod compare;
mod cover;
mod examples;
mod features;
mod listing;
mod witness;

pub use audit::Standing;
pub use combinations::{Combination, CombinationPlan};
pub use compare::{Comparison, Difference, Side};
pub use cover::Goals;
pub use examples::Examples;
pub use features::{Feature, Place};
