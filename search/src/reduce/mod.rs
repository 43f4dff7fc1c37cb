//! Shrinks a CFG while it keeps some property.

mod annex;

use std::ops::Range;

use rustc_hash::FxHashSet;
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Merge, Terminator};

#[derive(Clone, Copy)]
enum Simplification {
    /// Deletes the block, and sends its edges on to its merge block or its first label.
    Bypass,
    /// The same, but to its first or last label.
    BypassByLabel {
        last: bool,
    },
    Return,
    DropMerge,
    KeepOneLabel {
        last: bool,
    },
    /// Turns a switch of one target into a conditional branch.
    Unswitch,
}

const EDITS: [Simplification; 8] = [
    Simplification::Bypass,
    Simplification::Return,
    Simplification::BypassByLabel { last: false },
    Simplification::BypassByLabel { last: true },
    Simplification::KeepOneLabel { last: false },
    Simplification::KeepOneLabel { last: true },
    Simplification::DropMerge,
    Simplification::Unswitch,
];

/// A CFG that is still `interesting`, and that no single edit makes simpler without losing that.
/// `cfg` itself must be interesting.
pub fn reduce<E>(cfg: Cfg, mut interesting: impl FnMut(&Cfg) -> Result<bool, E>) -> Result<Cfg, E> {
    if cfg.lone_annex().is_some() {
        return annex::reduce(cfg, interesting);
    }
    let mut best = cfg.with_annex(None);
    let mut tried = FxHashSet::default();
    let mut attempt = |best: &mut Cfg, candidate: Cfg| {
        let mut reachable = candidate.reachable_blocks();
        reachable.sort();
        let pruned = (reachable.len() < candidate.block_count()).then(|| candidate.reordered(&reachable));
        // Dead blocks that the original lacked would make it another kind of CFG.
        let unpruned =
            (pruned.is_none() || candidate.unreachable_count() <= best.unreachable_count()).then_some(candidate);
        for candidate in pruned.into_iter().chain(unpruned) {
            if weight(&candidate) < weight(best) && tried.insert(candidate.digest()) && interesting(&candidate)? {
                *best = candidate;
                return Ok(true);
            }
        }
        Ok(false)
    };
    loop {
        let before = weight(&best);
        for edit in EDITS {
            by_halves(&mut best, Cfg::block_count, |best, blocks| {
                let candidate = edited(best, edit, blocks);
                attempt(best, candidate)
            })?;
        }
        let mut block = 0;
        while block < best.block_count() {
            let labels = |cfg: &Cfg| {
                cfg.blocks().get(block).filter(|block| block.ends_in_switch()).map_or(0, |block| block.labels().len())
            };
            by_halves(&mut best, labels, |best, labels| {
                without_labels(best, block, labels).map_or(Ok(false), |candidate| attempt(best, candidate))
            })?;
            block += 1;
        }
        if weight(&best) == before {
            return Ok(best);
        }
    }
}

/// Tries ranges of half of the items, then of a quarter, down to single ones.
fn by_halves<E>(
    best: &mut Cfg,
    count: impl Fn(&Cfg) -> usize,
    mut try_on: impl FnMut(&mut Cfg, Range<usize>) -> Result<bool, E>,
) -> Result<(), E> {
    let mut length = count(best);
    while length > 0 {
        let mut start = 0;
        while start < count(best) {
            let range = start..count(best).min(start + length);
            start += if try_on(best, range)? { 0 } else { length };
        }
        length = (length / 2).min(count(best));
    }
    Ok(())
}

fn weight(cfg: &Cfg) -> impl Ord + use<> {
    let unusual = |block: &&Block| {
        !matches!(block.terminator, Terminator::Exit(Exit::Return) | Terminator::Branch(_) | Terminator::Conditional(_))
    };
    (cfg.size(), cfg.blocks().iter().filter(unusual).count())
}

fn without_labels(cfg: &Cfg, block: usize, dropped: Range<usize>) -> Option<Cfg> {
    let mut blocks = cfg.blocks().to_vec();
    if let Terminator::Switch(labels) = &mut blocks[block].terminator {
        labels.drain(dropped);
    }
    Cfg::new(blocks)
}

fn edited(cfg: &Cfg, edit: Simplification, range: Range<usize>) -> Cfg {
    let mut blocks = cfg.blocks().to_vec();
    let mut replacement: Vec<BlockId> = cfg.ids().collect();
    // Last first, so that a run of bypassed blocks leads to the block after it.
    for index in range.rev() {
        let block = &mut blocks[index];
        let label = |last| if last { block.labels().last() } else { block.labels().first() }.copied();
        let mut bypass = |to: Option<BlockId>| {
            replacement[index] = to.map_or(replacement[index], |to| resolve(&replacement, to));
        };
        match (edit, block.labels()) {
            (Simplification::Bypass, _) => bypass(block.merge_block().or(label(false))),
            (Simplification::BypassByLabel { last }, _) => bypass(label(last)),
            (Simplification::Return, _) => *block = Block::RETURN,
            (Simplification::DropMerge, _) => block.merge = Merge::None,
            (Simplification::KeepOneLabel { last }, [_, ..]) => {
                block.terminator = Terminator::Branch(label(last).expect("there is a label"));
                block.merge = if block.continue_target().is_some() { block.merge } else { Merge::None };
            }
            (Simplification::Unswitch, &[default, target]) => {
                block.terminator = Terminator::Conditional([default, target])
            }
            _ => {}
        }
    }
    blocks.iter_mut().flat_map(Block::successors_mut).for_each(|id| *id = resolve(&replacement, *id));
    let entry = resolve(&replacement, BlockId::ENTRY);
    let kept = cfg.ids().filter(|&id| id != entry && replacement[id.index()] == id);
    Cfg::new(blocks)
        .expect("edits keep operands in range")
        .reordered(&[entry].into_iter().chain(kept).collect::<Vec<_>>())
}

fn resolve(replacement: &[BlockId], mut id: BlockId) -> BlockId {
    while replacement[id.index()] != id {
        id = replacement[id.index()];
    }
    id
}
