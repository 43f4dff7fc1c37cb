//! The questions that users ask of a rule set, as a Rust API.
//!
//! ```
//! use std::ops::ControlFlow;
//! use spirv_bmc_search::{Question, Rulebook, Scope, Search};
//!
//! let mut book = Rulebook::default();
//! let spirv = book.spirv();
//! let valid = Question::valid(&mut book, &spirv);
//! let search = Search::over(Scope { blocks: 3..=3, switch_targets: 2, ..Scope::default() });
//!
//! let mut cfgs = Vec::new();
//! search.enumerate(&book, &valid, |found| found.cfg(), |batch| {
//!     cfgs.extend(batch);
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!(cfgs.len(), 54);
//! # Ok::<(), spirv_bmc_search::Stopped>(())
//! ```
//!
//! This crate knows nothing of terminals or of other tools.

mod enumeration;
mod growth;
mod mutate;
pub mod parallel;
mod question;
mod questions;
mod reduce;
mod repair;
mod sampling;
mod sat;
mod scope;
mod search;
mod shard;
mod stopped;
mod tuning;

pub use enumeration::Found;
pub use mutate::mutant;
pub use question::Question;
pub use questions::{
    Combination, CombinationPlan, Comparison, Difference, Examples, Feature, Goals, Place, Side, Standing,
};
pub use reduce::reduce;
pub use repair::{Effort, Mender, Repair};
pub use sampling::{Sample, SampleEnd, Sampling};
pub use scope::Scope;
pub use search::{CnfObserver, Proofs, Search};
pub use shard::Shard;
pub use spirv_bmc_encoder::{Cnf, Size};
pub use spirv_bmc_model::{Cfg, Env, Mode, RuleSet, Rulebook};
pub use spirv_bmc_solver_glue::{Engine, Interrupted, Stop};
pub use stopped::Stopped;
