//! Puts valid and invalid CFGs to validators, and groups the disagreements by cause.

mod cases;
mod disguise;
mod plan;
mod run;
mod triage;

pub use plan::{CasePlan, GivenCfg, all_settings};
pub use run::Crosscheck;
