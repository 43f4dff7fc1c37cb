//! What skeletons and programs have in common: the module around the functions, and how their blocks end.

use rspirv::dr::{self, Builder, Operand};
use rspirv::spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Word};
use rspirv::spirv::{FunctionControl, LoopControl, SelectionControl};
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Merge, Mode, Setting, Target, Terminator};

/// Block `n` has the label `%(100 + n)`, so that a validator's message can be read against the CFG.
pub const FIRST_LABEL_ID: Word = 100;

/// An instruction has at most 65,535 words.
const MAX_SWITCH_TARGETS: usize = (u16::MAX as usize - 3) / 2;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EmitError {
    #[error("{} has no {} mode", .0.name(), .1.name())]
    Unsupported(Target, Mode),
    #[error("block {0} ends in `kill` or `terminate`, which only a fragment shader can do, not a kernel")]
    FragmentExit(BlockId),
    #[error("block {0} has more switch targets than the {MAX_SWITCH_TARGETS} that one instruction can hold")]
    SwitchTooLong(BlockId),
    #[error("a program that runs is a shader, not a kernel; `--mode shader` would make it one")]
    KernelProgram,
    #[error("a program that runs has at most {limit} blocks and as many edges")]
    ProgramTooLarge { limit: usize },
    #[error("a program that runs cannot branch to its entry block")]
    EntryTargeted,
    #[error("the variant `ballots` needs `--mode maximal-reconvergence`, and SPIR-V 1.3 or later")]
    BallotsWithoutMode,
    #[error("the paths of this program need buffers of over {limit} words; a plainer variant needs fewer")]
    RunTooLong { limit: usize },
    #[error("no module can be written of this: {0}")]
    NoData(String),
    #[error("Instruction${0} has an opcode, a type or operands that cannot be written; `--format cfg` can show it")]
    Unwritable(usize),
    #[error("no one behaviour can be expected of {0}")]
    NoBehaviour(String),
    #[error(
        "LLVM IR is written only of programs with the ingredients mixed, constant, phi, many, scattered, shuffled, carried and quiet"
    )]
    NotPortable,
}

impl EmitError {
    /// The same for all errors of one kind.
    pub fn kind(&self) -> &'static str {
        match self {
            EmitError::RunTooLong { .. } => "their paths are too long",
            EmitError::NoBehaviour(_) => "no one behaviour can be expected of them",
            EmitError::BallotsWithoutMode => "ballots need maximal reconvergence and SPIR-V 1.3",
            _ => "their CFG does not suit the setting",
        }
    }
}

/// The builder refuses only an instruction outside a block, or a block outside a function.
pub const IN_ORDER: &str = "blocks are begun and ended in order";

pub fn label(block: BlockId) -> Word {
    FIRST_LABEL_ID + block.0
}

/// Little-endian.
pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// With the size of a workgroup. In a kernel, that is not declared.
    Compute([u32; 3]),
    Fragment,
}

pub fn is_discard(terminator: &Terminator) -> bool {
    matches!(terminator, Terminator::Exit(Exit::Kill | Exit::Terminate))
}

/// A module whose functions have not been begun. What is declared now gets an id below the labels.
pub struct ModuleFrame {
    pub builder: Builder,
    pub main: Word,
    block_count: usize,
}

