//! From a stream of instructions, in either encoding, to the CFG of each function.

use std::ops::Range;

use itertools::Itertools;
use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, Merge, Mode, Terminator, Version};

/// Bytes of the input.
pub type Place = Range<usize>;

/// A SPIR-V id. The assembly reader numbers names as it meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ReadError {
    /// Bytes of the input.
    pub place: Range<usize>,
    pub message: String,
}

pub fn fail<T>(place: &Place, message: impl Into<String>) -> Result<T, ReadError> {
    Err(ReadError { place: place.clone(), message: message.into() })
}

#[derive(Clone, Debug)]
pub struct Module {
    /// `None` for assembly that does not say.
    pub version: Option<Version>,
    /// Those that have a body.
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub cfg: Cfg,
    pub mode: Mode,
    /// For each block.
    pub sites: Vec<BlockSite>,
    /// The switches that use a literal twice.
    pub repeated_literals: Vec<BlockId>,
}

/// What a block is called, and at which bytes of the input its parts are.
#[derive(Clone, Debug)]
pub struct BlockSite {
    /// Its id or its name, with the `%`.
    pub name: String,
    pub label: Range<usize>,
    /// Its merge instruction, if any, and its terminator.
    pub ending: Range<usize>,
}

/// What an instruction means for control flow. Operands of blocks hold ids in place of block numbers.
pub enum Instruction {
    Capability(Option<Capability>),
    MemoryModel {
        is_opencl: bool,
    },
    EntryPoint(Id),
    MaximallyReconverges(Id),
    Function(Id),
    Call(Id),
    FunctionEnd,
    Label(Id),
    Merge(Merge),
    Terminator {
        terminator: Terminator,
        repeats_literal: bool,
    },
    /// May stand anywhere in a function. Debug information is often an extended instruction.
    Debug,
    Parameter,
    /// Newer than the grammar that we have, with the operands that are known to be ids.
    Unknown(Vec<Id>),
    Other,
}

impl Instruction {
    pub fn ends(terminator: Terminator) -> Instruction {
        Instruction::Terminator { terminator, repeats_literal: false }
    }

    /// An instruction none of whose operands matter.
    pub fn without_ids(op: Op) -> Instruction {
        let exit = |exit| Instruction::ends(Terminator::Exit(exit));
        match op {
            Op::Return | Op::ReturnValue => exit(Exit::Return),
            Op::Kill => exit(Exit::Kill),
            Op::Unreachable => exit(Exit::Unreachable),
            Op::TerminateInvocation | Op::TerminateRayKHR | Op::IgnoreIntersectionKHR | Op::EmitMeshTasksEXT => {
                exit(Exit::Terminate)
            }
            Op::FunctionEnd => Instruction::FunctionEnd,
            Op::FunctionParameter => Instruction::Parameter,
            Op::Line | Op::NoLine | Op::ExtInst => Instruction::Debug,
            _ => Instruction::Other,
        }
    }

    pub fn switch<Literal: Eq + std::hash::Hash>(default: Id, pairs: Vec<(Literal, Id)>) -> Instruction {
        let labels = [default].into_iter().chain(pairs.iter().map(|pair| pair.1)).map(Id::unresolved).collect();
        let repeats_literal = pairs.iter().map(|pair| &pair.0).collect::<FxHashSet<_>>().len() < pairs.len();
        Instruction::Terminator { terminator: Terminator::Switch(labels), repeats_literal }
    }
}

impl Id {
    /// The id in an operand's place, until its function has been read to the end.
    pub fn unresolved(self) -> BlockId {
        BlockId(self.0)
    }
}

/// What only a reader knows.
pub trait Encoding {
    /// With the `%`.
    fn name(&self, id: Id) -> String;
}

struct OpenBlock {
    id: Id,
    label: Place,
    merge: Option<(Merge, Place)>,
    /// Its last instruction so far, if that is unknown.
    last_unknown: Option<Place>,
}

struct OpenFunction {
    id: Id,
    start: Place,
    blocks: Vec<Block>,
    places: Vec<(Id, Place, Place)>,
    repeated_literals: Vec<BlockId>,
    /// The ids that unknown instructions name.
    unexplained: Vec<(Id, Place)>,
    block: Option<OpenBlock>,
}

#[derive(Default)]
pub struct Lifter {
    declares_shader: bool,
    is_opencl: bool,
    reconverging: Vec<Id>,
    /// Entry points and callees, each where it is named.
    needed: Vec<(Id, Place)>,
    defined: FxHashSet<Id>,
    calls: FxHashMap<Id, Vec<Id>>,
    functions: Vec<(Id, Function)>,
    open: Option<OpenFunction>,
}

fn implies_shader(capability: Capability) -> bool {
    capability == Capability::Shader
        || Operand::Capability(capability).required_capabilities().into_iter().any(implies_shader)
}

