//! One step from a mending to another.

use spirv_bmc_model::{Block, BlockId, Cfg, Dominators, Exit, Mending, Merge, Terminator};

#[derive(Clone, Copy, Debug)]
pub(super) enum Proposal {
    SetMerge(BlockId, Merge),
    /// To the place that has this many blocks before it.
    Move(BlockId, usize),
    MoveTarget {
        switch: BlockId,
        from: usize,
        to: usize,
    },
    /// Gives the header this merge instruction, but with a new block in front of one of its operands.
    Funnel {
        header: BlockId,
        merge: Merge,
        operand: FunnelSite,
    },
    /// Gives the header this merge instruction, but with a new `unreachable` block as its merge block.
    DeadMerge(BlockId, Merge),
    /// Puts a new block with this merge instruction on every edge to a block.
    NewHeader(BlockId, Merge),
    /// Puts a new block on a block's last edge.
    SplitEdge(BlockId),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FunnelSite {
    MergeBlock,
    ContinueTarget,
    /// The new block goes on the branches back to the header, and becomes the continue target.
    BackEdges,
}

impl Proposal {
    /// `None` if it would put a block on no edge.
    pub fn applied(self, mending: &Mending) -> Option<Mending> {
        let new = BlockId::from_index(mending.cfg.block_count());
        let with_merge = |mending: &Mending, header, merge| mending.with_block(header, |own| own.merge = merge);
        Some(match self {
            Proposal::SetMerge(header, merge) => with_merge(mending, header, merge),
            Proposal::Move(block, place) => mending.with_place(block, place),
            Proposal::MoveTarget { switch, from, to } => mending.with_block(switch, |own| {
                if let Terminator::Switch(labels) = &mut own.terminator {
                    let label = labels.remove(from);
                    labels.insert(to, label);
                }
            }),
            Proposal::Funnel { header, merge, operand } => {
                let old = Block { merge, ..Block::RETURN };
                let (target, merge) = match operand {
                    FunnelSite::MergeBlock => (old.merge_block()?, with_merge_block(merge, new)),
                    FunnelSite::ContinueTarget => {
                        (old.continue_target()?, Merge::Loop { merge: old.merge_block()?, continue_target: new })
                    }
                    FunnelSite::BackEdges => (header, Merge::Loop { merge: old.merge_block()?, continue_target: new }),
                };
                let dominators = Dominators::of(&mending.cfg);
                let is_inside = |source| {
                    let is_past = target != header && dominators.dominates(header, target);
                    dominators.dominates(header, source) && !(is_past && dominators.dominates(target, source))
                };
                with_merge(&with_funnel(mending, target, |source, _| is_inside(source))?, header, merge)
            }
            Proposal::DeadMerge(header, merge) => {
                let dead = Block { merge: Merge::None, terminator: Terminator::Exit(Exit::Unreachable) };
                let cfg = Cfg::new([mending.cfg.blocks(), &[dead]].concat())?;
                let longer = Mending { cfg, order: [&mending.order[..], &[new]].concat(), ..*mending };
                with_merge(&longer, header, with_merge_block(merge, new))
            }
            Proposal::NewHeader(block, merge) => {
                let funnelled = with_funnel(mending, block, |_, _| true)?.with_place(new, mending.place(block));
                let was_loop = mending.cfg[block].continue_target().is_some();
                let kept = if was_loop { Merge::None } else { mending.cfg[block].merge };
                with_merge(&with_merge(&funnelled, block, kept), new, merge)
            }
            Proposal::SplitEdge(block) => {
                let labels = mending.cfg[block].labels();
                with_funnel(mending, *labels.last()?, |source, place| source == block && place + 1 == labels.len())?
            }
        })
    }
}

fn with_merge_block(old: Merge, merge: BlockId) -> Merge {
    match old {
        Merge::Loop { continue_target, .. } => Merge::Loop { merge, continue_target },
        _ => Merge::Selection { merge },
    }
}

/// With a new block on the edges to the target that are taken, each of which is a block and a place among its labels.
fn with_funnel(mending: &Mending, target: BlockId, is_taken: impl Fn(BlockId, usize) -> bool) -> Option<Mending> {
    let new = BlockId::from_index(mending.cfg.block_count());
    let mut blocks = mending.cfg.blocks().to_vec();
    let mut last_source = None;
    for (place, &source) in mending.order.iter().enumerate() {
        for (operand, label) in blocks[source.index()].labels_mut().iter_mut().enumerate() {
            if *label == target && is_taken(source, operand) {
                *label = new;
                last_source = Some(place);
            }
        }
    }
    blocks.push(Block::jump(target));
    let mut order = mending.order.clone();
    order.insert(last_source? + 1, new);
    Some(Mending { cfg: Cfg::new(blocks)?, order, ..*mending })
}
