//! The smallest module around a CFG.

use rspirv::binary::{Assemble, Disassemble};
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{self, AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op, Word};
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Merge, Mode, Target, Terminator};

/// Block `n` has the label `%(100 + n)`, so that a validator's message can be read against the CFG.
pub const FIRST_LABEL_ID: Word = 100;

const MAIN: Word = 1;
const VOID: Word = 2;
const MAIN_TYPE: Word = 3;
pub(crate) const BOOL: Word = 4;
const CONDITION: Word = 5;
pub(crate) const UINT: Word = 6;
const SELECTOR: Word = 7;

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
    #[error("a program that runs is a compute shader, not a kernel")]
    KernelProgram,
    #[error("a program that runs has at most {} blocks and as many edges", crate::flesh::MAX_EDGES)]
    ProgramTooLarge,
    #[error("a program that runs cannot branch to its entry block")]
    EntryTargeted,
}

/// A module with one function, which is valid in all but its control flow.
pub struct Skeleton(dr::Module);

pub(crate) fn plain(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

pub(crate) fn label(block: BlockId) -> Instruction {
    Instruction::new(Op::Label, None, Some(FIRST_LABEL_ID + block.0), vec![])
}

/// A module for this CFG, with an entry point that has no blocks yet.
pub(crate) fn frame(cfg: &Cfg, target: Target, mode: Mode, workgroup_size: u32) -> Result<dr::Module, EmitError> {
    let find =
        |test: &dyn Fn(&Terminator) -> bool| cfg.iter().find(|(_, block)| test(&block.terminator)).map(|(id, _)| id);
    let discards = find(&|end| matches!(end, Terminator::Exit(Exit::Kill | Exit::Terminate)));
    if !target.supports(mode) {
        return Err(EmitError::Unsupported(target, mode));
    }
    if let Some(block) = find(&|end| matches!(end, Terminator::Switch(labels) if labels.len() > 1 + MAX_SWITCH_TARGETS))
    {
        return Err(EmitError::SwitchTooLong(block));
    }
    let mut module = dr::Module::new();
    let mut header = dr::ModuleHeader::new(FIRST_LABEL_ID + cfg.block_count() as Word);
    header.set_version(1, target.version().minor);
    module.header = Some(header);

    // OpenCL alone insists on physical addresses.
    let physical = target.default_mode() == Mode::Kernel;
    let (capability, memory, execution) = match (mode, discards) {
        (Mode::Kernel, Some(block)) => return Err(EmitError::FragmentExit(block)),
        (Mode::Kernel, None) => (Capability::Kernel, MemoryModel::OpenCL, ExecutionModel::Kernel),
        (_, Some(_)) => (Capability::Shader, MemoryModel::GLSL450, ExecutionModel::Fragment),
        (_, None) => (Capability::Shader, MemoryModel::GLSL450, ExecutionModel::GLCompute),
    };
    let capabilities = [capability].into_iter().chain(physical.then_some(Capability::Addresses));
    module.capabilities = capabilities.map(|capability| plain(Op::Capability, vec![capability.into()])).collect();
    let addressing = if physical { AddressingModel::Physical32 } else { AddressingModel::Logical };
    module.memory_model = Some(plain(Op::MemoryModel, vec![addressing.into(), memory.into()]));
    module.entry_points.push(plain(Op::EntryPoint, vec![execution.into(), Operand::IdRef(MAIN), "main".into()]));

    let mut execution_mode = |mode: ExecutionMode, literals: &[u32]| {
        let operands =
            [Operand::IdRef(MAIN), mode.into()].into_iter().chain(literals.iter().map(|&literal| literal.into()));
        module.execution_modes.push(plain(Op::ExecutionMode, operands.collect()));
    };
    match execution {
        ExecutionModel::Fragment => execution_mode(ExecutionMode::OriginUpperLeft, &[]),
        ExecutionModel::GLCompute => execution_mode(ExecutionMode::LocalSize, &[workgroup_size, 1, 1]),
        _ => {}
    }
    if mode == Mode::MaximalReconvergence {
        execution_mode(ExecutionMode::MaximallyReconvergesKHR, &[]);
        module.extensions.push(plain(Op::Extension, vec!["SPV_KHR_maximal_reconvergence".into()]));
    }
    if target.version().minor < 6 && find(&|end| *end == Terminator::Exit(Exit::Terminate)).is_some() {
        module.extensions.push(plain(Op::Extension, vec!["SPV_KHR_terminate_invocation".into()]));
    }

    module.types_global_values = vec![
        Instruction::new(Op::TypeVoid, None, Some(VOID), vec![]),
        Instruction::new(Op::TypeFunction, None, Some(MAIN_TYPE), vec![Operand::IdRef(VOID)]),
    ];
    let signature = vec![spirv::FunctionControl::NONE.into(), Operand::IdRef(MAIN_TYPE)];
    module.functions.push(dr::Function {
        def: Some(Instruction::new(Op::Function, Some(VOID), Some(MAIN), signature)),
        end: Some(plain(Op::FunctionEnd, vec![])),
        parameters: Vec::new(),
        blocks: Vec::new(),
    });
    Ok(module)
}

/// Little-endian.
pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Skeleton {
    pub fn new(cfg: &Cfg, target: Target, mode: Mode) -> Result<Skeleton, EmitError> {
        let mut module = frame(cfg, target, mode, 1)?;
        let mut declare = |op, of_type, id, operands| {
            module.types_global_values.push(Instruction::new(op, of_type, Some(id), operands))
        };
        if cfg.blocks().iter().any(|block| matches!(block.terminator, Terminator::Conditional(_))) {
            declare(Op::TypeBool, None, BOOL, vec![]);
            declare(Op::ConstantTrue, Some(BOOL), CONDITION, vec![]);
        }
        if cfg.blocks().iter().any(Block::ends_in_switch) {
            declare(Op::TypeInt, None, UINT, vec![32u32.into(), 0u32.into()]);
            declare(Op::Constant, Some(UINT), SELECTOR, vec![0u32.into()]);
        }
        let blocks = cfg.iter().map(|(id, block)| {
            let steering = if block.ends_in_switch() { SELECTOR } else { CONDITION };
            dr::Block { label: Some(label(id)), instructions: ending(block, steering, 0..).collect() }
        });
        module.functions[0].blocks = blocks.collect();
        Ok(Skeleton(module))
    }

    pub fn words(&self) -> Vec<u32> {
        self.0.assemble()
    }

    pub fn bytes(&self) -> Vec<u8> {
        bytes_of(&self.words())
    }

    pub fn assembly(&self) -> String {
        self.0.disassemble() + "\n"
    }
}

/// A block's merge and terminator. `steering` is the condition or the selector, if it needs one.
pub(crate) fn ending(
    block: &Block,
    steering: Word,
    literals: impl Iterator<Item = u32>,
) -> impl Iterator<Item = Instruction> {
    let label = |block: BlockId| Operand::IdRef(FIRST_LABEL_ID + block.0);
    let merge = match block.merge {
        Merge::None => None,
        Merge::Selection { merge } => {
            Some(plain(Op::SelectionMerge, vec![label(merge), spirv::SelectionControl::NONE.into()]))
        }
        Merge::Loop { merge, continue_target } => {
            Some(plain(Op::LoopMerge, vec![label(merge), label(continue_target), spirv::LoopControl::NONE.into()]))
        }
    };
    let terminator = match &block.terminator {
        Terminator::Exit(Exit::Return) => plain(Op::Return, vec![]),
        Terminator::Exit(Exit::Kill) => plain(Op::Kill, vec![]),
        Terminator::Exit(Exit::Terminate) => plain(Op::TerminateInvocation, vec![]),
        Terminator::Exit(Exit::Unreachable) => plain(Op::Unreachable, vec![]),
        Terminator::Branch(target) => plain(Op::Branch, vec![label(*target)]),
        Terminator::Conditional([on_true, on_false]) => {
            plain(Op::BranchConditional, vec![Operand::IdRef(steering), label(*on_true), label(*on_false)])
        }
        Terminator::Switch(labels) => {
            let pairs = labels[1..].iter().zip(literals).flat_map(|(&target, literal)| [literal.into(), label(target)]);
            plain(Op::Switch, [Operand::IdRef(steering), label(labels[0])].into_iter().chain(pairs).collect())
        }
    };
    merge.into_iter().chain([terminator])
}
