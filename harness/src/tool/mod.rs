//! Compilers and drivers behind one interface: a program goes in, and passes or does not.

mod compiler;
pub mod vulkan;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use spirv_bmc_model::{BlockId, Cfg, Merge, Setting, Terminator};
use spirv_bmc_modules::{Dispatch, Fault, Program, Recipe, Variant, interpret, requirements, words_of};
use tempfile::TempDir;

use crate::worker::{Role, Worker};
use crate::{HarnessError, Outcome, Session, Validator, Verdict};
use compiler::Compiler;

const VULKAN: &str =
    "if there is no Vulkan driver, install one; lavapipe needs no GPU: `apt install mesa-vulkan-drivers`";
/// A driver gets a fresh process after this many programs, so that a leak in it is not taken for a crash.
const PROGRAMS_PER_PROCESS: usize = 500;

#[derive(Clone, Debug)]
enum Kind {
    Compiler(Compiler),
    Vulkan { host: PathBuf, role: Role },
}

/// A tool that has shown that it can be run.
#[derive(Clone, Debug)]
pub struct Tool {
    /// As the user typed it, with its version.
    pub name: String,
    kind: Kind,
    setting: Setting,
    patience: Duration,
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
    /// With what failures of its kind have in common.
    Failed(Verdict, String),
}

impl From<Verdict> for Trial {
    fn from(verdict: Verdict) -> Trial {
        let cause = verdict.cause();
        Trial::Failed(verdict, cause)
    }
}

impl Tool {
    /// `text` is `vulkan`, perhaps with part of a device's name; `spirv-opt`, `naga` or `spirv-cross`,
    /// perhaps with a path and arguments; or a shell command with `{in}` and perhaps `{out}`.
    /// `host` is a program that honours [`crate::WORKER_ARGUMENT`].
    pub fn open(text: &str, host: &Path, validator: &Validator, patience: Duration) -> Result<Tool, HarnessError> {
        let setting = validator.setting;
        let unusable = |why: String| HarnessError::Unusable { name: format!("tool `{text}`"), why };
        let (kind, version) = match text.trim().split_once(' ').unwrap_or((text.trim(), "")) {
            ("vulkan", device) => {
                let role = Role::Vulkan { setting, device: device.trim().into() };
                let version =
                    Worker::new(host, &role).restart().map_err(|error| unusable(format!("{error}; {VULKAN}")))?;
                (Kind::Vulkan { host: host.into(), role }, Some(version))
            }
            _ => {
                let compiler = Compiler::parse(text).map_err(unusable)?;
                let version = compiler.version(validator.patience).map_err(unusable)?;
                (Kind::Compiler(compiler), version)
            }
        };
        let tool = Tool {
            name: version.map_or(text.into(), |version| format!("{text} [{version}]")),
            kind,
            setting,
            patience,
        };
        // A wrong flag or a missing program must not look like a finding on every test.
        let simplest = Recipe { cfg: "ret".parse().expect("it is well formed"), variant: Variant::default(), seed: 0 };
        let trial = tool.bench(validator)?.try_program(&simplest.program(setting.target, setting.mode)?)?;
        match trial {
            Trial::Failed(
                Verdict { outcome: outcome @ (Outcome::Reject | Outcome::Crash | Outcome::Timeout), message },
                _,
            ) => Err(unusable(format!("its answer to the simplest program is `{}` {message}", outcome.name()))),
            Trial::Failed(Verdict { message, .. }, _) if message == compiler::NO_OUTPUT => Err(unusable(message)),
            _ => Ok(tool),
        }
    }

    /// `validator` judges what a compiler writes.
    pub fn bench<'a>(&'a self, validator: &'a Validator) -> io::Result<Bench<'a>> {
        let means = match &self.kind {
            Kind::Compiler(compiler) => Means::Compiler(compiler, TempDir::new()?, validator.session()),
            Kind::Vulkan { host, role } => Means::Vulkan(Worker::new(host, role), 0),
        };
        Ok(Bench { tool: self, means })
    }
}

enum Means<'a> {
    Compiler(&'a Compiler, TempDir, Session<'a>),
    /// With how many programs it has had.
    Vulkan(Worker<'a>, usize),
}

/// One thread's use of a tool.
pub struct Bench<'a> {
    tool: &'a Tool,
    means: Means<'a>,
}

