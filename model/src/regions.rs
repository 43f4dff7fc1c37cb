//! The constructs of a CFG, as `constructs.als` defines them.

use crate::logic::TermId;
use crate::{BlockId, Cfg, Env, Evaluator, Rulebook};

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

pub struct RegionFinder {
    book: Rulebook,
    kinds: [(ConstructKind, TermId); 4],
}

impl Default for RegionFinder {
    fn default() -> RegionFinder {
        let mut book = Rulebook::default();
        let theory = book.spirv().theory;
        let kinds = [
            (ConstructKind::Case, "cases"),
            (ConstructKind::Continue, "continues"),
            (ConstructKind::Loop, "loops"),
            (ConstructKind::Selection, "selections"),
        ];
        let kinds =
            kinds.map(|(kind, name)| (kind, book.block_relation(&theory, name).expect("`constructs` defines it")));
        RegionFinder { book, kinds }
    }
}

impl RegionFinder {
    /// Largest first, and of two with the same blocks the outer one first.
    pub fn find(&self, cfg: &Cfg) -> Vec<Region> {
        let mut evaluator = Evaluator::new(&self.book, cfg, Env::default());
        let mut regions = Vec::new();
        for (kind, relation) in self.kinds {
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
