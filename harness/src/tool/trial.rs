//! Judges what a tool has made of a program.

use std::io;

use itertools::Itertools;
use spirv_bmc_model::{BlockId, Cfg, Merge, Terminator};
use spirv_bmc_modules::{Deviation, Dispatch, Fault, Program, interpret, requirements, words_of};

use crate::{Outcome, Response, ValidatorSession};

/// What became of one program.
#[derive(Clone, Debug)]
pub enum Trial {
    /// It was run, and gave the expected output.
    Passed,
    /// It was accepted, and there was nothing to run.
    Compiled,
    /// The interpreter cannot tell, for this reason.
    Unsupported(String),
    Failed(Failure),
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub response: Response,
    /// What the failures of its kind have in common.
    pub detail: String,
}

impl From<Response> for Trial {
    fn from(response: Response) -> Trial {
        Trial::Failed(Failure { detail: response.pattern(), response })
    }
}

impl Trial {
    /// Validates and interprets the module that a compiler has written.
    pub(super) fn of_module(
        program: &Program,
        module: &[u8],
        keeps_capabilities: bool,
        validator: &mut ValidatorSession,
    ) -> io::Result<Trial> {
        let words = match words_of(module) {
            Ok(words) => words,
            Err(error) => return Ok(Response::new(Outcome::InvalidOutput, &error.message).into()),
        };
        if let Some(new) = new_requirement(&program.words, &words).filter(|_| keeps_capabilities) {
            let response = Response::new(Outcome::NewCapability, &format!("the output needs {new}"));
            return Ok(Trial::Failed(Failure { response, detail: new }));
        }
        let response = validator.judge_module(&words)?;
        Ok(match (response.outcome, &program.dispatch) {
            (Outcome::Reject, _) => Response { outcome: Outcome::InvalidOutput, ..response }.into(),
            (Outcome::Accept, None) => Trial::Compiled,
            (Outcome::Accept, Some(dispatch)) => match interpret(&words, dispatch, None) {
                Ok(output) => Trial::of_output(&program.cfg, dispatch, &output),
                Err(Fault::Unsupported(what)) => Trial::Unsupported(what),
                Err(fault) => Response::new(Outcome::WrongResult, &fault.to_string()).into(),
            },
            _ => Trial::Unsupported("the validator fails on the output".into()),
        })
    }

    /// Compares the output of a run with what is expected. Wrong results are grouped by the kind of the last
    /// block before the paths part.
    pub(super) fn of_output(cfg: &Cfg, dispatch: &Dispatch, output: &[u32]) -> Trial {
        let Some(Deviation { expected, found }) = dispatch.first_deviation(output) else { return Trial::Passed };
        let last_shared = expected.iter().zip(&found).take_while(|(a, b)| a == b).last().map(|(&id, _)| &cfg[id]);
        let detail = match last_shared.map(|block| (block.merge, &block.terminator)) {
            None => "at the entry",
            Some((Merge::Loop { .. }, _)) => "after a loop header",
            Some((_, Terminator::Switch(_))) => "after a switch",
            Some((Merge::Selection { .. }, _)) => "after a selection header",
            Some((_, Terminator::Conditional(_))) => "after a conditional branch without a merge",
            Some((_, Terminator::Branch(_))) => "after a branch",
            Some((_, Terminator::Exit(_))) => "after a return",
        };
        let name = |id: &BlockId| if id.index() < cfg.block_count() { id.to_string() } else { "?".into() };
        let [found, expected] = [found, expected].map(|path| path.iter().map(name).join(" "));
        let response = Response::new(Outcome::WrongResult, &format!("an invocation visits {found}, not {expected}"));
        Trial::Failed(Failure { response, detail: detail.into() })
    }
}

/// A capability or an extension that the output declares and the input does not.
fn new_requirement(input: &[u32], output: &[u32]) -> Option<String> {
    let before = requirements(input);
    // Shader implies Matrix.
    requirements(output).into_iter().find(|needed| !before.contains(needed) && needed != "Matrix")
}
