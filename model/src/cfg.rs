//! The control-flow graph of one function.

use std::ops::Index;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Annex, Atom, BlockId, Dominators};

/// A block's merge instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Merge {
    None,
    Selection { merge: BlockId },
    Loop { merge: BlockId, continue_target: BlockId },
}

/// A terminator without labels. The rules can tell only a return from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Exit {
    Return,
    Kill,
    Terminate,
    Unreachable,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Terminator {
    Exit(Exit),
    Branch(BlockId),
    Conditional([BlockId; 2]),
    /// The default, then the targets. Never empty.
    Switch(SmallVec<BlockId, 4>),
}

impl Terminator {
    fn labels_mut(&mut self) -> &mut [BlockId] {
        match self {
            Terminator::Exit(_) => &mut [],
            Terminator::Branch(target) => std::slice::from_mut(target),
            Terminator::Conditional(targets) => targets,
            Terminator::Switch(targets) => targets,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block {
    pub merge: Merge,
    pub terminator: Terminator,
}

impl Block {
    pub const RETURN: Block = Block { merge: Merge::None, terminator: Terminator::Exit(Exit::Return) };

    /// A block that only branches on.
    pub fn jump(target: BlockId) -> Block {
        Block { merge: Merge::None, terminator: Terminator::Branch(target) }
    }

    /// The terminator's labels in operand order.
    pub fn labels(&self) -> &[BlockId] {
        match &self.terminator {
            Terminator::Exit(_) => &[],
            Terminator::Branch(target) => std::slice::from_ref(target),
            Terminator::Conditional(targets) => targets,
            Terminator::Switch(targets) => targets,
        }
    }

    pub fn labels_mut(&mut self) -> &mut [BlockId] {
        self.terminator.labels_mut()
    }

    pub fn merge_block(&self) -> Option<BlockId> {
        match self.merge {
            Merge::None => None,
            Merge::Selection { merge } | Merge::Loop { merge, .. } => Some(merge),
        }
    }

    pub fn continue_target(&self) -> Option<BlockId> {
        match self.merge {
            Merge::Loop { continue_target, .. } => Some(continue_target),
            _ => None,
        }
    }

    pub fn ends_in_switch(&self) -> bool {
        matches!(self.terminator, Terminator::Switch(_))
    }

    /// Where the structural edges lead: merge block, continue target, then the labels.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        self.merge_block().into_iter().chain(self.continue_target()).chain(self.labels().iter().copied())
    }

    /// The same operands as [`Block::successors`], to change.
    pub fn successors_mut(&mut self) -> impl Iterator<Item = &mut BlockId> {
        let declared = match &mut self.merge {
            Merge::None => [None, None],
            Merge::Selection { merge } => [Some(merge), None],
            Merge::Loop { merge, continue_target } => [Some(merge), Some(continue_target)],
        };
        declared.into_iter().flatten().chain(self.terminator.labels_mut())
    }
}

/// Blocks in layout order, the entry first. Every operand names one of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cfg {
    blocks: Vec<Block>,
    annex: Option<Arc<Annex>>,
}

impl Cfg {
    /// `None` if there is no block, a switch has no default, or an operand names no block.
    pub fn new(blocks: Vec<Block>) -> Option<Cfg> {
        let well_formed = |block: &Block| {
            block.successors().all(|id| id.index() < blocks.len())
                && !(block.ends_in_switch() && block.labels().is_empty())
        };
        (!blocks.is_empty() && blocks.iter().all(well_formed)).then_some(Cfg { blocks, annex: None })
    }

    /// The smallest CFG, `ret`.
    pub fn lone_return() -> Cfg {
        Cfg { blocks: vec![Block::RETURN], annex: None }
    }

    /// The instance that is just this annex. It has the one block that every CFG needs, which no rule sees.
    pub fn of_annex(annex: Annex) -> Cfg {
        Cfg::lone_return().with_annex(Some(annex))
    }

    pub fn with_annex(self, annex: Option<Annex>) -> Cfg {
        Cfg { annex: annex.map(Arc::new), ..self }
    }

    pub fn annex(&self) -> Option<&Annex> {
        self.annex.as_deref()
    }

    /// The annex, if it is the whole instance.
    pub fn lone_annex(&self) -> Option<&Annex> {
        self.annex().filter(|annex| annex.stands_alone)
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::from_index)
    }

    pub fn iter(&self) -> impl Iterator<Item = (BlockId, &Block)> {
        self.ids().zip(&self.blocks)
    }

    /// Orders instances from small to large: by blocks and then edges, or with no blocks by atoms and then tuples.
    pub fn size(&self) -> (usize, usize) {
        if let Some(annex) = self.lone_annex() {
            return (annex.numbered().count(), annex.tuple_count());
        }
        (self.blocks.len(), self.blocks.iter().map(|block| block.successors().count()).sum())
    }

    /// The same graph with the exit that `choose` gives for each block that has one.
    pub fn with_exits(&self, mut choose: impl FnMut(BlockId, Exit) -> Exit) -> Cfg {
        let mut changed = self.clone();
        for (id, block) in self.ids().zip(&mut changed.blocks) {
            if let Terminator::Exit(exit) = &mut block.terminator {
                *exit = choose(id, *exit);
            }
        }
        changed
    }

    /// The same branches with no merge instruction, less the blocks that only those led to.
    pub fn unstructured(&self) -> Cfg {
        let blocks = self.blocks.iter().map(|block| Block { merge: Merge::None, ..block.clone() }).collect();
        let dominators = Dominators::of(self);
        let live: Vec<_> = self.ids().filter(|&block| dominators.is_live(block)).collect();
        Cfg { blocks, annex: self.annex.clone() }.reordered(&live)
    }

    /// The listed blocks in the listed order. The list must hold every block that they name.
    pub fn reordered(&self, order: &[BlockId]) -> Cfg {
        let mut renamed: SmallVec<Option<BlockId>, 16> = self.blocks.iter().map(|_| None).collect();
        for (place, old) in order.iter().enumerate() {
            renamed[old.index()] = Some(BlockId::from_index(place));
        }
        let mut blocks: Vec<Block> = order.iter().map(|&old| self[old].clone()).collect();
        for block in &mut blocks {
            block.successors_mut().for_each(|id| *id = renamed[id.index()].unwrap_or(BlockId::ENTRY));
        }
        let rename = |atom: &Atom| match *atom {
            Atom::Block(old) => renamed.get(old.index()).copied().flatten().map(Atom::Block),
            _ => Some(atom.clone()),
        };
        Cfg { blocks, annex: self.annex().map(|annex| annex.renamed(rename).into()) }
    }
}

impl Index<BlockId> for Cfg {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}
