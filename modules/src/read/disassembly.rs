//! Some instructions of a binary, as text.

use std::ops::Range;

use itertools::Itertools;
use rspirv::binary::Disassemble;
use rspirv::dr::Operand;
use rspirv::grammar::{OperandKind, OperandQuantifier};
use rspirv::spirv::{FunctionControl, LoopControl, MAGIC_NUMBER, Op, SelectionControl};
use rustc_hash::FxHashMap;

use super::grammar::{Opcode, operands_of};
use super::subject::Subject;

impl Subject {
    /// Each instruction at these bytes of the subject's binary, with its offset. None if it has no binary.
    pub fn disassembly(&self, place: Range<usize>) -> Vec<(usize, String)> {
        let Some(binary) = &self.binary else { return Vec::new() };
        let labels = self.sites.iter().map(|site| (word_at(binary, site.label.start + 4), &site.name));
        let labels = labels.filter(|_| self.function.is_some()).collect();
        let mut lines = Vec::new();
        let mut start = place.start;
        while start < place.end {
            let count = (word_at(binary, start) >> 16) as usize;
            let words = (0..count).map(|word| word_at(binary, start + 4 * word)).collect_vec();
            lines.push((start, self.instruction_text(&labels, start, &words)));
            start += 4 * count;
        }
        lines
    }

    fn instruction_text(&self, labels: &FxHashMap<u32, &String>, start: usize, words: &[u32]) -> String {
        let id = |word: &u32| labels.get(word).map_or_else(|| format!("%{word}"), |&name| name.clone());
        let Opcode::Known(op) = Opcode::of_word(words[0]) else {
            return format!("OpUnknown({}, {}) {}", words[0] & 0xffff, words.len(), words[1..].iter().join(" "));
        };
        let mut parts = vec![format!("Op{op:?}")];
        let mut rest = words[1..].iter();
        for operand in operands_of(op) {
            let count = if operand.quantifier == OperandQuantifier::ZeroOrMore { rest.len() } else { 1 };
            let own = rest.by_ref().take(count);
            match operand.kind {
                OperandKind::IdResult => own.for_each(|word| parts.insert(0, format!("{} =", id(word)))),
                OperandKind::PairLiteralIntegerIdRef if op == Op::Switch => {
                    for pair in &own.chunks(self.pair_words(start, count)) {
                        let pair = pair.collect_vec();
                        let literal = pair.iter().dropping_back(1).rfold(0, |high, &&low| high << 32 | u64::from(low));
                        parts.extend([literal.to_string(), id(pair[pair.len() - 1])]);
                    }
                }
                kind if is_id(kind) => parts.extend(own.map(id)),
                kind => parts.extend(own.map(|&word| literal_text(kind, word))),
            }
        }
        parts.into_iter().chain(rest.map(u32::to_string)).join(" ")
    }

    /// How many words a literal and its label have in the switch at this byte, whose pairs have so many in all.
    fn pair_words(&self, start: usize, all: usize) -> usize {
        let block = self.sites.iter().zip(self.cfg.blocks()).find(|(site, _)| site.ending.contains(&start));
        block.and_then(|(_, block)| all.checked_div(block.labels().len().checked_sub(1)?)).unwrap_or(2).max(1)
    }
}

fn word_at(binary: &[u8], offset: usize) -> u32 {
    let bytes = *binary[offset..].first_chunk().expect("a module has whole words");
    if binary.starts_with(&MAGIC_NUMBER.to_be_bytes()) { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
}

fn is_id(kind: OperandKind) -> bool {
    use OperandKind::*;
    matches!(kind, IdResultType | IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef)
}

/// The control masks are shown by name, and other literals as numbers.
fn literal_text(kind: OperandKind, word: u32) -> String {
    let mask = match kind {
        OperandKind::SelectionControl => SelectionControl::from_bits(word).map(Operand::SelectionControl),
        OperandKind::LoopControl => LoopControl::from_bits(word).map(Operand::LoopControl),
        OperandKind::FunctionControl => FunctionControl::from_bits(word).map(Operand::FunctionControl),
        _ => None,
    };
    mask.map_or_else(|| word.to_string(), |mask| mask.disassemble())
}
