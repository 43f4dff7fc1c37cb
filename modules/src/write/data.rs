//! The module that an instance of the rules on data stands for.
//!
//! A vector has four components, and an aggregate is a structure of two equal scalars. A variable in a buffer is
//! the one member of a Block.

use rspirv::dr::{self, Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{Decoration, Dim, ImageFormat, Op, Scope, StorageClass, Word};
use spirv_bmc_model::{BlockId, Cfg, Mode, Setting};

use super::frame::{EmitError, IN_ORDER, ModuleFrame, Stage, begin_main, label};
use crate::data::{CAPABILITIES, DataInstruction, DataModule, FIRST_RESULT_ID, Scalar, Shape};

const VECTOR_LENGTH: u32 = 4;
const STRUCTURE_LENGTH: u32 = 2;
/// From this version on, an entry point lists every global variable.
const FULL_INTERFACE_SINCE: u8 = 4;
const STORAGE_BUFFER_SINCE: u8 = 3;

fn is_buffer(class: StorageClass) -> bool {
    matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::PushConstant)
}

fn is_interface(class: StorageClass) -> bool {
    matches!(class, StorageClass::Input | StorageClass::Output)
}

fn result_id(place: usize) -> Word {
    FIRST_RESULT_ID + place as Word
}

pub fn data_module(data: &DataModule, setting: Setting) -> Result<dr::Module, EmitError> {
    let has_class = |test: fn(StorageClass) -> bool| data.instructions.iter().any(|own| own.storage.is_some_and(test));
    let stage = if has_class(is_interface) { Stage::Fragment } else { Stage::Compute([1; 3]) };
    let frame = ModuleFrame::new(&[&Cfg::lone_return()], setting, stage)?;
    let main = frame.main;
    let mut builder = frame.into_builder();
    data.instructions.iter().for_each(|_| _ = builder.id());
    let minor = setting.target.version().minor;
    for (capability, extension) in CAPABILITIES.into_iter().filter(|(own, _)| data.capabilities.contains(own)) {
        builder.capability(capability);
        extension.into_iter().filter(|&(_, since)| minor < since).for_each(|(name, _)| builder.extension(name));
    }
    if minor < STORAGE_BUFFER_SINCE && has_class(|class| class == StorageClass::StorageBuffer) {
        builder.extension("SPV_KHR_storage_buffer_storage_class");
    }

    let mut writer = DataWriter { builder, data, setting, body: Vec::new(), locals: Vec::new() };
    for (place, instruction) in data.instructions.iter().enumerate() {
        writer.write(place, instruction).ok_or(EmitError::Unwritable(place))?;
    }
    let DataWriter { mut builder, body, locals, .. } = writer;
    begin_main(&mut builder, main);
    builder.begin_block(Some(label(BlockId::ENTRY))).expect(IN_ORDER);
    locals.into_iter().chain(body).for_each(|own| builder.insert_into_block(InsertPoint::End, own).expect(IN_ORDER));
    builder.ret().and_then(|()| builder.end_function()).expect(IN_ORDER);
    let mut module = builder.module();
    module.extensions.dedup();
    Ok(module)
}

struct DataWriter<'a> {
    builder: Builder,
    data: &'a DataModule,
    setting: Setting,
    /// The variables of the function, and the instructions that follow them.
    locals: Vec<Instruction>,
    body: Vec<Instruction>,
}

