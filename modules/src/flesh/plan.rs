//! All that is decided about a program's functions before any instruction is written.

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{Block, BlockId, Cfg, Digest, Dominators, Exit, Terminator};

use super::routes::{Hop, Routes};
use super::variant::{Ingredient, Variant};

/// The most random steps of a path before it heads for an exit.
pub const RANDOM_STEPS: usize = 12;
/// How often constants are drawn in search of some that lead into an endless loop.
const ENDLESS_TRIES: usize = 16;

/// Gives each ingredient of each function random numbers of its own. They do not depend on the other
/// ingredients or on the CFG, so a program that is being reduced changes as little as it can.
#[derive(Clone, Copy)]
pub struct Dice {
    pub seed: u64,
    pub function: usize,
}

impl Dice {
    pub fn of(self, ingredient: Ingredient) -> Rng {
        Rng::with_seed(Digest(self.seed).and_words([self.function as u32, ingredient as u32]).0)
    }
}

#[derive(Clone, Default)]
pub struct BlockPlan {
    /// For each label, an input that leads there. Past the first, those of a switch are its literals.
    pub values: Vec<u32>,
    /// The place among the functions of the one that it calls.
    pub callee: Option<usize>,
    /// Whether it writes no record.
    pub is_quiet: bool,
    pub demotes: bool,
    pub has_barrier: bool,
}

pub struct CountedLoop {
    pub header: BlockId,
    /// The block with the back edge, which adds 1 to the counter.
    pub latch: BlockId,
    /// The block that compares, and which of its labels stays in the loop.
    pub test: Hop,
    /// `None` if it is an input.
    pub bound: Option<u32>,
}

pub struct FunctionPlan {
    pub cfg: Cfg,
    pub variant: Variant,
    pub dice: Dice,
    /// The blocks of all functions are numbered in one row. This is the number of its first.
    pub first_site: u32,
    pub dominators: Dominators,
    /// For each block, the label that a constant sends it to.
    pub fixed: Vec<Option<usize>>,
    pub blocks: Vec<BlockPlan>,
    pub counted: Vec<CountedLoop>,
}

impl FunctionPlan {
    /// A plan with no calls or counters yet. `random` chooses the layout, the literals and the constants.
    pub fn new(cfg: &Cfg, variant: Variant, dice: Dice, first_site: u32, random: &mut Rng) -> FunctionPlan {
        let cfg = with_discards(arranged(cfg, variant, &mut random.fork()), variant, dice);
        let block =
            |block| BlockPlan { values: steering_values(block, variant, &mut random.fork()), ..BlockPlan::default() };
        let blocks = cfg.blocks().iter().map(block).collect();
        let fixed = fixed_labels(&cfg, variant, dice, &mut random.fork());
        let dominators = Dominators::of(&cfg);
        let mut plan = FunctionPlan { cfg, variant, dice, first_site, dominators, fixed, blocks, counted: Vec::new() };
        if variant.has(Ingredient::Demote) {
            // A helper records nothing, so one block is enough.
            let routes = plan.routes();
            let going_on = plan.live_blocks().filter(|&block| routes.open_hops(block).next().is_some()).collect_vec();
            let demoting = dice.of(Ingredient::Demote).choice(going_on).unwrap_or(BlockId::ENTRY);
            plan.blocks[demoting.index()].demotes = true;
        }
        plan
    }

    pub fn site(&self, block: BlockId) -> BlockId {
        BlockId(self.first_site + block.0)
    }

    pub fn is_entry_point(&self) -> bool {
        self.dice.function == 0
    }

    pub fn live_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.cfg.ids().filter(|&id| self.dominators.is_live(id))
    }

    pub fn routes(&self) -> Routes<'_> {
        Routes::new(&self.cfg, &self.fixed)
    }

    /// Has most blocks that only lead on, and do nothing else, write no record.
    pub fn quieten(&mut self) {
        let mut random = self.dice.of(Ingredient::Quiet);
        for ((_, block), plan) in self.cfg.iter().zip(&mut self.blocks).skip(1) {
            let is_idle =
                matches!(block.terminator, Terminator::Branch(_)) && plan.callee.is_none() && !plan.has_barrier;
            plan.is_quiet = random.u8(..4) > 0 && is_idle;
        }
    }
}

