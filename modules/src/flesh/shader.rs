//! The compute shader around a CFG.
//!
//! Its whole state is a *cursor*, which starts at the invocation's share of the two buffers. Each
//! block writes its mark to the output there, reads the input there if it has a choice, and moves on by one.

use itertools::Itertools;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;
use spirv_bmc_model::{BlockId, Cfg, Mode, Target, Terminator};

use super::{INPUT_BINDING, OUTPUT_BINDING, Variant, mark};
use crate::emit::{BOOL, EmitError, FIRST_LABEL_ID, UINT, ending, frame, label, plain};

const UVEC3: Word = 10;
const UVEC3_INPUT: Word = 11;
const UINT_INPUT: Word = 12;
const INVOCATION: Word = 13;
const WORDS: Word = 14;
const BUFFER: Word = 15;
const BUFFER_POINTER: Word = 16;
const WORD_POINTER: Word = 17;
const INPUT: Word = 18;
const OUTPUT: Word = 19;
const CURSOR_POINTER: Word = 20;
const CURSOR: Word = 21;
const TRUE: Word = 22;
const FALSE: Word = 23;

/// All that is decided about a shader before it is written.
pub struct Plan {
    pub cfg: Cfg,
    pub variant: Variant,
    /// For each block: the label that it always takes, and the value that steers it to each label.
    pub fixed: Vec<Option<usize>>,
    pub values: Vec<Vec<u32>>,
    /// How many words of each buffer an invocation has.
    pub stride: u32,
    pub workgroup_size: u32,
}

struct Writer {
    module: dr::Module,
    body: Vec<Instruction>,
    constants: FxHashMap<u32, Word>,
    next_id: Word,
}

