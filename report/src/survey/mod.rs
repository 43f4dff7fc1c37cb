//! The findings of `crosscheck` and `test`, and what those runs have tried.

mod coverage;
mod dossier;
mod findings;
mod html;
mod lit;
mod markdown;
mod title;
mod unit_test;

pub use coverage::{coverage, summary};
pub use dossier::Dossier;
pub(crate) use findings::reproduction;
pub use findings::{finding, flaky, gate};
pub use html::page;
