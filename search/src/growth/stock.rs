//! The small CFGs from which large ones are put together.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_encoder::Size;
use spirv_bmc_model::{Block, BlockId, Cfg, Digest, Merge, Rulebook};

use crate::enumeration::{Spelled, digest_of};
use crate::mutate::weighted;
use crate::tuning::{PIECE_BLOCKS, PIECE_SWITCH_TARGETS, PIECES_LISTED, PIECES_PER_SHAPE, SHELF_WEIGHTS};
use crate::{Question, Search, Stopped};

/// What a block does, if it does more than lead on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BlockRole {
    If,
    Switch,
    Loop,
    /// It branches to several blocks, and is no header.
    Fork,
}

fn target_count(block: &Block) -> usize {
    let labels = block.labels();
    (0..labels.len()).filter(|&place| !labels[..place].contains(&labels[place])).count()
}

fn role(block: &Block) -> Option<BlockRole> {
    match block.merge {
        Merge::Loop { .. } => Some(BlockRole::Loop),
        Merge::Selection { .. } if block.ends_in_switch() => Some(BlockRole::Switch),
        Merge::Selection { .. } => Some(BlockRole::If),
        Merge::None if block.ends_in_switch() => Some(BlockRole::Switch),
        Merge::None => (target_count(block) > 1).then_some(BlockRole::Fork),
    }
}

/// Whether it is a smaller piece with a block added that only leads on.
fn is_padded(cfg: &Cfg) -> bool {
    let uses =
        |target: BlockId| cfg.blocks().iter().flat_map(Block::successors).filter(|&named| named == target).count();
    let is_padding =
        |block: &Block| matches!(block.labels(), &[next] if *block == Block::jump(next) && uses(next) == 1);
    cfg.block_count() > 2 && cfg.blocks().iter().any(is_padding)
}

pub fn idle_blocks(cfg: &Cfg) -> usize {
    cfg.runnable().iter().filter(|&&is_runnable| !is_runnable).count()
}

/// Most small CFGs differ only in the labels of a switch, so pieces are drawn by their kind and shape, not one by one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct PieceKind {
    has_idle_blocks: bool,
    /// In sorted order.
    roles: Vec<BlockRole>,
}

/// For each block, how many different blocks it branches to.
type PieceShape = Vec<usize>;

/// The pieces of one kind, by shape.
struct Shelf {
    kind: PieceKind,
    shapes: Vec<Vec<Cfg>>,
}

/// Each piece ends in an exit, which is where the CFG around it goes on.
pub struct Stock(Vec<Shelf>);

/// How often each shelf is drawn from, with or without idle blocks.
pub struct Taste([Vec<(usize, usize)>; 2]);

impl Stock {
    /// Pieces that answer the question.
    pub fn collect(book: &Rulebook, question: &Question, search: &Search) -> Result<Stock, Stopped> {
        let search = Search { ordered: true, ..search.whole() };
        let mut shelves = BTreeMap::<PieceKind, BTreeMap<PieceShape, BTreeMap<Digest, Cfg>>>::new();
        let classify = |found: Spelled| {
            let cfg = found.cfg();
            let kind = PieceKind {
                has_idle_blocks: idle_blocks(&cfg) > 0,
                roles: cfg.blocks().iter().filter_map(role).sorted().collect(),
            };
            let shape: PieceShape = cfg.blocks().iter().map(target_count).collect();
            (shape.last() == Some(&0) && !is_padded(&cfg))
                .then(|| (kind, shape, digest_of(Digest(0), found.inputs), cfg))
        };
        for blocks in 2..=PIECE_BLOCKS {
            let size = Size {
                blocks,
                instructions: 0,
                unreachable: 0,
                switch_targets: search.scope.switch_targets.min(PIECE_SWITCH_TARGETS),
            };
            let mut room = PIECES_LISTED;
            let _ = search.enumerate_size(book, question, size, classify, |batch| {
                let count = batch.len().min(room);
                for (kind, shape, rank, cfg) in batch.into_iter().take(count).flatten() {
                    let pieces = shelves.entry(kind).or_default().entry(shape).or_default();
                    pieces.insert(rank, cfg);
                    if pieces.len() > PIECES_PER_SHAPE {
                        pieces.pop_last();
                    }
                }
                room -= count;
                if room == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        let shelf = |(kind, shapes): (_, BTreeMap<PieceShape, BTreeMap<Digest, Cfg>>)| Shelf {
            kind,
            shapes: shapes.into_values().map(|pieces| pieces.into_values().collect()).collect(),
        };
        Ok(Stock(shelves.into_iter().map(shelf).collect()))
    }

    /// A random liking for some kinds, so that CFGs differ in their mix and not only in their details.
    pub fn taste(&self, random: &mut Rng) -> Taste {
        Taste([false, true].map(|has_idle_blocks| {
            let shelves = self.0.iter().enumerate().filter(|(_, shelf)| shelf.kind.has_idle_blocks == has_idle_blocks);
            let peers = shelves.clone().counts_by(|(_, shelf)| shelf.kind.roles.len());
            let weight = |roles: usize| SHELF_WEIGHTS[roles.min(SHELF_WEIGHTS.len() - 1)].div_ceil(peers[&roles]);
            shelves.map(|(place, shelf)| (place, weight(shelf.kind.roles.len()) << random.usize(..4))).collect()
        }))
    }

    pub fn draw(&self, taste: &Taste, has_idle_blocks: bool, random: &mut Rng) -> Option<&Cfg> {
        let weights = Some(&taste.0[usize::from(has_idle_blocks)]).filter(|weights| !weights.is_empty())?;
        let shelf = &self.0[weighted(weights, random)];
        let pieces = random.choice(&shelf.shapes)?;
        random.choice(pieces)
    }
}
