//! Assembles text as spirv-as does, as far as a verdict can depend on it.

use std::ops::Range;

use itertools::Itertools;
use rspirv::spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, FPRoundingMode, Op, StorageClass};
use rustc_hash::FxHashMap;
use spirv_bmc_model::Version;

use super::grammar::{self, Opcode};
use super::listing::{Extent, Id, Instruction, Listing, Place, ReadError, Spelling, fail, split_words};
use super::positions::DEBUG_INSTRUCTIONS;
use super::tokens::{Words, encoded_string, integer};
use super::widths::IntegerWidths;

/// The word for an enumerant whose name the grammar lacks.
const UNKNOWN_ENUMERANT: u32 = u32::MAX;

/// Reads `text[within]` as one module. Places are bytes of the whole text.
pub fn read_assembly(text: &str, within: Place) -> Result<Listing<'_>, ReadError> {
    let words = Words::of(text, within.clone())?;
    read_module(&words, 0..words.places.len(), within.start)
}

/// Reads a text in which several modules may follow one another, as in a log.
pub fn read_assemblies(text: &str, within: Place) -> Vec<Result<Listing<'_>, ReadError>> {
    let words = match Words::of(text, within.clone()) {
        Ok(words) => words,
        Err(error) => return vec![Err(error)],
    };
    // A module has one OpMemoryModel, and starts with the capabilities before it.
    let count = words.places.len();
    let memory_models = (0..count).filter(|&index| words.get(index) == "OpMemoryModel");
    let later_starts = memory_models
        .tuple_windows()
        .filter_map(|(earlier, later)| (earlier..later).find(|&index| words.get(index) == "OpCapability"));
    let bounds = [0].into_iter().chain(later_starts).chain([count]);
    let read = |(start, end): (usize, usize)| {
        let comments_start = start.checked_sub(1).map_or(within.start, |previous| words.places[previous].end);
        read_module(&words, start..end, comments_start)
    };
    bounds.tuple_windows().map(read).collect()
}

/// The module that these words spell. The comments above it start at the byte `comments_start`.
fn read_module<'a>(words: &Words<'a>, own: Range<usize>, comments_start: usize) -> Result<Listing<'a>, ReadError> {
    let Some(first) = words.places[own.clone()].first() else {
        return fail(&(comments_start..comments_start), "there is no instruction here");
    };
    let mut assembler = Assembler {
        source: words,
        ids: FxHashMap::default(),
        names: Vec::new(),
        widths: IntegerWidths::default(),
        encoded: Vec::new(),
        instructions: Vec::new(),
    };
    let mut next = own.start;
    while next < own.end {
        next = assembler.statement(next, own.end)?;
    }
    let end = words.places.get(own.end).map_or(usize::MAX, |next| next.start);
    let has_gaps = words.gaps.iter().any(|gap| (comments_start..end).contains(gap));
    Ok(Listing {
        extent: if has_gaps { Extent::WithGaps } else { Extent::Whole },
        version: stated_version(&words.text[comments_start..first.start]),
        words: assembler.encoded,
        instructions: assembler.instructions,
        spelling: Spelling::Text { text: words.text, names: assembler.names },
    })
}

/// From the `; Version: 1.3` that a disassembler puts above the first instruction.
fn stated_version(comments: &str) -> Option<Version> {
    let version = |line: &str| {
        let comment = line.trim().strip_prefix(';')?.trim().to_ascii_lowercase();
        comment.strip_prefix("version")?.trim().strip_prefix(':')?.trim().strip_prefix("1.")?.parse().ok()
    };
    comments.lines().find_map(version).map(|minor| Version { minor })
}

struct Assembler<'w, 'a> {
    source: &'w Words<'a>,
    ids: FxHashMap<&'a str, Id>,
    names: Vec<&'a str>,
    widths: IntegerWidths,
    encoded: Vec<u32>,
    instructions: Vec<Instruction>,
}

