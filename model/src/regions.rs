//! The constructs of a CFG.

use crate::{BlockId, Cfg, Env, Evaluator, RuleSet, Rulebook};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    Selection,
    Switch,
    Case,
    Loop,
    Continue,
}

/// One construct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub kind: ConstructKind,
    /// The header that declares it; for a case, its first block.
    pub owner: BlockId,
    /// In layout order, and never none.
    pub blocks: Vec<BlockId>,
}

/// What the rules call each kind of construct. A switch is among the selections.
const KINDS: [(ConstructKind, &str); 4] = [
    (ConstructKind::Case, "cases"),
    (ConstructKind::Continue, "continues"),
    (ConstructKind::Loop, "loops"),
    (ConstructKind::Selection, "selections"),
];

/// Finds the constructs as `spirv` has them.
pub struct RegionFinder {
    book: Rulebook,
    spirv: RuleSet,
}

impl Default for RegionFinder {
    fn default() -> RegionFinder {
        let mut book = Rulebook::default();
        RegionFinder { spirv: book.spirv(), book }
    }
}

impl RegionFinder {
    pub fn find(&self, cfg: &Cfg) -> Vec<Region> {
        self.spirv.regions(&self.book, cfg)
    }
}

impl RuleSet {
    /// The constructs that its rules are given: largest first, and of two with the same blocks the outer one first.
    pub fn regions(&self, book: &Rulebook, cfg: &Cfg) -> Vec<Region> {
        let mut evaluator = Evaluator::new(book, cfg, Env::default());
        let mut regions = Vec::new();
        for (kind, name) in KINDS {
            let Some(&(_, relation)) = self.arguments.iter().find(|(own, _)| own == name) else { continue };
            regions.extend(evaluator.rows(relation).into_iter().map(|(owner, blocks)| {
                let is_switch = kind == ConstructKind::Selection && cfg[owner].ends_in_switch();
                let kind = if is_switch { ConstructKind::Switch } else { kind };
                Region { kind, owner, blocks }
            }));
        }
        regions.sort_by_key(|region| std::cmp::Reverse(region.blocks.len()));
        regions
    }
}
