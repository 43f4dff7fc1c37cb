//! From rule files to formulas: modules, names, types and rules.

mod binders;
mod book;
mod built_in;
mod calls;
mod cfg_names;
mod collect;
mod commands;
mod context;
mod declaration;
mod declare;
mod doc;
mod effect;
mod explanation;
mod expressions;
mod helpers;
mod hierarchy;
mod loader;
mod module;
mod rule;
mod scopes;
mod signatures;
mod subsets;
mod tagged;
mod types;
mod vocabulary;

pub use book::Rulebook;
pub use built_in::{BUILT_IN, BuiltIn, Lineage};
pub use commands::{AlloyCommand, CommandKind};
pub use doc::{DominanceClaim, DominanceKind};
pub(crate) use explanation::Explanation;
pub use helpers::Helpers;
pub use rule::{Rule, RuleSet, Theory, UnknownRule, Vocabulary};
pub use scopes::HelperScope;
pub use tagged::{Expression, Tagged};
