//! Dominance along branches alone, which decides where a value can be used.

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use spirv_bmc_model::{BlockId, Cfg};

pub struct Dominators {
    /// For each block, the nearest one that dominates it strictly.
    nearest: Vec<Option<BlockId>>,
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Dominators {
        let mut graph = DiGraph::<(), ()>::with_capacity(cfg.block_count(), 2 * cfg.block_count());
        cfg.ids().for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(
            cfg.iter().flat_map(|(id, block)| block.labels().iter().map(move |label| (id.0, label.0))),
        );
        let tree = simple_fast(&graph, BlockId::ENTRY.0.into());
        let nearest =
            |id: BlockId| tree.immediate_dominator(id.0.into()).map(NodeIndex::index).map(BlockId::from_index);
        Dominators { nearest: cfg.ids().map(nearest).collect() }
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