impl Lifter {
    pub fn take(&mut self, instruction: Instruction, place: Place, encoding: &impl Encoding) -> Result<(), ReadError> {
        let Some(function) = &mut self.open else {
            match instruction {
                Instruction::Capability(capability) => self.declares_shader |= capability.is_some_and(implies_shader),
                Instruction::MemoryModel { is_opencl } => self.is_opencl = is_opencl,
                Instruction::MaximallyReconverges(entry_point) => self.reconverging.push(entry_point),
                Instruction::EntryPoint(id) => self.needed.push((id, place)),
                Instruction::Function(id) => {
                    self.defined.insert(id);
                    self.open = Some(OpenFunction {
                        id,
                        start: place,
                        blocks: vec![],
                        places: vec![],
                        repeated_literals: vec![],
                        unexplained: vec![],
                        block: None,
                    });
                }
                Instruction::Debug | Instruction::Unknown(_) | Instruction::Other => {}
                _ => return fail(&place, "this instruction belongs in a function, but stands outside of one"),
            }
            return Ok(());
        };
        match (instruction, &mut function.block) {
            (Instruction::Debug, _) => {}
            (Instruction::Function(_), _) => {
                return fail(
                    &place,
                    format!("function {} has no OpFunctionEnd before this one", encoding.name(function.id)),
                );
            }
            (Instruction::Label(id), _) => {
                function.expect_no_open_block(encoding)?;
                function.block = Some(OpenBlock { id, label: place, merge: None, last_unknown: None });
            }
            (Instruction::FunctionEnd, _) => {
                function.expect_no_open_block(encoding)?;
                let function = self.open.take().expect("a function is open");
                self.functions.extend(function.close(encoding)?);
            }
            (Instruction::Parameter, None) if function.blocks.is_empty() => {}
            (_, None) => return fail(&place, "this instruction is in no block: an OpLabel must come first"),
            (Instruction::Terminator { terminator, repeats_literal }, _) => {
                function.repeated_literals.extend(repeats_literal.then(|| BlockId::from_index(function.blocks.len())));
                function.end_block(terminator, place);
            }
            (_, Some(OpenBlock { merge: Some((_, merge_place)), .. })) => {
                return fail(merge_place, "this merge instruction is not directly before its block's terminator");
            }
            (Instruction::Merge(merge), Some(block)) => block.merge = Some((merge, place)),
            (Instruction::Unknown(ids), Some(block)) => {
                function.unexplained.extend(ids.into_iter().map(|id| (id, place.clone())));
                block.last_unknown = Some(place);
            }
            (other, Some(block)) => {
                if let Instruction::Call(callee) = other {
                    self.calls.entry(function.id).or_default().push(callee);
                    self.needed.push((callee, place.clone()));
                }
                block.last_unknown = None;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, version: Option<Version>, encoding: &impl Encoding) -> Result<Module, ReadError> {
        if let Some(function) = &self.open {
            return fail(&function.start, format!("the module ends inside function {}", encoding.name(function.id)));
        }
        if let Some((id, place)) = self.needed.iter().find(|(id, _)| !self.defined.contains(id)) {
            return fail(
                place,
                format!("the module lacks its entry point or callee {}; is it cut short?", encoding.name(*id)),
            );
        }
        let mut reconverging = FxHashSet::default();
        while let Some(function) = self.reconverging.pop() {
            if reconverging.insert(function) {
                self.reconverging.extend(self.calls.get(&function).into_iter().flatten());
            }
        }
        // Every memory model but OpenCL's needs Shader, which a capability unknown to us may imply.
        let is_shader = self.declares_shader || !self.is_opencl;
        let functions =
            self.functions.into_iter().map(|(id, function)| match (is_shader, reconverging.contains(&id)) {
                (false, _) => Function { mode: Mode::Kernel, ..function },
                (true, true) => Function { mode: Mode::MaximalReconvergence, ..function },
                (true, false) => function,
            });
        Ok(Module { version, functions: functions.collect() })
    }
}

impl OpenFunction {
    fn end_block(&mut self, terminator: Terminator, place: Place) {
        let OpenBlock { id, label, merge, .. } = self.block.take().expect("a block is open");
        let (merge, first) = merge.unwrap_or((Merge::None, place.clone()));
        self.blocks.push(Block { merge, terminator });
        self.places.push((id, label, first.start..place.end));
    }

    /// An unknown instruction at the end of a block is taken for a new way to end the invocation.
    fn expect_no_open_block(&mut self, encoding: &impl Encoding) -> Result<(), ReadError> {
        match &self.block {
            None => {}
            Some(OpenBlock { merge: None, last_unknown: Some(last), .. }) => {
                self.end_block(Terminator::Exit(Exit::Terminate), last.clone());
            }
            Some(block) => return fail(&block.label, format!("block {} has no terminator", encoding.name(block.id))),
        }
        Ok(())
    }

    fn close(mut self, encoding: &impl Encoding) -> Result<Option<(Id, Function)>, ReadError> {
        let name = encoding.name(self.id);
        let mut numbers = FxHashMap::with_capacity_and_hasher(self.places.len(), Default::default());
        for (index, (id, label, _)) in self.places.iter().enumerate() {
            if numbers.insert(*id, BlockId::from_index(index)).is_some() {
                return fail(label, format!("{} labels two blocks", encoding.name(*id)));
            }
        }
        if let Some((id, place)) = self.unexplained.iter().find(|(id, _)| numbers.contains_key(id)) {
            return fail(
                place,
                format!("this instruction is unknown, yet names the block {}; is it misspelled?", encoding.name(*id)),
            );
        }
        for (block, (_, _, ending)) in self.blocks.iter_mut().zip(&self.places) {
            for operand in block.successors_mut() {
                let id = Id(operand.0);
                let Some(&number) = numbers.get(&id) else {
                    return fail(
                        ending,
                        format!("{} is not the label of a block in function {name}", encoding.name(id)),
                    );
                };
                *operand = number;
            }
        }
        let sites = self
            .places
            .into_iter()
            .map(|(id, label, ending)| BlockSite { name: encoding.name(id), label, ending })
            .collect_vec();
        Ok(Cfg::new(self.blocks).map(|cfg| {
            (self.id, Function { name, cfg, mode: Mode::Shader, sites, repeated_literals: self.repeated_literals })
        }))
    }
}
