//! Dominance along branches alone, which decides where a value can be used.

use crate::eval::tree::{self, DominatorTree};
use crate::{BlockId, Cfg};

pub struct Dominators {
    /// For each block, the nearest one that dominates it strictly.
    nearest: Vec<Option<BlockId>>,
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Dominators {
        let branches = cfg.iter().flat_map(|(id, block)| block.labels().iter().map(move |label| (id.0, label.0)));
        let tree = DominatorTree::new(&tree::graph(cfg.block_count(), branches), BlockId::ENTRY.0);
        let mut nearest = vec![None; cfg.block_count()];
        for (&node, &parent) in tree.nodes.iter().zip(&tree.parent).skip(1) {
            nearest[node as usize] = Some(BlockId(tree.nodes[parent]));
        }
        Dominators { nearest }
    }

    /// Whether branches lead to it from the entry.
    pub fn is_live(&self, block: BlockId) -> bool {
        block == BlockId::ENTRY || self.nearest[block.index()].is_some()
    }

    /// Those that dominate the block strictly, nearest first. A block that is not live has none.
    pub fn above(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.nearest[block.index()], |above| self.nearest[above.index()])
    }

    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        dominator == block || self.above(block).any(|above| above == dominator)
    }
}
