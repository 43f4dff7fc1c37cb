//! Judges what a tool has made of a program.

use std::io;

use itertools::Itertools;
use spirv_bmc_model::{BlockId, Cfg, Merge, Terminator};
use spirv_bmc_modules::{
    Body, Bounds, Deviation, Fault, Oracle, Program, WrongBallot, bytes_of, read_binary, requirements,
};

use crate::{Outcome, Paths, Response, ValidatorSession};

const MAXIMAL_RECONVERGENCE: &str = "SPV_KHR_maximal_reconvergence";

/// A program as it is put to a tool.
#[derive(Clone, Copy)]
pub struct Exhibit<'a> {
    pub program: &'a Program,
    /// It chooses a random order of passes.
    pub seed: u64,
    /// What the validator says, if it rejects the program although that is valid under the run's rules.
    pub objection: Option<&'a Response>,
    /// Whether it is a user's module, whose interface may be anything.
    pub is_given: bool,
}

/// What became of one program.
#[derive(Clone, Debug)]
pub enum Trial {
    /// It was run, and gave the expected output.
    Passed,
    /// It was accepted, and there was nothing to run.
    Compiled,
    /// The interpreter cannot tell, for this reason.
    Unsupported(String),
    /// The tool lacks this, which the program needs.
    Lacking(String),
    Failed(Failure),
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub response: Response,
    /// What the failures of its kind have in common.
    pub detail: String,
    /// The first function of an output that the validator rejects.
    pub output: Option<Box<Body>>,
    pub paths: Option<Paths>,
}

impl Failure {
    fn new(response: Response, detail: String) -> Failure {
        Failure { response, detail, output: None, paths: None }
    }
}

impl From<Response> for Trial {
    fn from(response: Response) -> Trial {
        let detail = response.pattern();
        Trial::Failed(Failure::new(response, detail))
    }
}

impl Trial {
    pub fn into_failure(self) -> Option<Failure> {
        if let Trial::Failed(failure) = self { Some(failure) } else { None }
    }

    /// Validates and interprets the module that a compiler has written.
    pub(super) fn of_module(
        Exhibit { program, objection, .. }: Exhibit,
        words: &[u32],
        keeps_capabilities: bool,
        validator: &mut ValidatorSession,
    ) -> io::Result<Trial> {
        if let Some(new) = new_requirement(&program.words, words).filter(|_| keeps_capabilities) {
            let response = Response::new(Outcome::NewCapability, &format!("the output needs {new}"));
            return Ok(Trial::Failed(Failure::new(response, new)));
        }
        let response = validator.judge_module(words)?;
        match (response.outcome, objection) {
            (Outcome::Accept, _) => {}
            (Outcome::Reject, None) => {
                let functions = read_binary(&bytes_of(words)).map(|module| module.functions).unwrap_or_default();
                let output = functions.into_iter().flatten().next().map(|function| function.body.into());
                let response = Response { outcome: Outcome::InvalidOutput, ..response };
                return Ok(Trial::Failed(Failure { detail: response.pattern(), response, output, paths: None }));
            }
            (Outcome::Reject, Some(objection)) if objection.pattern() == response.pattern() => {}
            (Outcome::Reject, Some(_)) => {
                return Ok(Trial::Unsupported("the validator rejects input and output".into()));
            }
            _ => return Ok(Trial::Unsupported("the validator fails on the output".into())),
        }
        let Some(dispatch) = &program.dispatch else { return Ok(Trial::Compiled) };
        let has_ballots = matches!(dispatch.oracle, Oracle::Ballots(_));
        if has_ballots && !keeps_capabilities && !requirements(words).iter().any(|name| name == MAXIMAL_RECONVERGENCE) {
            return Ok(Trial::Lacking("maximal reconvergence".into()));
        }
        Ok(match dispatch.deviation_of(words) {
            Ok(deviation) => Trial::of_run(&program.cfg, deviation),
            Err(Fault::Unsupported(what)) => Trial::Unsupported(what),
            Err(fault) => Response::new(Outcome::WrongResult, &fault.to_string()).into(),
        })
    }

    /// Wrong results are grouped by what is wrong, and by the kind of block where that begins.
    pub(super) fn of_run(cfg: &Cfg, deviation: Option<Deviation>) -> Trial {
        let mut paths = None;
        let (detail, message) = match deviation {
            None => return Trial::Passed,
            Some(Deviation::Path { expected, found }) => {
                let last_shared = expected.iter().zip(&found).take_while(|(a, b)| a == b).last();
                let detail =
                    last_shared.map_or("at the entry".into(), |(&id, _)| format!("after {}", kind_of(cfg, id)));
                let name = |id: &BlockId| if id.0 == u32::MAX { "?".into() } else { id.to_string() };
                let listed = |path: &[BlockId]| {
                    if path.is_empty() { "no block".into() } else { path.iter().map(name).join(" ") }
                };
                let message = format!("an invocation visits {}, not {}", listed(&found), listed(&expected));
                paths = Some(Paths { expected, actual: found });
                (detail, message)
            }
            Some(Deviation::Value { block, expected, found }) => {
                ("a wrong value".into(), format!("block {block} computes {found}, not {expected}"))
            }
            Some(Deviation::Ballot(wrong)) => ballot_words(&wrong),
            Some(Deviation::Word { binding, index, expected, found }) => {
                ("a wrong word".into(), format!("word {index} of buffer {binding} is {found}, not {expected}"))
            }
        };
        Trial::Failed(Failure { paths, ..Failure::new(Response::new(Outcome::WrongResult, &message), detail) })
    }
}

fn kind_of(cfg: &Cfg, block: BlockId) -> &'static str {
    match cfg.blocks().get(block.index()).map(|block| (block.merge, &block.terminator)) {
        None => "a block of a callee",
        Some((Merge::Loop { .. }, _)) => "a loop header",
        Some((_, Terminator::Switch(_))) => "a switch",
        Some((Merge::Selection { .. }, _)) => "a selection header",
        Some((_, Terminator::Conditional(_))) => "a conditional branch without a merge",
        Some((_, Terminator::Branch(_))) => "a branch",
        Some((_, Terminator::Exit(_))) => "a return",
    }
}

/// The detail and the message.
fn ballot_words(wrong: &WrongBallot) -> (String, String) {
    let WrongBallot { block, invocation, found, has_stray_lane, allowed: Bounds { must, may } } = *wrong;
    let (detail, fault) = match () {
        _ if has_stray_lane => ("a ballot has an empty lane", "and a lane that has no invocation".into()),
        _ if must.is_within(found) => ("a ballot has too many", format!("of which {} must not be there", found - may)),
        _ => ("a ballot has too few", format!("and lacks {}", must - found)),
    };
    (detail.into(), format!("in block {block} the ballot of invocation {invocation} has {found}, {fault}"))
}

/// A capability or an extension that the output declares and the input does not.
fn new_requirement(input: &[u32], output: &[u32]) -> Option<String> {
    let before = requirements(input);
    // Shader implies Matrix.
    requirements(output).into_iter().find(|needed| !before.contains(needed) && needed != "Matrix")
}
