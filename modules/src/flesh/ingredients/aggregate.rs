//! A local structure of a number, a vector and an array, which blocks change in part or as a whole.

use rspirv::spirv::{Op, StorageClass, Word};
use spirv_bmc_model::BlockId;

use super::site::{Payload, Site};
use crate::flesh::variant::Ingredient;
use crate::write::code::Code;
use crate::write::frame::IN_ORDER;

/// The indices of each of its numbers.
const PARTS: [&[u32]; 5] = [&[0], &[1, 0], &[1, 1], &[2, 0], &[2, 1]];

pub struct Aggregate {
    vector: Word,
    structure: Word,
    variable: Word,
}

impl Aggregate {
    pub fn new(code: &mut Code) -> Aggregate {
        let two = code.number(2);
        let vector = code.builder.type_vector(code.uint, 2);
        let array = code.builder.type_array(code.uint, two);
        let structure = code.builder.type_struct([code.uint, vector, array]);
        Aggregate { vector, structure, variable: code.local(structure) }
    }

    fn part(&self, indices: &[u32], code: &mut Code) -> Word {
        let path: Vec<_> = [self.variable].into_iter().chain(indices.iter().map(|&index| code.number(index))).collect();
        code.element(StorageClass::Function, &path)
    }
}

impl Payload for Aggregate {
    fn term(&mut self, site: Site, [cursor, _]: [Word; 2], code: &mut Code) -> Option<Word> {
        if site.block == BlockId::ENTRY {
            let zeros = code.declare(Op::ConstantNull, self.structure, Vec::new());
            code.store(self.variable, zeros);
        }
        let mut random = site.random(Ingredient::Aggregate);
        let [read, written] = [(); 2].map(|()| PARTS[random.usize(..PARTS.len())]);
        let insert = |code: &mut Code, of_type, part, whole, indices: &[u32]| {
            code.builder.composite_insert(of_type, None, part, whole, indices.iter().copied()).expect(IN_ORDER)
        };
        let source = self.part(read, code);
        let old = code.load(source);
        let new = code.stir(old, site.mark());
        match random.u8(..4) {
            // The first insertion is dead, because the second overwrites it.
            0 => {
                let whole = code.typed(Op::Load, self.structure, &[self.variable]);
                let interim = insert(code, self.structure, cursor, whole, written);
                let changed = insert(code, self.structure, new, interim, written);
                code.store(self.variable, changed);
            }
            // One component of this vector is never read.
            1 => {
                let both = code.typed(Op::CompositeConstruct, self.vector, &[old, new]);
                let changed = insert(code, self.vector, cursor, both, &[0]);
                let doubled = code.typed(Op::IAdd, self.vector, &[changed, both]);
                return Some(code.extract(code.uint, doubled, 1));
            }
            _ => {
                let target = self.part(written, code);
                code.store(target, new);
            }
        }
        Some(old)
    }
}
