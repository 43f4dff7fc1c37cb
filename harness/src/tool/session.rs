//! Opens a tool, and puts programs to it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Program, Recipe, Variant};

use super::compiler::{Compiled, Compiler, NO_OUTPUT};
use super::trial::{Failure, Trial};
use crate::tuning::PROGRAMS_PER_PROCESS;
use crate::worker::{Role, Worker};
use crate::{HarnessError, Outcome, Response, ToolId, Validator, ValidatorSession};

const VULKAN_ADVICE: &str =
    "if there is no Vulkan driver, install one; lavapipe needs no GPU: `apt install mesa-vulkan-drivers`";

#[derive(Clone, Debug)]
enum ToolKind {
    Compiler(Compiler),
    Vulkan { host: PathBuf, role: Role },
}

/// A tool that has shown that it can be run.
#[derive(Clone, Debug)]
pub struct Tool {
    pub id: ToolId,
    /// How long it may take over one program.
    pub time_limit: Duration,
    kind: ToolKind,
}

impl Tool {
    /// `command` is `vulkan`, perhaps with part of a device's name; `spirv-opt`, `naga` or `spirv-cross`,
    /// perhaps with a path and arguments; or a shell command with `{in}` and perhaps `{out}`.
    /// `host` is a program that honours [`crate::WORKER_ARGUMENT`]. The tool gets programs for the validator's setting.
    pub fn open(command: &str, host: &Path, validator: &Validator, time_limit: Duration) -> Result<Tool, HarnessError> {
        let Setting { target, mode } = validator.setting;
        let unusable = |why: String| HarnessError::Unusable { name: format!("tool `{command}`"), why };
        let (kind, version) = match command.trim().split_once(' ').unwrap_or((command.trim(), "")) {
            ("vulkan", device) => {
                let role = Role::Vulkan { setting: validator.setting, device: device.trim().into() };
                let name =
                    Worker::new(host, &role).start().map_err(|why| unusable(format!("{why}; {VULKAN_ADVICE}")))?;
                (ToolKind::Vulkan { host: host.into(), role }, Some(name))
            }
            _ => {
                let compiler = Compiler::parse(command).map_err(unusable)?;
                let version = compiler.version(validator.time_limit).map_err(unusable)?;
                (ToolKind::Compiler(compiler), version)
            }
        };
        let tool = Tool { id: ToolId::Tool { command: command.into(), version }, time_limit, kind };
        let simplest =
            Recipe { cfg: Cfg::lone_return(), variant: Variant::default(), seed: 0 }.program(target, mode)?;
        match tool.objection(&simplest, validator).map_err(|error| unusable(error.to_string()))? {
            Some(why) => Err(unusable(why)),
            None => Ok(tool),
        }
    }

    /// Why the tool is of no use, if it cannot handle even this program. A wrong flag or a missing program
    /// must not look like a finding on every test. A flaky tool gets a few chances.
    fn objection(&self, simplest: &Program, validator: &Validator) -> io::Result<Option<String>> {
        let mut session = self.session(validator);
        let mut objection = None;
        for _ in 0..crate::tuning::THOROUGH_RERUNS {
            let Trial::Failed(Failure { response, .. }) = session.try_program(simplest, self.time_limit)? else {
                return Ok(None);
            };
            let said =
                format!("its answer to the simplest program is `{}` {}", response.outcome.name(), response.message);
            objection = match response.outcome {
                Outcome::Timeout => return Ok(Some(said)),
                Outcome::Reject | Outcome::Crash => Some(said),
                _ if response.message == NO_OUTPUT => Some(response.message),
                _ => return Ok(None),
            };
        }
        Ok(objection)
    }

    /// `validator` judges what a compiler writes.
    pub(crate) fn session<'a>(&'a self, validator: &'a Validator) -> ToolSession<'a> {
        match &self.kind {
            ToolKind::Compiler(compiler) => ToolSession::Compiler { compiler, validator: validator.session() },
            ToolKind::Vulkan { host, role } => ToolSession::Vulkan { worker: Worker::new(host, role), programs_run: 0 },
        }
    }
}

/// One thread's use of a tool.
pub enum ToolSession<'a> {
    Compiler { compiler: &'a Compiler, validator: ValidatorSession<'a> },
    Vulkan { worker: Worker<'a>, programs_run: usize },
}

impl ToolSession<'_> {
    pub fn try_program(&mut self, program: &Program, time_limit: Duration) -> io::Result<Trial> {
        match self {
            ToolSession::Vulkan { worker, programs_run } => {
                let answer =
                    worker.ask::<Result<Vec<u32>, String>>(&(&program.words, &program.dispatch), time_limit)?;
                *programs_run += 1;
                if matches!(answer, Ok(Err(_))) || *programs_run % PROGRAMS_PER_PROCESS == 0 {
                    worker.retire();
                }
                Ok(match (answer, &program.dispatch) {
                    (Err(fault), _) => fault.into(),
                    (Ok(Err(error)), _) if error.contains("DEVICE_LOST") => {
                        Response::new(Outcome::Crash, &error).into()
                    }
                    (Ok(Err(error)), _) => Response::new(Outcome::Reject, &error).into(),
                    (Ok(Ok(output)), Some(dispatch)) => Trial::of_output(&program.cfg, dispatch, &output),
                    (Ok(Ok(_)), None) => Trial::Compiled,
                })
            }
            ToolSession::Compiler { compiler, validator } => {
                match compiler.compile(&program.words, validator.validator.setting.target, time_limit)? {
                    Compiled::Failed(response) => Ok(response.into()),
                    Compiled::WithoutOutput => Ok(Trial::Compiled),
                    Compiled::Module(module) => {
                        Trial::of_module(program, &module, compiler.keeps_capabilities(), validator)
                    }
                }
            }
        }
    }
}