impl Bench<'_> {
    pub fn try_program(&mut self, program: &Program) -> io::Result<Trial> {
        self.try_within(program, self.tool.patience)
    }

    /// The same, with this many times the tool's patience.
    pub fn try_patiently(&mut self, program: &Program, factor: u32) -> io::Result<Trial> {
        self.try_within(program, self.tool.patience.saturating_mul(factor))
    }

    fn try_within(&mut self, program: &Program, patience: Duration) -> io::Result<Trial> {
        match &mut self.means {
            Means::Vulkan(worker, used) => {
                *used += 1;
                let answer = worker.ask::<Result<Vec<u32>, String>>(&(&program.words, &program.dispatch), patience)?;
                if matches!(answer, Ok(Err(_))) || *used % PROGRAMS_PER_PROCESS == 0 {
                    worker.restart()?;
                }
                Ok(match (answer, &program.dispatch) {
                    (Err(fault), _) => fault.into(),
                    (Ok(Err(error)), _) => Verdict::new(
                        if error.contains("DEVICE_LOST") { Outcome::Crash } else { Outcome::Reject },
                        &error,
                    )
                    .into(),
                    (Ok(Ok(output)), Some(dispatch)) => compared(&program.cfg, dispatch, &output),
                    (Ok(Ok(_)), None) => Trial::Compiled,
                })
            }
            Means::Compiler(compiler, folder, validator) => {
                match compiler.compile(&program.words, self.tool.setting.target, folder.path(), patience)? {
                    Err(verdict) => Ok(verdict.into()),
                    Ok(None) => Ok(Trial::Compiled),
                    Ok(Some(output)) => judge_output(program, &output, compiler.keeps_capabilities(), validator),
                }
            }
        }
    }
}

fn judge_output(
    program: &Program,
    output: &[u8],
    keeps_capabilities: bool,
    validator: &mut Session,
) -> io::Result<Trial> {
    let words = match words_of(output) {
        Ok(words) => words,
        Err(error) => return Ok(Verdict::new(Outcome::InvalidOutput, &error.message).into()),
    };
    // Shader implies Matrix.
    let before = requirements(&program.words);
    let after = requirements(&words);
    if let Some(new) = after.iter().find(|&needed| keeps_capabilities && !before.contains(needed) && needed != "Matrix")
    {
        return Ok(Trial::Failed(
            Verdict::new(Outcome::NewCapability, &format!("the output needs {new}")),
            new.clone(),
        ));
    }
    match validator.judge_words(std::slice::from_ref(&words))?.remove(0) {
        Verdict { outcome: Outcome::Accept, .. } => {}
        Verdict { outcome: Outcome::Reject, message } => {
            return Ok(Verdict::new(Outcome::InvalidOutput, &message).into());
        }
        _ => return Ok(Trial::Unsupported("the validator fails on the output".into())),
    }
    let Some(dispatch) = &program.dispatch else { return Ok(Trial::Compiled) };
    Ok(match interpret(&words, dispatch, None) {
        Ok(output) => compared(&program.cfg, dispatch, &output),
        Err(Fault::Unsupported(what)) => Trial::Unsupported(what),
        Err(fault) => Verdict::new(Outcome::WrongResult, &fault.to_string()).into(),
    })
}

/// A wrong result's cause is the kind of the last block before the paths part.
fn compared(cfg: &Cfg, dispatch: &Dispatch, output: &[u32]) -> Trial {
    let Some([expected, found]) = dispatch.first_deviation(output) else { return Trial::Passed };
    let last = expected.iter().zip(&found).take_while(|(a, b)| a == b).last().map(|(&id, _)| &cfg[id]);
    let cause = match last.map(|block| (block.merge, &block.terminator)) {
        None => "at the entry",
        Some((Merge::Loop { .. }, _)) => "after a loop header",
        Some((_, Terminator::Switch(_))) => "after a switch",
        Some((Merge::Selection { .. }, _)) => "after a selection header",
        Some((_, Terminator::Conditional(_))) => "after a conditional branch without a merge",
        Some((_, Terminator::Branch(_))) => "after a branch",
        Some((_, Terminator::Exit(_))) => "after a return",
    };
    let list = |blocks: &[BlockId]| {
        blocks.iter().map(|id| if id.index() < cfg.block_count() { id.to_string() } else { "?".into() }).join(" ")
    };
    let message = format!("an invocation visits {}, not {}", list(&found), list(&expected));
    Trial::Failed(Verdict::new(Outcome::WrongResult, &message), cause.into())
}
