//! The one builder through which every instruction of a program is written.

use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::frame::IN_ORDER;

/// A builder that declares types, constants and built-in variables as they are asked for, each once.
/// Its module has one entry point.
pub struct Code {
    pub builder: Builder,
    pub uint: Word,
    pub boolean: Word,
    /// By type and value.
    constants: FxHashMap<(Word, u64), Word>,
    pointers: FxHashMap<(StorageClass, Word), Word>,
    built_ins: FxHashMap<BuiltIn, Word>,
}

impl Code {
    pub fn new(mut builder: Builder) -> Code {
        Code {
            uint: builder.type_int(32, 0),
            boolean: builder.type_bool(),
            builder,
            constants: FxHashMap::default(),
            pointers: FxHashMap::default(),
            built_ins: FxHashMap::default(),
        }
    }

    /// Whether the module is for this version of SPIR-V 1 or a later one.
    pub fn is_at_least(&self, minor: u8) -> bool {
        self.builder.version().is_some_and(|(_, own)| own >= minor)
    }

    pub fn id(&mut self) -> Word {
        self.builder.id()
    }

    /// Adds an instruction outside the functions.
    pub fn declare(&mut self, op: Op, of_type: Word, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.builder.module_mut().types_global_values.push(Instruction::new(op, Some(of_type), Some(id), operands));
        id
    }

    fn declare_once(&mut self, value: u64, op: Op, of_type: Word, operand: Option<Operand>) -> Word {
        if let Some(&known) = self.constants.get(&(of_type, value)) {
            return known;
        }
        let id = self.declare(op, of_type, operand.into_iter().collect());
        self.constants.insert((of_type, value), id);
        id
    }

    pub fn number(&mut self, value: u32) -> Word {
        self.declare_once(value.into(), Op::Constant, self.uint, Some(value.into()))
    }

    pub fn truth(&mut self, value: bool) -> Word {
        self.declare_once(value.into(), if value { Op::ConstantTrue } else { Op::ConstantFalse }, self.boolean, None)
    }

    pub fn undefined_number(&mut self) -> Word {
        self.declare_once(u64::MAX, Op::Undef, self.uint, None)
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        *self.pointers.entry((class, pointee)).or_insert_with(|| self.builder.type_pointer(None, class, pointee))
    }

    pub fn global(&mut self, class: StorageClass, pointee: Word) -> Word {
        let pointer = self.pointer(class, pointee);
        let variable = self.declare(Op::Variable, pointer, vec![class.into()]);
        // Before version 1.4 an entry point lists only its inputs and outputs.
        if matches!(class, StorageClass::Input | StorageClass::Output) || self.is_at_least(4) {
            self.builder.module_mut().entry_points[0].operands.push(Operand::IdRef(variable));
        }
        variable
    }

    /// A variable of the function, whose first block must have nothing else yet.
    pub fn local(&mut self, pointee: Word) -> Word {
        let pointer = self.pointer(StorageClass::Function, pointee);
        self.builder.variable(pointer, None, StorageClass::Function, None)
    }

    /// The input variable of a built-in, and whether this has declared it.
    pub fn built_in(&mut self, built_in: BuiltIn, of_type: Word) -> (Word, bool) {
        if let Some(&known) = self.built_ins.get(&built_in) {
            return (known, false);
        }
        let variable = self.global(StorageClass::Input, of_type);
        self.builder.decorate(variable, Decoration::BuiltIn, [built_in.into()]);
        self.built_ins.insert(built_in, variable);
        (variable, true)
    }

    /// Adds an instruction whose result has an id that was taken earlier.
    pub fn define(&mut self, id: Word, op: Op, of_type: Word, operands: &[Word]) -> Word {
        let operands = operands.iter().copied().map(Operand::IdRef).collect();
        let instruction = Instruction::new(op, Some(of_type), Some(id), operands);
        self.builder.insert_into_block(InsertPoint::End, instruction).expect(IN_ORDER);
        id
    }

    /// Adds an instruction that has no result, and does not end the block.
    pub fn effect(&mut self, op: Op, operands: Vec<Operand>) {
        self.builder.insert_into_block(InsertPoint::End, Instruction::new(op, None, None, operands)).expect(IN_ORDER);
    }

    pub fn typed(&mut self, op: Op, of_type: Word, operands: &[Word]) -> Word {
        let id = self.id();
        self.define(id, op, of_type, operands)
    }

    /// Adds an instruction whose result is a number.
    pub fn compute(&mut self, op: Op, operands: &[Word]) -> Word {
        self.typed(op, self.uint, operands)
    }

    /// The same, where the second operand is a constant.
    pub fn compute_with(&mut self, op: Op, operand: Word, constant: u32) -> Word {
        let constant = self.number(constant);
        self.compute(op, &[operand, constant])
    }

    /// `old * 3 + addend`, which keeps the order of the addends in the result.
    pub fn stir(&mut self, old: Word, addend: u32) -> Word {
        let tripled = self.compute_with(Op::IMul, old, 3);
        self.compute_with(Op::IAdd, tripled, addend)
    }

    pub fn load(&mut self, pointer: Word) -> Word {
        self.compute(Op::Load, &[pointer])
    }

    pub fn store(&mut self, pointer: Word, value: Word) {
        self.builder.store(pointer, value, None, []).expect(IN_ORDER);
    }

    /// A pointer to a number within a variable. `path` has the variable, then the indices.
    pub fn element(&mut self, class: StorageClass, path: &[Word]) -> Word {
        let pointer = self.pointer(class, self.uint);
        self.typed(Op::AccessChain, pointer, path)
    }

    pub fn extract(&mut self, of_type: Word, composite: Word, index: u32) -> Word {
        self.builder.composite_extract(of_type, None, composite, [index]).expect(IN_ORDER)
    }
}
