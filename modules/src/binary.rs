//! Walks the words of a binary module.

use itertools::Itertools;
use rspirv::spirv::{Capability, ExecutionMode, MAGIC_NUMBER, MemoryModel, Op};
use rustc_hash::FxHashMap;
use spirv_bmc_model::{Merge, Terminator, Version};

use crate::lift::{Encoding, Id, Instruction, Lifter, Module, Place, ReadError, fail};

const HEADER_WORDS: usize = 5;

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// The words of a module of either byte order. They hold a header at least.
pub fn words_of(bytes: &[u8]) -> Result<Vec<u32>, ReadError> {
    if !is_binary(bytes) {
        return fail(&(0..0), "this does not start with SPIR-V's magic number");
    }
    let (chunks, rest) = bytes.as_chunks();
    if !rest.is_empty() || chunks.len() < HEADER_WORDS {
        return fail(
            &(bytes.len()..bytes.len()),
            format!("the module ends in the middle of {}", if rest.is_empty() { "its header" } else { "a word" }),
        );
    }
    let swapped = chunks[0] == MAGIC_NUMBER.to_be_bytes();
    Ok(chunks
        .iter()
        .map(|&chunk| if swapped { u32::from_be_bytes(chunk) } else { u32::from_le_bytes(chunk) })
        .collect())
}

fn text(words: &[u32]) -> String {
    String::from_utf8_lossy(&crate::bytes_of(words).into_iter().take_while(|&byte| byte != 0).collect_vec()).into()
}

/// The capabilities and extensions that a module declares, by name, up to any damage in it.
pub fn requirements(words: &[u32]) -> Vec<String> {
    let mut found = Vec::new();
    let _ = walk(words, |op, operands, _| {
        match (op, operands) {
            (Some(Op::Capability), &[number]) => found.push(
                Capability::from_u32(number).map_or(format!("capability {number}"), |known| format!("{known:?}")),
            ),
            (Some(Op::Extension), name) => found.push(text(name)),
            _ => {}
        }
        Ok(())
    });
    found
}

pub fn read_binary(bytes: &[u8]) -> Result<Module, ReadError> {
    let words = words_of(bytes)?;
    let [0, 1, minor, 0] = words[1].to_be_bytes() else {
        return fail(&(4..8), format!("{:#010x} is not a version of SPIR-V 1", words[1]));
    };

    // Names and types come first, because a selector can be defined below its switch.
    let mut reader = Reader { names: FxHashMap::default(), literal_words: FxHashMap::default() };
    let mut has_memory_model = false;
    walk(&words, |op, operands, _| {
        has_memory_model |= op == Some(Op::MemoryModel);
        reader.survey(op, operands);
        Ok(())
    })?;
    if !has_memory_model {
        return fail(&(bytes.len()..bytes.len()), "the module ends without an OpMemoryModel");
    }
    let mut lifter = Lifter::default();
    walk(&words, |op, operands, place| match (reader.instruction(op, operands), op) {
        (Some(instruction), _) => lifter.take(instruction, place, &reader),
        (None, op) => fail(&place, format!("this Op{:?} has the wrong number of words", op.unwrap_or(Op::Nop))),
    })?;
    lifter.finish(Some(Version { minor }), &reader)
}

fn walk<'a>(
    words: &'a [u32],
    mut visit: impl FnMut(Option<Op>, &'a [u32], Place) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let mut start = HEADER_WORDS;
    while let Some(&first) = words.get(start) {
        let end = start + (first >> 16) as usize;
        let place = 4 * start..4 * end;
        match words.get(start + 1..end) {
            Some(operands) => visit(Op::from_u32(first & 0xffff), operands, place)?,
            None if end == start => return fail(&place, "this instruction claims to have no words"),
            None => {
                return fail(
                    &place,
                    format!(
                        "this instruction has {} words, but the module ends after {}",
                        end - start,
                        words.len() - start
                    ),
                );
            }
        }
        start = end;
    }
    Ok(())
}

struct Reader<'a> {
    names: FxHashMap<u32, &'a [u32]>,
    /// For integer types wider than 32 bits and for their values, the words of one literal, and
    /// whether the id is the type.
    literal_words: FxHashMap<u32, (usize, bool)>,
}

impl<'a> Reader<'a> {
    fn survey(&mut self, op: Option<Op>, operands: &'a [u32]) {
        match (op, operands) {
            (Some(Op::Name), [id, text @ ..]) => _ = self.names.insert(*id, text),
            (Some(Op::TypeInt), &[id, width, ..]) if width > 32 => {
                _ = self.literal_words.insert(id, (width.div_ceil(32) as usize, true))
            }
            // Whatever the opcode, a type as the first operand is the type of the result after it.
            (_, [first, result, ..]) => {
                if let Some(&(words, true)) = self.literal_words.get(first) {
                    self.literal_words.insert(*result, (words, false));
                }
            }
            _ => {}
        }
    }

    /// `None` if the operands do not fit the opcode.
    fn instruction(&self, op: Option<Op>, operands: &[u32]) -> Option<Instruction> {
        let block = |id: u32| Id(id).unresolved();
        let Some(op) = op else { return Some(Instruction::Unknown(Vec::new())) };
        Some(match op {
            Op::Capability => Instruction::Capability(Capability::from_u32(*operands.first()?)),
            Op::MemoryModel => Instruction::MemoryModel { is_opencl: *operands.get(1)? == MemoryModel::OpenCL as u32 },
            Op::ExecutionMode if *operands.get(1)? == ExecutionMode::MaximallyReconvergesKHR as u32 => {
                Instruction::MaximallyReconverges(Id(operands[0]))
            }
            Op::EntryPoint => Instruction::EntryPoint(Id(*operands.get(1)?)),
            Op::Function => Instruction::Function(Id(*operands.get(1)?)),
            Op::FunctionCall => Instruction::Call(Id(*operands.get(2)?)),
            Op::Label => Instruction::Label(Id(*operands.iter().exactly_one().ok()?)),
            Op::SelectionMerge => {
                Instruction::Merge(Merge::Selection { merge: block(operands.first_chunk::<2>()?[0]) })
            }
            Op::LoopMerge => {
                let &[merge, continue_target, _] = operands.first_chunk()?;
                Instruction::Merge(Merge::Loop { merge: block(merge), continue_target: block(continue_target) })
            }
            Op::Branch => Instruction::ends(Terminator::Branch(block(*operands.iter().exactly_one().ok()?))),
            Op::BranchConditional => match *operands {
                [_, on_true, on_false] | [_, on_true, on_false, _, _] => {
                    Instruction::ends(Terminator::Conditional([on_true, on_false].map(block)))
                }
                _ => return None,
            },
            Op::Switch => {
                let (&[selector, default], pairs) = operands.split_first_chunk()?;
                let literal = self.literal_words.get(&selector).map_or(1, |&(words, _)| words);
                let pairs = pairs.chunks(literal + 1).map(|pair| Some((pair.get(..literal)?, Id(*pair.get(literal)?))));
                Instruction::switch(Id(default), pairs.collect::<Option<_>>()?)
            }
            op => Instruction::without_ids(op),
        })
    }
}

impl Encoding for Reader<'_> {
    fn name(&self, Id(id): Id) -> String {
        let Some(words) = self.names.get(&id) else { return format!("%{id}") };
        // Names need be neither unique nor printable.
        format!("%{}_{id}", text(words).replace(|c: char| !c.is_alphanumeric(), "_"))
    }
}
