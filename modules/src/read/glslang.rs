//! Reads the control flow of what `glslang -H` prints.

use itertools::Itertools;
use spirv_bmc_model::Version;

use super::assembly::read_assembly;
use super::listing::{Extent, Listing, Place, ReadError, Spelling};
use super::pasted::placed_lines;

const HEADING: &str = "// Module Version ";

/// A listing, as assembly of the instructions that bear on control flow.
pub struct GlslangListing<'a> {
    text: &'a str,
    version: Option<Version>,
    assembly: String,
    /// For each line of the assembly, where it starts, and the bytes of the text that it stands for.
    lines: Vec<(usize, Place)>,
}

/// The bytes of each module's listing.
pub fn listings(text: &str) -> Vec<Place> {
    let starts = placed_lines(text).filter(|(_, line)| line.starts_with(HEADING)).map(|(place, _)| place.start);
    starts.chain([text.len()]).tuple_windows().map(|(start, end)| start..end).collect()
}

/// An id is a number, and then perhaps a name in parentheses.
fn id(word: &str) -> String {
    format!("%{}", word.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default())
}

fn assembly_of(line: &str) -> String {
    let is_id = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    let words = line.split_whitespace().collect_vec();
    let (ids, rest) = words.split_at(words.iter().take_while(|word| is_id(word)).count());
    let all_ids = |words: &[&str]| words.iter().map(|word| id(word)).join(" ");
    match (ids, rest) {
        ([], ["case", literal, label]) => format!("{} {}", literal.trim_end_matches(':'), id(label)),
        ([], [name @ ("Capability" | "MemoryModel"), operands @ ..]) => format!("Op{name} {}", operands.join(" ")),
        ([], ["EntryPoint", model, function, ..]) => format!("OpEntryPoint {model} {}", id(function)),
        ([], ["ExecutionMode", function, mode, ..]) => format!("OpExecutionMode {} {mode}", id(function)),
        ([result, _], ["Function", ..]) => format!("{} = OpFunction %0 None %0", id(result)),
        ([result, _], ["FunctionCall", callee, ..]) => format!("{} = OpFunctionCall %0 {}", id(result), id(callee)),
        ([result], ["Label"]) => format!("{} = OpLabel", id(result)),
        ([], ["SelectionMerge", merge, ..]) => format!("OpSelectionMerge {} None", id(merge)),
        ([], ["LoopMerge", merge, target, ..]) => format!("OpLoopMerge {} None", all_ids(&[merge, target])),
        (
            [],
            [
                name @ ("Branch"
                | "BranchConditional"
                | "Switch"
                | "Return"
                | "ReturnValue"
                | "Kill"
                | "Unreachable"
                | "TerminateInvocation"
                | "TerminateRayKHR"
                | "IgnoreIntersectionKHR"
                | "EmitMeshTasksEXT"
                | "FunctionEnd"),
                operands @ ..,
            ],
        ) => format!("Op{name} {}", all_ids(operands)),
        // Any other instruction becomes OpNoLine, which no rule on control flow objects to.
        _ => "OpNoLine".into(),
    }
}

impl<'a> GlslangListing<'a> {
    pub fn new(text: &'a str, within: Place) -> GlslangListing<'a> {
        let mut listing = GlslangListing { text, version: None, assembly: String::new(), lines: Vec::new() };
        for (place, line) in placed_lines(&text[within.clone()]).filter(|(_, line)| !line.is_empty()) {
            if let Some(version) = line.strip_prefix(HEADING).and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
                listing.version = Some(Version { minor: (version >> 8) as u8 });
            }
            listing.lines.push((listing.assembly.len(), within.start + place.start..within.start + place.end));
            listing.assembly += &(assembly_of(line) + "\n");
        }
        listing
    }

    /// The lines of the text that these bytes of the assembly stand for.
    fn original(&self, place: &Place) -> Place {
        let line = |offset: usize| &self.lines[self.lines.partition_point(|&(start, _)| start <= offset) - 1].1;
        line(place.start).start..line(place.end).end
    }

    /// Its places are bytes of the text.
    pub fn read(&self) -> Result<Listing<'_>, ReadError> {
        let listing = read_assembly(&self.assembly, 0..self.assembly.len());
        let mut listing = listing.map_err(|error| ReadError { place: self.original(&error.place), ..error })?;
        listing.instructions.iter_mut().for_each(|own| own.place = self.original(&own.place));
        if let Spelling::Text { text, .. } = &mut listing.spelling {
            *text = self.text;
        }
        Ok(Listing { version: self.version, extent: Extent::ControlFlow { assumed: Vec::new() }, ..listing })
    }
}
