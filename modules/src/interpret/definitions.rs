//! The types, constants, functions and blocks of a module, by id.

use itertools::Itertools;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

use super::bits::Bits;
use super::fault::{Fault, unsupported};
use super::value::Value;

/// The most scalars that one variable or constant may have.
const MAX_SCALARS: usize = 1 << 16;

pub fn literals(instruction: &Instruction) -> impl Iterator<Item = u32> {
    let literal = |operand: &Operand| if let Operand::LiteralBit32(value) = operand { Some(*value) } else { None };
    instruction.operands.iter().filter_map(literal)
}

/// The literals of a constant or a switch, which may have 64 bits.
pub fn wide_literals(instruction: &Instruction) -> impl Iterator<Item = u64> {
    instruction.operands.iter().filter_map(|operand| match *operand {
        Operand::LiteralBit32(value) => Some(value.into()),
        Operand::LiteralBit64(value) => Some(value),
        _ => None,
    })
}

pub struct Definitions<'m> {
    /// Types, constants and global variables.
    globals: FxHashMap<Word, &'m Instruction>,
    pub functions: FxHashMap<Word, &'m dr::Function>,
    pub blocks: FxHashMap<Word, &'m dr::Block>,
    /// The import of GLSL.std.450.
    pub glsl: Option<Word>,
}

impl<'m> Definitions<'m> {
    pub fn of(module: &'m dr::Module) -> Self {
        let blocks = module.functions.iter().flat_map(|function| &function.blocks);
        let glsl = module.ext_inst_imports.iter().find(|import| import.operands == ["GLSL.std.450".into()]);
        Definitions {
            globals: module.types_global_values.iter().filter_map(|found| Some((found.result_id?, found))).collect(),
            functions: module.functions.iter().filter_map(|function| Some((function.def_id()?, function))).collect(),
            blocks: blocks.filter_map(|block| Some((block.label_id()?, block))).collect(),
            glsl: glsl.and_then(|import| import.result_id),
        }
    }

    pub fn global(&self, id: Word) -> Result<&'m Instruction, Fault> {
        self.globals.get(&id).copied().ok_or_else(|| Fault::Unsupported("a forward reference".into()))
    }

    pub fn pointee_type(&self, pointer: Word) -> Result<Word, Fault> {
        let pointer = self.global(pointer)?;
        pointer.operands.iter().find_map(Operand::id_ref_any).ok_or_else(|| unsupported(pointer))
    }

    /// How many bits each scalar of a scalar or vector type has. A float of 32 bits can be moved, but not computed with.
    pub fn width(&self, id: Word) -> Result<u32, Fault> {
        let found = self.global(id)?;
        match (found.class.opcode, &found.operands[..]) {
            (Op::TypeInt, &[Operand::LiteralBit32(width @ 1..=64), _]) => Ok(width),
            (Op::TypeBool, _) | (Op::TypeFloat, [Operand::LiteralBit32(32)]) => Ok(u32::BITS),
            (Op::TypeVector, [Operand::IdRef(component), _]) => self.width(*component),
            _ => Err(unsupported(found)),
        }
    }

    /// A value of this type with `scalar` in every place. A runtime array is empty.
    pub fn filled(&self, id: Word, scalar: Bits) -> Result<Value, Fault> {
        self.filled_within(id, scalar, &mut { MAX_SCALARS })
    }

    fn filled_within(&self, id: Word, scalar: Bits, room: &mut usize) -> Result<Value, Fault> {
        let found = self.global(id)?;
        *room = room.checked_sub(1).ok_or_else(|| Fault::Unsupported("so large a value".into()))?;
        let mut repeated = |element: Word, count: Option<u32>| {
            let count = count.ok_or_else(|| unsupported(found))?;
            (0..count).map(|_| self.filled_within(element, scalar, room)).try_collect().map(Value::Composite)
        };
        match (found.class.opcode, &found.operands.iter().filter_map(Operand::id_ref_any).collect_vec()[..]) {
            (Op::TypeVector, &[component]) => repeated(component, literals(found).next()),
            (Op::TypeArray, &[element, length]) => repeated(element, literals(self.global(length)?).next()),
            (Op::TypeRuntimeArray, &[element]) => {
                self.filled_within(element, scalar, room).map(|_| Value::Composite(Vec::new()))
            }
            (Op::TypeStruct, members) => members
                .iter()
                .map(|&member| self.filled_within(member, scalar, room))
                .try_collect()
                .map(Value::Composite),
            _ => self.width(id).map(|width| Value::Scalar(scalar.resized(width))),
        }
    }
}