fn ids(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

impl Writer {
    fn fresh(&mut self) -> Word {
        self.next_id += 1;
        self.next_id - 1
    }

    fn declare(&mut self, op: Op, of_type: Option<Word>, id: Word, operands: Vec<Operand>) {
        self.module.types_global_values.push(Instruction::new(op, of_type, Some(id), operands));
    }

    fn decorate(&mut self, id: Word, decoration: Decoration, value: Option<Operand>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(value);
        self.module.annotations.push(plain(Op::Decorate, operands.collect()));
    }

    fn constant(&mut self, value: u32) -> Word {
        self.constants.get(&value).copied().unwrap_or_else(|| {
            let id = self.fresh();
            self.declare(Op::Constant, Some(UINT), id, vec![value.into()]);
            self.constants.insert(value, id);
            id
        })
    }

    fn compute(&mut self, op: Op, of_type: Word, operands: &[Word]) -> Word {
        let id = self.fresh();
        self.body.push(Instruction::new(op, Some(of_type), Some(id), ids(operands)));
        id
    }

    fn word_of(&mut self, buffer: Word, cursor: Word) -> Word {
        let member = self.constant(0);
        self.compute(Op::AccessChain, WORD_POINTER, &[buffer, member, cursor])
    }

    fn declare_interface(&mut self, variant: Variant, minor: u8) {
        let (class, block) = if minor < 3 {
            (StorageClass::Uniform, Decoration::BufferBlock)
        } else {
            (StorageClass::StorageBuffer, Decoration::Block)
        };
        self.declare(Op::TypeBool, None, BOOL, vec![]);
        self.declare(Op::ConstantTrue, Some(BOOL), TRUE, vec![]);
        self.declare(Op::ConstantFalse, Some(BOOL), FALSE, vec![]);
        self.declare(Op::TypeInt, None, UINT, vec![32u32.into(), 0u32.into()]);
        self.declare(Op::TypeVector, None, UVEC3, vec![Operand::IdRef(UINT), 3u32.into()]);
        self.declare(Op::TypeRuntimeArray, None, WORDS, ids(&[UINT]));
        self.declare(Op::TypeStruct, None, BUFFER, ids(&[WORDS]));
        let pointers = [
            (UVEC3_INPUT, StorageClass::Input, UVEC3),
            (UINT_INPUT, StorageClass::Input, UINT),
            (BUFFER_POINTER, class, BUFFER),
            (WORD_POINTER, class, UINT),
            (CURSOR_POINTER, StorageClass::Function, UINT),
        ];
        for (id, class, pointee) in pointers {
            self.declare(Op::TypePointer, None, id, vec![class.into(), Operand::IdRef(pointee)]);
        }
        self.declare(Op::Variable, Some(UVEC3_INPUT), INVOCATION, vec![StorageClass::Input.into()]);
        // A compiler can tell that the workgroup's number is uniform.
        let index = if variant.many { BuiltIn::GlobalInvocationId } else { BuiltIn::WorkgroupId };
        self.decorate(INVOCATION, Decoration::BuiltIn, Some(index.into()));
        self.decorate(WORDS, Decoration::ArrayStride, Some(4u32.into()));
        self.decorate(BUFFER, block, None);
        let offset = vec![Operand::IdRef(BUFFER), 0u32.into(), Decoration::Offset.into(), 0u32.into()];
        self.module.annotations.push(plain(Op::MemberDecorate, offset));
        for (buffer, binding) in [(INPUT, INPUT_BINDING), (OUTPUT, OUTPUT_BINDING)] {
            self.declare(Op::Variable, Some(BUFFER_POINTER), buffer, vec![class.into()]);
            self.decorate(buffer, Decoration::DescriptorSet, Some(0u32.into()));
            self.decorate(buffer, Decoration::Binding, Some(binding.into()));
        }
        self.module.entry_points[0].operands.extend(ids(if minor < 4 {
            &[INVOCATION]
        } else {
            &[INVOCATION, INPUT, OUTPUT]
        }));
    }
}

impl Plan {
    pub fn module(&self, target: Target, mode: Mode) -> Result<dr::Module, EmitError> {
        let Plan { cfg, variant, .. } = self;
        let count = cfg.block_count() as Word;
        let moved_on = |block: BlockId| FIRST_LABEL_ID + count + block.0;
        let module = frame(cfg, target, mode, self.workgroup_size)?;
        let mut out =
            Writer { module, body: Vec::new(), constants: FxHashMap::default(), next_id: FIRST_LABEL_ID + 2 * count };
        out.declare_interface(*variant, target.version().minor);
        let sources =
            cfg.iter().flat_map(|(id, block)| block.labels().iter().map(move |&to| (to, id))).unique().into_group_map();
        for (id, block) in cfg.iter() {
            let cursor = match sources.get(&id) {
                _ if id == BlockId::ENTRY => {
                    let variable = Instruction::new(
                        Op::Variable,
                        Some(CURSOR_POINTER),
                        Some(CURSOR),
                        vec![StorageClass::Function.into()],
                    );
                    out.body.extend((!variant.phi).then_some(variable));
                    let [first, stride] = [0, self.stride].map(|value| out.constant(value));
                    let pointer = out.compute(Op::AccessChain, UINT_INPUT, &[INVOCATION, first]);
                    let invocation = out.compute(Op::Load, UINT, &[pointer]);
                    out.compute(Op::IMul, UINT, &[invocation, stride])
                }
                _ if !variant.phi => out.compute(Op::Load, UINT, &[CURSOR]),
                Some(sources) => {
                    let pairs = sources.iter().flat_map(|&source| [moved_on(source), FIRST_LABEL_ID + source.0]);
                    out.compute(Op::Phi, UINT, &pairs.collect_vec())
                }
                None => out.constant(0),
            };
            let place = out.word_of(OUTPUT, cursor);
            let [own_mark, one] = [mark(id), 1].map(|value| out.constant(value));
            out.body.push(plain(Op::Store, ids(&[place, own_mark])));
            out.body.push(Instruction::new(Op::IAdd, Some(UINT), Some(moved_on(id)), ids(&[cursor, one])));
            out.body.extend((!variant.phi).then(|| plain(Op::Store, ids(&[CURSOR, moved_on(id)]))));

            let values = &self.values[id.index()];
            let steering = match (&block.terminator, self.fixed[id.index()]) {
                (Terminator::Exit(_) | Terminator::Branch(_), _) => None,
                (Terminator::Conditional(_), Some(only)) => Some([TRUE, FALSE][only]),
                (_, Some(only)) => Some(out.constant(values[only])),
                (_, None) => {
                    let place = out.word_of(INPUT, cursor);
                    let read = out.compute(Op::Load, UINT, &[place]);
                    Some(if block.ends_in_switch() { read } else { out.compute(Op::IEqual, BOOL, &[read, one]) })
                }
            };
            out.body.extend(ending(block, steering.unwrap_or_default(), values.iter().copied().skip(1)));
            let instructions = std::mem::take(&mut out.body);
            out.module.functions[0].blocks.push(dr::Block { label: Some(label(id)), instructions });
        }
        out.module.header.as_mut().expect("a frame has a header").bound = out.next_id;
        Ok(out.module)
    }
}
