//! Finds SPIR-V in text that was written for another purpose: a Markdown page, or an array in a C header.

use itertools::Itertools;
use rspirv::spirv::MAGIC_NUMBER;

use super::listing::Place;
use super::tokens::integer;

/// The lines of a text, each with its bytes, less the space around it.
pub fn placed_lines(text: &str) -> impl Iterator<Item = (Place, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = *next + line.len() - line.trim_start().len();
        *next += line.len();
        Some((start..start + line.trim().len(), line.trim()))
    })
}

/// The insides of the fences that have a block of assembly. A last fence need not be closed.
pub fn fenced_assembly(text: &str) -> Vec<Place> {
    let marks = placed_lines(text).filter(|(_, line)| line.starts_with("```") || line.starts_with("~~~"));
    let marks = marks.map(|(place, _)| place).chain(std::iter::once(text.len()..text.len()));
    let insides = marks.tuples().map(|(opening, closing)| opening.end..closing.start);
    insides.filter(|inside| text[inside.clone()].contains("OpLabel")).collect()
}

/// The bytes of each list of numbers that starts with SPIR-V's magic number, as words or as bytes.
pub fn arrays(text: &str) -> Vec<Vec<u8>> {
    let code = text.split("/*").enumerate().map(|(place, part)| match place {
        0 => part,
        _ => part.split_once("*/").map_or("", |(_, after)| after),
    });
    let code = code.collect::<String>();
    let lines = code.lines().map(|line| line.split("//").next().unwrap_or_default());
    let words = lines.flat_map(|line| line.split_inclusive(['{', '}', '[', ']']));
    let words = words.flat_map(|part| part.split(|c: char| c == ',' || c.is_whitespace()));
    // A bracket ends a list, whether or not a number stands directly before it.
    let numbers = words.filter(|word| !word.is_empty()).flat_map(|word| {
        let digits = word.trim_end_matches(['}', ']']);
        let number = integer(digits.trim_end_matches(['u', 'U'])).and_then(|number| u32::try_from(number).ok());
        [number].into_iter().chain((digits != word).then_some(None))
    });
    let numbers = numbers.collect_vec();
    let bytes = |list: &[Option<u32>]| -> Option<Vec<u8>> {
        let list = list.iter().flatten();
        if list.clone().next() == Some(&MAGIC_NUMBER) {
            return Some(list.flat_map(|word| word.to_le_bytes()).collect());
        }
        list.map(|&byte| u8::try_from(byte).ok()).collect::<Option<Vec<_>>>().filter(|own| super::is_binary(own))
    };
    numbers.split(Option::is_none).filter_map(bytes).collect()
}
