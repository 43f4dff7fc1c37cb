//! Reads the control flow of SPIR-V assembly, without assembling it.

use std::sync::LazyLock;

use itertools::Itertools;
use rspirv::grammar::INSTRUCTION_TABLE;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use spirv_bmc_model::{Merge, Terminator, Version};

use crate::lift::{Encoding, Id, Instruction, Lifter, Module, Place, ReadError, fail};

static OPCODES: LazyLock<FxHashMap<&str, Op>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|known| (known.opname, known.opcode)).collect());

/// Reads `text[within]`. Places are bytes of the whole text.
pub fn read_assembly(text: &str, within: std::ops::Range<usize>) -> Result<Module, ReadError> {
    let tokens = tokens(text, within.clone())?;
    if tokens.is_empty() {
        return fail(&(within.start..within.start), "there is no instruction here");
    }
    let word = |place: usize| tokens.get(place).map_or("", |token| &text[token.clone()]);
    let is_opcode = |place: usize| {
        word(place).strip_prefix("Op").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
    };
    let mut reader = Reader::default();
    let mut lifter = Lifter::default();
    let mut start = 0;
    let mut operands = Vec::new();
    while start < tokens.len() {
        let has_result = word(start + 1) == "=";
        let opcode = if has_result { start + 2 } else { start };
        if !is_opcode(opcode) {
            return fail(
                tokens.get(opcode).unwrap_or(&tokens[start]),
                "expected an instruction, such as `OpReturn` or `%1 = OpLabel`",
            );
        }
        let end =
            (opcode + 1..tokens.len()).find(|&next| is_opcode(next) || word(next + 1) == "=").unwrap_or(tokens.len());
        let place = tokens[start].start..tokens[end - 1].end;
        operands.clear();
        operands.extend((opcode + 1..end).map(word));
        let Some(instruction) = reader.instruction(word(opcode), has_result.then(|| word(start)), &operands) else {
            return fail(
                &place,
                format!("this {} does not have the operands or the result that it takes", word(opcode)),
            );
        };
        lifter.take(instruction, place, &reader)?;
        start = end;
    }
    lifter.finish(stated_version(&text[within.start..tokens[0].start]), &reader)
}

/// From the `; Version: 1.3` that a disassembler puts above the first instruction.
fn stated_version(comments: &str) -> Option<Version> {
    let version = |line: &str| {
        line.trim().strip_prefix(';')?.trim().strip_prefix("Version:")?.trim().strip_prefix("1.")?.parse().ok()
    };
    comments.lines().find_map(version).map(|minor| Version { minor })
}

fn tokens(text: &str, within: Place) -> Result<Vec<Place>, ReadError> {
    let mut tokens = Vec::new();
    let mut chars = text[within.clone()].char_indices().map(|(offset, c)| (within.start + offset, c)).peekable();
    while let Some((start, first)) = chars.next() {
        match first {
            ';' => _ = chars.find(|&(_, c)| c == '\n'),
            '"' => {
                let mut escaped = false;
                let Some((end, _)) = chars.find(|&(_, c)| {
                    let closes = c == '"' && !escaped;
                    escaped = c == '\\' && !escaped;
                    closes
                }) else {
                    return fail(&(start..start + 1), "this string never ends");
                };
                tokens.push(start..end + 1);
            }
            _ if first.is_whitespace() => {}
            '=' => tokens.push(start..start + 1),
            _ => {
                while chars.next_if(|&(_, c)| !c.is_whitespace() && c != ';' && c != '=').is_some() {}
                tokens.push(start..chars.peek().map_or(within.end, |&(end, _)| end));
            }
        }
    }
    Ok(tokens)
}

/// The value of a switch literal, so that `0x10` and `16` are seen to be the same.
fn literal(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', _, ..] => (digits, 8),
        _ => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|magnitude| sign * i128::from(magnitude))
}

#[derive(Default)]
struct Reader<'a> {
    ids: FxHashMap<&'a str, Id>,
    names: Vec<&'a str>,
    /// The widths of the integer types, and values, that do not have 32 bits.
    odd_types: FxHashMap<&'a str, u32>,
    odd_values: FxHashMap<&'a str, u32>,
}

impl<'a> Reader<'a> {
    fn id(&mut self, name: &'a str) -> Option<Id> {
        name.starts_with('%').then(|| {
            *self.ids.entry(name).or_insert_with(|| {
                self.names.push(name);
                Id(self.names.len() as u32 - 1)
            })
        })
    }

    /// `None` if the operands do not fit the opcode.
    fn instruction(&mut self, opcode: &str, result: Option<&'a str>, operands: &[&'a str]) -> Option<Instruction> {
        match (opcode, result, operands) {
            ("OpTypeInt", Some(name), [width, _]) if *width != "32" => {
                _ = self.odd_types.insert(name, width.parse().ok()?)
            }
            (_, Some(name), [of_type, ..]) => {
                self.odd_values.extend(self.odd_types.get(of_type).map(|&width| (name, width)))
            }
            _ => {}
        }
        let Some(&op) = OPCODES.get(&opcode["Op".len()..]) else {
            return Some(Instruction::Unknown(operands.iter().filter_map(|operand| self.id(operand)).collect()));
        };
        let mut block = |name| self.id(name).map(Id::unresolved);
        Some(match (op, operands) {
            (Op::Capability, [name]) => Instruction::Capability(name.parse().ok()),
            (Op::MemoryModel, [_, model]) => Instruction::MemoryModel { is_opencl: *model == "OpenCL" },
            (Op::ExecutionMode, [entry_point, "MaximallyReconvergesKHR"]) => {
                Instruction::MaximallyReconverges(self.id(entry_point)?)
            }
            (Op::EntryPoint, [_, function, ..]) => Instruction::EntryPoint(self.id(function)?),
            (Op::Function, [_, _, _]) => Instruction::Function(self.id(result?)?),
            (Op::FunctionCall, [_, callee, ..]) => Instruction::Call(self.id(callee)?),
            (Op::Label, []) => Instruction::Label(self.id(result?)?),
            (Op::SelectionMerge, [merge, _]) => Instruction::Merge(Merge::Selection { merge: block(merge)? }),
            (Op::LoopMerge, [merge, continue_target, _, ..]) => {
                Instruction::Merge(Merge::Loop { merge: block(merge)?, continue_target: block(continue_target)? })
            }
            (Op::Branch, [target]) => Instruction::ends(Terminator::Branch(block(target)?)),
            (Op::BranchConditional, [_, on_true, on_false] | [_, on_true, on_false, _, _]) => {
                Instruction::ends(Terminator::Conditional([block(on_true)?, block(on_false)?]))
            }
            (Op::Switch, [selector, default, pairs @ ..]) if pairs.len() % 2 == 0 => {
                let values = 1 << self.odd_values.get(selector).map_or(32, |&width| width.min(64));
                let pairs = pairs
                    .iter()
                    .tuples()
                    .map(|(value, target)| Some((literal(value)?.rem_euclid(values), self.id(target)?)))
                    .collect::<Option<_>>()?;
                Instruction::switch(self.id(default)?, pairs)
            }
            (Op::Capability | Op::MemoryModel | Op::Function | Op::FunctionCall | Op::Label, _) => return None,
            (Op::SelectionMerge | Op::LoopMerge | Op::Branch | Op::BranchConditional | Op::Switch, _) => return None,
            (op, _) => Instruction::without_ids(op),
        })
    }
}

impl Encoding for Reader<'_> {
    fn name(&self, id: Id) -> String {
        self.names[id.0 as usize].into()
    }
}
