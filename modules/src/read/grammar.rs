//! What the SPIR-V grammar says about opcodes and their operands.

use std::sync::LazyLock;

use bitflags::Flags;
use rspirv::dr::Operand;
use rspirv::grammar::{self, GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE};
use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::{Capability, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::listing::Id;

/// OpAbortKHR ends a block, and is newer than the grammar of rspirv.
const ABORT: u32 = 5121;

macro_rules! aliases {
    ($($name:ident,)*) => { &[$((stringify!($name), Op::$name)),*] };
}

/// The second names of opcodes, which rspirv's table of instructions leaves out.
#[rustfmt::skip]
const ALIASES: &[(&str, Op)] = aliases![
    ArbitraryFloatAddINTEL, ArbitraryFloatCastFromIntINTEL, ArbitraryFloatCastINTEL, ArbitraryFloatCastToIntINTEL,
    ArbitraryFloatCbrtINTEL, ArbitraryFloatDivINTEL, ArbitraryFloatEQINTEL, ArbitraryFloatGEINTEL,
    ArbitraryFloatGTINTEL, ArbitraryFloatHypotINTEL, ArbitraryFloatLEINTEL, ArbitraryFloatLTINTEL,
    ArbitraryFloatMulINTEL, ArbitraryFloatRSqrtINTEL, ArbitraryFloatRecipINTEL, ArbitraryFloatSinCosPiINTEL,
    ArbitraryFloatSqrtINTEL, ArbitraryFloatSubINTEL, CrossWorkgroupCastToPtrINTEL, DecorateStringGOOGLE,
    DemoteToHelperInvocationEXT, FPGARegINTEL, FixedCosINTEL, FixedCosPiINTEL, FixedExpINTEL, FixedLogINTEL,
    FixedRecipINTEL, FixedRsqrtINTEL, FixedSinCosINTEL, FixedSinCosPiINTEL, FixedSinINTEL, FixedSinPiINTEL,
    FixedSqrtINTEL, GroupNonUniformPartitionNV, MemberDecorateStringGOOGLE, PtrCastToCrossWorkgroupINTEL,
    RayQueryGetClusterIdNV, ReadPipeBlockingINTEL, ReportIntersectionNV, SDotAccSatKHR, SDotKHR, SUDotAccSatKHR,
    SUDotKHR, TaskSequenceAsyncINTEL, TaskSequenceCreateINTEL, TaskSequenceGetINTEL, TaskSequenceReleaseINTEL,
    TypeAccelerationStructureNV, TypeCooperativeVectorNV, TypeTaskSequenceINTEL, UDotAccSatKHR, UDotKHR,
    WritePipeBlockingINTEL,
];

type Entry = &'static grammar::Instruction<'static>;

static BY_NUMBER: LazyLock<FxHashMap<Op, Entry>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode, entry)).collect());

static BY_NAME: LazyLock<FxHashMap<&str, Op>> = LazyLock::new(|| {
    let names = INSTRUCTION_TABLE.iter().map(|entry| (entry.opname, entry.opcode));
    names.chain(ALIASES.iter().copied()).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Known(Op),
    Abort,
    /// A number that the grammar lacks. Nothing is known of its operands.
    UnknownNumber(u32),
    /// A name that the grammar lacks. Its operands are the ids that the text gives it.
    UnknownName,
}

impl Opcode {
    /// From the first word of an instruction.
    pub fn of_word(word: u32) -> Opcode {
        match word & 0xffff {
            ABORT => Opcode::Abort,
            number => Op::from_u32(number).map_or(Opcode::UnknownNumber(number), Opcode::Known),
        }
    }

    /// From a name without its `Op`.
    pub fn of_name(name: &str) -> Opcode {
        match BY_NAME.get(name) {
            Some(&op) => Opcode::Known(op),
            None if name == "AbortKHR" => Opcode::Abort,
            None => Opcode::UnknownName,
        }
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Opcode::UnknownNumber(_) | Opcode::UnknownName)
    }
}