impl DataWriter<'_> {
    fn scalar_type(&mut self, scalar: Scalar) -> Word {
        if scalar.is_float() {
            self.builder.type_float(scalar.width(), None)
        } else {
            self.builder.type_int(scalar.width(), 0)
        }
    }

    fn number(&mut self, value: u32) -> Operand {
        let uint = self.scalar_type(Scalar::I32);
        Operand::IdRef(self.builder.constant_bit32(uint, value))
    }

    /// The type of its result, or of what that points to. `None` if that is none that can be written.
    fn value_type(&mut self, instruction: &DataInstruction) -> Option<Word> {
        if instruction.shape == Some(Shape::Image) {
            let texel = self.scalar_type(Scalar::F32);
            return Some(self.builder.type_image(texel, Dim::Dim2D, 0, 0, 0, 2, ImageFormat::Rgba32f, None));
        }
        let scalar = instruction.scalars.iter().next().filter(|_| instruction.scalars.len() == 1)?;
        let part = self.scalar_type(scalar);
        match instruction.shape? {
            Shape::Scalar => Some(part),
            Shape::Vector => Some(self.builder.type_vector(part, VECTOR_LENGTH)),
            Shape::Aggregate => Some(self.structure_type(part, scalar)),
            Shape::Matrix | Shape::Image => None,
        }
    }

    fn structure_type(&mut self, part: Word, scalar: Scalar) -> Word {
        let known = self.builder.module_ref().types_global_values.len();
        let structure = self.builder.type_struct((0..STRUCTURE_LENGTH).map(|_| part));
        let is_new = self.builder.module_ref().types_global_values.len() > known;
        let is_in_buffer =
            |own: &DataInstruction| own.shape == Some(Shape::Aggregate) && own.storage.is_some_and(is_buffer);
        if is_new && self.data.instructions.iter().any(is_in_buffer) {
            for member in 0..STRUCTURE_LENGTH {
                self.builder.member_decorate(
                    structure,
                    member,
                    Decoration::Offset,
                    [(member * scalar.width() / 8).into()],
                );
            }
        }
        structure
    }

    fn write(&mut self, place: usize, instruction: &DataInstruction) -> Option<()> {
        let id = result_id(place);
        let op = instruction.opcode?;
        let mut result_type = if instruction.shape.is_some() { Some(self.value_type(instruction)?) } else { None };
        if let Some(mode) = instruction.rounding {
            self.builder.decorate(id, Decoration::FPRoundingMode, [Operand::FPRoundingMode(mode)]);
        }
        match op {
            Op::Variable => self.variable(place, result_type?, instruction.storage?),
            Op::ConstantNull | Op::Constant | Op::ConstantComposite => {
                let constant = Instruction::new(Op::ConstantNull, Some(result_type?), Some(id), Vec::new());
                self.builder.insert_types_global_values(InsertPoint::End, constant);
            }
            _ => {
                if let Some(class) = instruction.storage {
                    result_type = Some(self.builder.type_pointer(None, class, result_type?));
                }
                let operands = self.operands(op, instruction)?;
                self.body.push(Instruction::new(op, result_type, result_type.map(|_| id), operands));
            }
        }
        Some(())
    }

    fn variable(&mut self, place: usize, held: Word, class: StorageClass) {
        let pointer = self.builder.type_pointer(None, class, held);
        let mut id = result_id(place);
        if class == StorageClass::Function {
            return self.locals.push(Instruction::new(Op::Variable, Some(pointer), Some(id), vec![class.into()]));
        }
        if is_buffer(class) {
            let block = self.builder.id();
            self.builder.type_struct_id(Some(block), [held]);
            self.builder.decorate(block, Decoration::Block, []);
            self.builder.member_decorate(block, 0, Decoration::Offset, [0u32.into()]);
            let block_pointer = self.builder.type_pointer(None, class, block);
            let variable = self.builder.variable(block_pointer, None, class, None);
            let operands = vec![Operand::IdRef(variable), self.number(0)];
            self.body.push(Instruction::new(Op::AccessChain, Some(pointer), Some(id), operands));
            id = variable;
        } else {
            self.builder.variable(pointer, Some(id), class, None);
        }
        self.bind(id, place as u32, class);
    }

    /// Gives a global variable what a pipeline needs to find it.
    fn bind(&mut self, variable: Word, number: u32, class: StorageClass) {
        use StorageClass::{Input, StorageBuffer, Uniform, UniformConstant};
        if matches!(class, StorageBuffer | Uniform | UniformConstant) && self.setting.mode != Mode::Kernel {
            self.builder.decorate(variable, Decoration::DescriptorSet, [0u32.into()]);
            self.builder.decorate(variable, Decoration::Binding, [number.into()]);
        }
        if is_interface(class) {
            self.builder.decorate(variable, Decoration::Location, [(number * STRUCTURE_LENGTH).into()]);
        }
        if class == Input {
            self.builder.decorate(variable, Decoration::Flat, []);
        }
        if is_interface(class) || self.setting.target.version().minor >= FULL_INTERFACE_SINCE {
            self.builder.module_mut().entry_points[0].operands.push(Operand::IdRef(variable));
        }
    }

    /// The operands that the instance leaves out are constants.
    fn operands(&mut self, op: Op, instruction: &DataInstruction) -> Option<Vec<Operand>> {
        use Op::*;
        let operand = |place: &usize| Operand::IdRef(result_id(*place));
        let target = instruction.target.as_ref().map(operand);
        let first = instruction.inputs.first().map(operand);
        let last = instruction.inputs.last().map(operand);
        let is_part = |place: &&usize| self.data.instructions[**place].shape == Some(Shape::Scalar);
        let part = instruction.inputs.iter().find(is_part).map(operand);
        let whole = instruction.inputs.iter().find(|place| !is_part(place)).map(operand);
        Some(match op {
            Load => vec![target?],
            Store | CopyMemory => vec![target?, first?],
            AccessChain => vec![target?, self.number(0)],
            AtomicLoad | AtomicStore | AtomicExchange | AtomicIAdd => {
                let relaxed = self.number(0);
                let value = if op == AtomicLoad { None } else { Some(first?) };
                [target?, self.number(Scope::Device as u32), relaxed].into_iter().chain(value).collect()
            }
            FConvert | SConvert | UConvert | ConvertFToU | ConvertFToS | ConvertUToF | ConvertSToF => vec![first?],
            Bitcast | Not | CopyObject => vec![first?],
            IAdd | FAdd | BitwiseAnd => vec![first?, last?],
            CompositeExtract => vec![whole?, 0u32.into()],
            CompositeInsert => vec![part?, whole?, 0u32.into()],
            CompositeConstruct if instruction.shape == Some(Shape::Vector) => vec![part?; VECTOR_LENGTH as usize],
            CompositeConstruct => vec![part?; STRUCTURE_LENGTH as usize],
            ImageWrite => {
                let uint = self.scalar_type(Scalar::I32);
                let coordinates = self.builder.type_vector(uint, 2);
                vec![target?, Operand::IdRef(self.builder.constant_null(coordinates)), first?]
            }
            _ => return None,
        })
    }
}
