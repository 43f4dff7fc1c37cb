//! Control-flow graphs, the rule language, and the evaluator that judges one by the other.
//!
//! This crate knows nothing of SAT, of SPIR-V's encoding, or of files.

mod cfg;
mod env;
mod error;
mod eval;
mod judge;
mod layout;
pub mod logic;
mod notation;
mod regions;
mod rulebook;
mod syntax;

pub use cfg::{Block, BlockId, Cfg, Exit, Merge, Terminator};
pub use env::{Env, Mode, Setting, Target, Version};
pub use error::{Source, SourceError};
pub use eval::{Evaluator, Violation, Witness};
pub use judge::{Judge, Judgement};
pub use notation::{CfgLine, cfg_lines};
pub use regions::{Region, RegionFinder};
pub use rulebook::{
    BUILT_IN, BuiltIn, Command, CommandKind, DominanceClaim, Rule, RuleSet, Rulebook, Standing, Theory,
};
