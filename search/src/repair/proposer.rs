//! The edits that are worth trying on an invalid CFG, likeliest first.
//!
//! The order comes from the shape of the graph and from the blocks that the broken rules name. It bears on how
//! soon a mending is found, and never on whether that is valid.

use itertools::{Itertools, iproduct};
use spirv_bmc_model::{BlockId, Cfg, Dominators, Mending, Merge};

use super::proposal::{FunnelSite, Proposal};
use crate::tuning::{FUNNELS, PROPOSED_OPERANDS, SUSPECTS};

/// How unlikely something is.
type Doubt = usize;

/// The doubt about a block that another merge instruction names already.
const CLAIMED: Doubt = 4;
/// The doubt about a block that the broken rules point at only by way of many others, or not at all.
const REMOTE: Doubt = 4;

/// What the broken rules say of one mending.
#[derive(Default)]
pub(super) struct Complaints {
    /// The blocks of each offence against a rule that does not read the layout.
    pub of_graph: Vec<Vec<BlockId>>,
    pub of_layout: Vec<Vec<BlockId>>,
}

pub(super) struct Proposer<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
    /// These four have an entry for each block.
    children: Vec<Vec<BlockId>>,
    sources: Vec<Vec<BlockId>>,
    /// The headers that name it.
    claimants: Vec<Vec<BlockId>>,
    places: Vec<usize>,
    /// The blocks to which no branches lead from the entry.
    dead: Vec<BlockId>,
}

