//! What skeletons and programs have in common: the module around one function, and how its blocks end.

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
    #[error("a program that runs is a compute shader, not a kernel; `--mode shader` would make it one")]
    KernelProgram,
    #[error("a program that runs has at most {limit} blocks and as many edges")]
    ProgramTooLarge { limit: usize },
    #[error("a program that runs cannot branch to its entry block")]
    EntryTargeted,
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

/// A module whose one function has not been begun. What is declared now gets an id below the labels.
pub struct ModuleFrame {
    pub builder: Builder,
    main: Word,
    void: Word,
    signature: Word,
    execution_model: ExecutionModel,
}

impl ModuleFrame {
    pub fn new(cfg: &Cfg, Setting { target, mode }: Setting, workgroup_size: u32) -> Result<ModuleFrame, EmitError> {
        let find = |test: fn(&Terminator) -> bool| cfg.ids().find(|&id| test(&cfg[id].terminator));
        if !target.supports(mode) {
            return Err(EmitError::Unsupported(target, mode));
        }
        if let Some(block) = cfg.ids().find(|&id| cfg[id].labels().len() > 1 + MAX_SWITCH_TARGETS) {
            return Err(EmitError::SwitchTooLong(block));
        }
        let discarding = find(|end| matches!(end, Terminator::Exit(Exit::Kill | Exit::Terminate)));
        let (capability, memory_model, execution_model) = match (mode, discarding) {
            (Mode::Kernel, Some(block)) => return Err(EmitError::FragmentExit(block)),
            (Mode::Kernel, None) => (Capability::Kernel, MemoryModel::OpenCL, ExecutionModel::Kernel),
            (_, Some(_)) => (Capability::Shader, MemoryModel::GLSL450, ExecutionModel::Fragment),
            (_, None) => (Capability::Shader, MemoryModel::GLSL450, ExecutionModel::GLCompute),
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
        match execution_model {
            ExecutionModel::Fragment => builder.execution_mode(main, ExecutionMode::OriginUpperLeft, []),
            ExecutionModel::GLCompute => builder.execution_mode(main, ExecutionMode::LocalSize, [workgroup_size, 1, 1]),
            _ => {}
        }
        if mode == Mode::MaximalReconvergence {
            builder.execution_mode(main, ExecutionMode::MaximallyReconvergesKHR, []);
            builder.extension("SPV_KHR_maximal_reconvergence");
        }
        if target.version().minor < 6 && find(|end| *end == Terminator::Exit(Exit::Terminate)).is_some() {
            builder.extension("SPV_KHR_terminate_invocation");
        }
        let void = builder.type_void();
        let signature = builder.type_function(void, []);
        Ok(ModuleFrame { builder, main, void, signature, execution_model })
    }

    /// Declares the entry point, and begins its function. Ids from here on come after the labels of `cfg`.
    pub fn begin_main(mut self, cfg: &Cfg, interface: &[Word]) -> Builder {
        self.builder.entry_point(self.execution_model, self.main, "main", interface);
        let mut module = self.builder.module();
        let header = module.header.as_mut().expect("the builder has made one");
        assert!(header.bound <= FIRST_LABEL_ID, "the declarations have run into the labels");
        header.bound = FIRST_LABEL_ID + cfg.block_count() as Word;
        let mut builder = Builder::new_from_module(module);
        builder.begin_function(self.void, Some(self.main), FunctionControl::NONE, self.signature).expect(IN_ORDER);
        builder
    }
}

/// Adds a block's merge instruction and terminator. `steering` is the condition or the selector, if it needs one.
pub fn end_block(
    builder: &mut Builder,
    block: &Block,
    steering: Option<Word>,
    literals: impl Iterator<Item = u32>,
) -> Result<(), dr::Error> {
    match block.merge {
        Merge::None => {}
        Merge::Selection { merge } => builder.selection_merge(label(merge), SelectionControl::NONE)?,
        Merge::Loop { merge, continue_target } => {
            builder.loop_merge(label(merge), label(continue_target), LoopControl::NONE, [])?;
        }
    }
    let steering = || steering.expect("a block with a choice is steered");
    match &block.terminator {
        Terminator::Exit(Exit::Return) => builder.ret(),
        Terminator::Exit(Exit::Kill) => builder.kill(),
        Terminator::Exit(Exit::Terminate) => builder.terminate_invocation(),
        Terminator::Exit(Exit::Unreachable) => builder.unreachable(),
        Terminator::Branch(target) => builder.branch(label(*target)),
        Terminator::Conditional([on_true, on_false]) => {
            builder.branch_conditional(steering(), label(*on_true), label(*on_false), [])
        }
        Terminator::Switch(labels) => {
            let targets = literals.map(Operand::LiteralBit32).zip(labels[1..].iter().copied().map(label));
            builder.switch(steering(), label(labels[0]), targets)
        }
    }
}
