//! A shader together with the run that checks it.

use itertools::Itertools;
use rspirv::binary::Disassemble;
use rspirv::spirv::Op;
use spirv_bmc_model::Cfg;

use crate::dispatch::{Deviation, Dispatch, Oracle, marked_block};
use crate::interpret::{Cases, Fault, interpret, interpret_module, load, workgroup_invocations};
use crate::read::operands_of_each;

/// How many words each buffer of a user's module has.
const GIVEN_WORDS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// That of the entry point, as it is in the module. In a generated program block `n` has the label `%(100 + n)`.
    pub cfg: Cfg,
    pub words: Vec<u32>,
    /// `None` if it cannot get to a return. It must then only be compiled.
    pub dispatch: Option<Dispatch>,
}

/// A valid module as assembly, or a comment that says why there is none.
pub fn disassembly(words: &[u32]) -> String {
    match load(words) {
        Ok(module) => module.disassemble() + "\n",
        Err(_) => "; This module is newer than the disassembler of spirv-bmc. spirv-dis can show its binary.\n".into(),
    }
}

impl Dispatch {
    /// A run of a user's valid module on small numbers, with what the interpreter makes of it.
    pub fn of_given(words: &[u32]) -> Result<Dispatch, Fault> {
        let module = load(words)?;
        // Nothing says that the invocations of a user's module keep out of each other's way.
        if workgroup_invocations(&module) != Some(1) {
            return Err(Fault::Unsupported("a module other than a compute shader of one invocation".into()));
        }
        let input = (0..GIVEN_WORDS as u32).map(|index| 3 - index % 3).collect();
        let dispatch = Dispatch { workgroups: 1, stride: GIVEN_WORDS, input, ..Dispatch::default() };
        let found = interpret_module(&module, &dispatch, Cases::default(), None)?;
        Ok(Dispatch { expected: found.output, oracle: Oracle::Words { input: found.input }, ..dispatch })
    }

    /// How a valid module goes wrong in the interpreter, if it does. Ballots must be right whatever its switches choose.
    pub fn deviation_of(&self, words: &[u32]) -> Result<Option<Deviation>, Fault> {
        let module = load(words)?;
        let has_choices =
            matches!(self.oracle, Oracle::Ballots(_)) && operands_of_each(words, Op::Switch).next().is_some();
        let mut choices = [Cases::Together].into_iter().chain(has_choices.then_some(Cases::Apart));
        let deviation = |cases| interpret_module(&module, self, cases, None).map(|found| self.first_deviation(&found));
        choices.find_map(|cases| deviation(cases).transpose()).transpose()
    }
}

impl Program {
    /// Whether the interpreter gets the expected output, if there is one. The module must be valid.
    pub fn is_consistent(&self) -> bool {
        self.dispatch.as_ref().is_none_or(|dispatch| {
            let words = dispatch.input.len();
            (1..=words).contains(&dispatch.stride)
                && dispatch.expected.len() == words
                && dispatch.pixel_columns().unwrap_or(dispatch.workgroups) as usize <= words
                && !matches!(&dispatch.oracle, Oracle::Ballots(tangles) if !tangles.fits(dispatch.input.len(), dispatch.stride))
                && dispatch.deviation_of(&self.words) == Ok(None)
        })
    }

    /// How many blocks of its CFG some invocation records. A quiet block or a helper records nothing.
    pub fn executed_blocks(&self) -> usize {
        let records = self.dispatch.iter().flat_map(|dispatch| dispatch.expected.iter().step_by(dispatch.step_words()));
        records
            .filter_map(|&record| marked_block(record))
            .filter(|block| block.index() < self.cfg.block_count())
            .unique()
            .count()
    }

    /// Each step that the interpreter takes.
    pub fn trace(&self) -> String {
        let Some(dispatch) = &self.dispatch else { return "no path gets to a return\n".into() };
        let mut trace = String::new();
        if let Err(fault) = interpret(&self.words, dispatch, Cases::default(), Some(&mut trace)) {
            trace += &format!("{fault}\n");
        }
        trace
    }

    pub fn assembly(&self) -> String {
        disassembly(&self.words)
    }
}
