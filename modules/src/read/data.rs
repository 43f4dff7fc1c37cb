//! From the instructions of a module to what the rules on data see of it.

use enumset::EnumSet;
use itertools::Itertools;
use rspirv::dr::Operand;
use rspirv::grammar::{OperandKind, OperandQuantifier};
use rspirv::spirv::{Capability, Decoration, FPRoundingMode, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::BlockSite;
use super::grammar::{self, Opcode};
use super::lift::{DEBUG_SETS, MAX_QUOTED};
use super::listing::{Id, Instruction, Listing, string};
use crate::data::{CAPABILITIES, DataInstruction, DataModule, Scalar, Shape, Trait};

/// The grammar leaves the opcodes from here on to extensions.
const FIRST_EXTENSION_OPCODE: u32 = 4096;
/// These allow 16-bit types with no capability.
const SMALL_TYPE_EXTENSIONS: [&str; 3] =
    ["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_int16", "SPV_AMD_gpu_shader_half_float_fetch"];

pub struct LiftedData {
    pub module: DataModule,
    /// One for each instruction.
    pub sites: Vec<BlockSite>,
    /// The first few things that the rules do not judge.
    pub unjudged: Vec<String>,
}

/// Of a pointer, the shape and the scalars are those of what it points to.
#[derive(Clone, Copy, Default)]
struct TypeFacts {
    shape: Option<Shape>,
    scalars: EnumSet<Scalar>,
    storage: Option<StorageClass>,
    traits: EnumSet<Trait>,
}

#[derive(Default)]
struct Lifter<'a> {
    capabilities: Vec<Capability>,
    /// What gives small types abilities that the vocabulary does not know.
    widening: Option<&'a Instruction>,
    /// The decorations and pointer types with a name that the grammar lacks.
    unknown: Vec<&'a Instruction>,
    unsemantic_sets: FxHashSet<Id>,
    rounding: FxHashMap<Id, FPRoundingMode>,
    blocks: FxHashSet<Id>,
    types: FxHashMap<Id, TypeFacts>,
    places: FxHashMap<Id, usize>,
    /// Each instruction that makes a value or may use one, with its result.
    kept: Vec<(&'a Instruction, Option<Id>, TypeFacts)>,
    is_in_function: bool,
}

pub fn lift_data(listing: &Listing) -> LiftedData {
    let mut lifter = Lifter::default();
    listing.instructions.iter().for_each(|instruction| lifter.note(instruction, listing.operands(instruction)));
    let instructions = lifter.kept.iter().map(|kept| lifter.describe(kept, listing.operands(kept.0))).collect_vec();
    let site = |&(instruction, result, _): &(&Instruction, Option<Id>, _)| BlockSite {
        name: result.map_or_else(|| listing.quote(instruction), |id| listing.name(id)),
        label: instruction.place.clone(),
        ending: instruction.place.clone(),
    };
    let foreign = lifter.kept.iter().zip(&instructions).filter(|(_, own)| own.traits.contains(Trait::Foreign));
    let unjudged = lifter.widening.iter().chain(&lifter.unknown).copied().chain(foreign.map(|(kept, _)| kept.0));
    LiftedData {
        sites: lifter.kept.iter().map(site).collect(),
        unjudged: unjudged.take(MAX_QUOTED).map(|instruction| listing.quote(instruction)).collect(),
        module: DataModule { capabilities: lifter.capabilities, instructions },
    }
}

fn is_of_extension(opcode: Opcode) -> bool {
    !matches!(opcode, Opcode::Known(op) if (op as u32) < FIRST_EXTENSION_OPCODE && op != Op::SpecConstantOp)
}

fn has_unknown_name(op: Op, operands: &[u32]) -> bool {
    match (op, operands) {
        (Op::TypePointer, &[_, class, ..]) => StorageClass::from_u32(class).is_none(),
        (Op::Decorate, &[_, decoration, ref rest @ ..]) => match Decoration::from_u32(decoration) {
            Some(Decoration::FPRoundingMode) => !matches!(*rest, [mode] if FPRoundingMode::from_u32(mode).is_some()),
            known => known.is_none(),
        },
        _ => false,
    }
}

/// Whether its first operand is the pointer or the image that it works on.
fn has_target(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Load | Store | CopyMemory | CopyMemorySized | AccessChain | InBoundsAccessChain | ArrayLength | ImageWrite
    ) || (AtomicLoad as u32..=AtomicXor as u32).contains(&(op as u32))
}

