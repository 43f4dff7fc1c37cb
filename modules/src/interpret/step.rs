//! What one instruction does.

use itertools::Itertools;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Op, Word};
use smallvec::SmallVec;

use super::bits::Bits;
use super::definitions::{Definitions, literals, wide_literals};
use super::fault::{Fault, unsupported};
use super::memory::Memory;
use super::value::{Value, by_components, compute, convert};

/// OpExtInst's number for the unsigned minimum in GLSL.std.450.
const UNSIGNED_MINIMUM: u32 = 38;

/// Where a call of a function has got to.
#[derive(Clone)]
pub struct CallFrame<'m> {
    block: &'m dr::Block,
    next: usize,
    /// The id that gets what the function returns.
    result: Option<Word>,
}

/// The state of an invocation. A valid shader has no recursion, so an id has one value at a time.
#[derive(Clone)]
pub struct Machine<'m> {
    pub values: Vec<Value>,
    pub stack: Vec<CallFrame<'m>>,
    /// Whether it has been demoted, so that it can no longer write to a buffer.
    pub is_helper: bool,
    pub steps_left: usize,
}

impl<'m> Machine<'m> {
    pub fn value(&self, id: Word) -> &Value {
        &self.values[id as usize]
    }

    /// The label of the block that it is in.
    pub fn label(&self) -> Option<Word> {
        self.stack.last()?.block.label_id()
    }

    pub fn call(&mut self, function: &'m dr::Function, arguments: &[Word], result: Option<Word>) -> Result<(), Fault> {
        for (parameter, &argument) in
            function.parameters.iter().filter_map(|parameter| parameter.result_id).zip(arguments)
        {
            self.values[parameter as usize] = self.value(argument).clone();
        }
        let block = function.blocks.first().ok_or(Fault::Unsupported("an imported function".into()))?;
        self.stack.push(CallFrame { block, next: 0, result });
        Ok(())
    }

