//! Opens a tool, and puts programs to it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Program, Recipe, Variant};

use super::compiler::{Compiled, Compiler, Job, NO_OUTPUT};
use super::passes::Passes;
use super::trial::{Exhibit, Failure, Trial};
use crate::tuning::PROGRAMS_PER_PROCESS;
use crate::validator::is_library;
use crate::worker::{DriverAnswer, Role, Worker};
use crate::{HarnessError, Outcome, Response, ToolId, Validator, ValidatorSession};

const VULKAN_ADVICE: &str =
    "if there is no Vulkan driver, install one; lavapipe needs no GPU: `apt install mesa-vulkan-drivers`";

#[derive(Clone, Debug)]
enum ToolKind {
    Compiler(Compiler),
    Optimizer { host: PathBuf, role: Role },
    Vulkan { host: PathBuf, role: Role },
}

impl ToolKind {
    fn parse(command: &str, host: &Path, setting: Setting) -> Result<(ToolKind, Option<Passes>), String> {
        let host = host.to_path_buf();
        if let ("vulkan", device) = command.trim().split_once(' ').unwrap_or((command.trim(), "")) {
            return Ok((ToolKind::Vulkan { host, role: Role::Vulkan { setting, device: device.trim().into() } }, None));
        }
        if command.contains("{in}") {
            return Ok((ToolKind::Compiler(Compiler::Shell(command.into())), None));
        }
        // On Windows a backslash separates folders, and escapes nothing.
        let text = if cfg!(windows) { command.replace('\\', "\\\\") } else { command.into() };
        let words = shlex::split(&text).ok_or("a quote is not closed")?;
        let library = match words.first().map(Path::new) {
            Some(name) if name == Path::new("optimizer") => None,
            Some(path) if is_library(path) => Some(std::path::absolute(path).map_err(|error| error.to_string())?),
            _ => return Compiler::parse(words).map(|(compiler, passes)| (ToolKind::Compiler(compiler), passes)),
        };
        Ok((ToolKind::Optimizer { host, role: Role::Optimizer { setting, library } }, Some(Passes::of(&words[1..]))))
    }

    /// What it says that its version is, or else why it cannot be started.
    fn version(&self, time_limit: Duration) -> Result<Option<String>, String> {
        match self {
            ToolKind::Compiler(compiler) => compiler.version(time_limit),
            ToolKind::Optimizer { host, role } => {
                Worker::new(host, role).start().map(Some).map_err(|why| why.to_string())
            }
            ToolKind::Vulkan { host, role } => {
                Worker::new(host, role).start().map(Some).map_err(|why| format!("{why}; {VULKAN_ADVICE}"))
            }
        }
    }
}

/// A tool that has shown that it can be run.
#[derive(Clone, Debug)]
pub struct Tool {
    pub id: ToolId,
    /// How long it may take over one program.
    pub time_limit: Duration,
    kind: ToolKind,
    /// Only an optimizer has them.
    passes: Option<Passes>,
}

impl Tool {
    /// The tool that needs nothing installed, or in a build without it the same as a program.
    pub const DEFAULT: &'static str = if cfg!(feature = "embedded-validator") { "optimizer" } else { "spirv-opt" };

    /// `command` is as `--tool` takes it, which docs/conformance.md lists.
    /// `host` is a program that honours [`crate::WORKER_ARGUMENT`]. The tool gets programs for the validator's setting.
    pub fn open(command: &str, host: &Path, validator: &Validator, time_limit: Duration) -> Result<Tool, HarnessError> {
        let Setting { target, mode } = validator.setting;
        let unusable = |why: String| HarnessError::Unusable { name: format!("tool `{command}`"), why };
        let (kind, passes) = ToolKind::parse(command, host, validator.setting).map_err(unusable)?;
        let version = kind.version(validator.time_limit).map_err(unusable)?;
        let tool = Tool { id: ToolId::Tool { command: command.into(), version }, time_limit, kind, passes };
        let simplest =
            Recipe { cfg: Cfg::lone_return(), variant: Variant::default(), seed: 0 }.program(target, mode)?;
        match tool.objection(&simplest, validator).map_err(|error| unusable(error.to_string()))? {
            Some(why) => Err(unusable(why)),
            None => Ok(tool),
        }
    }

    /// Whether it can be given programs that have no structure yet.
    pub fn may_structurize(&self) -> bool {
        matches!(self.kind, ToolKind::Compiler(Compiler::Llc(_) | Compiler::Shell(_)))
    }

    /// Whether the tool of this command gets LLVM IR.
    pub fn reads_llvm_ir(command: &str) -> bool {
        Compiler::Shell(command.into()).reads_llvm_ir()
    }

