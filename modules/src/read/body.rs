//! From the instructions of one function to its CFG.

use std::ops::Range;

use itertools::Itertools;
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_bmc_model::{Block, BlockId, Cfg, Exit, FormFault, FormRule, Merge, Terminator};

use super::grammar::Opcode;
use super::listing::{Id, Instruction, Listing, ReadError, fail};
use super::positions::{Positions, SourcePosition};
use super::values::ValueReader;
use super::widths::IntegerWidths;

/// What a block is called, and at which bytes of the input its parts are.
#[derive(Clone, Debug)]
pub struct BlockSite {
    /// Its id or its name, with the `%`.
    pub name: String,
    pub label: Range<usize>,
    /// From its first merge instruction, if it has one, to the end of its terminator.
    pub ending: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// A block with several merge instructions has the last of them here.
    pub cfg: Cfg,
    /// For each block.
    pub sites: Vec<BlockSite>,
    pub faults: Vec<FormFault>,
    /// For each block, where the shader's source has its end.
    pub positions: Vec<Option<SourcePosition>>,
}

/// What is known about the whole module before any function is read.
pub struct ModuleFacts<'a> {
    pub listing: &'a Listing<'a>,
    pub widths: &'a IntegerWidths,
    /// The imported instruction sets that hold debug information.
    pub debug_sets: &'a FxHashSet<Id>,
    pub glsl_sets: &'a FxHashSet<Id>,
    pub positions: &'a Positions,
}

struct BodyReader<'a> {
    module: &'a ModuleFacts<'a>,
    function: Id,
    block_numbers: FxHashMap<Id, BlockId>,
    blocks: Vec<Block>,
    sites: Vec<BlockSite>,
    faults: Vec<FormFault>,
}

impl ModuleFacts<'_> {
    /// `inside` is all between OpFunction and OpFunctionEnd. `None` for a function that is only declared.
    pub fn body(
        &self,
        function: Id,
        inside: &[Instruction],
        values: &mut ValueReader,
    ) -> Result<Option<Body>, ReadError> {
        let is_label = |instruction: &Instruction| instruction.opcode == Opcode::Known(Op::Label);
        let (head, rest) = inside.split_at(inside.iter().position(is_label).unwrap_or(inside.len()));
        self.refuse_outside_blocks(head.iter().filter(|found| found.opcode != Opcode::Known(Op::FunctionParameter)))?;

        let blocks = rest.chunk_by(|_, next| !is_label(next)).collect_vec();
        let mut labels = Vec::with_capacity(blocks.len());
        for block in &blocks {
            let &[label] = self.listing.operands(&block[0]) else { return self.listing.wrong_operands(&block[0]) };
            labels.push(Id(label));
        }
        let mut reader = BodyReader {
            module: self,
            function,
            block_numbers: labels.iter().copied().zip((0..).map(BlockId)).collect(),
            blocks: Vec::with_capacity(blocks.len()),
            sites: Vec::with_capacity(blocks.len()),
            faults: Vec::new(),
        };
        for (label, instructions) in labels.into_iter().zip(&blocks) {
            reader.read_block(label, instructions)?;
        }
        values.read_blocks(&blocks, &reader.block_numbers);
        let positions = blocks.iter().map(|instructions| self.positions.last_in(self.listing, instructions)).collect();
        let BodyReader { blocks, sites, mut faults, .. } = reader;
        Ok(Cfg::new(blocks).map(|cfg| {
            faults.extend(FormFault::in_cfg(&cfg));
            Body { cfg, sites, faults, positions }
        }))
    }

    pub fn is_debug(&self, instruction: &Instruction) -> bool {
        match (instruction.opcode, self.listing.operands(instruction)) {
            (Opcode::Known(Op::Line | Op::NoLine), _) => true,
            (Opcode::Known(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), &[_, _, set, ..]) => {
                self.debug_sets.contains(&Id(set))
            }
            _ => false,
        }
    }

    /// Only debug information may stand in a function but in no block, which is where spirv-val draws the line.
    fn refuse_outside_blocks<'i>(&self, mut outside: impl Iterator<Item = &'i Instruction>) -> Result<(), ReadError> {
        match outside.find(|instruction| !self.is_debug(instruction)) {
            Some(stray) => fail(&stray.place, "this instruction is in no block: an OpLabel must come first"),
            None => Ok(()),
        }
    }
}

