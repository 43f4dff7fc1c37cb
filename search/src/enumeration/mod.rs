//! Every answer in scope, each once.

mod candidates;
mod cube;
mod enumerate;
mod halves;
mod plan;
mod share;
mod sieve;
mod sink;

pub use sink::Found;
pub(crate) use sink::{FoundForm, Spelled, digest_of};
