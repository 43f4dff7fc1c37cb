//! A program as LLVM IR, for LLVM's SPIR-V back end. It has the same blocks, buffers and behaviour, and no merge instructions.

use itertools::Itertools;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, Word};
use rustc_hash::FxHashMap;

use super::frame::{EmitError, FIRST_LABEL_ID};
use crate::interpret::load;

/// The back end structurizes only for a shader.
pub const LLVM_TRIPLE: &str = "spirv-unknown-vulkan1.3-compute";
/// A writable array of words in the storage class StorageBuffer, and a pointer into it.
const BUFFER: &str = r#"target("spirv.VulkanBuffer", [0 x i32], 12, 1)"#;
const BUFFER_POINTER: &str = "ptr addrspace(11)";

/// What an id of the module is in LLVM IR, which has no instruction for a constant, a copy or a built-in variable.
#[derive(Clone)]
enum LlvmValue {
    Type(&'static str),
    /// A type and how the value is written.
    Value(&'static str, String),
    /// The same as another id.
    Copy(Word),
    /// The intrinsic that gives a component.
    BuiltIn(&'static str),
    /// A pointer to a component of a built-in, as the call that reads it.
    Component(String),
}

struct Translator<'a> {
    module: &'a dr::Module,
    meanings: FxHashMap<Word, LlvmValue>,
    /// The start of the entry block, which binds the buffers.
    prologue: Vec<String>,
    globals: Vec<String>,
}

pub fn llvm_ir(words: &[u32]) -> Result<String, EmitError> {
    let module = load(words).map_err(|_| EmitError::NotPortable)?;
    let translator =
        Translator { module: &module, meanings: FxHashMap::default(), prologue: Vec::new(), globals: Vec::new() };
    translator.translate().ok_or(EmitError::NotPortable)
}

fn ids(instruction: &Instruction) -> Vec<Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any).collect()
}

fn block_name(label: Word) -> String {
    format!("block{}", label.saturating_sub(FIRST_LABEL_ID))
}

fn arithmetic(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::IMul => "mul",
        Op::ShiftLeftLogical => "shl",
        Op::BitwiseOr => "or",
        Op::IEqual => "icmp eq",
        _ => return None,
    })
}

