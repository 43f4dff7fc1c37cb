//! Large answers, grown from small ones.
//!
//! The circuit of a large size is too big to solve quickly, but the evaluator judges a large CFG in well under a
//! millisecond. So the solver supplies small pieces, random steps put them together, and the evaluator keeps the
//! steps that do no harm. Nothing here knows any rule.

mod attempt;
mod crop;
mod draft;
mod grower;
mod stock;

pub use crop::Crop;
pub use grower::Growers;
