//! Validators of every kind behind one interface.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Skeleton, bytes_of};

use crate::worker::{Role, Worker};
use crate::{HarnessError, Response, ToolId, process};

const INSTALL_ADVICE: &str = "spirv-val comes with SPIRV-Tools: `apt install spirv-tools`, or the Vulkan SDK";

#[derive(Clone, Debug)]
enum ValidatorKind {
    /// A library, or the embedded validator.
    InWorker {
        host: PathBuf,
        role: Role,
    },
    Program(PathBuf),
}

/// A validator that has shown that it works.
#[derive(Clone, Debug)]
pub struct Validator {
    pub id: ToolId,
    pub setting: Setting,
    /// How long it may take over one module.
    pub time_limit: Duration,
    kind: ValidatorKind,
}

pub(crate) fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split('.').skip(1).any(|part| matches!(part, "so" | "dylib" | "dll"))
}

impl Validator {
    /// A time limit that is ample for any module that is not meant to be slow.
    pub const AMPLE_TIME: Duration = Duration::from_secs(10);

    /// `path` is a `spirv-val` program or a SPIRV-Tools shared library. With none, the embedded
    /// validator is used, or in a build without it the `spirv-val` on the PATH. `host` is a
    /// program that honours [`crate::WORKER_ARGUMENT`].
    pub fn open(
        path: Option<&Path>,
        host: &Path,
        setting: Setting,
        time_limit: Duration,
    ) -> Result<Validator, HarnessError> {
        let path = path.or((!cfg!(feature = "embedded-validator")).then_some(Path::new("spirv-val")));
        let kind = match path {
            Some(path) if !is_library(path) => ValidatorKind::Program(path.into()),
            _ => {
                let library = path.map(std::path::absolute).transpose()?;
                ValidatorKind::InWorker { host: host.into(), role: Role::Validator { setting, library } }
            }
        };
        let path = path.map(|path| path.display().to_string());
        let unusable = |why: Box<dyn Error>| HarnessError::Unusable {
            name: format!("validator {}", path.as_deref().unwrap_or("embedded")),
            why: why.to_string(),
        };
        let version = kind.version(time_limit).map_err(unusable)?;
        let validator = Validator { id: ToolId::Validator { path: path.clone(), version }, setting, time_limit, kind };
        validator.try_out().map_err(unusable)?;
        Ok(validator)
    }

    /// It must accept the simplest module, and reject one that is cut short.
    fn try_out(&self) -> Result<(), Box<dyn Error>> {
        let sound = Skeleton::new(&Cfg::lone_return(), self.setting.target, self.setting.mode)?.words();
        let mut session = self.session();
        let response = session.judge_module(&sound)?;
        if !response.agrees(true) {
            let Response { outcome, message, .. } = response;
            return Err(format!("its answer to the simplest valid module is `{}` {message}", outcome.name()).into());
        }
        if !session.judge_module(&sound[..sound.len() - 2])?.agrees(false) {
            return Err("it does not reject a module that is cut short".into());
        }
        Ok(())
    }

    pub fn session(&self) -> ValidatorSession<'_> {
        let link = match &self.kind {
            ValidatorKind::InWorker { host, role } => ValidatorLink::Worker(Worker::new(host, role)),
            ValidatorKind::Program(path) => ValidatorLink::Program(path),
        };
        ValidatorSession { validator: self, link }
    }
}

impl ValidatorKind {
    fn version(&self, time_limit: Duration) -> Result<Option<String>, Box<dyn Error>> {
        match self {
            ValidatorKind::InWorker { host, role } => Ok(Some(Worker::new(host, role).start()?)),
            ValidatorKind::Program(path) => {
                let mut command = Command::new(path);
                command.arg("--version");
                let ended = process::run(command, time_limit).map_err(|error| format!("{error}; {INSTALL_ADVICE}"))?;
                let rest = ended.printed.text.strip_prefix("SPIRV-Tools ");
                Ok(rest.and_then(|rest| rest.split_whitespace().next()).map(String::from))
            }
        }
    }
}

enum ValidatorLink<'a> {
    Worker(Worker<'a>),
    Program(&'a Path),
}

/// One thread's use of a validator.
pub struct ValidatorSession<'a> {
    pub validator: &'a Validator,
    link: ValidatorLink<'a>,
}

impl ValidatorSession<'_> {
    /// A response to the skeleton of each CFG. A crash or a hang is pinned to the one that caused it.
    pub fn judge(&mut self, cfgs: &[Cfg]) -> Result<Vec<Response>, HarnessError> {
        let modules: Vec<_> = cfgs.iter().map(|cfg| self.skeleton(cfg)).try_collect()?;
        Ok(self.judge_modules(&modules)?)
    }

    /// The response to the skeleton of one CFG.
    pub fn judge_cfg(&mut self, cfg: &Cfg) -> Result<Response, HarnessError> {
        self.judge_cfg_within(cfg, self.validator.time_limit)
    }

    pub(crate) fn judge_cfg_within(&mut self, cfg: &Cfg, time_limit: Duration) -> Result<Response, HarnessError> {
        Ok(self.judge_within(&[&self.skeleton(cfg)?], time_limit)?.remove(0))
    }

    pub fn judge_module(&mut self, words: &[u32]) -> io::Result<Response> {
        Ok(self.judge_within(&[words], self.validator.time_limit)?.remove(0))
    }

    /// A response to each module.
    pub fn judge_modules(&mut self, modules: &[Vec<u32>]) -> io::Result<Vec<Response>> {
        self.judge_within(&modules.iter().map(Vec::as_slice).collect_vec(), self.validator.time_limit)
    }

    fn skeleton(&self, cfg: &Cfg) -> Result<Vec<u32>, HarnessError> {
        let Setting { target, mode } = self.validator.setting;
        Ok(Skeleton::new(cfg, target, mode)?.words())
    }

    fn judge_within(&mut self, modules: &[&[u32]], time_limit: Duration) -> io::Result<Vec<Response>> {
        let worker = match &mut self.link {
            ValidatorLink::Worker(worker) => worker,
            ValidatorLink::Program(program) => {
                let command = |module: &Path| {
                    let mut command = Command::new(&program);
                    command.args(["--target-env", self.validator.setting.target.name()]).arg(module);
                    command
                };
                let ended = modules.iter().map(|words| process::run_on_file(&bytes_of(words), time_limit, command));
                return ended.map_ok(|ended| Response::of_program(&ended, Response::of_rejection)).collect();
            }
        };
        let response =
            |rejection: &Option<String>| rejection.as_deref().map_or(Response::accept(), Response::of_rejection);
        match worker.ask::<Vec<Option<String>>>(&modules, time_limit)? {
            Ok(rejections) => Ok(rejections.iter().map(response).collect()),
            Err(fault) if modules.len() == 1 => Ok(vec![fault]),
            Err(_) => modules.chunks(1).map(|module| self.judge_within(module, time_limit)).flatten_ok().collect(),
        }
    }
}
