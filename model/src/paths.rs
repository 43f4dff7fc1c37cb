//! Paths along a CFG's structural edges, by petgraph's algorithms.

use petgraph::algo::astar;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Bfs, GraphBase, IntoNeighbors, Visitable, Walker};

use crate::{BlockId, Cfg};

impl GraphBase for Cfg {
    type NodeId = BlockId;
    type EdgeId = (BlockId, BlockId);
}

impl<'a> IntoNeighbors for &'a Cfg {
    type Neighbors = Box<dyn Iterator<Item = BlockId> + 'a>;

    fn neighbors(self, block: BlockId) -> Self::Neighbors {
        Box::new(self[block].successors())
    }
}

impl Visitable for Cfg {
    type Map = rustc_hash::FxHashSet<BlockId>;

    fn visit_map(&self) -> Self::Map {
        Self::Map::with_capacity_and_hasher(self.block_count(), rustc_hash::FxBuildHasher)
    }

    fn reset_map(&self, map: &mut Self::Map) {
        map.clear();
    }
}

impl Cfg {
    /// The structurally reachable blocks, breadth first.
    pub fn reachable_blocks(&self) -> Vec<BlockId> {
        Bfs::new(self, BlockId::ENTRY).iter(self).collect()
    }

    pub fn unreachable_count(&self) -> usize {
        self.block_count() - self.reachable_blocks().len()
    }

    /// A shortest structural path from `start` to a goal that never meets `avoided`.
    pub fn path_avoiding(
        &self,
        start: BlockId,
        avoided: BlockId,
        is_goal: impl Fn(BlockId) -> bool,
    ) -> Option<Vec<BlockId>> {
        if start == avoided {
            return None;
        }
        let edges = self.iter().flat_map(|(id, block)| block.successors().map(move |next| (id, next)));
        let graph = DiGraphMap::<BlockId, ()>::from_edges(edges.filter(|&(_, next)| next != avoided));
        astar(&graph, start, is_goal, |_| 1, |_| 0).map(|(_, path)| path)
    }
}
