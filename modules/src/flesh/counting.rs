//! Which loops get a counter, and the paths that keep to their counts.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::Itertools;
use spirv_bmc_model::{BlockId, Terminator};

use super::plan::{CountedLoop, FunctionPlan};
use super::routes::{Hop, Routes};
use super::variant::Ingredient;

pub const BOUNDS: RangeInclusive<u32> = 1..=3;
/// Paths grow with the product of the bounds of nested loops, so a counted loop is within fewer others than this.
const MAX_NESTING: usize = 3;

impl FunctionPlan {
    pub fn with_counters(self) -> FunctionPlan {
        FunctionPlan { counted: CountedLoop::choose(&self), ..self }
    }
}

impl CountedLoop {
    /// The loops that can go round, and have a conditional branch to their merge block.
    fn choose(plan: &FunctionPlan) -> Vec<CountedLoop> {
        let is_constant = plan.variant.has(Ingredient::Counted);
        if !is_constant && !plan.variant.has(Ingredient::Bounded) {
            return Vec::new();
        }
        let routes = plan.routes();
        let mut random = plan.dice.of(Ingredient::Counted);
        let mut chosen = Vec::<CountedLoop>::new();
        for header in plan.live_blocks().filter(|&id| plan.cfg[id].continue_target().is_some()) {
            // The bound is drawn in either case, since seeds must keep their meaning.
            let bound = is_constant.then_some(random.u32(BOUNDS));
            let is_shallow = chosen.iter().filter(|outer| outer.holds(plan, header)).count() < MAX_NESTING;
            let own = CountedLoop::of(plan, &routes, header, bound).filter(|_| is_shallow);
            chosen.extend(own.filter(|own| chosen.iter().all(|other| other.test.block != own.test.block)));
        }
        chosen
    }

    fn of(plan: &FunctionPlan, routes: &Routes, header: BlockId, bound: Option<u32>) -> Option<CountedLoop> {
        let merge = plan.cfg[header].merge_block()?;
        let dominated = || plan.live_blocks().filter(|&id| plan.dominators.dominates(header, id));
        let latch = dominated().filter(|&id| plan.cfg[id].labels().contains(&header)).exactly_one().ok()?;
        // A test within another loop could go on for ever while this counter stands still.
        let inner = dominated().filter(|&id| id != header && plan.cfg[id].continue_target().is_some()).collect_vec();
        let mut own_blocks = dominated()
            .filter(|&id| is_within(plan, header, id) && !inner.iter().any(|&other| is_within(plan, other, id)));
        let test = own_blocks.find_map(|block| {
            let Terminator::Conditional(labels) = plan.cfg[block].terminator else { return None };
            let label = labels.iter().positions(|&label| label != merge).exactly_one().ok()?;
            (routes.open_hops(block).count() == 2).then_some(Hop { block, label })
        })?;
        Some(CountedLoop { header, latch, test, bound })
    }

    pub fn holds(&self, plan: &FunctionPlan, block: BlockId) -> bool {
        is_within(plan, self.header, block)
    }
}

fn is_within(plan: &FunctionPlan, header: BlockId, block: BlockId) -> bool {
    let is_under = |top| plan.dominators.dominates(top, block);
    is_under(header) && !plan.cfg[header].merge_block().is_some_and(is_under)
}

/// A path that takes each block's labels in the order of `wished`, except where a counter decides.
pub fn keep_to_counts(
    plan: &FunctionPlan,
    routes: &Routes,
    wished: Vec<Hop>,
    bound: u32,
    random: &mut Rng,
) -> Vec<Hop> {
    if plan.counted.is_empty() {
        return wished;
    }
    let mut wishes = vec![VecDeque::new(); plan.cfg.block_count()];
    wished
        .iter()
        .filter(|hop| !plan.cfg[hop.block].labels().is_empty())
        .for_each(|&hop| wishes[hop.block.index()].push_back(hop));
    let mut counts = vec![0; plan.counted.len()];
    let mut path = Vec::<Hop>::new();
    loop {
        let source = path.last().copied();
        let block = source.map_or(BlockId::ENTRY, |hop| routes.target(hop));
        let mut hop = wishes[block.index()].pop_front().or_else(|| routes.way_out(block, random));
        for (counted, count) in plan.counted.iter().zip(&mut counts) {
            if block == counted.header && source.is_none_or(|source| source.block != counted.latch) {
                *count = 0;
            }
            *count += u32::from(block == counted.latch);
            if block == counted.test.block {
                let stays = *count < counted.bound.unwrap_or(bound);
                hop = Some(if stays { counted.test } else { Hop { block, label: 1 - counted.test.label } });
            }
        }
        path.push(hop.unwrap_or(Hop { block, label: 0 }));
        if hop.is_none() {
            return path;
        }
    }
}