/// The ids of the values that an instruction takes, up to any operand of unknown length.
fn value_operands(op: Op, words: &[u32]) -> Vec<Id> {
    use OperandKind::*;
    let mut ids = Vec::new();
    for (place, operand) in grammar::operands_of(op).iter().enumerate().take(words.len()) {
        let own =
            if operand.quantifier == OperandQuantifier::ZeroOrMore { &words[place..] } else { &words[place..=place] };
        match operand.kind {
            IdRef | PairIdRefIdRef => ids.extend(own.iter().copied().map(Id)),
            LiteralString | MemoryAccess | ImageOperands | LoopControl => break,
            _ => {}
        }
    }
    ids
}

impl<'a> Lifter<'a> {
    fn note(&mut self, instruction: &'a Instruction, operands: &[u32]) {
        let Opcode::Known(op) = instruction.opcode else {
            return self.kept.extend(self.is_in_function.then(|| (instruction, None, TypeFacts::default())));
        };
        self.unknown.extend(has_unknown_name(op, operands).then_some(instruction));
        match (op, operands, grammar::result_position(op)) {
            (Op::Capability, &[number], _) => self.note_capability(Capability::from_u32(number), instruction),
            (Op::Extension, name, _) if SMALL_TYPE_EXTENSIONS.contains(&&*string(name)) => {
                self.widening = Some(instruction)
            }
            (Op::ExtInstImport, [set, name @ ..], _) => {
                let name = string(name);
                let is_unsemantic = DEBUG_SETS.iter().chain(&["NonSemantic."]).any(|start| name.starts_with(start));
                self.unsemantic_sets.extend(is_unsemantic.then_some(Id(*set)));
            }
            (Op::Decorate, [id, decoration, rest @ ..], _) => match (Decoration::from_u32(*decoration), rest) {
                (Some(Decoration::Block), _) => _ = self.blocks.insert(Id(*id)),
                (Some(Decoration::FPRoundingMode), &[mode]) => {
                    self.rounding.extend(FPRoundingMode::from_u32(mode).map(|mode| (Id(*id), mode)))
                }
                _ => {}
            },
            (Op::GroupDecorate, [group, members @ ..], _) => {
                for &member in members {
                    self.blocks.extend(self.blocks.contains(&Id(*group)).then_some(Id(member)));
                    self.rounding.extend(self.rounding.get(&Id(*group)).map(|&mode| (Id(member), mode)));
                }
            }
            (Op::Function | Op::FunctionEnd, ..) => self.is_in_function = op == Op::Function,
            (Op::ExtInst, [_, _, set, ..], _) if self.unsemantic_sets.contains(&Id(*set)) => {}
            (_, [result, rest @ ..], Some(0)) => {
                _ = self.types.insert(Id(*result), self.type_facts(op, Id(*result), rest))
            }
            (_, &[of_type, result, ..], Some(_)) => {
                self.places.insert(Id(result), self.kept.len());
                self.kept.push((instruction, Some(Id(result)), self.facts_of(of_type)));
            }
            _ if self.is_in_function && value_operands(op, operands).iter().any(|id| self.places.contains_key(id)) => {
                self.kept.push((instruction, None, TypeFacts::default()));
            }
            _ => {}
        }
    }

    fn note_capability(&mut self, capability: Option<Capability>, instruction: &'a Instruction) {
        let is_in_vocabulary = |own: Capability| CAPABILITIES.iter().any(|&(known, _)| known == own);
        let may_widen = |own: Capability| {
            !is_in_vocabulary(own) && ["8", "16"].iter().any(|width| format!("{own:?}").contains(width))
        };
        if capability.is_none_or(may_widen) {
            self.widening = Some(instruction);
        }
        self.capabilities.extend(capability.filter(|&own| is_in_vocabulary(own)));
        for implied in capability.into_iter().flat_map(|own| Operand::Capability(own).required_capabilities()) {
            self.note_capability(Some(implied), instruction);
        }
    }