impl Translator<'_> {
    /// `None` if the module has anything that a portable program has not.
    fn translate(mut self) -> Option<String> {
        let [function] = &self.module.functions[..] else { return None };
        self.module.types_global_values.iter().for_each(|instruction| self.declare(instruction));
        // A phi may name a value that is defined further down.
        function.blocks.iter().flat_map(|block| &block.instructions).try_for_each(|own| self.name_result(own))?;
        let mut body = String::new();
        for block in &function.blocks {
            let mut lines = std::mem::take(&mut self.prologue);
            for instruction in &block.instructions {
                lines.extend(self.instruction(instruction, block.label_id()?, function)?);
            }
            body += &format!("{}:\n  {}\n", block_name(block.label_id()?), lines.join("\n  "));
        }
        let is_size = |mode: &&Instruction| mode.operands[1] == Operand::ExecutionMode(ExecutionMode::LocalSize);
        let size = self.module.execution_modes.iter().find(is_size)?.operands[2..].iter().join(",");
        Some(format!(
            "target triple = \"{LLVM_TRIPLE}\"\n\n{}\n\ndefine void @main() #0 {{\n{body}}}\n\n\
             attributes #0 = {{ \"hlsl.shader\"=\"compute\" \"hlsl.numthreads\"=\"{size}\" }}\n",
            self.globals.join("\n")
        ))
    }

    fn decoration(&self, id: Word, decoration: Decoration) -> Option<&Operand> {
        let head = [Operand::IdRef(id), Operand::Decoration(decoration)];
        self.module.annotations.iter().find(|own| own.operands.starts_with(&head))?.operands.get(2)
    }

    /// What it does not know gets no meaning, so that a use of it fails.
    fn declare(&mut self, instruction: &Instruction) {
        let Some(id) = instruction.result_id else { return };
        let constant = |text: String| Some(LlvmValue::Value(self.type_of(instruction)?, text));
        let meaning = match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::TypeBool, _) => Some(LlvmValue::Type("i1")),
            (Op::TypeInt, [Operand::LiteralBit32(32), _]) => Some(LlvmValue::Type("i32")),
            (Op::Constant, &[Operand::LiteralBit32(value)]) => constant((value as i32).to_string()),
            (Op::ConstantTrue, _) => constant("true".into()),
            (Op::ConstantFalse, _) => constant("false".into()),
            (Op::Undef, _) => constant("poison".into()),
            (Op::Variable, _) => self.global_variable(id),
            _ => None,
        };
        self.meanings.extend(meaning.map(|meaning| (id, meaning)));
    }

    fn global_variable(&mut self, id: Word) -> Option<LlvmValue> {
        match self.decoration(id, Decoration::BuiltIn) {
            Some(Operand::BuiltIn(BuiltIn::WorkgroupId)) => return Some(LlvmValue::BuiltIn("group.id")),
            Some(Operand::BuiltIn(BuiltIn::GlobalInvocationId)) => return Some(LlvmValue::BuiltIn("thread.id")),
            _ => {}
        }
        let binding = self.decoration(id, Decoration::Binding)?.to_string();
        let name = format!("buffer{binding}");
        self.globals.push(format!("@{name}.name = private constant [{} x i8] c\"{name}\\00\"", name.len() + 1));
        self.prologue.push(format!(
            "%{name} = call {BUFFER} @llvm.spv.resource.handlefrombinding(i32 0, i32 {binding}, i32 1, i32 0, ptr @{name}.name)"
        ));
        Some(LlvmValue::Value(BUFFER, format!("%{name}")))
    }

    fn type_of(&self, instruction: &Instruction) -> Option<&'static str> {
        if let LlvmValue::Type(name) = self.meanings.get(&instruction.result_type?)? { Some(name) } else { None }
    }

    fn name_result(&mut self, instruction: &Instruction) -> Option<()> {
        let Some(id) = instruction.result_id else { return Some(()) };
        let value = |of_type| LlvmValue::Value(of_type, format!("%v{id}"));
        let meaning = match (instruction.class.opcode, &ids(instruction)[..]) {
            (Op::CopyObject, &[original]) => LlvmValue::Copy(original),
            (Op::Variable, []) => value("ptr"),
            (Op::AccessChain, &[base, axis]) => {
                let LlvmValue::BuiltIn(intrinsic) = self.meanings.get(&base)? else { return None };
                LlvmValue::Component(format!("call i32 @llvm.spv.{intrinsic}.i32({})", self.typed(axis)?))
            }
            (Op::AccessChain, _) => value(BUFFER_POINTER),
            _ => value(self.type_of(instruction)?),
        };
        self.meanings.insert(id, meaning);
        Some(())
    }

    fn value(&self, id: Word) -> Option<(&'static str, &str)> {
        match self.meanings.get(&id)? {
            LlvmValue::Value(of_type, text) => Some((of_type, text)),
            LlvmValue::Copy(original) => self.value(*original),
            _ => None,
        }
    }

    fn typed(&self, id: Word) -> Option<String> {
        self.value(id).map(|(of_type, text)| format!("{of_type} {text}"))
    }

    /// The outer `None` is for an instruction that cannot be translated, and the inner for one that needs no line.
    fn instruction(&self, instruction: &Instruction, block: Word, function: &dr::Function) -> Option<Option<String>> {
        let typed = |id| self.typed(id);
        let label = |id| format!("label %{}", block_name(id));
        let operation = match (instruction.class.opcode, &ids(instruction)[..]) {
            (Op::CopyObject | Op::SelectionMerge | Op::LoopMerge, _) | (Op::AccessChain, [_, _]) => return Some(None),
            (Op::Variable, []) => "alloca i32".into(),
            (Op::AccessChain, &[buffer, _, index]) => {
                format!("call {BUFFER_POINTER} @llvm.spv.resource.getpointer({}, {})", typed(buffer)?, typed(index)?)
            }
            (Op::Load, &[pointer]) => match self.meanings.get(&pointer)? {
                LlvmValue::Component(call) => call.clone(),
                _ => format!("load i32, {}", typed(pointer)?),
            },
            (Op::Store, &[pointer, value]) => format!("store {}, {}", typed(value)?, typed(pointer)?),
            (Op::Select, &[condition, then, otherwise]) => {
                format!("select {}, {}, {}", typed(condition)?, typed(then)?, typed(otherwise)?)
            }
            (Op::Phi, pairs) => {
                format!("phi {} {}", self.type_of(instruction)?, self.incoming(pairs, block, function)?)
            }
            (Op::Branch, &[target]) => format!("br {}", label(target)),
            (Op::BranchConditional, &[condition, on_true, on_false]) => {
                format!("br {}, {}, {}", typed(condition)?, label(on_true), label(on_false))
            }
            (Op::Switch, &[selector, default, ref targets @ ..]) => {
                let literals = instruction.operands.iter().skip(2).step_by(2);
                let mut cases =
                    literals.zip(targets).map(|(literal, &target)| format!("i32 {literal}, {}", label(target)));
                format!("switch {}, {} [ {} ]", typed(selector)?, label(default), cases.join("  "))
            }
            (Op::Return, []) => "ret void".into(),
            (Op::Unreachable, []) => "unreachable".into(),
            (op, &[left, right]) => format!("{} {}, {}", arithmetic(op)?, typed(left)?, self.value(right)?.1),
            _ => return None,
        };
        Some(Some(instruction.result_id.map(|id| format!("%v{id} = ")).unwrap_or_default() + &operation))
    }

    /// The pairs of a phi. SPIR-V has one for each parent, and LLVM one for each edge.
    fn incoming(&self, pairs: &[Word], block: Word, function: &dr::Function) -> Option<String> {
        let mut incoming = Vec::new();
        for (&value, &parent) in pairs.iter().tuples() {
            let terminator = function.blocks.iter().find(|own| own.label_id() == Some(parent))?.instructions.last()?;
            let edges = ids(terminator).into_iter().filter(|&id| id == block).count();
            incoming.extend(vec![format!("[ {}, %{} ]", self.value(value)?.1, block_name(parent)); edges]);
        }
        Some(incoming.join(", "))
    }
}