    /// Why the tool is of no use, if it cannot handle even this program. A wrong flag or a missing program
    /// must not look like a finding on every test. A flaky tool gets a few chances.
    fn objection(&self, simplest: &Program, validator: &Validator) -> io::Result<Option<String>> {
        let mut session = self.session(validator);
        let exhibit = Exhibit { program: simplest, seed: 0, objection: None, is_given: false };
        let mut objection = None;
        for _ in 0..crate::tuning::THOROUGH_RERUNS {
            let Trial::Failed(Failure { response, .. }) = session.try_program(exhibit, self.time_limit)? else {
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
        let link = match &self.kind {
            ToolKind::Compiler(compiler) => ToolLink::Compiler(compiler),
            ToolKind::Optimizer { host, role } => ToolLink::Optimizer(Worker::new(host, role)),
            ToolKind::Vulkan { host, role } => ToolLink::Vulkan(Worker::new(host, role)),
        };
        ToolSession { tool: self, link, validator: validator.session(), programs_run: 0 }
    }

    /// A flag for each pass that a program with this seed goes through, if the tool is an optimizer.
    pub(crate) fn passes(&self, seed: u64) -> Option<Vec<String>> {
        self.passes.as_ref()?.one_by_one(seed)
    }
}

enum ToolLink<'a> {
    Compiler(&'a Compiler),
    Optimizer(Worker<'a>),
    Vulkan(Worker<'a>),
}

/// One thread's use of a tool.
pub struct ToolSession<'a> {
    pub tool: &'a Tool,
    link: ToolLink<'a>,
    validator: ValidatorSession<'a>,
    programs_run: usize,
}

impl ToolSession<'_> {
    pub fn try_program(&mut self, exhibit: Exhibit, time_limit: Duration) -> io::Result<Trial> {
        let flags = self.tool.passes.as_ref().map(|passes| passes.flags(exhibit.seed)).unwrap_or_default();
        self.try_passes(exhibit, &flags, time_limit)
    }

    /// The same, with these passes in place of an optimizer's own.
    pub fn try_passes(&mut self, exhibit: Exhibit, flags: &[String], time_limit: Duration) -> io::Result<Trial> {
        let words = &exhibit.program.words;
        self.programs_run += 1;
        if let ToolLink::Optimizer(worker) | ToolLink::Vulkan(worker) = &mut self.link
            && self.programs_run.is_multiple_of(PROGRAMS_PER_PROCESS)
        {
            worker.retire();
        }
        let (compiled, keeps_capabilities) = match &mut self.link {
            ToolLink::Vulkan(worker) => return run_on_device(worker, exhibit, time_limit),
            ToolLink::Compiler(compiler) => {
                let job = Job { words, target: self.validator.validator.setting.target, flags };
                (compiler.compile(&job, time_limit)?, compiler.keeps_capabilities())
            }
            ToolLink::Optimizer(worker) => match worker.ask::<Result<Vec<u32>, String>>(&(words, flags), time_limit)? {
                Ok(Ok(output)) => (Compiled::Module(output), true),
                Ok(Err(message)) => return Ok(Response::new(Outcome::Reject, &message).into()),
                Err(fault) => return Ok(fault.into()),
            },
        };
        match compiled {
            Compiled::Failed(response) => Ok(response.into()),
            Compiled::WithoutOutput => Ok(Trial::Compiled),
            Compiled::NotPortable => Ok(Trial::Unsupported("a program that cannot be written as LLVM IR".into())),
            Compiled::Module(output) => Trial::of_module(exhibit, &output, keeps_capabilities, &mut self.validator),
        }
    }
}

fn run_on_device(worker: &mut Worker, exhibit: Exhibit, time_limit: Duration) -> io::Result<Trial> {
    let Program { cfg, words, dispatch } = exhibit.program;
    // A pipeline must have a layout that suits its shader.
    if exhibit.is_given && dispatch.is_none() {
        return Ok(Trial::Unsupported("a driver gets only the modules that the interpreter can run".into()));
    }
    Ok(match (worker.ask(&(words, dispatch), time_limit)?, dispatch) {
        (Err(fault), _) => fault.into(),
        (Ok(DriverAnswer::Lacks(what)), _) => Trial::Lacking(what),
        (Ok(DriverAnswer::Error(error)), _) => {
            worker.retire();
            Response::new(if error.contains("DEVICE_LOST") { Outcome::Crash } else { Outcome::Reject }, &error).into()
        }
        (Ok(DriverAnswer::Done(buffers)), Some(dispatch)) => Trial::of_run(cfg, dispatch.first_deviation(&buffers)),
        (Ok(DriverAnswer::Done(_)), None) => Trial::Compiled,
    })
}