impl<'a> Proposer<'a> {
    pub fn new(mending: &'a Mending) -> Proposer<'a> {
        let cfg = &mending.cfg;
        let dominators = Dominators::of(cfg);
        let [mut children, mut sources, mut claimants] = [(); 3].map(|()| vec![Vec::new(); cfg.block_count()]);
        let mut places = vec![0; cfg.block_count()];
        for (place, &id) in mending.order.iter().enumerate() {
            let block = &cfg[id];
            places[id.index()] = place;
            dominators.above(id).take(1).for_each(|parent| children[parent.index()].push(id));
            block.labels().iter().dedup().for_each(|label| sources[label.index()].push(id));
            let named = block.merge_block().into_iter().chain(block.continue_target());
            named.for_each(|operand| claimants[operand.index()].push(id));
        }
        let dead = cfg.ids().filter(|&id| !dominators.is_live(id)).collect();
        Proposer { cfg, dominators, children, sources, claimants, places, dead }
    }

    pub fn proposals(&self, complaints: &Complaints, adds_blocks: bool) -> Vec<Proposal> {
        let mut all = complaints.of_layout.iter().flat_map(|offence| self.moves(offence)).collect_vec();
        if complaints.of_graph.is_empty() && !all.is_empty() {
            return all.into_iter().map(|(_, proposal)| proposal).collect();
        }
        for (suspicion, block) in self.suspects(complaints) {
            let merges = self.merges(block);
            let changed = merges.iter().filter(|(_, merge)| *merge != self.cfg[block].merge);
            let mut own = changed.map(|&(doubt, merge)| (doubt, Proposal::SetMerge(block, merge))).collect_vec();
            if suspicion == 0 {
                own.extend(self.target_moves(block));
            }
            if adds_blocks && suspicion < REMOTE {
                own.extend(self.new_blocks(block, &merges));
            }
            all.extend(own.into_iter().map(|(doubt, proposal)| (suspicion + doubt, proposal)));
        }
        all.into_iter().sorted_by_key(|&(doubt, _)| doubt).map(|(_, proposal)| proposal).collect()
    }

    /// The blocks whose merge instruction or terminator may be at fault.
    fn suspects(&self, complaints: &Complaints) -> Vec<(Doubt, BlockId)> {
        let culprits = complaints.of_graph.iter().flatten().copied().unique().collect_vec();
        let matters = |&block: &BlockId| {
            let own = &self.cfg[block];
            own.merge != Merge::None || own.labels().len() > 1 || own.ends_in_switch() || self.is_join(block)
        };
        let mut suspects = culprits.iter().map(|&culprit| (0, culprit)).collect_vec();
        for &culprit in &culprits {
            let near = self.cfg[culprit].successors().chain([culprit]).take(SUSPECTS);
            suspects.extend(near.flat_map(|block| &self.claimants[block.index()]).map(|&header| (1, header)));
            suspects.extend((1..REMOTE).zip(self.dominators.above(culprit).filter(matters)));
        }
        let distance = |block: &BlockId| culprits.iter().map(|culprit| culprit.0.abs_diff(block.0)).min();
        suspects.extend(self.cfg.ids().filter(matters).sorted_by_cached_key(distance).map(|block| (REMOTE, block)));
        suspects.sort_by_key(|&(doubt, _)| doubt);
        suspects.into_iter().unique_by(|&(_, block)| block).take(SUSPECTS).collect()
    }

    fn is_join(&self, block: BlockId) -> bool {
        self.sources[block.index()].len() > 1
    }

    /// The blocks that branch back to this one.
    fn latches(&self, header: BlockId) -> Vec<BlockId> {
        let comes_back = |&source: &BlockId| match self.dominators.is_live(source) {
            true => self.dominators.dominates(header, source),
            false => self.places[source.index()] >= self.places[header.index()],
        };
        self.sources[header.index()].iter().copied().filter(comes_back).collect()
    }

    fn claim_doubt(&self, header: BlockId, operand: BlockId) -> Doubt {
        if self.claimants[operand.index()].iter().any(|&other| other != header) { CLAIMED } else { 0 }
    }

    /// The blocks at which a construct could end. A block that must be `within` it is a doubtful end, and adds no depth to its descendants.
    fn ends(&self, header: BlockId, within: &[BlockId]) -> Vec<(Doubt, BlockId)> {
        let mut below = vec![(0, header)];
        for next in 0..PROPOSED_OPERANDS {
            let Some(&(depth, block)) = below.get(next) else { break };
            let depth = depth + usize::from(next > 0 && !within.contains(&block));
            below.extend(self.children[block.index()].iter().rev().map(|&child| (depth, child)));
        }
        let after = |block: &BlockId| self.places[block.index()].wrapping_sub(self.places[header.index()] + 1);
        let dead = self.dead.iter().copied().filter(|&block| block != header).sorted_by_key(after);
        let dead = dead.take(PROPOSED_OPERANDS).map(|block| (self.sources[block.index()].len().min(1), block));
        let ends = below.into_iter().skip(1).take(PROPOSED_OPERANDS).chain(dead).map(|(depth, block)| {
            let is_natural = self.is_join(block) || self.sources[block.index()].is_empty();
            let inside = if within.contains(&block) { CLAIMED } else { 0 };
            (depth + usize::from(!is_natural) + inside + self.claim_doubt(header, block), block)
        });
        ends.sorted_by_key(|&(doubt, _)| doubt).collect()
    }

    /// The merge instructions that a block could have, the one that it has among them.
    fn merges(&self, header: BlockId) -> Vec<(Doubt, Merge)> {
        let own = &self.cfg[header];
        let latches = self.latches(header);
        let mut merges = vec![(1, Merge::None), (0, own.merge)];
        if own.labels().len() > 1 || own.ends_in_switch() {
            let doubt = if latches.is_empty() { 0 } else { CLAIMED };
            merges.extend(
                self.ends(header, &[]).into_iter().map(|(own, merge)| (own + doubt, Merge::Selection { merge })),
            );
        }
        let Some(&latch) = latches.first() else { return merges };
        let above = self.dominators.above(latch).take_while(|&block| latch != header && block != header);
        let dead = self.dead.iter().copied().filter(|_| !self.dominators.is_live(latch));
        let dead = dead.sorted_by_key(|block| block.0.abs_diff(latch.0));
        let within = [latch].into_iter().chain(above).chain(dead).unique().take(PROPOSED_OPERANDS).collect_vec();
        let continue_targets = within.iter().chain([&header]).enumerate().map(|(steps, &block)| {
            let is_likely = self.is_join(block) || own.continue_target() == Some(block);
            (steps.min(if is_likely { 0 } else { CLAIMED }) + self.claim_doubt(header, block), block)
        });
        let live_within = if self.dominators.is_live(latch) { &within[..] } else { &within[..1] };
        for ((first, continue_target), (second, merge)) in iproduct!(continue_targets, self.ends(header, live_within)) {
            let second = if own.merge_block() == Some(merge) { 0 } else { second };
            merges.push((first + second, Merge::Loop { merge, continue_target }));
        }
        merges
    }

    fn target_moves(&self, switch: BlockId) -> impl Iterator<Item = (Doubt, Proposal)> {
        let labels = if self.cfg[switch].ends_in_switch() { self.cfg[switch].labels() } else { &[] };
        let places = 1..labels.len().min(PROPOSED_OPERANDS);
        let moves = iproduct!(places.clone(), places).filter(|&(from, to)| labels[from] != labels[to]);
        moves.map(move |(from, to)| (from.abs_diff(to).ilog2() as Doubt, Proposal::MoveTarget { switch, from, to }))
    }

    /// Each block of an offence goes to either side of each other, or with no other to the end.
    fn moves(&self, offence: &[BlockId]) -> Vec<(Doubt, Proposal)> {
        let mut moves = Vec::new();
        for &block in offence.iter().rev().filter(|&&block| block != BlockId::ENTRY) {
            let own = self.places[block.index()];
            let place = |other: &BlockId| self.places[other.index()] - usize::from(self.places[other.index()] > own);
            let first_child = self.children[block.index()].first().map(place);
            let beside = offence.iter().filter(|&&other| other != block).map(place).flat_map(|at| [at + 1, at]);
            moves.extend(beside.chain(first_child).chain([usize::MAX]).map(|to| (0, Proposal::Move(block, to))));
        }
        moves
    }

    fn new_blocks(&self, header: BlockId, merges: &[(Doubt, Merge)]) -> Vec<(Doubt, Proposal)> {
        let own = &self.cfg[header];
        let likely = merges.iter().filter(|(_, merge)| *merge != Merge::None).unique_by(|(_, merge)| *merge);
        let mut likely = likely.copied().k_smallest_by_key(FUNNELS, |&(doubt, _)| doubt).collect_vec();
        // A block that its header does not dominate can be the end of a construct once a new one stands before it.
        let is_fork = own.labels().len() > 1 || own.ends_in_switch();
        for merge in self.frontier(header) {
            likely.extend(is_fork.then_some((0, Merge::Selection { merge })));
            likely
                .extend(self.latches(header).first().map(|&latch| (0, Merge::Loop { merge, continue_target: latch })));
        }
        likely.extend(
            self.latches(header).first().map(|&latch| (2, Merge::Loop { merge: header, continue_target: latch })),
        );
        let mut proposals =
            Vec::from_iter((!own.labels().iter().all_unique()).then_some((0, Proposal::SplitEdge(header))));
        for (doubt, merge) in likely {
            let funnel = |operand| (doubt, Proposal::Funnel { header, merge, operand });
            proposals.extend([funnel(FunnelSite::MergeBlock), (doubt + 1, Proposal::DeadMerge(header, merge))]);
            if matches!(merge, Merge::Loop { .. }) {
                proposals.extend([FunnelSite::ContinueTarget, FunnelSite::BackEdges].map(funnel));
                proposals.extend((header != BlockId::ENTRY).then_some((doubt + 1, Proposal::NewHeader(header, merge))));
            }
        }
        proposals
    }

    /// Where branches lead from the blocks that this one dominates, outside of those.
    fn frontier(&self, header: BlockId) -> Vec<BlockId> {
        let mut below = vec![header];
        for next in 0..PROPOSED_OPERANDS {
            let Some(block) = below.get(next) else { break };
            below.extend(&self.children[block.index()]);
        }
        let targets = below.iter().flat_map(|&block| self.cfg[block].labels()).copied();
        targets.filter(|target| !below.contains(target)).unique().take(FUNNELS).collect()
    }
}