impl ModuleFrame {
    /// `cfgs` are those of all its functions.
    pub fn new(cfgs: &[&Cfg], Setting { target, mode }: Setting, stage: Stage) -> Result<ModuleFrame, EmitError> {
        let find = |test: fn(&Block) -> bool| cfgs.iter().find_map(|cfg| cfg.ids().find(|&id| test(&cfg[id])));
        if !target.supports(mode) {
            return Err(EmitError::Unsupported(target, mode));
        }
        if let Some(block) = find(|block| block.labels().len() > 1 + MAX_SWITCH_TARGETS) {
            return Err(EmitError::SwitchTooLong(block));
        }
        if let Some(block) = find(|block| is_discard(&block.terminator)).filter(|_| mode == Mode::Kernel) {
            return Err(EmitError::FragmentExit(block));
        }
        let (capability, memory_model, execution_model) = match (mode, stage) {
            (Mode::Kernel, _) => (Capability::Kernel, MemoryModel::OpenCL, ExecutionModel::Kernel),
            (_, Stage::Fragment) => (Capability::Shader, MemoryModel::GLSL450, ExecutionModel::Fragment),
            (_, Stage::Compute(_)) => (Capability::Shader, MemoryModel::GLSL450, ExecutionModel::GLCompute),
        };

        let mut builder = Builder::new();
        let main = builder.id();
        builder.set_version(1, target.version().minor);
        builder.capability(capability);
        // OpenCL alone insists on physical addresses.
        if target.default_mode() == Mode::Kernel {
            builder.capability(Capability::Addresses);
            builder.memory_model(AddressingModel::Physical32, memory_model);
        } else {
            builder.memory_model(AddressingModel::Logical, memory_model);
        }
        builder.entry_point(execution_model, main, "main", []);
        match stage {
            _ if mode == Mode::Kernel => {}
            Stage::Fragment => builder.execution_mode(main, ExecutionMode::OriginUpperLeft, []),
            Stage::Compute(size) => builder.execution_mode(main, ExecutionMode::LocalSize, size),
        }
        if mode == Mode::MaximalReconvergence {
            builder.execution_mode(main, ExecutionMode::MaximallyReconvergesKHR, []);
            builder.extension("SPV_KHR_maximal_reconvergence");
        }
        if target.version().minor < 6 && find(|block| block.terminator == Terminator::Exit(Exit::Terminate)).is_some() {
            builder.extension("SPV_KHR_terminate_invocation");
        }
        let void = builder.type_void();
        builder.type_function(void, []);
        Ok(ModuleFrame { builder, main, block_count: cfgs.iter().map(|cfg| cfg.block_count()).sum() })
    }

    /// A builder whose ids come after the labels of all blocks.
    pub fn into_builder(self) -> Builder {
        let mut module = self.builder.module();
        let header = module.header.as_mut().expect("the builder has made one");
        assert!(header.bound <= FIRST_LABEL_ID, "the declarations have run into the labels");
        header.bound = FIRST_LABEL_ID + self.block_count as Word;
        Builder::new_from_module(module)
    }
}

/// The operands of a block's last instructions that its CFG does not give.
pub struct Ending {
    /// What is added to the number of each block that it names.
    pub first_site: u32,
    /// The condition or the selector, if it needs one.
    pub steering: Option<Word>,
    pub literals: Vec<Operand>,
    pub selection_control: SelectionControl,
    pub loop_control: LoopControl,
    /// What a return gives, if anything.
    pub returned: Option<Word>,
}

impl Ending {
    /// For a block of the only function, with no controls, and with literals from 0.
    pub fn plain(block: &Block, steering: Option<Word>) -> Ending {
        let literal_count = if block.ends_in_switch() { block.labels().len() as u32 - 1 } else { 0 };
        Ending {
            first_site: 0,
            steering,
            literals: (0..literal_count).map(Operand::LiteralBit32).collect(),
            selection_control: SelectionControl::NONE,
            loop_control: LoopControl::NONE,
            returned: None,
        }
    }
}

/// Adds a block's merge instruction and terminator.
pub fn end_block(builder: &mut Builder, block: &Block, ending: Ending) -> Result<(), dr::Error> {
    let label = |block: BlockId| label(BlockId(ending.first_site + block.0));
    match block.merge {
        Merge::None => {}
        Merge::Selection { merge } => builder.selection_merge(label(merge), ending.selection_control)?,
        Merge::Loop { merge, continue_target } => {
            builder.loop_merge(label(merge), label(continue_target), ending.loop_control, [])?;
        }
    }
    let steering = || ending.steering.expect("a block with a choice is steered");
    match &block.terminator {
        Terminator::Exit(Exit::Return) => match ending.returned {
            Some(value) => builder.ret_value(value),
            None => builder.ret(),
        },
        Terminator::Exit(Exit::Kill) => builder.kill(),
        Terminator::Exit(Exit::Terminate) => builder.terminate_invocation(),
        Terminator::Exit(Exit::Unreachable) => builder.unreachable(),
        Terminator::Branch(target) => builder.branch(label(*target)),
        Terminator::Conditional([on_true, on_false]) => {
            builder.branch_conditional(steering(), label(*on_true), label(*on_false), [])
        }
        Terminator::Switch(labels) => {
            let targets = ending.literals.into_iter().zip(labels[1..].iter().copied().map(label));
            builder.switch(steering(), label(labels[0]), targets)
        }
    }
}

/// Begins a function that takes and returns nothing.
pub fn begin_main(builder: &mut Builder, main: Word) {
    let void = builder.type_void();
    let signature = builder.type_function(void, []);
    builder.begin_function(void, Some(main), FunctionControl::NONE, signature).expect(IN_ORDER);
}