impl<'a> Assembler<'_, 'a> {
    fn place(&self, words: Range<usize>) -> Place {
        self.source.places[words.start].start..self.source.places[words.end - 1].end
    }

    fn fail_at<T>(&self, index: usize, message: &str) -> Result<T, ReadError> {
        fail(&self.source.places[index.min(self.source.places.len() - 1)], message)
    }

    /// Assembles the statement that starts at this word, and gives the word after it.
    fn statement(&mut self, start: usize, module_end: usize) -> Result<usize, ReadError> {
        let source = self.source;
        let result = (source.get(start + 1) == "=").then(|| source.get(start));
        let opcode_index = if result.is_some() { start + 2 } else { start };
        let end = (opcode_index + 1..module_end).find(|&next| source.starts_instruction(next)).unwrap_or(module_end);
        match source.opcode_name(opcode_index).filter(|_| opcode_index < module_end) {
            None if result.is_none() && source.get(start).starts_with('!') => {
                self.raw_words(None, start, start..end)?
            }
            None => return self.fail_at(opcode_index, "expected an instruction, such as `OpReturn` or `%1 = OpLabel`"),
            Some("Unknown") if result.is_none() => self.numbered_instruction(start..end)?,
            Some(name) => {
                let opcode = Opcode::of_name(name);
                let operands = opcode_index + 1..self.end_of_operands(opcode, opcode_index + 1..end)?;
                self.named_instruction(opcode, result, operands.clone(), self.place(start..operands.end))?;
                return Ok(operands.end);
            }
        }
        Ok(end)
    }

    /// A `!` word is an operand while the instruction can take one. After that it starts the next instruction.
    fn end_of_operands(&self, opcode: Opcode, words: Range<usize>) -> Result<usize, ReadError> {
        let Some(raw) = words.clone().find(|&index| self.source.get(index).starts_with('!')) else {
            return Ok(words.end);
        };
        let written = (words.start..raw).map(|index| self.source.get(index)).collect_vec();
        let takes_more = match opcode {
            Opcode::Known(op) => grammar::takes_more(op, &written),
            Opcode::Abort => Some(written.len() < 2),
            _ => None,
        };
        match takes_more {
            Some(true) => Ok(words.end),
            Some(false) => Ok(raw),
            None => self.fail_at(raw, "this word may be an operand or a new instruction; check the assembled binary"),
        }
    }

    /// `OpUnknown(OPCODE, WORD_COUNT)` and its operands.
    fn numbered_instruction(&mut self, words: Range<usize>) -> Result<(), ReadError> {
        let word = |offset: usize| self.source.get(words.start + offset);
        let half = |offset: usize| integer(word(offset)).and_then(|number| u16::try_from(number).ok());
        let (["(", ",", ")"], Some(opcode), Some(count)) = ([1, 3, 5].map(word), half(2), half(4)) else {
            return self.fail_at(words.start, "expected `OpUnknown(OPCODE, WORD_COUNT)`");
        };
        let first_word = u32::from(count) << 16 | u32::from(opcode);
        self.raw_words(Some(first_word), words.start, words.start + 6..words.end)
    }

    /// Words that spell whole instructions with no help from the grammar. Their text begins at the word `start`.
    fn raw_words(&mut self, first_word: Option<u32>, start: usize, words: Range<usize>) -> Result<(), ReadError> {
        let from = self.encoded.len();
        self.encoded.extend(first_word);
        // For each encoded word, the word of the text that it came from.
        let mut origins = vec![start; self.encoded.len() - from];
        for index in words {
            self.operand(index)?;
            origins.resize(self.encoded.len() - from, index);
        }
        let mut instructions = Vec::new();
        let place = |words: Range<usize>| self.place(origins[words.start - from]..origins[words.end - 1 - from] + 1);
        split_words(&self.encoded, from, place, &mut instructions)?;
        instructions.into_iter().for_each(|instruction| self.add(instruction));
        Ok(())
    }

    fn named_instruction(
        &mut self,
        opcode: Opcode,
        result: Option<&'a str>,
        mut operands: Range<usize>,
        place: Place,
    ) -> Result<(), ReadError> {
        let from = self.encoded.len();
        let result_position = match opcode {
            Opcode::Known(op) => grammar::result_position(op),
            Opcode::UnknownName if result.is_some() => Some(usize::from(self.is_id(operands.start))),
            _ => None,
        };
        if result.is_some() != result_position.is_some() || result.is_some_and(|name| !name.starts_with('%')) {
            return fail(&place, "this instruction does not have the result that it takes");
        }
        let first_operand = operands.start;
        for type_index in operands.by_ref().take(result_position.unwrap_or(0)) {
            self.operand(type_index)?;
        }
        if let Some(name) = result {
            self.id(name);
        }
        // After a `!` word, the grammar no longer says what an operand is.
        let mut is_raw = operands.start > first_operand && self.source.get(first_operand).starts_with('!');
        for index in operands {
            is_raw |= self.source.get(index).starts_with('!');
            match opcode {
                Opcode::Known(op) if !is_raw => self.known_operand(op, index - first_operand, index, from)?,
                Opcode::UnknownName if !self.is_id(index) => {}
                _ => self.operand(index)?,
            }
        }
        self.add(Instruction { opcode, operands: from..self.encoded.len(), place });
        Ok(())
    }

    /// Encodes the operand that is written at this position of an instruction whose words start at `from`.
    fn known_operand(&mut self, op: Op, position: usize, index: usize, from: usize) -> Result<(), ReadError> {
        let word = self.source.get(index);
        match (op, position) {
            (Op::Capability, 0) => {
                self.encoded.push(word.parse::<Capability>().map_or(UNKNOWN_ENUMERANT, |known| known as u32));
            }
            (Op::ExecutionMode, 1) => {
                self.encoded.push(word.parse::<ExecutionMode>().map_or(UNKNOWN_ENUMERANT, |known| known as u32));
            }
            (Op::EntryPoint, 0) => {
                self.encoded.push(word.parse::<ExecutionModel>().map_or(UNKNOWN_ENUMERANT, |known| known as u32));
            }
            (Op::ExtInst, 2) if let Some(&(_, number)) = DEBUG_INSTRUCTIONS.iter().find(|(name, _)| *name == word) => {
                self.encoded.push(number);
            }
            (Op::TypePointer, 0) => {
                self.encoded.push(word.parse::<StorageClass>().map_or(UNKNOWN_ENUMERANT, |known| known as u32))
            }
            (Op::Decorate, 1) => {
                self.encoded.push(word.parse::<Decoration>().map_or(UNKNOWN_ENUMERANT, |known| known as u32))
            }
            (Op::Decorate, 2) if self.encoded[from + 1] == Decoration::FPRoundingMode as u32 => {
                self.encoded.push(word.parse::<FPRoundingMode>().map_or(UNKNOWN_ENUMERANT, |known| known as u32));
            }
            (Op::Switch, 2..) if position.is_multiple_of(2) => {
                let Some(literal) = integer(word) else { return self.fail_at(index, "expected an integer") };
                let word_count = self.widths.of(Id(self.encoded[from])).div_ceil(32);
                self.encoded.extend((0..word_count).map(|word| (literal >> (32 * word)) as u32));
            }
            (Op::Branch | Op::SelectionMerge | Op::ExecutionMode, 0)
            | (Op::LoopMerge | Op::FunctionCall, ..=1)
            | (Op::BranchConditional, ..=2)
            | (Op::EntryPoint, 1)
            | (Op::Switch, _)
                if !self.is_id(index) =>
            {
                return self.fail_at(index, "expected an id, which starts with `%`");
            }
            _ => self.operand(index)?,
        }
        Ok(())
    }

    /// Encodes a word by its form alone.
    fn operand(&mut self, index: usize) -> Result<(), ReadError> {
        let word = self.source.get(index);
        match word.as_bytes()[0] {
            b'%' => self.id(word),
            b'"' => self.encoded.extend(encoded_string(word)),
            b'!' => match integer(&word[1..]).and_then(|number| u32::try_from(number).ok()) {
                Some(number) => self.encoded.push(number),
                None => return self.fail_at(index, "expected a number of 32 bits after the `!`"),
            },
            _ if grammar::is_miscased_opcode(word) => {
                return self.fail_at(index, "letter case matters in an opcode, as in `OpBranch`");
            }
            _ => self.encoded.push(integer(word).unwrap_or(0) as u32),
        }
        Ok(())
    }

    fn is_id(&self, index: usize) -> bool {
        self.source.get(index).starts_with('%')
    }

    fn id(&mut self, name: &'a str) {
        let id = *self.ids.entry(name).or_insert_with(|| {
            self.names.push(name);
            Id(self.names.len() as u32)
        });
        self.encoded.push(id.0);
    }

    fn add(&mut self, instruction: Instruction) {
        self.widths.note(instruction.opcode, &self.encoded[instruction.operands.clone()]);
        self.instructions.push(instruction);
    }
}
