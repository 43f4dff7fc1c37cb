//! How a module meets the outside: its entry point, its buffers, its built-in variables and its workgroup.

use itertools::Itertools;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Word};

use super::definitions::literals;
use super::fault::Fault;
use super::value::Value;
use crate::dispatch::{INPUT_BINDING, OUTPUT_BINDING, PIXEL_ROWS};

/// Where an invocation stands among all.
#[derive(Clone, Copy)]
pub struct Position {
    pub workgroup: [u32; 3],
    pub size: [u32; 3],
    /// Within its workgroup.
    pub index: u32,
}

impl Position {
    /// What a built-in variable holds. `None` if the interpreter does not know it.
    pub fn built_in(self, built_in: BuiltIn) -> Option<Value> {
        let Position { workgroup, size, index } = self;
        let local = [index % size[0], index / size[0] % size[1], index / (size[0] * size[1])];
        Some(match built_in {
            BuiltIn::WorkgroupId => Value::vector(workgroup),
            BuiltIn::LocalInvocationId => Value::vector(local),
            BuiltIn::GlobalInvocationId => Value::vector((0..3).map(|axis| workgroup[axis] * size[axis] + local[axis])),
            // A workgroup is one subgroup here, which shows the most of any tangle.
            BuiltIn::LocalInvocationIndex | BuiltIn::SubgroupLocalInvocationId => index.into(),
            BuiltIn::FragCoord => {
                let pixel = workgroup[0] * size[0] + index;
                let centre = [pixel / PIXEL_ROWS, pixel % PIXEL_ROWS].map(|place| place as f32 + 0.5);
                Value::vector([centre[0], centre[1], 0.0, 1.0].map(f32::to_bits))
            }
            _ => return None,
        })
    }
}

/// No common device runs a larger workgroup.
const MAX_WORKGROUP_SIZE: u32 = 1024;

pub fn lacks(what: &str) -> Fault {
    Fault::Unsupported(format!("a module without {what}"))
}

/// The function to run, in a module that takes the buffers and the inputs that a program is given.
pub fn entry_point(module: &dr::Module) -> Result<Word, Fault> {
    let [entry] = &module.entry_points[..] else { return Err(lacks("exactly one entry point")) };
    if ![ExecutionModel::GLCompute.into(), ExecutionModel::Fragment.into()].contains(&entry.operands[0]) {
        return Err(lacks("a compute or fragment stage"));
    }
    let is_push_constant = |global: &Instruction| global.operands.first() == Some(&StorageClass::PushConstant.into());
    if module.types_global_values.iter().any(is_push_constant) {
        return Err(Fault::Unsupported("push constants".into()));
    }
    if let Some(what) = module.annotations.iter().find_map(|annotation| unexpected_decoration(module, annotation)) {
        return Err(Fault::Unsupported(what.into()));
    }
    match &entry.operands[..] {
        [_, Operand::IdRef(function), name, ..] if *name == "main".into() => Ok(*function),
        _ => Err(Fault::Unsupported("another entry point".into())),
    }
}

/// Whether the type is a runtime array, or a structure that starts with one.
fn is_of_buffer(module: &dr::Module, id: &Operand) -> bool {
    module.types_global_values.iter().filter(|found| found.result_id == id.id_ref_any()).any(|found| {
        match found.class.opcode {
            Op::TypeStruct => found.operands.first().is_some_and(|member| is_of_buffer(module, member)),
            op => op == Op::TypeRuntimeArray,
        }
    })
}

fn unexpected_decoration(module: &dr::Module, annotation: &Instruction) -> Option<&'static str> {
    use Operand::{Decoration as Decorated, LiteralBit32 as Number};
    match *annotation.operands.get(1..)? {
        [Decorated(Decoration::DescriptorSet), Number(1..)] => Some("another descriptor set"),
        [Decorated(Decoration::Binding), Number(INPUT_BINDING | OUTPUT_BINDING)] => None,
        [Decorated(Decoration::Binding), _] => Some("another binding"),
        [Decorated(Decoration::ArrayStride), Number(..=3 | 5..)] | [_, Decorated(Decoration::Offset), Number(1..)] => {
            is_of_buffer(module, &annotation.operands[0]).then_some("another buffer layout")
        }
        _ => None,
    }
}

/// The ids that have this decoration with this value.
pub fn decorated(module: &dr::Module, decoration: Decoration, value: Operand) -> impl Iterator<Item = Word> {
    let wanted = [decoration.into(), value];
    let has_it = move |found: &&Instruction| found.class.opcode == Op::Decorate && found.operands[1..] == wanted;
    module.annotations.iter().filter(has_it).filter_map(|found| found.operands[0].id_ref_any())
}

/// Each built-in variable, and what it stands for.
pub fn built_in_variables(module: &dr::Module) -> impl Iterator<Item = (Word, BuiltIn)> {
    module.annotations.iter().filter_map(|found| match found.operands[..] {
        [Operand::IdRef(id), .., Operand::BuiltIn(built_in)] if built_in != BuiltIn::WorkgroupSize => {
            Some((id, built_in))
        }
        _ => None,
    })
}

pub fn reconverges_maximally(module: &dr::Module) -> bool {
    module.execution_modes.iter().any(|mode| mode.operands[1] == ExecutionMode::MaximallyReconvergesKHR.into())
}

/// How many invocations the execution mode gives a workgroup.
pub fn workgroup_invocations(module: &dr::Module) -> Option<u32> {
    declared_size(module).map(|size| size.into_iter().fold(1, u32::saturating_mul))
}

fn declared_size(module: &dr::Module) -> Option<[u32; 3]> {
    let mode = module.execution_modes.iter().find(|mode| mode.operands[1] == ExecutionMode::LocalSize.into())?;
    literals(mode).collect_array()
}

/// The size of a workgroup in each dimension. A constant with the WorkgroupSize built-in overrides
/// the execution mode. `values` holds the constants, by id.
pub fn workgroup_size(module: &dr::Module, values: &[Value]) -> Result<[u32; 3], Fault> {
    let number = |value: &Value| value.word("the size of a workgroup").ok();
    let built_in = decorated(module, Decoration::BuiltIn, BuiltIn::WorkgroupSize.into()).next();
    let size = match built_in {
        Some(constant) => values[constant as usize].leaves().into_iter().filter_map(number).collect_array(),
        None => declared_size(module),
    };
    let is_small = |size: &[u32; 3]| {
        (1..=MAX_WORKGROUP_SIZE).contains(&size.iter().fold(1, |all, &side| side.saturating_mul(all)))
    };
    size.filter(is_small).ok_or_else(|| lacks("a constant workgroup of at most 1,024 invocations"))
}