impl BodyReader<'_> {
    /// `instructions` runs from the block's OpLabel up to the next one.
    fn read_block(&mut self, label: Id, instructions: &[Instruction]) -> Result<(), ReadError> {
        let listing = self.module.listing;
        let mut merge = Merge::None;
        let mut first_merge = None;
        for (index, instruction) in instructions.iter().enumerate().skip(1) {
            if let Some(declared) = self.merge(instruction)? {
                merge = declared;
                first_merge.get_or_insert(index);
            } else if let Some(terminator) = self.terminator(instruction)? {
                if first_merge.is_some_and(|first| first + 1 != index) {
                    self.fault(FormRule::MergePlacement);
                }
                let ending = instructions[first_merge.unwrap_or(index)].place.start..instruction.place.end;
                self.sites.push(BlockSite { name: listing.name(label), label: instructions[0].place.clone(), ending });
                self.blocks.push(Block { merge, terminator });
                return self.module.refuse_outside_blocks(instructions[index + 1..].iter());
            } else if instruction.opcode == Opcode::UnknownName {
                self.refuse_if_it_names_a_block(instruction)?;
            }
        }
        let name = listing.name(label);
        match instructions.last().filter(|last| last.opcode.is_unknown()) {
            Some(last) => fail(&last.place, format!("block {name} ends in an unknown instruction; is it misspelled?")),
            None => fail(&instructions[0].place, format!("block {name} has no terminator")),
        }
    }

    /// Records a fault of the block that is being read.
    fn fault(&mut self, rule: FormRule) {
        self.faults.push(FormFault { rule, block: BlockId::from_index(self.blocks.len()) });
    }

    fn refuse_if_it_names_a_block(&self, unknown: &Instruction) -> Result<(), ReadError> {
        let listing = self.module.listing;
        let mut ids = listing.operands(unknown).iter().map(|&id| Id(id));
        let Some(label) = ids.find(|id| self.block_numbers.contains_key(id)) else { return Ok(()) };
        let label = listing.name(label);
        fail(&unknown.place, format!("this instruction is unknown, yet names the block {label}; is it misspelled?"))
    }

    fn block_number(&self, label: u32, user: &Instruction) -> Result<BlockId, ReadError> {
        if let Some(&number) = self.block_numbers.get(&Id(label)) {
            return Ok(number);
        }
        let [label, function] = [Id(label), self.function].map(|id| self.module.listing.name(id));
        fail(&user.place, format!("{label} is not the label of a block in function {function}"))
    }

    fn merge(&self, instruction: &Instruction) -> Result<Option<Merge>, ReadError> {
        let Opcode::Known(op @ (Op::SelectionMerge | Op::LoopMerge)) = instruction.opcode else { return Ok(None) };
        let block = |label| self.block_number(label, instruction);
        Ok(Some(match (op, self.module.listing.operands(instruction)) {
            (Op::SelectionMerge, &[merge, _]) => Merge::Selection { merge: block(merge)? },
            (Op::LoopMerge, &[merge, continue_target, _, ..]) => {
                Merge::Loop { merge: block(merge)?, continue_target: block(continue_target)? }
            }
            _ => return self.module.listing.wrong_operands(instruction),
        }))
    }

    fn terminator(&mut self, instruction: &Instruction) -> Result<Option<Terminator>, ReadError> {
        let op = match instruction.opcode {
            Opcode::Known(op) => op,
            Opcode::Abort => return Ok(Some(Terminator::Exit(Exit::Terminate))),
            _ => return Ok(None),
        };
        let listing = self.module.listing;
        let block = |label| self.block_number(label, instruction);
        Ok(Some(match (op, listing.operands(instruction)) {
            (Op::Return, []) | (Op::ReturnValue, [_]) => Terminator::Exit(Exit::Return),
            (Op::Kill, []) => Terminator::Exit(Exit::Kill),
            (Op::Unreachable, []) => Terminator::Exit(Exit::Unreachable),
            (Op::TerminateInvocation | Op::TerminateRayKHR | Op::IgnoreIntersectionKHR | Op::EmitMeshTasksEXT, _) => {
                Terminator::Exit(Exit::Terminate)
            }
            (Op::Branch, &[target]) => Terminator::Branch(block(target)?),
            (Op::BranchConditional, &[_, on_true, on_false] | &[_, on_true, on_false, _, _]) => {
                Terminator::Conditional([block(on_true)?, block(on_false)?])
            }
            (Op::Switch, &[selector, default, ref pairs @ ..]) => {
                self.switch(instruction, Id(selector), default, pairs)?
            }
            (Op::Return | Op::ReturnValue | Op::Kill | Op::Unreachable, _)
            | (Op::Branch | Op::BranchConditional | Op::Switch, _) => return listing.wrong_operands(instruction),
            _ => return Ok(None),
        }))
    }

    fn switch(
        &mut self,
        switch: &Instruction,
        selector: Id,
        default: u32,
        pairs: &[u32],
    ) -> Result<Terminator, ReadError> {
        let width = self.module.widths.of(selector);
        let literal_words = width.div_ceil(32) as usize;
        if !pairs.len().is_multiple_of(literal_words + 1) {
            return self.module.listing.wrong_operands(switch);
        }
        let mut labels = vec![self.block_number(default, switch)?];
        let mut literals = FxHashSet::default();
        for pair in pairs.chunks(literal_words + 1) {
            let literal = pair[..literal_words].iter().rfold(0, |high, &low| high << 32 | u64::from(low));
            // The bits above a narrow literal only repeat its sign.
            literals.insert(literal & (u64::MAX >> (64 - width)));
            labels.push(self.block_number(pair[literal_words], switch)?);
        }
        if 1 + literals.len() < labels.len() {
            self.fault(FormRule::DistinctLiterals);
        }
        Ok(Terminator::Switch(labels.into()))
    }
}
