//! Paths through one function.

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
    start: BlockId,
    /// The branches that can be taken. Each block at which a path can end leads to one further node.
    graph: DiGraph<(), ()>,
    /// For each block, the labels that it can take and still get to an end.
    open: Vec<Vec<usize>>,
    /// For each block, how far it is from the nearest end.
    distance: Vec<Option<usize>>,
}

impl<'a> Routes<'a> {
    /// The ways from the entry to an exit other than `unreachable`. `fixed` has, for each block, the one label
    /// that it can take, or `None` if it can take any.
    pub fn new(cfg: &'a Cfg, fixed: &[Option<usize>]) -> Routes<'a> {
        let is_end = |id: BlockId| matches!(cfg[id].terminator, Terminator::Exit(exit) if exit != Exit::Unreachable);
        Routes::between(cfg, fixed, BlockId::ENTRY, is_end, |_| true)
    }

    /// The ways from `start` to the first end that they meet, through blocks that are allowed.
    pub fn between(
        cfg: &'a Cfg,
        fixed: &[Option<usize>],
        start: BlockId,
        is_end: impl Fn(BlockId) -> bool,
        is_allowed: impl Fn(BlockId) -> bool,
    ) -> Routes<'a> {
        let labels = |id: BlockId| {
            let count = if is_allowed(id) && !is_end(id) { cfg[id].labels().len() } else { 0 };
            (0..count).filter(move |&label| fixed[id.index()].is_none_or(|only| only == label))
        };
        let end = cfg.block_count() as u32;
        let ends = cfg.ids().filter(|&id| is_end(id));
        // petgraph lists a node's edges last first.
        let branches = cfg.ids().flat_map(|id| labels(id).rev().map(move |label| (id.0, cfg[id].labels()[label].0)));
        let mut graph = DiGraph::with_capacity(cfg.block_count() + 1, 2 * cfg.block_count());
        (0..=end).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(branches.chain(ends.map(|id| (id.0, end))));

        let distances = dijkstra(Reversed(&graph), end.into(), None, |_| 1);
        let distance = cfg.ids().map(|id| distances.get(&NodeIndex::from(id.0)).copied()).collect_vec();
        let open = |id| labels(id).filter(|&label| distance[cfg[id].labels()[label].index()].is_some()).collect();
        Routes { cfg, start, graph, open: cfg.ids().map(open).collect(), distance }
    }

    pub fn target(&self, hop: Hop) -> BlockId {
        self.cfg[hop.block].labels()[hop.label]
    }

    pub fn open_hops(&self, block: BlockId) -> impl Iterator<Item = Hop> {
        self.open[block.index()].iter().map(move |&label| Hop { block, label })
    }

    /// A path that takes some random steps, and then a shortest way out. `None` if there is no way out.
    pub fn random(&self, random_steps: usize, random: &mut Rng) -> Option<Vec<Hop>> {
        self.leads_out(self.start).then(|| self.finished(Vec::new(), random_steps, random))
    }

    pub fn leads_out(&self, block: BlockId) -> bool {
        self.distance[block.index()].is_some()
    }

    /// One of the first steps of the shortest ways out of a block. `None` at an end.
    pub fn way_out(&self, block: BlockId, random: &mut Rng) -> Option<Hop> {
        random.choice(self.open_hops(block).filter(|&hop| self.is_nearer(hop)).collect_vec())
    }

    fn is_nearer(&self, hop: Hop) -> bool {
        self.distance[self.target(hop).index()] < self.distance[hop.block.index()]
    }

    /// A random path of at least this many blocks, if there is a loop to fill it with.
    pub fn lengthy(&self, length: usize, random: &mut Rng) -> Option<Vec<Hop>> {
        // The blocks that can only lead out are peeled off, from the ends inward.
        let mut can_go_on = self.distance.iter().map(Option::is_some).collect_vec();
        while let Some(spent) = self
            .cfg
            .ids()
            .rev()
            .find(|&id| can_go_on[id.index()] && !self.open_hops(id).any(|hop| can_go_on[self.target(hop).index()]))
        {
            can_go_on[spent.index()] = false;
        }
        let mut lasting_hop = |block| {
            random.choice(self.open_hops(block).filter(|&hop| can_go_on[self.target(hop).index()]).collect_vec())
        };
        let start = std::iter::successors(lasting_hop(self.start), |&hop| lasting_hop(self.target(hop)));
        let start = start.take(length).collect_vec();
        let random_steps = length - start.len();
        self.leads_out(self.start).then(|| self.finished(start, random_steps, random))
    }

    fn finished(&self, mut path: Vec<Hop>, random_steps: usize, random: &mut Rng) -> Vec<Hop> {
        for taken in 0.. {
            let block = path.last().map_or(self.start, |&hop| self.target(hop));
            let choices = self.open_hops(block).filter(|&hop| taken < random_steps || self.is_nearer(hop));
            let Some(hop) = random.choice(choices.collect_vec()) else {
                path.push(Hop { block, label: 0 });
                break;
            };
            path.push(hop);
        }
        path
    }

    /// The hops that a path can take, nearest first, and a function that gives a shortest way up to and through one.
    fn approaches(&self) -> (Vec<Hop>, impl Fn(Hop) -> Vec<Hop> + use<>) {
        let nearest_first = Bfs::new(&self.graph, self.start.0.into()).iter(&self.graph);
        let blocks = nearest_first.map(NodeIndex::index).filter(|&node| node < self.cfg.block_count());
        let hops = blocks.flat_map(|block| self.open_hops(BlockId::from_index(block))).collect_vec();
        let mut came_by = vec![None; self.cfg.block_count()];
        for &hop in &hops {
            came_by[self.target(hop).index()].get_or_insert(hop);
        }
        let approach = move |hop| {
            let mut way = std::iter::successors(Some(hop), |hop: &Hop| came_by[hop.block.index()]).collect_vec();
            way.reverse();
            way
        };
        (hops, approach)
    }

    /// Paths that together take every label that a path to an end can take.
    pub fn covering(&self, random_steps: usize, random: &mut Rng) -> Vec<Vec<Hop>> {
        let (hops, approach) = self.approaches();
        let mut paths = Vec::from_iter(self.random(random_steps, random));
        let mut taken: FxHashSet<Hop> = paths.iter().flatten().copied().collect();
        // Far hops go first, since the way to them takes near ones.
        for hop in hops.into_iter().rev() {
            if !taken.contains(&hop) {
                let path = self.finished(approach(hop), random_steps, random);
                taken.extend(&path);
                paths.push(path);
            }
        }
        paths
    }

    /// Pairs of paths that are the same up to a fork and part there, for every label of every fork.
    /// The two of a pair are neighbours, so they share a subgroup of any size.
    pub fn diverging(&self, random_steps: usize, random: &mut Rng) -> Vec<Vec<Hop>> {
        let (hops, approach) = self.approaches();
        let forks = hops.chunk_by(|a, b| a.block == b.block).filter(|fork| fork.len() > 1);
        let paired = forks.flat_map(|fork| fork.iter().cycle().take(fork.len().next_multiple_of(2)));
        paired.map(|&hop| self.finished(approach(hop), random_steps, random)).collect()
    }
}
