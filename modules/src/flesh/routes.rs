//! Paths from the entry to a return.

use std::collections::VecDeque;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{BlockId, Cfg, Exit, Terminator};

/// A block, and which of its labels is taken. That of the last block of a path means nothing.
pub type Step = (BlockId, usize);

/// The ways through a CFG some of whose blocks always take one label.
pub struct Routes<'a> {
    cfg: &'a Cfg,
    /// For each block, the labels that it can take and still get to a return.
    open: Vec<Vec<usize>>,
    /// For each block, how many branches away the nearest return is.
    distance: Vec<Option<usize>>,
}

impl<'a> Routes<'a> {
    pub fn new(cfg: &'a Cfg, fixed: &[Option<usize>]) -> Routes<'a> {
        let labels = |id: BlockId| {
            (0..cfg[id].labels().len()).filter(move |&label| fixed[id.index()].is_none_or(|only| only == label))
        };
        let sources =
            cfg.ids().flat_map(|id| labels(id).map(move |label| (cfg[id].labels()[label], id))).into_group_map();
        let mut distance = vec![None; cfg.block_count()];
        let returns = cfg.ids().filter(|&id| cfg[id].terminator == Terminator::Exit(Exit::Return));
        let mut queue: VecDeque<_> = returns.map(|id| (id, 0)).collect();
        while let Some((id, steps)) = queue.pop_front() {
            if distance[id.index()].is_none() {
                distance[id.index()] = Some(steps);
                queue.extend(sources.get(&id).into_iter().flatten().map(|&source| (source, steps + 1)));
            }
        }
        let open = |id| labels(id).filter(|&label| distance[cfg[id].labels()[label].index()].is_some()).collect();
        Routes { cfg, open: cfg.ids().map(open).collect(), distance }
    }

    fn target(&self, (id, label): Step) -> BlockId {
        self.cfg[id].labels()[label]
    }

    /// A path that takes about `wander` random steps, and then a shortest way out. `None` if there is no way out.
    pub fn random(&self, wander: usize, random: &mut Rng) -> Option<Vec<Step>> {
        self.distance[0].map(|_| self.finished(Vec::new(), wander, random))
    }

    fn finished(&self, mut path: Vec<Step>, wander: usize, random: &mut Rng) -> Vec<Step> {
        for taken in 0.. {
            let at = path.last().map_or(BlockId::ENTRY, |&step| self.target(step));
            let is_nearer = |label| self.distance[self.target((at, label)).index()] < self.distance[at.index()];
            let choices = self.open[at.index()].iter().copied().filter(|&label| taken < wander || is_nearer(label));
            let label = random.choice(choices.collect_vec());
            path.push((at, label.unwrap_or(0)));
            if label.is_none() {
                break;
            }
        }
        path
    }

    /// Paths that together take every label that a path to a return can take.
    pub fn covering(&self, wander: usize, random: &mut Rng) -> Vec<Vec<Step>> {
        let mut came_by: Vec<Option<Step>> = vec![None; self.cfg.block_count()];
        let mut steps = Vec::new();
        let mut queue = VecDeque::from([BlockId::ENTRY]);
        while let Some(id) = queue.pop_front() {
            for step in self.open[id.index()].iter().map(|&label| (id, label)) {
                steps.push(step);
                let target = self.target(step);
                if target != BlockId::ENTRY && came_by[target.index()].is_none() {
                    came_by[target.index()] = Some(step);
                    queue.push_back(target);
                }
            }
        }
        let mut paths = Vec::from_iter(self.random(wander, random));
        let mut taken: rustc_hash::FxHashSet<Step> = paths.iter().flatten().copied().collect();
        // Far steps first, since the way to them takes near ones.
        for step in steps.into_iter().rev() {
            if !taken.contains(&step) {
                let mut path = std::iter::successors(Some(step), |(id, _)| came_by[id.index()]).collect_vec();
                path.reverse();
                paths.push(self.finished(path, wander, random));
                taken.extend(&paths[paths.len() - 1]);
            }
        }
        paths
    }
}
