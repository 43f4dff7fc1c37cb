//! Puts a program's module together: its stage, its buffers and its functions.

use itertools::Itertools;
use rspirv::dr;
use rspirv::spirv::{Decoration, StorageClass};
use spirv_bmc_model::Setting;

use super::crowd::Crowd;
use super::function::write_function;
use super::ingredients;
use super::plan::FunctionPlan;
use super::shader::Shader;
use crate::dispatch::{INPUT_BINDING, Launch, OUTPUT_BINDING};
use crate::write::code::Code;
use crate::write::frame::{EmitError, ModuleFrame, Stage};

pub fn assemble(functions: &[FunctionPlan], crowd: &Crowd, setting: Setting) -> Result<dr::Module, EmitError> {
    let group = crowd.group as u32;
    let stage = match crowd.launch() {
        Launch::Row => Stage::Compute([group, 1, 1]),
        Launch::Grid => Stage::Compute([group / 4, 2, 2]),
        Launch::Pixels { .. } => Stage::Fragment,
    };
    let frame = ModuleFrame::new(&functions.iter().map(|plan| &plan.cfg).collect_vec(), setting, stage)?;
    let main = frame.main;
    let code = &mut Code::new(frame.into_builder());
    ingredients::declare_needs(functions[0].variant, code);

    let (class, decoration) = if code.is_at_least(3) {
        (StorageClass::StorageBuffer, Decoration::Block)
    } else {
        (StorageClass::Uniform, Decoration::BufferBlock)
    };
    let words = code.builder.type_runtime_array(code.uint);
    code.builder.decorate(words, Decoration::ArrayStride, [4u32.into()]);
    let buffer = code.builder.type_struct([words]);
    code.builder.decorate(buffer, decoration, []);
    code.builder.member_decorate(buffer, 0, Decoration::Offset, [0u32.into()]);
    let [input, output] = [INPUT_BINDING, OUTPUT_BINDING].map(|binding| {
        let variable = code.global(class, buffer);
        code.builder.decorate(variable, Decoration::DescriptorSet, [0u32.into()]);
        code.builder.decorate(variable, Decoration::Binding, [binding.into()]);
        variable
    });
    let ids = [main].into_iter().pad_using(functions.len(), |_| code.id()).collect();
    let shader = Shader { functions, ids, crowd, class, words, input, output };
    functions.iter().for_each(|plan| write_function(&shader, plan, code));
    Ok(std::mem::take(&mut code.builder).module())
}
