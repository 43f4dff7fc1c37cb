//! Values and pointers that one block makes, and that a block which it dominates uses with no OpPhi between.

use itertools::Itertools;
use rspirv::spirv::{Op, StorageClass, Word};
use spirv_bmc_model::BlockId;

use super::site::{Payload, Site};
use crate::flesh::plan::FunctionPlan;
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;

/// A block uses what one of this many nearest dominators has made.
const REACH: usize = 4;

#[derive(Clone, Copy)]
struct Made {
    value: Word,
    /// To a word of the input, or else to its whole array.
    input: Word,
    cursor: Word,
    /// To one of the two numbers of the local variable.
    cell: Word,
}

pub struct Distant {
    pair: Word,
    variable: Word,
    /// Whether its pointers are to the whole array of the input. That is rare, since some translators refuse it.
    points_at_array: bool,
    /// For each block that has been written.
    made: Vec<Option<Made>>,
}

impl Distant {
    pub fn new(plan: &FunctionPlan, code: &mut Code) -> Distant {
        let two = code.number(2);
        let pair = code.builder.type_array(code.uint, two);
        Distant {
            pair,
            variable: code.local(pair),
            points_at_array: plan.dice.of(Ingredient::Distant).u8(..6) == 0,
            made: vec![None; plan.cfg.block_count()],
        }
    }
}

impl Payload for Distant {
    fn term(&mut self, site: Site, [cursor, _]: [Word; 2], code: &mut Code) -> Option<Word> {
        if site.is_quiet() {
            return None;
        }
        if site.block == BlockId::ENTRY {
            let zeros = code.declare(Op::ConstantNull, self.pair, Vec::new());
            code.store(self.variable, zeros);
        }
        let mut random = site.random(Ingredient::Distant);
        let above = site.plan.dominators.above(site.block).filter_map(|above| self.made[above.index()]);
        let used = random.choice(above.take(REACH).collect_vec());

        let [member, index] = [0, random.u32(..2)].map(|number| code.number(number));
        let value = code.stir(cursor, site.mark());
        let input = if self.points_at_array {
            let array_pointer = code.pointer(site.shader.class, site.shader.words);
            code.typed(Op::AccessChain, array_pointer, &[site.shader.input, member])
        } else {
            site.shader.word(code, site.shader.input, cursor)
        };
        let cell = code.element(StorageClass::Function, &[self.variable, index]);
        self.made[site.block.index()] = Some(Made { value, input, cursor, cell });

        let used = used?;
        Some(match random.u8(..3) {
            0 => used.value,
            1 if self.points_at_array => {
                let pointer = code.element(site.shader.class, &[used.input, used.cursor]);
                code.load(pointer)
            }
            1 => code.load(used.input),
            _ => {
                let old = code.load(used.cell);
                code.store(used.cell, value);
                old
            }
        })
    }
}
