//! A CFG after some edits that leave each path as it was.

use std::borrow::Cow;

use itertools::Itertools;

use crate::{Block, BlockId, Cfg, Merge};

/// An edited CFG. Its blocks keep their numbers, and new ones come last.
///
/// A new block is empty. It either only leads on, or is an `unreachable` that no branch goes to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mending {
    pub cfg: Cfg,
    /// The layout, with the entry first.
    pub order: Vec<BlockId>,
    /// How many of the blocks were there before.
    pub old_blocks: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Adds, drops or changes a merge instruction. Where the two are equal, it only puts it directly before the terminator.
    SetMerge {
        block: BlockId,
        from: Merge,
        to: Merge,
    },
    Move {
        block: BlockId,
        after: BlockId,
    },
    /// Puts the targets of a switch in another order. Each keeps its literal.
    ReorderTargets {
        block: BlockId,
    },
    /// The sources branch to the new block in place of where it leads.
    AddBlock {
        block: BlockId,
        after: BlockId,
        sources: Vec<BlockId>,
    },
}

impl Edit {
    pub fn block(&self) -> BlockId {
        match *self {
            Edit::SetMerge { block, .. }
            | Edit::Move { block, .. }
            | Edit::ReorderTargets { block }
            | Edit::AddBlock { block, .. } => block,
        }
    }
}

impl Mending {
    /// The CFG with no edit made.
    pub fn of(cfg: &Cfg) -> Mending {
        Mending { cfg: cfg.clone(), order: cfg.ids().collect(), old_blocks: cfg.block_count() }
    }

    /// The CFG as the rules see it, numbered by its layout.
    pub fn laid_out(&self) -> Cow<'_, Cfg> {
        if self.order.is_sorted() { Cow::Borrowed(&self.cfg) } else { Cow::Owned(self.cfg.reordered(&self.order)) }
    }

    pub fn is_new(&self, block: BlockId) -> bool {
        block.index() >= self.old_blocks
    }

    pub fn new_blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        (self.old_blocks..self.cfg.block_count()).map(BlockId::from_index)
    }

    /// The old block that a branch to this label comes to.
    pub fn destination(&self, mut label: BlockId) -> BlockId {
        while self.is_new(label) {
            label = self.cfg[label].labels()[0];
        }
        label
    }

    /// The blocks that branch to this one.
    pub fn sources(&self, block: BlockId) -> Vec<BlockId> {
        self.cfg.ids().filter(|&source| self.cfg[source].labels().contains(&block)).collect()
    }

    /// For each label of an old block, the place that it had in the original.
    pub fn old_places(&self, original: &Cfg, block: BlockId) -> Vec<usize> {
        let places = original[block].labels().iter().copied().zip(0..original[block].labels().len());
        let mut unused = places.rev().into_group_map();
        let mut take = |label| unused.get_mut(&self.destination(label)).and_then(Vec::pop);
        self.cfg[block].labels().iter().map(|&label| take(label).expect("each path is as it was")).collect()
    }

    /// The same with one block changed.
    pub fn with_block(&self, id: BlockId, change: impl FnOnce(&mut Block)) -> Mending {
        let mut blocks = self.cfg.blocks().to_vec();
        change(&mut blocks[id.index()]);
        Mending { cfg: Cfg::new(blocks).expect("an edit names only blocks"), order: self.order.clone(), ..*self }
    }

    /// The same with a block taken out of the layout and put back. `place` counts the blocks that are then before it.
    pub fn with_place(&self, block: BlockId, place: usize) -> Mending {
        let mut order = self.order.iter().copied().filter(|&other| other != block).collect_vec();
        order.insert(place.clamp(1, order.len()), block);
        Mending { order, ..self.clone() }
    }

    pub fn place(&self, block: BlockId) -> usize {
        self.order.iter().position(|&other| other == block).expect("the layout has every block")
    }

    /// The fewest edits that turn the original into this.
    pub fn edits(&self, original: &Cfg) -> Vec<Edit> {
        let before = |block: BlockId| self.order[self.place(block) - 1];
        let added = |block| Edit::AddBlock { block, after: before(block), sources: self.sources(block) };
        let mut edits = self.new_blocks().map(added).collect_vec();
        for (block, own) in self.cfg.iter() {
            let from = if self.is_new(block) { Merge::None } else { original[block].merge };
            edits.extend((from != own.merge).then_some(Edit::SetMerge { block, from, to: own.merge }));
            let is_changed = !self.is_new(block) && own.labels() != original[block].labels();
            if is_changed && !self.old_places(original, block).is_sorted() {
                edits.push(Edit::ReorderTargets { block });
            }
        }
        edits.extend(self.moved().into_iter().map(|block| Edit::Move { block, after: before(block) }));
        edits
    }

    /// The old blocks outside a longest run that is still in ascending order, in layout order.
    fn moved(&self) -> Vec<BlockId> {
        let old = self.order.iter().copied().filter(|&block| !self.is_new(block)).collect_vec();
        // For each length, the least block with which such a run ends.
        let mut ends = Vec::new();
        let mut previous = vec![None; self.old_blocks];
        for &block in &old {
            let length = ends.partition_point(|&end| end < block);
            previous[block.index()] = length.checked_sub(1).map(|shorter| ends[shorter]);
            ends.resize(ends.len().max(length + 1), block);
            ends[length] = block;
        }
        let mut stays = vec![false; self.old_blocks];
        for block in std::iter::successors(ends.last().copied(), |block| previous[block.index()]) {
            stays[block.index()] = true;
        }
        old.into_iter().filter(|block| !stays[block.index()]).collect()
    }
}