    /// A type that has not been met is one that the grammar lacks, or a pointer that is declared ahead.
    fn facts_of(&self, of_type: u32) -> TypeFacts {
        self.types.get(&Id(of_type)).copied().unwrap_or_default()
    }

    fn type_facts(&self, op: Op, id: Id, operands: &[u32]) -> TypeFacts {
        let scalar = |is_float: bool, width: u32| {
            let scalars =
                EnumSet::<Scalar>::all().iter().filter(|own| own.is_float() == is_float && own.width() == width);
            TypeFacts { shape: Some(Shape::Scalar), scalars: scalars.collect(), ..TypeFacts::default() }
        };
        // What a pointer points to is no part of what holds the pointer.
        let held = |of_type: &u32| {
            Some(self.facts_of(*of_type)).filter(|own| !own.traits.contains(Trait::Pointer)).unwrap_or_default()
        };
        let foreign = TypeFacts { traits: Trait::Foreign.into(), ..TypeFacts::default() };
        match (op, operands) {
            (Op::TypeInt, &[width, _]) => scalar(false, width),
            (Op::TypeFloat, &[width]) => scalar(true, width),
            (Op::TypeFloat, _) => foreign,
            (Op::TypeVector, [part, ..]) => TypeFacts { shape: Some(Shape::Vector), ..held(part) },
            (Op::TypeMatrix, [part, ..]) => TypeFacts { shape: Some(Shape::Matrix), ..held(part) },
            (Op::TypeArray | Op::TypeRuntimeArray, [part, ..]) => {
                TypeFacts { shape: Some(Shape::Aggregate), ..held(part) }
            }
            (Op::TypeStruct, members) => {
                let mut facts = TypeFacts { shape: Some(Shape::Aggregate), ..TypeFacts::default() };
                for member in members.iter().map(held) {
                    facts.scalars |= member.scalars;
                    facts.traits |= member.traits & Trait::Foreign;
                }
                facts.traits.extend(self.blocks.contains(&id).then_some(Trait::BlockVariable));
                facts
            }
            (Op::TypeImage, _) => TypeFacts { shape: Some(Shape::Image), ..TypeFacts::default() },
            (Op::TypePointer, [class, pointee]) => {
                let pointee = held(pointee);
                TypeFacts {
                    storage: StorageClass::from_u32(*class),
                    traits: pointee.traits | Trait::Pointer,
                    ..pointee
                }
            }
            _ if is_of_extension(Opcode::Known(op)) => foreign,
            _ => TypeFacts::default(),
        }
    }

    fn describe(
        &self,
        &(instruction, result, facts): &(&Instruction, Option<Id>, TypeFacts),
        words: &[u32],
    ) -> DataInstruction {
        let opcode = if let Opcode::Known(op) = instruction.opcode { Some(op) } else { None };
        let ids = opcode.map(|op| value_operands(op, words)).unwrap_or_default();
        let mut operands = ids.iter().map(|id| self.places.get(id).copied());
        let target = if opcode.is_some_and(has_target) { operands.next().flatten() } else { None };
        let inputs = operands.flatten().collect_vec();

        let is_foreign = |own: TypeFacts| {
            own.traits.contains(Trait::Foreign)
                || self.widening.is_some() && own.scalars.iter().any(|scalar| scalar.width() < 32)
        };
        let mut involved = target.iter().chain(&inputs).map(|&place| self.kept[place].2).chain([facts]);
        let mut traits = facts.traits;
        traits.extend((is_of_extension(instruction.opcode) || involved.any(is_foreign)).then_some(Trait::Foreign));
        if opcode != Some(Op::Variable) {
            traits.remove(Trait::BlockVariable);
        }
        let TypeFacts { shape, scalars, storage, .. } = facts;
        let rounding = result.and_then(|id| self.rounding.get(&id).copied());
        DataInstruction { opcode, shape, scalars, storage, target, inputs, rounding, traits }
    }
}
