//! The compute shader around a CFG.
//!
//! Its whole state is a *cursor*, which starts at the invocation's share of the two buffers. Each
//! block writes its mark to the output there, reads the input there if it has a choice, and moves on by one.

use itertools::Itertools;
use rspirv::dr::{self, Builder};
use rspirv::spirv::{BuiltIn, Decoration, StorageClass, Word};
use rustc_hash::FxHashMap;
use spirv_bmc_model::{BlockId, Cfg, Setting, Terminator, Version};

use super::variant::Variant;
use crate::dispatch::{INPUT_BINDING, OUTPUT_BINDING, mark};
use crate::write::frame::{EmitError, IN_ORDER, ModuleFrame, end_block, label};

/// All that is decided about a shader before it is written.
pub struct ShaderPlan {
    pub cfg: Cfg,
    pub variant: Variant,
    /// For each block, the label that it always takes.
    pub fixed: Vec<Option<usize>>,
    /// For each block, the value that steers it to each of its labels.
    pub values: Vec<Vec<u32>>,
    /// How many words of each buffer an invocation has.
    pub stride: u32,
    pub workgroup_size: u32,
}

impl ShaderPlan {
    pub fn module(&self, setting: Setting) -> Result<dr::Module, EmitError> {
        let version = setting.target.version();
        let mut frame = ModuleFrame::new(&self.cfg, setting, self.workgroup_size)?;
        let globals = Globals::declare(&mut frame.builder, self.variant, version);
        // Before version 1.4 an entry point lists only its inputs and outputs.
        let interface = [globals.invocation, globals.input, globals.output];
        let mut builder = frame.begin_main(&self.cfg, if version.minor < 4 { &interface[..1] } else { &interface });

        let edges = self.cfg.iter().flat_map(|(id, block)| block.labels().iter().map(move |&target| (target, id)));
        let mut writer = ShaderWriter {
            plan: self,
            globals,
            constants: FxHashMap::default(),
            predecessors: edges.unique().into_group_map().into_iter().collect(),
            cursor_after: self.cfg.ids().map(|_| builder.id()).collect(),
            cursor_variable: (!self.variant.phi).then(|| builder.id()),
            builder,
        };
        self.cfg.ids().try_for_each(|id| writer.block(id)).expect(IN_ORDER);
        writer.builder.end_function().expect(IN_ORDER);
        Ok(writer.builder.module())
    }
}

/// The ids of what is declared before the function.
struct Globals {
    boolean: Word,
    /// `true`, then `false`, which is the order of a conditional branch's labels.
    truths: [Word; 2],
    uint: Word,
    uint_in_input: Word,
    uint_in_buffer: Word,
    uint_in_function: Word,
    /// The built-in variable whose first component numbers the invocation.
    invocation: Word,
    input: Word,
    output: Word,
}

impl Globals {
    fn declare(builder: &mut Builder, variant: Variant, version: Version) -> Globals {
        let boolean = builder.type_bool();
        let truths = [builder.constant_true(boolean), builder.constant_false(boolean)];
        let uint = builder.type_int(32, 0);

        let uvec3 = builder.type_vector(uint, 3);
        let uvec3_in_input = builder.type_pointer(None, StorageClass::Input, uvec3);
        let invocation = builder.variable(uvec3_in_input, None, StorageClass::Input, None);
        // A compiler can tell that the workgroup's number is uniform.
        let built_in = if variant.many { BuiltIn::GlobalInvocationId } else { BuiltIn::WorkgroupId };
        builder.decorate(invocation, Decoration::BuiltIn, [built_in.into()]);

        let (class, decoration) = if version.minor < 3 {
            (StorageClass::Uniform, Decoration::BufferBlock)
        } else {
            (StorageClass::StorageBuffer, Decoration::Block)
        };
        let words = builder.type_runtime_array(uint);
        builder.decorate(words, Decoration::ArrayStride, [4u32.into()]);
        let buffer = builder.type_struct([words]);
        builder.decorate(buffer, decoration, []);
        builder.member_decorate(buffer, 0, Decoration::Offset, [0u32.into()]);
        let buffer_pointer = builder.type_pointer(None, class, buffer);
        let [input, output] = [INPUT_BINDING, OUTPUT_BINDING].map(|binding| {
            let variable = builder.variable(buffer_pointer, None, class, None);
            builder.decorate(variable, Decoration::DescriptorSet, [0u32.into()]);
            builder.decorate(variable, Decoration::Binding, [binding.into()]);
            variable
        });
        Globals {
            boolean,
            truths,
            uint,
            uint_in_input: builder.type_pointer(None, StorageClass::Input, uint),
            uint_in_buffer: builder.type_pointer(None, class, uint),
            uint_in_function: builder.type_pointer(None, StorageClass::Function, uint),
            invocation,
            input,
            output,
        }
    }
}

