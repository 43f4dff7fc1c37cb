//! How a module meets the outside: its entry point, its buffers, its built-in variables and its workgroup.

use itertools::Itertools;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, Word};

use super::definitions::literals;
use super::fault::Fault;
use super::value::Value;
use crate::dispatch::{INPUT_BINDING, OUTPUT_BINDING};

/// The built-in variables that tell invocations apart.
pub const INVOCATION_IDS: [BuiltIn; 3] =
    [BuiltIn::WorkgroupId, BuiltIn::GlobalInvocationId, BuiltIn::LocalInvocationId];
/// No common device runs a larger workgroup.
const MAX_WORKGROUP_SIZE: u32 = 1024;

pub fn lacks(what: &str) -> Fault {
    Fault::Unsupported(format!("a module without {what}"))
}

/// The function to run, in a module that takes the buffers and the inputs that a program is given.
pub fn entry_point(module: &dr::Module) -> Result<Word, Fault> {
    let [entry] = &module.entry_points[..] else { return Err(lacks("exactly one entry point")) };
    if let Some(what) = module.annotations.iter().find_map(unexpected_decoration) {
        return Err(Fault::Unsupported(what.into()));
    }
    match &entry.operands[..] {
        [_, Operand::IdRef(function), name, ..] if *name == "main".into() => Ok(*function),
        _ => Err(Fault::Unsupported("another entry point".into())),
    }
}

fn unexpected_decoration(annotation: &Instruction) -> Option<&'static str> {
    use Operand::{Decoration as Decorated, LiteralBit32 as Number};
    match *annotation.operands.get(1..)? {
        [Decorated(Decoration::DescriptorSet), Number(1..)] => Some("another descriptor set"),
        [Decorated(Decoration::Binding), Number(INPUT_BINDING | OUTPUT_BINDING)] => None,
        [Decorated(Decoration::Binding), _] => Some("another binding"),
        [Decorated(Decoration::ArrayStride), Number(..=3 | 5..)] | [_, Decorated(Decoration::Offset), Number(1..)] => {
            Some("another buffer layout")
        }
        [.., Operand::BuiltIn(built_in)]
            if built_in != BuiltIn::WorkgroupSize && !INVOCATION_IDS.contains(&built_in) =>
        {
            Some("another built-in")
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

/// The size of a workgroup in each dimension. A constant with the WorkgroupSize built-in overrides
/// the execution mode. `values` holds the constants, by id.
pub fn workgroup_size(module: &dr::Module, values: &[Value]) -> Result<[u32; 3], Fault> {
    let number = |value: &Value| value.scalar("the size of a workgroup").ok();
    let built_in = decorated(module, Decoration::BuiltIn, BuiltIn::WorkgroupSize.into()).next();
    let mode = module.execution_modes.iter().find(|mode| mode.operands[1] == ExecutionMode::LocalSize.into());
    let size = match built_in {
        Some(constant) => values[constant as usize].leaves().into_iter().filter_map(number).collect_array(),
        None => mode.and_then(|mode| literals(mode).collect_array()),
    };
    let is_small =
        |size: &[u32; 3]| size.iter().fold(1u32, |all, &side| all.saturating_mul(side)) <= MAX_WORKGROUP_SIZE;
    size.filter(is_small).ok_or_else(|| lacks("a constant workgroup of at most 1,024 invocations"))
}
