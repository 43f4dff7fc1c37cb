//! The widths of integer values, which decide how many words the literals of an OpSwitch have.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::grammar::{self, Opcode};
use super::listing::Id;

const USUAL_WIDTH: u32 = 32;

/// Holds only the types and values whose width is not the usual one.
#[derive(Default)]
pub struct IntegerWidths {
    types: FxHashMap<Id, u32>,
    values: FxHashMap<Id, u32>,
}

impl IntegerWidths {
    pub fn note(&mut self, opcode: Opcode, operands: &[u32]) {
        let &[first, second, ..] = operands else { return };
        if opcode == Opcode::Known(Op::TypeInt) && second != USUAL_WIDTH {
            self.types.insert(Id(first), second.clamp(1, 64));
        } else if let Some(&width) = self.types.get(&Id(first)) {
            // An unknown instruction that starts with a type is taken to have a result of that type.
            let has_typed_result = match opcode {
                Opcode::Known(op) => grammar::result_position(op) == Some(1),
                _ => opcode.is_unknown(),
            };
            self.values.extend(has_typed_result.then_some((Id(second), width)));
        }
    }

    /// In bits, at most 64.
    pub fn of(&self, value: Id) -> u32 {
        self.values.get(&value).copied().unwrap_or(USUAL_WIDTH)
    }
}
