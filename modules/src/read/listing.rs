//! A module as a list of instructions, whether it came as a binary or as text.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirv_bmc_model::Version;

use super::grammar::{Opcode, result_position};

/// An instruction that a message quotes is cut to this many characters.
const QUOTE_LENGTH: usize = 60;

/// Bytes of the input.
pub type Place = Range<usize>;

/// A SPIR-V id. In text, names are numbered from 1 as they are met, which is what spirv-as does.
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

pub struct Instruction {
    pub opcode: Opcode,
    /// Where its operands are in [`Listing::words`].
    pub operands: Range<usize>,
    pub place: Place,
}

/// How the input names its ids.
pub enum Spelling<'a> {
    /// By the OpName instructions: for each id, where its name is in [`Listing::words`].
    Binary(FxHashMap<Id, Range<usize>>),
    /// The name of id 1 comes first.
    Text { text: &'a str, names: Vec<&'a str> },
}

/// How much of a module a listing has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// A text with `...` in it, as it was read.
    WithGaps,
    /// Enough to judge control flow, and no more. That took these assumptions.
    ControlFlow {
        assumed: Vec<String>,
    },
}

pub struct Listing<'a> {
    /// `None` for text that does not say.
    pub version: Option<Version>,
    /// From text, an operand that cannot bear on a verdict may be a mere 0.
    pub words: Vec<u32>,
    pub instructions: Vec<Instruction>,
    pub spelling: Spelling<'a>,
    pub extent: Extent,
}

impl Listing<'_> {
    pub fn operands(&self, instruction: &Instruction) -> &[u32] {
        &self.words[instruction.operands.clone()]
    }

    pub fn result(&self, instruction: &Instruction) -> Option<Id> {
        let Opcode::Known(op) = instruction.opcode else { return None };
        self.operands(instruction).get(result_position(op)?).map(|&id| Id(id))
    }

    /// What to call an id, with the `%`.
    pub fn name(&self, id: Id) -> String {
        let name = match &self.spelling {
            Spelling::Binary(names) => names.get(&id).map(|name| {
                // Names need be neither unique nor printable.
                let name = string(&self.words[name.clone()]).replace(|c: char| !c.is_alphanumeric(), "_");
                format!("%{name}_{}", id.0)
            }),
            Spelling::Text { names, .. } => names.get((id.0 as usize).wrapping_sub(1)).map(|&name| name.into()),
        };
        name.unwrap_or_else(|| format!("%{}", id.0))
    }

    /// A few words by which a user can find an instruction.
    pub fn quote(&self, instruction: &Instruction) -> String {
        let offset = instruction.place.start;
        match (&self.spelling, instruction.opcode) {
            (Spelling::Text { text, .. }, _) => {
                let first_line = text[instruction.place.clone()].lines().next().unwrap_or_default();
                first_line.chars().take(QUOTE_LENGTH).collect()
            }
            (_, Opcode::Known(op)) => format!("Op{op:?} at byte {offset}"),
            (_, Opcode::UnknownNumber(number)) => format!("opcode {number} at byte {offset}"),
            _ => format!("the instruction at byte {offset}"),
        }
    }

    pub fn wrong_operands<T>(&self, instruction: &Instruction) -> Result<T, ReadError> {
        let Opcode::Known(op) = instruction.opcode else { unreachable!("only known operands can be wrong") };
        fail(&instruction.place, format!("this Op{op:?} does not have the operands or the result that it takes"))
    }
}

/// The literal string at the start of these words.
pub fn string(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into()
}

/// Cuts `words[from..]` into instructions by their word counts. `place` locates a range of the words.
pub fn split_words(
    words: &[u32],
    from: usize,
    place: impl Fn(Range<usize>) -> Place,
    instructions: &mut Vec<Instruction>,
) -> Result<(), ReadError> {
    let mut start = from;
    while let Some(&first) = words.get(start) {
        let count = (first >> 16) as usize;
        let left = words.len() - start;
        let place = place(start..start + count.clamp(1, left));
        if count == 0 {
            return fail(&place, "this instruction claims to have no words");
        }
        if count > left {
            return fail(&place, format!("this instruction has {count} words, but they end after {left}"));
        }
        instructions.push(Instruction { opcode: Opcode::of_word(first), operands: start + 1..start + count, place });
        start += count;
    }
    Ok(())
}
