//! What a program's functions share, and how an invocation finds its part of the buffers.

use rspirv::spirv::{BuiltIn, Op, StorageClass, Word};

use super::crowd::Crowd;
use super::plan::FunctionPlan;
use super::variant::Ingredient;
use crate::dispatch::{Launch, PIXEL_ROWS};
use crate::write::code::Code;

/// What all functions of a program share.
pub struct Shader<'a> {
    pub functions: &'a [FunctionPlan],
    /// The id of each function.
    pub ids: Vec<Word>,
    pub crowd: &'a Crowd,
    /// That of the buffers.
    pub class: StorageClass,
    /// The type of the array in each buffer.
    pub words: Word,
    pub input: Word,
    pub output: Word,
}

impl Shader<'_> {
    /// A pointer to a word of the input or the output.
    pub fn word(&self, code: &mut Code, buffer: Word, index: Word) -> Word {
        let member = code.number(0);
        code.element(self.class, &[buffer, member, index])
    }

    /// The index of the invocation's first word in each buffer.
    pub fn first_word(&self, code: &mut Code) -> Word {
        let invocation = self.invocation(code);
        code.compute_with(Op::IMul, invocation, self.crowd.stride() as u32)
    }

    /// A pointer to the invocation's last word of a buffer.
    pub fn last_word(&self, code: &mut Code, buffer: Word) -> Word {
        let first = self.first_word(code);
        let last = code.compute_with(Op::IAdd, first, self.crowd.stride() as u32 - 1);
        self.word(code, buffer, last)
    }

    /// The number of the invocation among all. Those of one workgroup are numbered in a row.
    pub fn invocation(&self, code: &mut Code) -> Word {
        let sum = |code: &mut Code, high: Word, factor: u32, low: Word| {
            let scaled = code.compute_with(Op::IMul, high, factor);
            code.compute(Op::IAdd, &[scaled, low])
        };
        match self.crowd.launch() {
            // A compiler can tell that the workgroup's number is uniform.
            Launch::Row if self.crowd.group == 1 => component(code, BuiltIn::WorkgroupId, 0),
            Launch::Row => component(code, BuiltIn::GlobalInvocationId, 0),
            Launch::Grid => {
                let [x, y, z] = [0, 1, 2].map(|axis| component(code, BuiltIn::WorkgroupId, axis));
                let column = sum(code, x, 2, y);
                let workgroup = sum(code, column, 2, z);
                let index = local_index(code);
                sum(code, workgroup, self.crowd.group as u32, index)
            }
            Launch::Pixels { .. } => {
                let [x, y] = pixel(code);
                let number = sum(code, x, PIXEL_ROWS, y);
                // A helper outside the framebuffer must still read a path that ends.
                code.compute_with(Op::UMod, number, self.crowd.invocations().max(1) as u32)
            }
        }
    }

    pub fn has(&self, ingredient: Ingredient) -> bool {
        self.functions[0].variant.has(ingredient)
    }
}

/// The index of the invocation within its workgroup.
pub fn local_index(code: &mut Code) -> Word {
    let (variable, _) = code.built_in(BuiltIn::LocalInvocationIndex, code.uint);
    code.load(variable)
}

fn component(code: &mut Code, built_in: BuiltIn, axis: u32) -> Word {
    let triple = code.builder.type_vector(code.uint, 3);
    let (variable, _) = code.built_in(built_in, triple);
    let axis = code.number(axis);
    let pointer = code.element(StorageClass::Input, &[variable, axis]);
    code.load(pointer)
}

fn pixel(code: &mut Code) -> [Word; 2] {
    let float = code.builder.type_float(32, None);
    let quadruple = code.builder.type_vector(float, 4);
    let (variable, _) = code.built_in(BuiltIn::FragCoord, quadruple);
    let coordinates = code.typed(Op::Load, quadruple, &[variable]);
    [0, 1].map(|axis| {
        let coordinate = code.extract(float, coordinates, axis);
        code.compute(Op::ConvertFToU, &[coordinate])
    })
}
