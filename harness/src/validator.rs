//! Validators of every kind behind one interface.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Skeleton, bytes_of};

use crate::worker::{Role, Worker};
use crate::{HarnessError, Verdict, process};

#[derive(Clone, Debug)]
enum Kind {
    Worker { host: PathBuf, role: Role },
    Program(PathBuf),
}

/// A validator that has shown that it works.
#[derive(Clone, Debug)]
pub struct Validator {
    /// Its path or `embedded`, and its version.
    pub name: String,
    pub setting: Setting,
    /// How long it may take over one module.
    pub patience: Duration,
    kind: Kind,
}

impl Validator {
    /// Ample for any module that is not meant to be slow.
    pub const PATIENCE: Duration = Duration::from_secs(10);

    /// `path` is a `spirv-val` program or a SPIRV-Tools shared library. With none, the embedded
    /// validator is used, or in a build without it the `spirv-val` on the PATH. `host` is a
    /// program that honours [`crate::WORKER_ARGUMENT`].
    pub fn open(
        path: Option<&Path>,
        host: &Path,
        setting: Setting,
        patience: Duration,
    ) -> Result<Validator, HarnessError> {
        let path = path.or((!cfg!(feature = "embedded-validator")).then_some(Path::new("spirv-val")));
        let is_library = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .split('.')
                .skip(1)
                .any(|part| matches!(part, "so" | "dylib" | "dll"))
        };
        let kind = match path {
            Some(path) if !is_library(path) => Kind::Program(path.into()),
            _ => Kind::Worker {
                host: host.into(),
                role: Role::Validator { setting, library: path.map(std::path::absolute).transpose()? },
            },
        };
        let name = path.map_or("embedded".into(), |path| path.display().to_string());
        let mut validator = Validator { name: name.clone(), patience, kind, setting };
        let version = validator
            .prove_itself()
            .map_err(|why| HarnessError::Unusable { name: format!("validator {name}"), why: why.to_string() })?;
        validator.name.extend(version.map(|version| format!(" {version}")));
        Ok(validator)
    }

    /// Its version, once it has accepted the simplest module and rejected a broken one.
    fn prove_itself(&self) -> Result<Option<String>, Box<dyn std::error::Error>> {
        let version = match &self.kind {
            Kind::Worker { host, role } => Some(Worker::new(host, role).restart()?),
            Kind::Program(path) => {
                let said = process::run(Command::new(path).arg("--version"), self.patience)
                    .map_err(|error| {
                        format!(
                            "{error}; spirv-val comes with SPIRV-Tools: `apt install spirv-tools`, or the Vulkan SDK"
                        )
                    })?
                    .output;
                said.strip_prefix("SPIRV-Tools ").and_then(|rest| rest.split_whitespace().next()).map(String::from)
            }
        };
        let sound = Skeleton::new(&"ret".parse()?, self.setting.target, self.setting.mode)?.words();
        let cut_short = sound[..sound.len() - 2].to_vec();
        match &self.session().judge_words(&[sound, cut_short])?[..] {
            [sound, _] if !sound.agrees(true) => {
                Err(format!("its answer to the simplest valid module is `{}` {}", sound.outcome.name(), sound.message)
                    .into())
            }
            [_, broken] if !broken.agrees(false) => Err("it does not reject a module that is cut short".into()),
            _ => Ok(version),
        }
    }

    pub fn session(&self) -> Session<'_> {
        let means = match &self.kind {
            Kind::Worker { host, role } => Means::Worker(Worker::new(host, role)),
            Kind::Program(path) => Means::Program(path),
        };
        Session { validator: self, means }
    }
}

enum Means<'a> {
    Worker(Worker<'a>),
    Program(&'a Path),
}

/// One thread's use of a validator.
pub struct Session<'a> {
    validator: &'a Validator,
    means: Means<'a>,
}

impl Session<'_> {
    /// A verdict for the skeleton of each CFG.
    pub fn judge(&mut self, cfgs: &[Cfg]) -> Result<Vec<Verdict>, HarnessError> {
        let Setting { target, mode } = self.validator.setting;
        let modules: Vec<_> =
            cfgs.iter().map(|cfg| Skeleton::new(cfg, target, mode).map(|module| module.words())).try_collect()?;
        Ok(self.judge_words(&modules)?)
    }

    /// A verdict for each module. A crash or a hang is pinned to the one that caused it.
    pub fn judge_words(&mut self, modules: &[Vec<u32>]) -> io::Result<Vec<Verdict>> {
        let Validator { setting, patience, .. } = *self.validator;
        let worker = match &mut self.means {
            Means::Worker(worker) => worker,
            Means::Program(program) => {
                let command = |module: &Path| {
                    let mut command = Command::new(&program);
                    command.args(["--target-env", setting.target.name()]).arg(module);
                    command
                };
                let ended = modules.iter().map(|words| process::run_on_file(&bytes_of(words), patience, command));
                return ended.map_ok(|ended| Verdict::of_program(&ended, |said| Verdict::of(Some(said)))).collect();
            }
        };
        match worker.ask::<Vec<Option<String>>>(&modules, patience)? {
            Ok(answers) => Ok(answers.iter().map(|answer| Verdict::of(answer.as_deref())).collect()),
            Err(fault) if modules.len() == 1 => Ok(vec![fault]),
            Err(_) => modules.chunks(1).map(|module| self.judge_words(module)).flatten_ok().collect(),
        }
    }
}
