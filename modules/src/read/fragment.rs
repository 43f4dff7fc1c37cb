//! Completes a pasted part of a function, so that its control flow can be judged.

use itertools::Itertools;
use rspirv::grammar::reflect::is_block_terminator;
use rspirv::spirv::Op;

use super::grammar::Opcode;
use super::listing::{Extent, Id, Instruction, Listing, Place, Spelling};
use super::tokens::Words;

/// Adds what a fragment lacks.
struct Completer<'l, 'a> {
    listing: &'l mut Listing<'a>,
    assumed: Vec<String>,
}

fn is(op: Op) -> impl Fn(&Instruction) -> bool {
    move |instruction| instruction.opcode == Opcode::Known(op)
}

fn is_terminator(instruction: &Instruction) -> bool {
    match instruction.opcode {
        Opcode::Known(op) => is_block_terminator(op),
        opcode => opcode == Opcode::Abort,
    }
}

/// Whether it can stand only in a block.
fn needs_block(instruction: &Instruction) -> bool {
    let ops = [Op::Label, Op::SelectionMerge, Op::LoopMerge, Op::FunctionCall];
    is_terminator(instruction) || ops.into_iter().any(|op| is(op)(instruction))
}

impl Listing<'_> {
    /// A text is a fragment if it has gaps, or has blocks but lacks both a module's head and a whole function.
    pub fn completed(mut self) -> Self {
        let has = |op| self.instructions.iter().any(is(op));
        let is_whole = || has(Op::Capability) || has(Op::MemoryModel) || has(Op::Function) && has(Op::FunctionEnd);
        let is_fragment = self.extent == Extent::WithGaps || !is_whole() && has(Op::Label);
        if is_fragment && self.instructions.iter().any(needs_block) {
            let assumed = vec!["that what is left out neither branches nor is branched to".into()];
            let mut completer = Completer { listing: &mut self, assumed };
            completer.complete();
            self.extent = Extent::ControlFlow { assumed: completer.assumed };
        }
        self
    }
}

impl<'a> Completer<'_, 'a> {
    fn instruction(&mut self, op: Op, operands: &[u32], place: &Place) -> Instruction {
        let start = self.listing.words.len();
        self.listing.words.extend(operands);
        Instruction { opcode: Opcode::Known(op), operands: start..self.listing.words.len(), place: place.clone() }
    }

    fn new_id(&mut self, name: &'a str) -> u32 {
        let Spelling::Text { names, .. } = &mut self.listing.spelling else { unreachable!("a fragment is text") };
        names.push(name);
        names.len() as u32
    }

    fn complete(&mut self) {
        let given = std::mem::take(&mut self.listing.instructions);
        let mut completed = Vec::new();
        let mut body = Vec::new();
        let mut has_head = false;
        for instruction in given {
            if is(Op::Function)(&instruction) || is(Op::FunctionEnd)(&instruction) {
                let place = instruction.place.clone();
                completed.extend(self.function(std::mem::take(&mut body), has_head, &place));
                has_head = is(Op::Function)(&instruction);
                completed.extend(has_head.then_some(instruction));
            } else if !body.is_empty() || needs_block(&instruction) {
                body.push(instruction);
            } else if !is(Op::FunctionParameter)(&instruction) {
                // In a function, what stands before the first block cannot bear on control flow.
                completed.extend((!has_head).then_some(instruction));
            }
        }
        let end = body.last().or(completed.last()).map_or(0..0, |last| last.place.clone());
        completed.extend(self.function(body, has_head, &end));
        self.listing.instructions = completed;
    }

    /// A function's instructions up to its end, with an OpFunction unless it has its own.
    fn function(&mut self, mut body: Vec<Instruction>, has_head: bool, end: &Place) -> Vec<Instruction> {
        let Some(start) = body.first().map(|first| first.place.clone()) else {
            return Vec::from_iter(has_head.then(|| self.instruction(Op::FunctionEnd, &[], end)));
        };
        if !is(Op::Label)(&body[0]) {
            let label = self.new_id("%first_block");
            body.insert(0, self.instruction(Op::Label, &[label], &start));
        }
        let last_block = &body[body.iter().rposition(is(Op::Label)).expect("the first is one")..];
        if !last_block.iter().any(is_terminator) {
            let label = self.listing.result(&last_block[0]).map(|label| self.listing.name(label));
            self.assumed.push(format!("that {} returns", label.unwrap_or_default()));
            body.push(self.instruction(Op::Return, &[], end));
        }
        let missing = self.missing_blocks(&body);
        body.extend(missing);
        if !has_head {
            // A label that lacks its id is refused when the function is lifted.
            let first = self.listing.result(&body[0]).unwrap_or(Id(0));
            self.assumed.push(format!("that it is entered at {}, and is in no construct", self.listing.name(first)));
            let [function, entry] = ["%fragment", "%assumed_entry"].map(|name| self.new_id(name));
            let mut head = vec![self.instruction(Op::Function, &[0, function, 0, 0], &start)];
            if body.iter().any(|own| self.labels_of(own).contains(&first)) {
                head.extend(
                    [(Op::Label, entry), (Op::Branch, first.0)].map(|(op, id)| self.instruction(op, &[id], &start)),
                );
            }
            body.splice(..0, head);
        }
        body.push(self.instruction(Op::FunctionEnd, &[], end));
        body
    }

    /// The labels that an instruction names.
    fn labels_of(&self, instruction: &Instruction) -> Vec<Id> {
        let (Opcode::Known(op), Spelling::Text { text, .. }) = (instruction.opcode, &self.listing.spelling) else {
            return Vec::new();
        };
        let operands = self.listing.operands(instruction).iter().map(|&word| Id(word));
        match op {
            Op::Branch | Op::SelectionMerge => operands.take(1).collect(),
            Op::LoopMerge => operands.take(2).collect(),
            Op::BranchConditional => operands.skip(1).take(2).collect(),
            Op::Switch => {
                // A literal has one word or two, and the text has one for each.
                let written = Words::of(text, instruction.place.clone()).map_or(0, |words| words.places.len());
                let pair_words = operands.len().saturating_sub(2).checked_div(written.saturating_sub(3) / 2);
                operands.skip(1).step_by(pair_words.unwrap_or(1).max(1)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A block for each label that is named but not shown. A continue target goes back to its header, and any other returns.
    fn missing_blocks(&mut self, body: &[Instruction]) -> Vec<Instruction> {
        let mut ends = Vec::new();
        let mut header = None;
        for instruction in body {
            if is(Op::Label)(instruction) {
                header = self.listing.result(instruction);
            }
            for (place, label) in self.labels_of(instruction).into_iter().enumerate() {
                ends.push((label, header.filter(|_| is(Op::LoopMerge)(instruction) && place == 1), &instruction.place));
            }
        }
        let shown = body.iter().filter_map(|instruction| self.listing.result(instruction)).counts();
        ends.sort_by_key(|(_, header, _)| header.is_none());
        let mut blocks = Vec::new();
        for (label, header, place) in ends.into_iter().filter(|end| !shown.contains_key(&end.0)).unique_by(|end| end.0)
        {
            let ending = header.map_or("returns".into(), |header| format!("branches to {}", self.listing.name(header)));
            self.assumed.push(format!("that {}, which is not shown, {ending}", self.listing.name(label)));
            blocks.push(self.instruction(Op::Label, &[label.0], place));
            blocks.push(match header {
                Some(header) => self.instruction(Op::Branch, &[header.0], place),
                None => self.instruction(Op::Return, &[], place),
            });
        }
        blocks
    }
}
