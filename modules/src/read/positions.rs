//! Where in a shader's source each block ends, from OpLine or from debug information.

use std::fmt;
use std::sync::Arc;

use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::grammar::Opcode;
use super::listing::{Id, Instruction, Listing, string};

/// The instructions of NonSemantic.Shader.DebugInfo that give positions.
pub const DEBUG_INSTRUCTIONS: [(&str, u32); 3] =
    [("DebugSource", DEBUG_SOURCE), ("DebugLine", DEBUG_LINE), ("DebugNoLine", DEBUG_NO_LINE)];
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    pub file: Arc<str>,
    pub line: u32,
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// What the instructions that give positions refer to.
#[derive(Default)]
pub struct Positions {
    /// The strings, and the DebugSource instructions that name them.
    files: FxHashMap<Id, Arc<str>>,
    constants: FxHashMap<Id, u32>,
    shader_debug_sets: FxHashSet<Id>,
}

impl Positions {
    /// Takes note of an instruction outside the functions.
    pub fn note(&mut self, op: Op, operands: &[u32]) {
        match (op, operands) {
            (Op::String, [id, text @ ..]) => _ = self.files.insert(Id(*id), string(text).into()),
            (Op::ExtInstImport, [id, name @ ..]) if string(name).starts_with("NonSemantic.Shader.DebugInfo.") => {
                self.shader_debug_sets.insert(Id(*id));
            }
            (Op::Constant, &[_, id, value]) if !self.shader_debug_sets.is_empty() => {
                self.constants.insert(Id(id), value);
            }
            (Op::ExtInst, &[_, id, set, DEBUG_SOURCE, file, ..]) if self.shader_debug_sets.contains(&Id(set)) => {
                self.files.extend(self.files.get(&Id(file)).cloned().map(|file| (Id(id), file)));
            }
            _ => {}
        }
    }

    /// The last position that these instructions give.
    pub fn last_in(&self, listing: &Listing, instructions: &[Instruction]) -> Option<SourcePosition> {
        if self.files.is_empty() {
            return None;
        }
        let is_debug = |set| self.shader_debug_sets.contains(&Id(set));
        let at = |file, line| Some(SourcePosition { file: self.files.get(&Id(file))?.clone(), line });
        let given = |instruction: &Instruction| match (instruction.opcode, listing.operands(instruction)) {
            (Opcode::Known(Op::Line), &[file, line, _]) => Some(at(file, line)),
            (Opcode::Known(Op::ExtInst), &[_, _, set, DEBUG_LINE, source, line, ..]) if is_debug(set) => {
                Some(self.constants.get(&Id(line)).and_then(|&line| at(source, line)))
            }
            (Opcode::Known(Op::ExtInst), &[_, _, set, DEBUG_NO_LINE]) if is_debug(set) => Some(None),
            (Opcode::Known(Op::NoLine), _) => Some(None),
            _ => None,
        };
        instructions.iter().rev().find_map(given)?
    }
}
