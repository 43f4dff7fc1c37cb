//! Small random changes to a CFG.

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Merge, Terminator};

/// The CFG after one to three changes, valid or not. Its layout stays, unless that is the change.
pub fn mutant(cfg: &Cfg, switch_targets: usize, random: &mut Rng) -> Cfg {
    (0..random.usize(1..=3)).fold(cfg.clone(), |cfg, _| {
        if cfg.block_count() > 2 && random.u8(..8) == 0 {
            let mut order = cfg.ids().collect_vec();
            order.swap(random.usize(1..cfg.block_count()), random.usize(1..cfg.block_count()));
            return cfg.reordered(&order);
        }
        changed(&cfg, switch_targets, random).unwrap_or(cfg)
    })
}

/// A CFG of as many blocks that differs in one or two of them.
pub(crate) fn changed(cfg: &Cfg, switch_targets: usize, random: &mut Rng) -> Option<Cfg> {
    let mut blocks = cfg.blocks().to_vec();
    let at = random.usize(..blocks.len());
    let count = blocks.len();
    let own = BlockId::from_index(at);
    let old = &cfg.blocks()[at];
    // Mostly a block that this one names already, or that an earlier header does.
    let named = |random: &mut Rng| {
        let nearby = match random.u8(..4) {
            0 | 1 => random.choice(old.successors().collect_vec()),
            2 => random.choice(
                cfg.blocks()[..=at]
                    .iter()
                    .flat_map(|block| block.merge_block().into_iter().chain(block.continue_target()))
                    .collect_vec(),
            ),
            _ => None,
        };
        nearby.unwrap_or_else(|| BlockId::from_index(random.usize(..count)))
    };
    let terminator = |random: &mut Rng| match random.u8(..6) {
        0 => Terminator::Exit(Exit::Return),
        1 | 2 => Terminator::Branch(named(random)),
        3 | 4 => Terminator::Conditional([named(random), named(random)]),
        _ => Terminator::Switch((0..=random.usize(..=switch_targets)).map(|_| named(random)).collect()),
    };
    match random.u8(..8) {
        0 => *blocks[at].successors_mut().nth(random.usize(..old.successors().count().max(1)))? = named(random),
        1 | 2 => blocks[at].terminator = terminator(random),
        3 => blocks[at] = Block { merge: Merge::None, terminator: terminator(random) },
        4 => blocks[at] = Block { merge: Merge::Selection { merge: named(random) }, terminator: terminator(random) },
        5 => {
            let merge = named(random);
            blocks[at] = Block {
                merge: Merge::Loop { merge, continue_target: own },
                terminator: Terminator::Conditional([own, merge]),
            };
        }
        // Takes a block out of the graph, and puts it back as a continue target, behind a block, or on an edge.
        _ => {
            let spare = BlockId::from_index(random.usize(..count));
            let onward = cfg[spare].successors().next().filter(|_| spare != BlockId::ENTRY && spare != own)?;
            blocks.iter_mut().flat_map(Block::successors_mut).filter(|id| **id == spare).for_each(|id| *id = onward);
            let jump = |to| Block { merge: Merge::None, terminator: Terminator::Branch(to) };
            if old.merge == Merge::None && random.u8(..3) == 0 {
                let merge = named(random);
                blocks[at].merge = Merge::Loop { merge, continue_target: spare };
                blocks[at].terminator = Terminator::Conditional([spare, merge]);
                blocks[spare.index()] = jump(own);
            } else if random.bool() {
                let moved = std::mem::replace(&mut blocks[at].terminator, Terminator::Branch(spare));
                blocks[spare.index()] = Block { merge: Merge::None, terminator: moved };
            } else {
                let slot = random.usize(..old.successors().count().max(1));
                let target = std::mem::replace(blocks[at].successors_mut().nth(slot)?, spare);
                blocks[spare.index()] = jump(target);
            }
        }
    }
    Cfg::new(blocks)
}