/// Whether a word would be an opcode if its letter case were right.
pub fn is_miscased_opcode(word: &str) -> bool {
    let Some((prefix, name)) = word.split_at_checked(2) else { return false };
    prefix.eq_ignore_ascii_case("op") && BY_NAME.keys().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn operands_of(op: Op) -> &'static [LogicalOperand] {
    BY_NUMBER.get(&op).map_or(&[], |entry| entry.operands)
}

/// Which operand is the result id. It is the second if the instruction has a result type.
pub fn result_position(op: Op) -> Option<usize> {
    operands_of(op).iter().take(2).position(|operand| operand.kind == OperandKind::IdResult)
}

pub fn implies_shader(capability: Capability) -> bool {
    capability == Capability::Shader
        || Operand::Capability(capability).required_capabilities().into_iter().any(implies_shader)
}

/// Whether an instruction can have a further operand after those that are `written`, which leave out
/// its result. `None` if that depends on a name that the grammar lacks.
pub fn takes_more(op: Op, written: &[&str]) -> Option<bool> {
    let is_written = |operand: &&LogicalOperand| operand.kind != OperandKind::IdResult;
    let mut expected: Vec<_> = operands_of(op).iter().filter(is_written).rev().cloned().collect();
    for word in written {
        let Some(operand) = expected.pop() else { return Some(false) };
        if operand.quantifier == OperandQuantifier::ZeroOrMore {
            return Some(true);
        }
        if operand.kind == OperandKind::LiteralExtInstInteger && word.parse::<u32>().is_err() {
            let entry = GLSL_STD_450_INSTRUCTION_TABLE.iter().find(|entry| entry.opname == *word)?;
            expected = entry.operands.iter().rev().cloned().collect();
        }
        expected.extend(parameters(operand.kind, word)?.into_iter().rev());
    }
    Some(!expected.is_empty())
}

/// The further operands that an enumerant or a mask brings with it.
fn parameters(kind: OperandKind, word: &str) -> Option<Vec<LogicalOperand>> {
    let operand = match kind {
        OperandKind::Decoration => Operand::Decoration(word.parse().ok()?),
        OperandKind::ExecutionMode => Operand::ExecutionMode(word.parse().ok()?),
        OperandKind::ImageOperands => Operand::ImageOperands(mask(word)?),
        OperandKind::LoopControl => Operand::LoopControl(mask(word)?),
        OperandKind::MemoryAccess => Operand::MemoryAccess(mask(word)?),
        OperandKind::LiteralSpecConstantOpInteger | OperandKind::TensorAddressingOperands => return None,
        _ => return Some(Vec::new()),
    };
    Some(operand.additional_operands())
}

/// A mask such as `Volatile|MakePointerVisible`. rspirv spells the latter `MAKE_POINTER_VISIBLE`.
fn mask<Mask: Flags + Copy>(word: &str) -> Option<Mask> {
    word.split('|').try_fold(Mask::empty(), |mask, name| {
        let flag = Mask::FLAGS.iter().find(|flag| flag.name().replace('_', "").eq_ignore_ascii_case(name))?;
        Some(mask.union(*flag.value()))
    })
}

/// The ids that an instruction uses, as far as the grammar tells them from literals without knowing types.
/// `takes_only_ids` says that of an extended instruction set.
pub fn id_operands(op: Op, words: &[u32], takes_only_ids: impl Fn(Id) -> bool) -> SmallVec<Id, 4> {
    use OperandKind::*;
    let mut ids = SmallVec::new();
    let mut words = words.iter().map(|&word| Id(word));
    for operand in operands_of(op) {
        match (operand.kind, operand.quantifier) {
            (IdRef, OperandQuantifier::ZeroOrMore) => ids.extend(&mut words),
            (IdRef | IdScope | IdMemorySemantics, _) => ids.extend(words.next()),
            (ImageOperands, _) => ids.extend(words.by_ref().skip(1)),
            (LiteralExtInstInteger, _) if ids.first().is_some_and(|&set| takes_only_ids(set)) => _ = words.next(),
            (IdResultType | IdResult | LiteralInteger | GroupOperation | StorageClass, OperandQuantifier::One) => {
                words.next();
            }
            _ => break,
        }
    }
    ids
}