/// The CFG in the variant's layout, with exits that its stage can have.
fn arranged(cfg: &Cfg, variant: Variant, random: &mut Rng) -> Cfg {
    let branched_to = cfg.branched_to();
    let cfg = cfg.with_exits(|id, exit| {
        let is_dead = exit == Exit::Unreachable || !branched_to[id.index()] && random.bool();
        match exit {
            _ if is_dead => Exit::Unreachable,
            _ if variant.has(Ingredient::Fragment) => exit,
            _ => Exit::Return,
        }
    });
    if variant.has(Ingredient::Shuffled) { cfg.laid_out_by(|_| random.u64(..)) } else { cfg }
}

/// The CFG with about half of its returns made into the variant's `kill` or `terminate`. The entry point has one at least.
fn with_discards(cfg: Cfg, variant: Variant, dice: Dice) -> Cfg {
    let discards = [(Ingredient::Kill, Exit::Kill), (Ingredient::Terminate, Exit::Terminate)];
    let Some((ingredient, discard)) = discards.into_iter().find(|&(own, _)| variant.has(own)) else { return cfg };
    let mut random = dice.of(ingredient);
    let branched_to = cfg.branched_to();
    let returns =
        cfg.ids().filter(|&id| branched_to[id.index()] && cfg[id].terminator == Terminator::Exit(Exit::Return));
    let singled_out = random.choice(returns.collect_vec());
    cfg.with_exits(|id, exit| {
        // A callee keeps one return instead, so that something follows the call.
        let is_discard = if Some(id) == singled_out { dice.function == 0 } else { random.bool() };
        if exit == Exit::Return && is_discard { discard } else { exit }
    })
}

fn steering_values(block: &Block, variant: Variant, random: &mut Rng) -> Vec<u32> {
    let count = block.labels().len();
    match block.terminator {
        Terminator::Switch(_) if variant.has(Ingredient::Scattered) => {
            let unused_bits = u32::BITS - selector_width(block, variant).min(u32::BITS);
            let edgy = [0, 1, 255, 1 << 16, (1 << 31) - 1, 1 << 31, u32::MAX];
            let literal = || if random.bool() { edgy[random.usize(..edgy.len())] } else { random.u32(..) };
            std::iter::repeat_with(literal).map(|literal| literal >> unused_bits).unique().take(count).collect()
        }
        Terminator::Switch(_) => [count as u32 - 1].into_iter().chain(0..count as u32 - 1).collect(),
        Terminator::Conditional(_) => vec![1, 0],
        _ => Vec::new(),
    }
}

/// How many bits the selector of a switch has. It is the usual 32 where fewer could not tell its labels apart.
pub fn selector_width(block: &Block, variant: Variant) -> u32 {
    variant.selector_width().filter(|&width| width > 8 || block.labels().len() <= 128).unwrap_or(u32::BITS)
}

/// The constants leave a way to an exit if there was one, unless they are meant to lead into an endless loop.
fn fixed_labels(cfg: &Cfg, variant: Variant, dice: Dice, random: &mut Rng) -> Vec<Option<usize>> {
    let all_free = vec![None; cfg.block_count()];
    if !variant.has_constants() {
        return all_free;
    }
    let any_labels =
        |random: &mut Rng| cfg.blocks().iter().map(|block| random.choice(0..block.labels().len())).collect_vec();
    if variant.has(Ingredient::Endless) && dice.function == 0 {
        let mut tries = std::iter::repeat_with(|| any_labels(random)).take(ENDLESS_TRIES);
        if let Some(endless) = tries.find(|fixed| !Routes::new(cfg, fixed).leads_out(BlockId::ENTRY)) {
            return endless;
        }
    }
    let way_out = Routes::new(cfg, &all_free).random(RANDOM_STEPS, random);
    let mut fixed = any_labels(random);
    // Where the path comes by twice, the later label wins, and skips the loop.
    for hop in way_out.into_iter().flatten() {
        fixed[hop.block.index()] = Some(hop.label);
    }
    if !variant.has(Ingredient::Constant) {
        for label in &mut fixed {
            *label = label.filter(|_| random.bool());
        }
    }
    fixed
}
