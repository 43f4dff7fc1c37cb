//! Paths from the entry to a return.

use fastrand::Rng;
use itertools::Itertools;
use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Bfs, Reversed, Walker};
use rustc_hash::FxHashSet;
use spirv_bmc_model::{BlockId, Cfg, Exit, Terminator};

/// A block, and which of its labels is taken. The label of the last block of a path means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hop {
    pub block: BlockId,
    pub label: usize,
}

/// The ways through a CFG some of whose blocks always take one label.
pub struct Routes<'a> {
    cfg: &'a Cfg,
    /// The branches that can be taken. Each return leads to one further node.
    graph: DiGraph<(), ()>,
    /// For each block, the labels that it can take and still get to a return.
    open: Vec<Vec<usize>>,
    /// For each block, how far it is from the nearest return.
    distance: Vec<Option<usize>>,
}

impl<'a> Routes<'a> {
    /// `fixed` has, for each block, the one label that it can take, or `None` if it can take any.
    pub fn new(cfg: &'a Cfg, fixed: &[Option<usize>]) -> Routes<'a> {
        let labels = |id: BlockId| {
            (0..cfg[id].labels().len()).filter(move |&label| fixed[id.index()].is_none_or(|only| only == label))
        };
        let end = cfg.block_count() as u32;
        let returns = cfg.ids().filter(|&id| cfg[id].terminator == Terminator::Exit(Exit::Return));
        // petgraph lists a node's edges last first.
        let branches = cfg.ids().flat_map(|id| labels(id).rev().map(move |label| (id.0, cfg[id].labels()[label].0)));
        let mut graph = DiGraph::with_capacity(cfg.block_count() + 1, 2 * cfg.block_count());
        (0..=end).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(branches.chain(returns.map(|id| (id.0, end))));

        let distances = dijkstra(Reversed(&graph), end.into(), None, |_| 1);
        let distance = cfg.ids().map(|id| distances.get(&NodeIndex::from(id.0)).copied()).collect_vec();
        let open = |id| labels(id).filter(|&label| distance[cfg[id].labels()[label].index()].is_some()).collect();
        Routes { cfg, graph, open: cfg.ids().map(open).collect(), distance }
    }

    fn target(&self, hop: Hop) -> BlockId {
        self.cfg[hop.block].labels()[hop.label]
    }

    fn open_hops(&self, block: BlockId) -> impl Iterator<Item = Hop> {
        self.open[block.index()].iter().map(move |&label| Hop { block, label })
    }

    /// A path that takes some random steps, and then a shortest way out. `None` if there is no way out.
    pub fn random(&self, random_steps: usize, random: &mut Rng) -> Option<Vec<Hop>> {
        self.distance[BlockId::ENTRY.index()].map(|_| self.finished(Vec::new(), random_steps, random))
    }

    fn finished(&self, mut path: Vec<Hop>, random_steps: usize, random: &mut Rng) -> Vec<Hop> {
        for taken in 0.. {
            let block = path.last().map_or(BlockId::ENTRY, |&hop| self.target(hop));
            let is_nearer = |hop| self.distance[self.target(hop).index()] < self.distance[block.index()];
            let choices = self.open_hops(block).filter(|&hop| taken < random_steps || is_nearer(hop));
            let Some(hop) = random.choice(choices.collect_vec()) else {
                path.push(Hop { block, label: 0 });
                break;
            };
            path.push(hop);
        }
        path
    }

    /// Paths that together take every label that a path to a return can take.
    pub fn covering(&self, random_steps: usize, random: &mut Rng) -> Vec<Vec<Hop>> {
        let nearest_first = Bfs::new(&self.graph, BlockId::ENTRY.0.into()).iter(&self.graph);
        let blocks = nearest_first.map(NodeIndex::index).filter(|&node| node < self.cfg.block_count());
        let hops = blocks.flat_map(|block| self.open_hops(BlockId::from_index(block))).collect_vec();
        let mut came_by = vec![None; self.cfg.block_count()];
        for &hop in &hops {
            came_by[self.target(hop).index()].get_or_insert(hop);
        }

        let mut paths = Vec::from_iter(self.random(random_steps, random));
        let mut taken: FxHashSet<Hop> = paths.iter().flatten().copied().collect();
        // Far hops go first, since the way to them takes near ones.
        for hop in hops.into_iter().rev() {
            if !taken.contains(&hop) {
                let mut start = std::iter::successors(Some(hop), |hop| came_by[hop.block.index()]).collect_vec();
                start.reverse();
                let path = self.finished(start, random_steps, random);
                taken.extend(&path);
                paths.push(path);
            }
        }
        paths
    }
}
