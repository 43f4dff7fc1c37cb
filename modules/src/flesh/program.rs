//! A shader together with the run that checks it.

use itertools::Itertools;
use rspirv::binary::Disassemble;
use spirv_bmc_model::Cfg;

use crate::dispatch::Dispatch;
use crate::interpret::interpret;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// As it is in the module. Block `n` has the label `%(100 + n)`.
    pub cfg: Cfg,
    pub words: Vec<u32>,
    /// `None` if it cannot get to a return. It must then only be compiled.
    pub dispatch: Option<Dispatch>,
}

impl Program {
    /// Whether the interpreter gets the expected output, if there is one. The module must be valid.
    pub fn is_consistent(&self) -> bool {
        self.dispatch.as_ref().is_none_or(|dispatch| {
            (1..=dispatch.input.len()).contains(&dispatch.stride)
                && interpret(&self.words, dispatch, None).as_ref() == Ok(&dispatch.expected)
        })
    }

    /// How many of its blocks some invocation executes.
    pub fn executed_blocks(&self) -> usize {
        let marks = self.dispatch.iter().flat_map(|dispatch| &dispatch.expected);
        marks.filter(|&&mark| mark != 0).unique().count()
    }

    /// Each step that the interpreter takes.
    pub fn trace(&self) -> String {
        let Some(dispatch) = &self.dispatch else { return "no path gets to a return\n".into() };
        let mut trace = String::new();
        if let Err(fault) = interpret(&self.words, dispatch, Some(&mut trace)) {
            trace += &format!("{fault}\n");
        }
        trace
    }

    pub fn assembly(&self) -> String {
        rspirv::dr::load_words(&self.words).expect("a program is well formed").disassemble() + "\n"
    }
}