    /// The next instruction, which is then behind it; `None` once the entry point has returned.
    pub fn fetch(&mut self) -> Result<Option<&'m Instruction>, Fault> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Fault::StepLimit)?;
        let Some(frame) = self.stack.last_mut() else { return Ok(None) };
        frame.next += 1;
        Ok(frame.block.instructions.get(frame.next - 1))
    }

    /// Goes to a block. Its OpPhis all read their operands before any of them changes.
    fn enter(&mut self, module: &Definitions<'m>, label: Word) {
        let frame = self.stack.last_mut().expect("a branch is in a function");
        let block = module.blocks[&label];
        let source = std::mem::replace(&mut frame.block, block).label_id();
        frame.next = 0;
        let chosen =
            block.instructions.iter().filter(|instruction| instruction.class.opcode == Op::Phi).filter_map(|phi| {
                let (value, _) = phi
                    .operands
                    .iter()
                    .filter_map(Operand::id_ref_any)
                    .tuples()
                    .find(|&(_, from)| Some(from) == source)?;
                Some((phi.result_id?, self.value(value).clone()))
            });
        for (id, value) in chosen.collect::<SmallVec<_, 2>>() {
            self.values[id as usize] = value;
        }
    }

    pub fn execute(
        &mut self,
        module: &Definitions<'m>,
        memory: &mut Memory,
        instruction: &Instruction,
    ) -> Result<(), Fault> {
        let ids: SmallVec<Word, 4> = instruction.operands.iter().filter_map(Operand::id_ref_any).collect();
        match (instruction.class.opcode, &ids[..]) {
            // Merges only declare structure, and an OpPhi got its value on the way into its block.
            (Op::SelectionMerge | Op::LoopMerge | Op::Phi | Op::Nop | Op::Line | Op::NoLine, _) => {}
            (Op::Branch, &[target]) => self.enter(module, target),
            (Op::BranchConditional, &[condition, on_true, on_false]) => {
                let holds = on_true == on_false || self.value(condition).scalar("a condition")? != 0;
                self.enter(module, if holds { on_true } else { on_false });
            }
            // The target whose literal equals the selector, else the default.
            (Op::Switch, &[selector, default, ref targets @ ..]) => {
                let has_choice = targets.iter().any(|&target| target != default);
                let selector = match *self.value(selector) {
                    Value::Scalar(bits) if bits.defined().is_some() || !has_choice => bits,
                    _ => return Err(Fault::Undefined("a selector")),
                };
                let is_selected = |literal| Bits::number(literal, selector.width()) == selector;
                let chosen = wide_literals(instruction).zip(targets).find(|&(literal, _)| is_selected(literal));
                self.enter(module, chosen.map_or(default, |(_, &target)| target));
            }
            (Op::FunctionCall, [function, arguments @ ..]) => {
                self.call(module.functions[function], arguments, instruction.result_id)?
            }
            (Op::Return | Op::ReturnValue, returned) => {
                if let (Some(id), &[value]) = (self.stack.pop().and_then(|frame| frame.result), returned) {
                    self.values[id as usize] = self.value(value).clone();
                }
            }
            (Op::Unreachable, _) => return Err(Fault::Unreachable),
            (Op::Kill | Op::TerminateInvocation, _) => self.stack.clear(),
            (Op::DemoteToHelperInvocation, _) => self.is_helper = true,
            // Invocations take turns here, so each sees all that the others have written.
            (Op::MemoryBarrier, _) => {}
            (Op::Store, &[pointer, ..]) if self.is_helper && memory.is_in_buffer(self.value(pointer)) => {}
            (Op::Store, &[pointer, value, ..]) => *memory.at(self.value(pointer))? = self.value(value).clone(),
            _ => {
                let value = self.evaluate(module, memory, instruction, &ids)?;
                self.values[instruction.result_id.ok_or_else(|| unsupported(instruction))? as usize] = value;
            }
        }
        Ok(())
    }

    /// The result of an instruction that has one.
    fn evaluate(
        &mut self,
        module: &Definitions,
        memory: &mut Memory,
        instruction: &Instruction,
        ids: &[Word],
    ) -> Result<Value, Fault> {
        let of_type = instruction.result_type.ok_or_else(|| unsupported(instruction))?;
        let indices = || literals(instruction).collect_vec();
        Ok(match (instruction.class.opcode, ids) {
            (Op::Undef, _) => module.filled(of_type, Bits::UNDEFINED)?,
            (Op::ConstantNull | Op::ConstantFalse | Op::SpecConstantFalse, _) => module.filled(of_type, 0.into())?,
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1.into(),
            // Nothing specializes a program, so a specialization constant has its default value.
            (Op::Constant | Op::SpecConstant, _) => {
                let number = wide_literals(instruction).next().ok_or_else(|| unsupported(instruction))?;
                Value::Scalar(Bits::number(number, module.width(of_type)?))
            }
            (op @ (Op::UConvert | Op::SConvert | Op::Bitcast | Op::ConvertFToU | Op::ConvertFToS), &[operand]) => {
                convert(op, self.value(operand), module.width(of_type)?).ok_or_else(|| unsupported(instruction))?
            }
            (Op::VectorShuffle, &[first, second]) => {
                let parts = [self.value(first).leaves(), self.value(second).leaves()].concat();
                let undefined = parts[0].either(&Value::UNDEFINED);
                let part = |index: u32| parts.get(index as usize).copied().unwrap_or(&undefined).clone();
                Value::Composite(literals(instruction).map(part).collect())
            }
            // A vector may be put together from shorter ones.
            (Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct, parts) => {
                let parts = parts.iter().map(|&part| self.value(part));
                let is_vector = module.global(of_type)?.class.opcode == Op::TypeVector;
                Value::Composite(if is_vector {
                    parts.flat_map(Value::leaves).cloned().collect()
                } else {
                    parts.cloned().collect()
                })
            }
            (Op::CompositeExtract, &[whole]) => self.values[whole as usize].part(&indices())?.clone(),
            (Op::CompositeInsert, &[part, whole]) => {
                let mut changed = self.value(whole).clone();
                *changed.part(&indices())? = self.value(part).clone();
                changed
            }
            (Op::ExtInst, &[set, a, b])
                if module.glsl == Some(set)
                    && instruction.operands[1] == Operand::LiteralExtInstInteger(UNSIGNED_MINIMUM) =>
            {
                let minimum = |scalars: &[&Value]| match scalars {
                    [Value::Scalar(a), Value::Scalar(b)] => Some(Value::Scalar(a.unsigned_minimum(*b))),
                    _ => None,
                };
                by_components(&[self.value(a), self.value(b)], &minimum).ok_or_else(|| unsupported(instruction))?
            }
            (Op::Variable | Op::AccessChain | Op::InBoundsAccessChain | Op::Load | Op::ArrayLength, _) => {
                self.evaluate_on_memory(module, memory, instruction, of_type, ids)?
            }
            (op, operands) => {
                let operands: SmallVec<&Value, 4> = operands.iter().map(|&id| self.value(id)).collect();
                compute(op, &operands).ok_or_else(|| unsupported(instruction))?
            }
        })
    }

    /// The result of an instruction that makes or follows a pointer.
    fn evaluate_on_memory(
        &self,
        module: &Definitions,
        memory: &mut Memory,
        instruction: &Instruction,
        of_type: Word,
        ids: &[Word],
    ) -> Result<Value, Fault> {
        Ok(match (instruction.class.opcode, ids) {
            (Op::Variable, initializer) => {
                let initial = match initializer.first() {
                    Some(&value) => self.value(value).clone(),
                    None => module.filled(module.pointee_type(of_type)?, Bits::UNDEFINED)?,
                };
                memory.allocate(initial)
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref steps @ ..]) => {
                let Value::Pointer(variable, mut indices) = self.value(base).clone() else {
                    return Err(Fault::Undefined("a pointer"));
                };
                for &step in steps {
                    indices.push(self.value(step).word("an index")?);
                }
                Value::Pointer(variable, indices)
            }
            (Op::Load, &[pointer, ..]) => memory.at(self.value(pointer))?.clone(),
            (Op::ArrayLength, &[block]) => {
                match memory.at(self.value(block))?.part(&literals(instruction).collect_vec())? {
                    Value::Composite(elements) => (elements.len() as u32).into(),
                    _ => return Err(unsupported(instruction)),
                }
            }
            _ => return Err(unsupported(instruction)),
        })
    }
}
