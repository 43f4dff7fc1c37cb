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

mod audit;
mod compare;
mod cover;
mod cube;
mod enumerate;
mod examples;
mod features;
mod halves;
mod models;
mod mutate;
mod parallel;
mod problem;
mod question;
mod reduce;
mod sample;
mod scope;
mod shard;
mod sieve;
mod walk;
mod witness;

pub use audit::Standing;
pub use compare::{Comparison, Difference};
pub use cover::Goals;
pub use enumerate::Found;
pub use examples::Examples;
pub use features::Feature;
pub use mutate::mutant;
pub use parallel::drain;
pub use question::Question;
pub use reduce::reduce;
pub use sample::{Sample, Sampling};
pub use scope::{Scope, Search};
pub use shard::Shard;
pub use spirv_bmc_encoder::{Cnf, Size};
pub use spirv_bmc_model::{Cfg, Env, Mode, RuleSet, Rulebook};
pub use spirv_bmc_solver_glue::{Engine, Stop, Stopped};
pub use witness::{CnfObserver, Proofs};
