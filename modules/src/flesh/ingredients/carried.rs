//! Values that are carried from block to block in OpPhis that read each other, constants and undefined values.

use rspirv::spirv::{Op, Word};

use super::site::{Payload, Site};
use crate::flesh::plan::FunctionPlan;
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;

/// The ids of what one block has.
#[derive(Clone, Copy)]
struct Held {
    /// Two OpPhis.
    taken: [Word; 2],
    /// Computed from the first of them.
    stirred: Word,
    /// One of the numbers that the block had at hand.
    passed_on: Word,
}

pub struct Carried {
    held: Vec<Held>,
    /// The numbers that the blocks written so far had at hand. An OpPhi can name those without a copy.
    at_hand: Vec<Option<Word>>,
    /// A third OpPhi of the current block, and one that says whether that is defined.
    doubtful: Option<[Word; 2]>,
}

impl Carried {
    pub fn new(plan: &FunctionPlan, code: &mut Code) -> Carried {
        let held =
            plan.cfg.ids().map(|_| Held { taken: [code.id(), code.id()], stirred: code.id(), passed_on: code.id() });
        Carried { held: held.collect(), at_hand: vec![None; plan.cfg.block_count()], doubtful: None }
    }
}

impl Payload for Carried {
    fn phis(&mut self, site: Site, code: &mut Code) {
        self.doubtful = None;
        if site.sources.is_empty() {
            return;
        }
        let mut random = site.random(Ingredient::Carried);
        for (place, id) in self.held[site.block.index()].taken.into_iter().enumerate() {
            site.phi(code, Some(id), code.uint, |code, source| {
                let Held { taken, stirred, passed_on } = self.held[source.index()];
                match random.u8(..8) {
                    0 => code.number(random.u32(..4)),
                    1 | 2 => self.at_hand[source.index()].unwrap_or(passed_on),
                    3 | 4 => stirred,
                    5 => taken[place],
                    // Round a loop, this makes the two change places.
                    _ => taken[1 - place],
                }
            });
        }
        if site.sources.len() > 1 && random.bool() {
            let lacking = site.sources[random.usize(..site.sources.len())];
            let value = site.phi(code, None, code.uint, |code, source| {
                if source == lacking { code.undefined_number() } else { self.held[source.index()].stirred }
            });
            let is_defined = site.phi(code, None, code.boolean, |code, source| code.truth(source != lacking));
            self.doubtful = Some([value, is_defined]);
        }
    }

    fn term(&mut self, site: Site, [cursor, counter]: [Word; 2], code: &mut Code) -> Option<Word> {
        let Held { taken, stirred, passed_on } = self.held[site.block.index()];
        let own_mark = code.number(site.mark());
        if site.sources.is_empty() {
            code.define(taken[0], Op::CopyObject, code.uint, &[cursor]);
            code.define(taken[1], Op::CopyObject, code.uint, &[own_mark]);
        }
        code.define(stirred, Op::IAdd, code.uint, &[taken[0], own_mark]);
        code.define(passed_on, Op::CopyObject, code.uint, &[counter]);
        self.at_hand[site.block.index()] = Some(counter);
        let tripled = code.compute_with(Op::IMul, taken[1], 3);
        let sum = code.compute(Op::IAdd, &[taken[0], tripled]);
        Some(match self.doubtful {
            Some([value, is_defined]) => {
                let chosen = code.compute(Op::Select, &[is_defined, value, own_mark]);
                code.compute(Op::IAdd, &[sum, chosen])
            }
            None => sum,
        })
    }
}
