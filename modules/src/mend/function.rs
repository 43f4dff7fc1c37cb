//! The edits to one function.

use itertools::Itertools;
use rspirv::spirv::Op;
use spirv_bmc_model::{BlockId, FormFault, FormRule, Mending, Merge};

use super::scribe::{Operand, Scribe, new_block_name};
use super::splice::Splice;
use crate::Subject;
use crate::read::{Id, Instruction, Opcode, Place, ReadError};

pub struct FunctionEditor<'e, 'a> {
    pub scribe: &'e mut Scribe<'a>,
    subject: &'e Subject,
    pub mending: &'e Mending,
    /// The instructions of each old block, from its label up to the next label.
    pub old_blocks: Vec<&'e [Instruction]>,
    end: &'e Instruction,
    /// These two have an entry for each block, old or new.
    pub labels: Vec<Id>,
    /// The operands of each OpPhi that it gains.
    pub new_phis: Vec<Vec<Vec<Operand>>>,
}

fn is_merge(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Known(Op::SelectionMerge | Op::LoopMerge))
}

impl<'e, 'a> FunctionEditor<'e, 'a> {
    /// `instructions` ends with the function's OpFunctionEnd.
    pub fn new(
        scribe: &'e mut Scribe<'a>,
        instructions: &'e [Instruction],
        subject: &'e Subject,
        mending: &'e Mending,
    ) -> Self {
        let is_label = |instruction: &Instruction| instruction.opcode == Opcode::Known(Op::Label);
        let (end, inside) = instructions.split_last().expect("a function has an end");
        let old_blocks = inside.chunk_by(|_, next| !is_label(next)).filter(|own| is_label(&own[0])).collect_vec();
        let mut labels = old_blocks.iter().map(|block| Id(scribe.listing.operands(&block[0])[0])).collect_vec();
        labels.extend((0..mending.new_blocks().len()).map(|place| scribe.new_id(&new_block_name(place))));
        FunctionEditor { scribe, subject, mending, old_blocks, end, new_phis: vec![Vec::new(); labels.len()], labels }
    }

    /// What replaces all of its blocks.
    pub fn splice(mut self) -> Result<Splice, ReadError> {
        let starts = self.old_blocks.iter().map(|block| &block[0]).chain([self.end]);
        let starts = starts.map(|first| self.scribe.start(first)).collect_vec();
        let mut blocks = Vec::new();
        for (block, (&start, &end)) in self.subject.cfg.ids().zip(starts.iter().tuple_windows()) {
            let splices = [self.phi_splices(block), self.merge_splices(block)?, self.label_splices(block)?].concat();
            blocks.push(Splice::applied(self.scribe.input, start..end, splices));
        }
        blocks.extend(self.mending.new_blocks().map(|block| self.new_block(block)));
        let bytes = self.mending.order.iter().flat_map(|block| &blocks[block.index()]).copied().collect();
        Ok(Splice { place: starts[0]..starts[starts.len() - 1], bytes })
    }

    pub fn label(&self, block: BlockId) -> Operand {
        Operand::Id(self.labels[block.index()])
    }

    fn terminator(&self, block: BlockId) -> &'e Instruction {
        let end = self.subject.sites[block.index()].ending.end;
        self.old_blocks[block.index()].iter().rfind(|own| own.place.end == end).expect("a block has a terminator")
    }

    /// The opcode of a block's merge instruction, and its operands up to the control mask.
    fn merge_instruction(&self, block: BlockId) -> Option<(Op, Vec<Operand>)> {
        match self.mending.cfg[block].merge {
            Merge::None => None,
            Merge::Selection { merge } => Some((Op::SelectionMerge, vec![self.label(merge)])),
            Merge::Loop { merge, continue_target } => {
                Some((Op::LoopMerge, vec![self.label(merge), self.label(continue_target)]))
            }
        }
    }

    fn merge_splices(&self, block: BlockId) -> Result<Vec<Splice>, ReadError> {
        let is_misplaced = self.subject.faults.contains(&FormFault { rule: FormRule::MergePlacement, block });
        if !is_misplaced && self.mending.cfg[block].merge == self.subject.cfg[block].merge {
            return Ok(Vec::new());
        }
        let old = self.old_blocks[block.index()].iter().filter(|own| is_merge(own)).collect_vec();
        let mut splices =
            old.iter().map(|old| Splice { place: self.scribe.extent(old), bytes: Vec::new() }).collect_vec();
        let Some((op, mut operands)) = self.merge_instruction(block) else { return Ok(splices) };
        match old.last().filter(|old| old.opcode == Opcode::Known(op)) {
            Some(old) => {
                let controls = self.scribe.operand_places(old)?.split_off(operands.len());
                operands.extend(controls.into_iter().map(Operand::Copied));
            }
            None => operands.push(Operand::NoControl),
        }
        if let ([old], false) = (&old[..], is_misplaced) {
            return Ok(vec![Splice { place: old.place.clone(), bytes: self.scribe.instruction(op, &operands) }]);
        }
        let terminator = self.terminator(block);
        let start = self.scribe.start(terminator);
        splices.push(Splice { place: start..start, bytes: self.scribe.line(op, &operands, terminator) });
        Ok(splices)
    }

    /// Changes the labels of the terminator, and takes the literals of a switch along with them.
    fn label_splices(&self, block: BlockId) -> Result<Vec<Splice>, ReadError> {
        let labels = self.mending.cfg[block].labels();
        if labels == self.subject.cfg[block].labels() {
            return Ok(Vec::new());
        }
        let places = self.scribe.operand_places(self.terminator(block))?;
        // For each label, the words of its literal and then its own.
        let slots: Vec<&[Place]> = match labels.len() {
            count @ 2.. if self.mending.cfg[block].ends_in_switch() => {
                [&places[1..2]].into_iter().chain(places[2..].chunks((places.len() - 2) / (count - 1))).collect()
            }
            count => places[usize::from(places.len() > 1)..].chunks(1).take(count).collect(),
        };
        let old_places = self.mending.old_places(&self.subject.cfg, block);
        let mut splices = Vec::new();
        for (slot, &label, old_place) in itertools::izip!(&slots, labels, old_places) {
            let literal = slots[old_place].iter().dropping_back(1).cloned().map(Operand::Copied);
            let operands = literal.chain([self.label(label)]).map(|operand| self.scribe.operand(&operand));
            splices.extend(slot.iter().zip(operands).map(|(place, bytes)| Splice { place: place.clone(), bytes }));
        }
        Ok(splices)
    }

    fn new_block(&self, block: BlockId) -> Vec<u8> {
        let mut instructions = vec![(Op::Label, vec![self.label(block)])];
        instructions.extend(self.new_phis[block.index()].iter().map(|operands| (Op::Phi, operands.clone())));
        if let Some((op, operands)) = self.merge_instruction(block) {
            instructions.push((op, [operands, vec![Operand::NoControl]].concat()));
        }
        instructions.push(match self.mending.cfg[block].labels() {
            &[target] => (Op::Branch, vec![self.label(target)]),
            _ => (Op::Unreachable, Vec::new()),
        });
        let model = self.terminator(BlockId::ENTRY);
        instructions.iter().flat_map(|(op, operands)| self.scribe.line(*op, operands, model)).collect()
    }
}
