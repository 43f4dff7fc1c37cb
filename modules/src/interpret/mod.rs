//! The reference semantics: a small-step interpreter for programs, and for what compilers make of them.
//!
//! It takes a valid module, and runs the invocations of its entry point one after another.

mod step;
mod value;

use std::fmt::Write;

use itertools::Itertools;
use rspirv::binary::Disassemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, Word};
use rustc_hash::FxHashMap;

use crate::{Dispatch, INPUT_BINDING, OUTPUT_BINDING};
use step::State;
use value::Value;

/// An invocation may take this many steps for each word of its share of the output.
const STEPS_PER_WORD: usize = 1000;
const MAX_ARRAY_LENGTH: u32 = 1 << 12;

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// This says nothing about the module.
    #[error("the interpreter does not support {0}")]
    Unsupported(String),
    #[error("it does not end within the step limit")]
    StepLimit,
    #[error("it executes OpUnreachable")]
    Unreachable,
    #[error("it goes past the end of a buffer or an array")]
    OutOfBounds,
    #[error("it uses an undefined value as {0}")]
    Undefined(&'static str),
}

fn unsupported(instruction: &Instruction) -> Fault {
    Fault::Unsupported(format!("Op{}", instruction.class.opname))
}

fn literals(instruction: &Instruction) -> impl Iterator<Item = u32> {
    instruction
        .operands
        .iter()
        .filter_map(|operand| if let Operand::LiteralBit32(value) = operand { Some(*value) } else { None })
}

/// Runs a valid module, and gives its output buffer. `trace` gets a line for each step.
pub fn interpret(words: &[u32], dispatch: &Dispatch, trace: Option<&mut String>) -> Result<Vec<u32>, Fault> {
    Interpreter::of(&load(words)?).run(dispatch, trace)
}

fn load(words: &[u32]) -> Result<dr::Module, Fault> {
    dr::load_words(words).map_err(|error| Fault::Unsupported(format!("this module ({error})")))
}

pub(crate) struct Interpreter<'m> {
    module: &'m dr::Module,
    /// Types, constants and global variables.
    definitions: FxHashMap<Word, &'m Instruction>,
    functions: FxHashMap<Word, &'m dr::Function>,
    blocks: FxHashMap<Word, &'m dr::Block>,
    glsl: Option<Word>,
}

impl<'m> Interpreter<'m> {
    pub fn of(module: &'m dr::Module) -> Self {
        let blocks = module.functions.iter().flat_map(|function| &function.blocks);
        let glsl = module.ext_inst_imports.iter().find(|import| import.operands == ["GLSL.std.450".into()]);
        Interpreter {
            module,
            definitions: module
                .types_global_values
                .iter()
                .filter_map(|found| Some((found.result_id?, found)))
                .collect(),
            functions: module.functions.iter().filter_map(|function| Some((function.def_id()?, function))).collect(),
            blocks: blocks.filter_map(|block| Some((block.label_id()?, block))).collect(),
            glsl: glsl.and_then(|import| import.result_id),
        }
    }

