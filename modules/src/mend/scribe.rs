//! Writes instructions as the input does: as words in its byte order, or as text that lines up with it.

use itertools::Itertools;
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Splice;
use crate::read::{Id, Instruction, Listing, Place, ReadError, Spelling, Words, fail, result_position};

/// The bytes of a binary's header that hold the number above all of its ids.
const ID_BOUND: Place = 12..16;

#[derive(Clone)]
pub enum Operand {
    Id(Id),
    /// The mask `None`.
    NoControl,
    /// These bytes of the input.
    Copied(Place),
}

pub struct Scribe<'a> {
    pub listing: &'a Listing<'a>,
    pub input: &'a [u8],
    next_id: u32,
    /// For a text: the names that it has, and those of the new ids.
    taken_names: FxHashSet<String>,
    new_names: FxHashMap<Id, String>,
}

/// What the first, second or later new block of a function is called, counting from 0.
pub fn new_block_name(place: usize) -> String {
    format!("%new_{}", place + 1)
}

impl<'a> Scribe<'a> {
    pub fn new(listing: &'a Listing, input: &'a [u8]) -> Scribe<'a> {
        let (next_id, taken_names) = match &listing.spelling {
            Spelling::Binary(_) => (listing.words[ID_BOUND.start / 4], FxHashSet::default()),
            Spelling::Text { names, .. } => (names.len() as u32 + 1, names.iter().map(|&name| name.into()).collect()),
        };
        Scribe { listing, input, next_id, taken_names, new_names: FxHashMap::default() }
    }

    fn text(&self) -> Option<&'a str> {
        match self.listing.spelling {
            Spelling::Binary(_) => None,
            Spelling::Text { text, .. } => Some(text),
        }
    }

    /// In a text it gets this name, or one like it if that is taken.
    pub fn new_id(&mut self, name: &str) -> Id {
        let id = Id(self.next_id);
        self.next_id = self.next_id.saturating_add(1);
        let mut names = [name.into()].into_iter().chain((2..).map(|number: u64| format!("{name}_{number}")));
        self.new_names.extend(names.find(|name| self.taken_names.insert(name.clone())).map(|name| (id, name)));
        id
    }

    /// What makes room for the new ids in the header of a binary.
    pub fn id_bound(&self) -> Option<Splice> {
        self.text().is_none().then(|| Splice { place: ID_BOUND, bytes: self.word(self.next_id) })
    }

    fn word(&self, word: u32) -> Vec<u8> {
        if self.input.starts_with(&MAGIC_NUMBER.to_be_bytes()) { word.to_be_bytes() } else { word.to_le_bytes() }.into()
    }

    pub fn operand(&self, operand: &Operand) -> Vec<u8> {
        match (operand, self.text()) {
            (Operand::Copied(place), _) => self.input[place.clone()].into(),
            (Operand::Id(id), None) => self.word(id.0),
            (Operand::Id(id), Some(_)) => {
                self.new_names.get(id).cloned().unwrap_or_else(|| self.listing.name(*id)).into()
            }
            (Operand::NoControl, None) => self.word(0),
            (Operand::NoControl, Some(_)) => "None".into(),
        }
    }

    /// The operands are in the order of a binary, the result among them.
    pub fn instruction(&self, op: Op, operands: &[Operand]) -> Vec<u8> {
        let mut parts = operands.iter().map(|operand| self.operand(operand)).collect_vec();
        if self.text().is_none() {
            let operands = parts.concat();
            let word_count = 1 + operands.len() as u32 / 4;
            return [self.word(word_count << 16 | op as u32), operands].concat();
        }
        let result = result_position(op).map(|position| [parts.remove(position), "=".into()]);
        let head = result.into_iter().flatten().chain([format!("Op{op:?}").into()]);
        head.chain(parts).collect_vec().join(&b' ')
    }

    /// The same on a line of its own, with its opcode in the column of the model's, which has no result.
    pub fn line(&self, op: Op, operands: &[Operand], model: &Instruction) -> Vec<u8> {
        let instruction = self.instruction(op, operands);
        if self.text().is_none() {
            return instruction;
        }
        let indent = &self.input[self.start(model)..model.place.start];
        let result_width = instruction.array_windows().position(|pair| pair == b"= ").map_or(0, |place| place + 2);
        [&indent[..indent.len().saturating_sub(result_width)], &instruction, b"\n"].concat()
    }

    /// Where an instruction starts, with its indentation.
    pub fn start(&self, instruction: &Instruction) -> usize {
        let start = instruction.place.start;
        self.text().map_or(start, |text| text[..start].trim_end_matches([' ', '\t']).len())
    }

    /// An instruction with its indentation, and with its line break unless a comment comes first.
    pub fn extent(&self, instruction: &Instruction) -> Place {
        let has_break = self.text().is_some_and(|text| text[instruction.place.end..].starts_with('\n'));
        self.start(instruction)..instruction.place.end + usize::from(has_break)
    }

    /// The bytes of each word after the opcode of an instruction that has no result.
    pub fn operand_places(&self, instruction: &Instruction) -> Result<Vec<Place>, ReadError> {
        let Some(text) = self.text() else {
            return Ok(instruction.place.clone().step_by(4).skip(1).map(|start| start..start + 4).collect());
        };
        let words = Words::of(text, instruction.place.clone())?;
        let is_raw = |index| words.get(index).starts_with('!') || words.get(index) == "OpUnknown";
        if (0..words.places.len()).any(is_raw) {
            return fail(&instruction.place, "this instruction is written as raw words; mend the assembled binary");
        }
        Ok(words.places[1..].into())
    }
}
