//! Control-flow graphs, the rule language, and the evaluator that judges one by the other.
//!
//! This crate knows nothing of SAT, of SPIR-V's encoding, or of files.

mod annex;
mod block_id;
mod cfg;
mod digest;
mod dominators;
mod env;
mod error;
mod eval;
mod form;
mod judge;
mod layout;
pub mod logic;
mod mending;
mod notation;
mod paths;
mod regions;
mod rulebook;
mod syntax;
mod verdict;

pub use annex::{Annex, Atom, Property};
pub use block_id::BlockId;
pub use cfg::{Block, Cfg, Exit, Merge, Terminator};
pub use digest::Digest;
pub use dominators::Dominators;
pub use env::{Client, Env, Mode, Setting, Target, Version};
pub use error::{Source, SourceError};
pub use eval::Evaluator;
pub use form::{FormFault, FormRule};
pub use judge::Judge;
pub use mending::{Edit, Mending};
pub use notation::{CfgLine, cfg_lines};
pub use regions::{ConstructKind, Region, RegionFinder};
pub use rulebook::{
    AlloyCommand, BUILT_IN, BuiltIn, CommandKind, DominanceClaim, DominanceKind, Expression, HelperScope, Helpers,
    Lineage, Rule, RuleSet, Rulebook, Tagged, Theory, UnknownRule, Vocabulary,
};
pub use verdict::{Bypass, Culprits, Note, Offence, Verdict, Violation};
