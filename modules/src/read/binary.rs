//! Reads a binary module.

use rspirv::spirv::{Capability, MAGIC_NUMBER, Op};
use spirv_bmc_model::Version;

use super::grammar::Opcode;
use super::lift::{Module, lift};
use super::listing::{Extent, Id, Instruction, Listing, ReadError, Spelling, fail, split_words, string};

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

/// Adds the instructions of a module to the list, up to any damage in it.
fn split(words: &[u32], instructions: &mut Vec<Instruction>) -> Result<(), ReadError> {
    split_words(words, HEADER_WORDS, |words| 4 * words.start..4 * words.end, instructions)
}

/// The capabilities and extensions that a module declares, by name, up to any damage in it.
pub fn requirements(words: &[u32]) -> Vec<String> {
    let mut instructions = Vec::new();
    _ = split(words, &mut instructions);
    let requirement = |instruction: Instruction| match (instruction.opcode, &words[instruction.operands]) {
        (Opcode::Known(Op::Capability), &[number]) => Some(match Capability::from_u32(number) {
            Some(known) => format!("{known:?}"),
            None => format!("capability {number}"),
        }),
        (Opcode::Known(Op::Extension), name) => Some(string(name)),
        _ => None,
    };
    instructions.into_iter().filter_map(requirement).collect()
}

/// The operands of each instruction that has this opcode, up to any damage in the module.
pub fn operands_of_each(words: &[u32], op: Op) -> impl Iterator<Item = &[u32]> {
    let mut instructions = Vec::new();
    _ = split(words, &mut instructions);
    let wanted = instructions.into_iter().filter(move |instruction| instruction.opcode == Opcode::Known(op));
    wanted.map(|instruction| &words[instruction.operands])
}

pub fn read_binary(bytes: &[u8]) -> Result<Module, ReadError> {
    lift(&binary_listing(bytes)?)
}

pub fn binary_listing(bytes: &[u8]) -> Result<Listing<'static>, ReadError> {
    let words = words_of(bytes)?;
    let [0, 1, minor, 0] = words[1].to_be_bytes() else {
        return fail(&(4..8), format!("{:#010x} is not a version of SPIR-V 1", words[1]));
    };
    let mut instructions = Vec::new();
    split(&words, &mut instructions)?;

    let having = |op| instructions.iter().filter(move |instruction| instruction.opcode == Opcode::Known(op));
    if having(Op::MemoryModel).next().is_none() {
        return fail(&(bytes.len()..bytes.len()), "the module ends without an OpMemoryModel");
    }
    let names = having(Op::Name).map(|name| &name.operands).filter(|operands| !operands.is_empty());
    let names = names.map(|operands| (Id(words[operands.start]), operands.start + 1..operands.end)).collect();
    Ok(Listing {
        version: Some(Version { minor }),
        words,
        instructions,
        spelling: Spelling::Binary(names),
        extent: Extent::Whole,
    })
}
