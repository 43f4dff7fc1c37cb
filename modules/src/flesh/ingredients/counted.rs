//! Counted loops. A counter starts at 0 in the header, and one branch out of the loop compares it with a bound.

use rspirv::spirv::{Op, Word};
use spirv_bmc_model::BlockId;

use super::site::Site;
use crate::flesh::plan::{CountedLoop, FunctionPlan};
use crate::write::code::Code;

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
