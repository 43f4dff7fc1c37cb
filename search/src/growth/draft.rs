//! A CFG while it grows, and the steps that change it. A step may well make it invalid.

use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Block, BlockId, Cfg, Merge, Terminator};

use crate::mutate::changed;

/// The blocks that a piece declares or switches to, and then those of the pieces around it.
/// A new branch to one of these is far more likely to be allowed than one to any block.
struct Surroundings {
    targets: Vec<BlockId>,
    outer: Option<Rc<Surroundings>>,
}

/// Blocks keep their numbers from step to step, so they are in no valid layout.
#[derive(Clone)]
pub struct Draft {
    pub cfg: Cfg,
    /// One for each block.
    surroundings: Vec<Rc<Surroundings>>,
    /// The inner blocks of the latest piece.
    newest: Range<usize>,
}

fn notable_targets(blocks: &[Block]) -> Vec<BlockId> {
    let mut targets = Vec::new();
    for block in blocks {
        targets.extend(block.merge_block().into_iter().chain(block.continue_target()));
        // One label stands for the cases, so that a long switch does not crowd out its merge block.
        targets.extend(block.labels().iter().filter(|_| block.ends_in_switch()).max());
    }
    // Where a piece forks and declares nothing, any of its blocks may be the end of something.
    if blocks.iter().all(|block| block.merge == Merge::None)
        && blocks.iter().any(|block| !block.labels().iter().all_equal())
    {
        targets.extend(blocks.iter().flat_map(Block::labels));
    }
    targets
}

impl Draft {
    pub fn new(cfg: Cfg) -> Draft {
        let whole = Rc::new(Surroundings { targets: notable_targets(cfg.blocks()), outer: None });
        Draft { surroundings: vec![whole; cfg.block_count()], newest: 0..cfg.block_count(), cfg }
    }

    /// A random block. Choosing one of the latest piece leads to deep nesting.
    pub fn site(&self, is_in_newest: bool, random: &mut Rng) -> BlockId {
        let is_possible = is_in_newest && !self.newest.is_empty();
        BlockId::from_index(random.usize(if is_possible { self.newest.clone() } else { 0..self.cfg.block_count() }))
    }

    /// Puts the piece in front of the site, or on one of its branches. The piece's last block takes over from there.
    pub fn with_piece(&self, piece: &Cfg, site: BlockId, random: &mut Rng) -> Option<Draft> {
        // A first block that only leads on can be left out, which puts headers side by side.
        let skipped =
            usize::from(piece.block_count() > 2 && piece.blocks()[0] == Block::jump(BlockId(1)) && random.bool());
        let own = &self.cfg[site];
        let is_on_branch = !own.labels().is_empty() && (own.continue_target().is_some() || random.u8(..3) == 0);
        let mut blocks = self.cfg.blocks().to_vec();
        let first_new = blocks.len();
        let renumbered = |id: BlockId| match id.index().saturating_sub(skipped) {
            place if is_on_branch => BlockId::from_index(first_new + place),
            0 => site,
            place => BlockId::from_index(first_new + place - 1),
        };
        let mut added = piece.blocks()[skipped..].to_vec();
        added.iter_mut().flat_map(Block::successors_mut).for_each(|id| *id = renumbered(*id));
        let outer = self.surroundings[site.index()].clone();
        let inner = Rc::new(Surroundings { targets: notable_targets(&added), outer: Some(outer.clone()) });

        if is_on_branch {
            let onward = *random.choice(own.labels())?;
            let labels = blocks[site.index()].labels_mut().iter_mut();
            labels.filter(|label| **label == onward).for_each(|label| *label = BlockId::from_index(first_new));
            *added.last_mut()? = Block::jump(onward);
        } else {
            *added.last_mut()? = own.clone();
            blocks[site.index()] = added.remove(0);
        }
        blocks.extend(added);
        let last = blocks.len() - 1;
        let mut surroundings = self.surroundings.clone();
        surroundings.resize(last, inner);
        surroundings.push(outer);
        Some(Draft { cfg: Cfg::new(blocks)?, surroundings, newest: first_new + usize::from(is_on_branch)..last })
    }

    /// Gives the site a branch to a block of its surroundings, besides its own branches or in place of one.
    pub fn with_branch(&self, site: BlockId, switch_targets: usize, random: &mut Rng) -> Option<Draft> {
        let mut around = &self.surroundings[site.index()];
        while let Some(outer) = around.outer.as_ref().filter(|_| around.targets.is_empty() || random.bool()) {
            around = outer;
        }
        let target = *random.choice(&around.targets)?;
        let mut blocks = self.cfg.blocks().to_vec();
        let block = &mut blocks[site.index()];
        let is_added = random.bool();
        match &mut block.terminator {
            Terminator::Exit(_) => block.terminator = Terminator::Branch(target),
            &mut Terminator::Branch(own) if is_added => {
                block.terminator = Terminator::Conditional(if random.bool() { [own, target] } else { [target, own] });
            }
            Terminator::Switch(labels) if is_added && labels.len() <= switch_targets => {
                let place = random.usize(..labels.len());
                labels.insert(place, if random.bool() { labels[place] } else { target });
            }
            _ => *block.labels_mut().get_mut(random.usize(..self.cfg[site].labels().len()))? = target,
        }
        self.with_cfg(Cfg::new(blocks)?)
    }

    /// Any small change at all, which reaches the shapes that the other steps do not.
    pub fn mutated(&self, switch_targets: usize, random: &mut Rng) -> Option<Draft> {
        self.with_cfg(changed(&self.cfg, switch_targets, random)?)
    }

    fn with_cfg(&self, cfg: Cfg) -> Option<Draft> {
        (cfg != self.cfg).then(|| Draft { cfg, surroundings: self.surroundings.clone(), newest: self.newest.clone() })
    }
}