    fn definition(&self, id: Word) -> Result<&'m Instruction, Fault> {
        self.definitions.get(&id).copied().ok_or_else(|| Fault::Unsupported("a forward reference".into()))
    }

    fn pointee_type(&self, pointer: Word) -> Result<Word, Fault> {
        let pointer = self.definition(pointer)?;
        pointer.operands.iter().find_map(Operand::id_ref_any).ok_or_else(|| unsupported(pointer))
    }

    fn check_type(&self, id: Word) -> Result<(), Fault> {
        let found = self.definition(id)?;
        match (found.class.opcode, &found.operands[..]) {
            (Op::TypeInt, [Operand::LiteralBit32(32), _]) => Ok(()),
            (Op::TypeBool | Op::TypePointer | Op::TypeStruct | Op::TypeArray, _) => Ok(()),
            (Op::TypeVector, [Operand::IdRef(component), _]) => self.check_type(*component),
            _ => Err(unsupported(found)),
        }
    }

    /// A value of this type with `scalar` in every place. A runtime array is empty.
    fn filled(&self, id: Word, scalar: &Value) -> Result<Value, Fault> {
        let found = self.definition(id)?;
        let repeated = |element: Word, count: Option<u32>| {
            let count = count.filter(|&count| count <= MAX_ARRAY_LENGTH).ok_or_else(|| unsupported(found))?;
            Ok(Value::Composite(vec![self.filled(element, scalar)?; count as usize]))
        };
        match (found.class.opcode, &found.operands.iter().filter_map(Operand::id_ref_any).collect_vec()[..]) {
            (Op::TypeVector, &[component]) => repeated(component, literals(found).next()),
            (Op::TypeArray, &[element, length]) => repeated(element, literals(self.definition(length)?).next()),
            (Op::TypeRuntimeArray, &[element]) => repeated(element, Some(0)),
            (Op::TypeStruct, members) => {
                members.iter().map(|&member| self.filled(member, scalar)).try_collect().map(Value::Composite)
            }
            _ => self.check_type(id).map(|()| scalar.clone()),
        }
    }

    /// The ids that have this decoration with this value.
    fn decorated(&self, decoration: Decoration, value: Operand) -> impl Iterator<Item = Word> {
        let wanted = [decoration.into(), value];
        let found = self
            .module
            .annotations
            .iter()
            .filter(move |found| found.class.opcode == Op::Decorate && found.operands[1..] == wanted);
        found.filter_map(|found| found.operands[0].id_ref_any())
    }

    /// A way in which the module would not meet the buffers and the inputs that it is given.
    fn unexpected_interface(&self) -> Option<&'static str> {
        use {BuiltIn as B, Operand as O};
        let odd = self.module.annotations.iter().find_map(|annotation| match annotation.operands[1..] {
            [O::Decoration(Decoration::DescriptorSet), O::LiteralBit32(1..)] => Some("another descriptor set"),
            [O::Decoration(Decoration::Binding), O::LiteralBit32(binding)]
                if ![INPUT_BINDING, OUTPUT_BINDING].contains(&binding) =>
            {
                Some("another binding")
            }
            [O::Decoration(Decoration::ArrayStride), O::LiteralBit32(..=3 | 5..)]
            | [_, O::Decoration(Decoration::Offset), O::LiteralBit32(1..)] => Some("another buffer layout"),
            [.., O::BuiltIn(B::WorkgroupId | B::GlobalInvocationId | B::LocalInvocationId | B::WorkgroupSize)] => None,
            [.., O::BuiltIn(_)] => Some("another built-in"),
            _ => None,
        });
        odd.or(self
            .module
            .entry_points
            .iter()
            .any(|entry| entry.operands[2] != "main".into())
            .then_some("another entry point"))
    }

    pub fn run(&self, dispatch: &Dispatch, mut trace: Option<&mut String>) -> Result<Vec<u32>, Fault> {
        let lacks = |what: &str| Fault::Unsupported(format!("a module without {what}"));
        let entry = self.module.entry_points.iter().exactly_one().ok().and_then(|entry| entry.operands[1].id_ref_any());
        let entry = entry.and_then(|id| self.functions.get(&id)).ok_or_else(|| lacks("exactly one entry point"))?;
        if let Some(what) = self.unexpected_interface() {
            return Err(Fault::Unsupported(what.into()));
        }
        let size = self.module.execution_modes.iter().find(|mode| mode.operands[1] == ExecutionMode::LocalSize.into());
        let Some((size, 1, 1)) = size.and_then(|mode| literals(mode).collect_tuple()) else {
            return Err(lacks("a flat LocalSize"));
        };

        let bound = self.module.header.as_ref().map_or(0, |header| header.bound as usize);
        let mut state = State { values: vec![Value::Undefined; bound], memory: Vec::new(), stack: Vec::new() };
        for global in self.module.types_global_values.iter().filter(|global| global.result_type.is_some()) {
            state.execute(self, global)?;
        }
        let place = |state: &State, id: Word| {
            if let Value::Pointer(place, _) = state.values[id as usize] { Some(place) } else { None }
        };
        let mut buffers = Vec::new();
        for (binding, words) in [(INPUT_BINDING, &dispatch.input), (OUTPUT_BINDING, &vec![0; dispatch.input.len()])] {
            let bound = self
                .decorated(Decoration::Binding, binding.into())
                .at_most_one()
                .map_err(|_| lacks("separate buffers"))?;
            let bound = bound.and_then(|id| place(&state, id));
            if let Some(place) = bound {
                let buffer =
                    Value::Composite(vec![Value::Composite(words.iter().copied().map(Value::Scalar).collect())]);
                if std::mem::replace(&mut state.memory[place], buffer)
                    != Value::Composite(vec![Value::Composite(Vec::new())])
                {
                    return Err(lacks("plain arrays for buffers"));
                }
            }
            buffers.push(bound);
        }

        let own = (0..state.memory.len()).filter(|&place| !buffers.contains(&Some(place)));
        let own = own.map(|place| (place, state.memory[place].clone())).collect_vec();
        let globals = state.memory.len();
        for (group, local) in (0..dispatch.workgroups).cartesian_product(0..size) {
            state.memory.truncate(globals);
            own.iter().for_each(|(place, initial)| state.memory[*place] = initial.clone());
            let indices = [
                (BuiltIn::WorkgroupId, group),
                (BuiltIn::GlobalInvocationId, group * size + local),
                (BuiltIn::LocalInvocationId, local),
            ];
            for (built_in, index) in indices {
                for place in self
                    .decorated(Decoration::BuiltIn, built_in.into())
                    .filter_map(|id| place(&state, id))
                    .collect_vec()
                {
                    state.memory[place] = Value::Composite([index, 0, 0].map(Value::Scalar).into());
                }
            }
            trace.iter_mut().for_each(|trace| _ = writeln!(trace, "invocation {}", group * size + local));
            state.call(entry, &[], None)?;
            self.run_invocation(&mut state, dispatch.stride * STEPS_PER_WORD, trace.as_deref_mut())?;
        }
        match buffers[1] {
            Some(output) => state.memory[output].leaves().into_iter().map(|word| word.scalar("output")).collect(),
            None => Ok(vec![0; dispatch.input.len()]),
        }
    }

    fn run_invocation(&self, state: &mut State<'m>, limit: usize, mut trace: Option<&mut String>) -> Result<(), Fault> {
        for _ in 0..limit {
            let Some(instruction) = state.fetch() else { return Ok(()) };
            let outcome = state.execute(self, instruction);
            if let Some(trace) = &mut trace {
                let result = instruction.result_id.map(|id| format!("  ; {}", state.values[id as usize]));
                _ = writeln!(trace, "  {}{}", instruction.disassemble(), result.unwrap_or_default());
            }
            outcome?;
        }
        Err(Fault::StepLimit)
    }
}
