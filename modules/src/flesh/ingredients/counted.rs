//! Counted loops. A counter starts at 0 in the header, and one branch out of the loop compares it with a bound.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::Itertools;
use rspirv::spirv::{Op, Word};
use spirv_bmc_model::{BlockId, Terminator};

use super::Site;
use crate::flesh::plan::FunctionPlan;
use crate::flesh::routes::{Hop, Routes};
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;

pub const BOUNDS: RangeInclusive<u32> = 1..=3;
/// Paths grow with the product of the bounds of nested loops, so a counted loop is within fewer others than this.
const MAX_NESTING: usize = 3;

pub struct CountedLoop {
    header: BlockId,
    /// The block with the back edge, which adds 1 to the counter.
    latch: BlockId,
    /// The block that compares, and which of its labels stays in the loop.
    test: Hop,
    /// `None` if it is an input.
    bound: Option<u32>,
}

impl CountedLoop {
    /// The loops that can go round, and have a conditional branch to their merge block.
    pub fn choose(plan: &FunctionPlan) -> Vec<CountedLoop> {
        let is_constant = plan.variant.has(Ingredient::Counted);
        if !is_constant && !plan.variant.has(Ingredient::Bounded) {
            return Vec::new();
        }
        let routes = plan.routes();
        let mut random = plan.dice.of(Ingredient::Counted);
        let mut chosen = Vec::<CountedLoop>::new();
        for header in plan.live_blocks().filter(|&id| plan.cfg[id].continue_target().is_some()) {
            let bound = Some(random.u32(BOUNDS)).filter(|_| is_constant);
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

/// The ids of the counters of one function.
pub struct Counters {
    /// For each counted loop: its counter, and that plus 1.
    ids: Vec<[Word; 2]>,
    /// The bound that is read from the input.
    input: Option<Word>,
}

impl Counters {
    pub fn new(plan: &FunctionPlan, code: &mut Code) -> Counters {
        Counters { ids: plan.counted.iter().map(|_| [code.id(), code.id()]).collect(), input: None }
    }

    fn each<'a>(&self, site: Site<'a>) -> impl DoubleEndedIterator<Item = (&'a CountedLoop, [Word; 2])> {
        site.plan.counted.iter().zip(self.ids.iter().copied())
    }

    pub fn phis(&self, site: Site, code: &mut Code) {
        for (counted, [counter, next]) in self.each(site).filter(|(counted, _)| counted.header == site.block) {
            site.phi(
                code,
                Some(counter),
                code.uint,
                |code, source| if source == counted.latch { next } else { code.number(0) },
            );
        }
    }

    /// The counter of the last loop whose header dominates the block. After the loop, it tells how often that went round.
    pub fn innermost(&self, site: Site) -> Option<Word> {
        let mut usable =
            self.each(site).filter(|(counted, _)| site.plan.dominators.dominates(counted.header, site.block));
        usable.next_back().map(|(_, [counter, _])| counter)
    }

    pub fn term(&mut self, site: Site, code: &mut Code) -> Option<Word> {
        if site.block == BlockId::ENTRY && site.plan.counted.iter().any(|counted| counted.bound.is_none()) {
            let pointer = site.shader.last_word(code, site.shader.input);
            self.input = Some(code.load(pointer));
        }
        for (_, [counter, next]) in self.each(site).filter(|(counted, _)| counted.latch == site.block) {
            let one = code.number(1);
            code.define(next, Op::IAdd, code.uint, &[counter, one]);
        }
        self.innermost(site)
    }

    /// The condition of a block that compares a counter.
    pub fn condition(&self, site: Site, code: &mut Code) -> Option<Word> {
        let (counted, [counter, next]) = self.each(site).find(|(counted, _)| counted.test.block == site.block)?;
        let bound = counted.bound.map(|bound| code.number(bound)).or(self.input)?;
        let compared = if site.block == counted.latch { next } else { counter };
        let op = if counted.test.label == 0 { Op::ULessThan } else { Op::UGreaterThanEqual };
        Some(code.typed(op, code.boolean, &[compared, bound]))
    }
}