struct ShaderWriter<'a> {
    plan: &'a ShaderPlan,
    builder: Builder,
    globals: Globals,
    constants: FxHashMap<u32, Word>,
    predecessors: FxHashMap<BlockId, Vec<BlockId>>,
    /// For each block, the id of the cursor once the block has moved it on.
    cursor_after: Vec<Word>,
    /// `None` if the cursor is kept in OpPhi.
    cursor_variable: Option<Word>,
}

impl ShaderWriter<'_> {
    fn constant(&mut self, value: u32) -> Word {
        *self.constants.entry(value).or_insert_with(|| self.builder.constant_bit32(self.globals.uint, value))
    }

    fn load(&mut self, pointer: Word) -> Result<Word, dr::Error> {
        self.builder.load(self.globals.uint, None, pointer, None, [])
    }

    fn element(&mut self, buffer: Word, index: Word) -> Result<Word, dr::Error> {
        let member = self.constant(0);
        self.builder.access_chain(self.globals.uint_in_buffer, None, buffer, [member, index])
    }

    fn block(&mut self, id: BlockId) -> Result<(), dr::Error> {
        self.builder.begin_block(Some(label(id)))?;
        let cursor = self.cursor_on_entering(id)?;
        self.record_visit(id, cursor)?;
        let steering = self.steering(id, cursor)?;
        // The first value leads to the default, which has no literal.
        let literals = self.plan.values[id.index()].iter().copied().skip(1);
        end_block(&mut self.builder, &self.plan.cfg[id], steering, literals)
    }

    fn cursor_on_entering(&mut self, id: BlockId) -> Result<Word, dr::Error> {
        match (self.cursor_variable, self.predecessors.get(&id)) {
            _ if id == BlockId::ENTRY => self.first_cursor(),
            (Some(variable), _) => self.load(variable),
            (None, Some(sources)) => {
                let pairs = sources.iter().map(|&source| (self.cursor_after[source.index()], label(source)));
                self.builder.phi(self.globals.uint, None, pairs)
            }
            (None, None) => Ok(self.constant(0)),
        }
    }

    fn first_cursor(&mut self) -> Result<Word, dr::Error> {
        if self.cursor_variable.is_some() {
            self.builder.variable(self.globals.uint_in_function, self.cursor_variable, StorageClass::Function, None);
        }
        let first = self.constant(0);
        let stride = self.constant(self.plan.stride);
        let pointer = self.builder.access_chain(self.globals.uint_in_input, None, self.globals.invocation, [first])?;
        let invocation = self.load(pointer)?;
        self.builder.i_mul(self.globals.uint, None, invocation, stride)
    }

    /// Writes the block's mark at the cursor, and moves the cursor on.
    fn record_visit(&mut self, id: BlockId, cursor: Word) -> Result<(), dr::Error> {
        let place = self.element(self.globals.output, cursor)?;
        let own_mark = self.constant(mark(id));
        self.builder.store(place, own_mark, None, [])?;
        let one = self.constant(1);
        let moved = self.builder.i_add(self.globals.uint, Some(self.cursor_after[id.index()]), cursor, one)?;
        self.cursor_variable.map_or(Ok(()), |variable| self.builder.store(variable, moved, None, []))
    }

    /// The condition or the selector of a block that has a choice.
    fn steering(&mut self, id: BlockId, cursor: Word) -> Result<Option<Word>, dr::Error> {
        let block = &self.plan.cfg[id];
        Ok(Some(match (&block.terminator, self.plan.fixed[id.index()]) {
            (Terminator::Exit(_) | Terminator::Branch(_), _) => return Ok(None),
            (Terminator::Conditional(_), Some(only)) => self.globals.truths[only],
            (Terminator::Switch(_), Some(only)) => self.constant(self.plan.values[id.index()][only]),
            (_, None) => {
                let place = self.element(self.globals.input, cursor)?;
                let read = self.load(place)?;
                let one = self.constant(1);
                if block.ends_in_switch() {
                    read
                } else {
                    self.builder.i_equal(self.globals.boolean, None, read, one)?
                }
            }
        }))
    }
}
