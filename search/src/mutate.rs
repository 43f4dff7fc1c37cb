//! Small random changes to a CFG.

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Merge, Terminator};

/// A change to one block. The last three first take another block out of the graph, and put it to a new use.
#[derive(Clone, Copy)]
enum Mutation {
    RetargetOperand,
    ReplaceTerminator,
    MakePlain,
    MakeSelectionHeader,
    MakeSingleBlockLoop,
    MakeLoopWithContinueTarget,
    MoveTerminatorToOtherBlock,
    PutOtherBlockOnEdge,
}

/// Each mutation, with how often it is chosen.
const MUTATIONS: [(Mutation, usize); 8] = [
    (Mutation::RetargetOperand, 3),
    (Mutation::ReplaceTerminator, 6),
    (Mutation::MakePlain, 3),
    (Mutation::MakeSelectionHeader, 3),
    (Mutation::MakeSingleBlockLoop, 3),
    (Mutation::MakeLoopWithContinueTarget, 2),
    (Mutation::MoveTerminatorToOtherBlock, 2),
    (Mutation::PutOtherBlockOnEdge, 2),
];

/// One change in this many swaps two blocks in the layout.
const SWAP_ODDS: u8 = 8;

/// One of the options, each as often as its weight says.
pub fn weighted<T: Copy>(options: &[(T, usize)], random: &mut Rng) -> T {
    let mut ticket = random.usize(..options.iter().map(|(_, weight)| weight).sum::<usize>());
    for &(option, weight) in options {
        match ticket.checked_sub(weight) {
            Some(rest) => ticket = rest,
            None => return option,
        }
    }
    unreachable!("the ticket is below the sum of the weights")
}

/// The CFG after one to three changes, valid or not. Its layout stays, unless that is the change.
pub fn mutant(cfg: &Cfg, switch_targets: usize, random: &mut Rng) -> Cfg {
    (0..random.usize(1..=3)).fold(cfg.clone(), |cfg, _| {
        if cfg.block_count() > 2 && random.u8(..SWAP_ODDS) == 0 {
            let mut order = cfg.ids().collect_vec();
            order.swap(random.usize(1..cfg.block_count()), random.usize(1..cfg.block_count()));
            return cfg.reordered(&order);
        }
        changed(&cfg, switch_targets, random).unwrap_or(cfg)
    })
}

/// A CFG of as many blocks that differs in one or two of them. `None` if the chosen change does not fit.
pub fn changed(cfg: &Cfg, switch_targets: usize, random: &mut Rng) -> Option<Cfg> {
    let at = BlockId::from_index(random.usize(..cfg.block_count()));
    let mutation = weighted(&MUTATIONS, random);
    let mut mutator = Mutator { cfg, blocks: cfg.blocks().to_vec(), at, switch_targets, random };
    mutator.apply(mutation)?;
    Cfg::new(mutator.blocks)
}

struct Mutator<'a> {
    cfg: &'a Cfg,
    blocks: Vec<Block>,
    /// The block that is changed.
    at: BlockId,
    switch_targets: usize,
    random: &'a mut Rng,
}

impl Mutator<'_> {
    fn apply(&mut self, mutation: Mutation) -> Option<()> {
        let at = self.at;
        match mutation {
            Mutation::RetargetOperand => *self.some_operand()? = self.some_target(),
            Mutation::ReplaceTerminator => self.blocks[at.index()].terminator = self.some_terminator(),
            Mutation::MakePlain => {
                self.blocks[at.index()] = Block { merge: Merge::None, terminator: self.some_terminator() }
            }
            Mutation::MakeSelectionHeader => {
                let merge = Merge::Selection { merge: self.some_target() };
                self.blocks[at.index()] = Block { merge, terminator: self.some_terminator() };
            }
            Mutation::MakeSingleBlockLoop => self.make_loop(at),
            Mutation::MakeLoopWithContinueTarget => {
                let other = self.take_out_other_block()?;
                self.make_loop(other);
                self.blocks[other.index()] = Block::jump(at);
            }
            Mutation::MoveTerminatorToOtherBlock => {
                let other = self.take_out_other_block()?;
                let terminator = std::mem::replace(&mut self.blocks[at.index()].terminator, Terminator::Branch(other));
                self.blocks[other.index()] = Block { merge: Merge::None, terminator };
            }
            Mutation::PutOtherBlockOnEdge => {
                let other = self.take_out_other_block()?;
                let target = std::mem::replace(self.some_operand()?, other);
                self.blocks[other.index()] = Block::jump(target);
            }
        }
        Some(())
    }

    fn make_loop(&mut self, continue_target: BlockId) {
        let merge = self.some_target();
        self.blocks[self.at.index()] = Block {
            merge: Merge::Loop { merge, continue_target },
            terminator: Terminator::Conditional([continue_target, merge]),
        };
    }

    /// Sends the edges into some other block on to its first successor, and gives that block.
    fn take_out_other_block(&mut self) -> Option<BlockId> {
        let other = Some(self.any_block()).filter(|&other| other != BlockId::ENTRY && other != self.at)?;
        let onward = self.cfg[other].successors().next()?;
        for operand in self.blocks.iter_mut().flat_map(Block::successors_mut).filter(|operand| **operand == other) {
            *operand = onward;
        }
        Some(other)
    }

    fn any_block(&mut self) -> BlockId {
        BlockId::from_index(self.random.usize(..self.cfg.block_count()))
    }

    fn some_operand(&mut self) -> Option<&mut BlockId> {
        let place = self.random.choice(0..self.cfg[self.at].successors().count())?;
        self.blocks[self.at.index()].successors_mut().nth(place)
    }

    /// Half of the time a block that this one names already, and often one that an earlier header declares.
    fn some_target(&mut self) -> BlockId {
        let candidates = if self.random.bool() {
            self.cfg[self.at].successors().collect()
        } else if self.random.bool() {
            let earlier = self.cfg.blocks()[..=self.at.index()].iter();
            earlier.flat_map(|block| block.merge_block().into_iter().chain(block.continue_target())).collect()
        } else {
            Vec::new()
        };
        self.random.choice(candidates).unwrap_or_else(|| self.any_block())
    }

    fn some_terminator(&mut self) -> Terminator {
        type Maker = fn(&mut Mutator) -> Terminator;
        let makers: [(Maker, usize); 4] = [
            (|_| Terminator::Exit(Exit::Return), 1),
            (|this| Terminator::Branch(this.some_target()), 2),
            (|this| Terminator::Conditional([this.some_target(), this.some_target()]), 2),
            (
                |this| {
                    Terminator::Switch(
                        (0..=this.random.usize(..=this.switch_targets)).map(|_| this.some_target()).collect(),
                    )
                },
                1,
            ),
        ];
        weighted(&makers, self.random)(self)
    }
}
