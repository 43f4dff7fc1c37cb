//! Validators of every kind behind one interface.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use spirv_bmc_model::{Cfg, Mode, Target};
use spirv_bmc_modules::{EmitError, Skeleton};

use crate::process::{self, Ended};
use crate::worker::Worker;

#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error("cannot use the validator {name}: {why}")]
    Unusable { name: String, why: String },
    #[error("cannot run a validator: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    Emit(#[from] EmitError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    Accept,
    Reject,
    Crash,
    Timeout,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Accept => "accept",
            Outcome::Reject => "reject",
            Outcome::Crash => "crash",
            Outcome::Timeout => "timeout",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub outcome: Outcome,
    pub message: String,
}

impl Verdict {
    fn of(rejection: Option<String>) -> Verdict {
        let Some(message) = rejection else { return Verdict { outcome: Outcome::Accept, message: String::new() } };
        // The program puts `error: line 12: ` in front, and all kinds quote the instruction below.
        let first_line = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        let unplaced = first_line.strip_prefix("line ").and_then(|rest| Some(rest.split_once(": ")?.1));
        Verdict { outcome: Outcome::Reject, message: unplaced.unwrap_or(first_line).into() }
    }

    /// Whether this is what a validator should say of a module that is, or is not, valid.
    pub fn agrees(&self, valid: bool) -> bool {
        self.outcome == if valid { Outcome::Accept } else { Outcome::Reject }
    }

    /// The message without the numbers that vary from module to module.
    pub fn cause(&self) -> String {
        self.message.replace(|c: char| c.is_ascii_digit(), "")
    }
}

#[derive(Clone, Debug)]
enum Kind {
    /// `host` is the program that serves as a worker. With no library it has the embedded validator.
    Worker {
        host: PathBuf,
        library: Option<PathBuf>,
    },
    Program(PathBuf),
}

/// A validator that has shown that it works, set to one target and mode.
#[derive(Clone, Debug)]
pub struct Validator {
    /// Its path or `embedded`, and its version.
    pub name: String,
    /// How long it may take over one module.
    pub patience: Duration,
    kind: Kind,
    target: Target,
    mode: Mode,
}

impl Validator {
    /// `path` is a `spirv-val` program or a SPIRV-Tools shared library. With none, the embedded
    /// validator is used, or in a build without it the `spirv-val` on the PATH. `host` is a
    /// program that honours [`crate::WORKER_ARGUMENT`].
    pub fn open(path: Option<&Path>, host: &Path, target: Target, mode: Mode) -> Result<Validator, HarnessError> {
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
            _ => Kind::Worker { host: host.into(), library: path.map(std::path::absolute).transpose()? },
        };
        let name = path.map_or("embedded".into(), |path| path.display().to_string());
        let mut validator = Validator { name: name.clone(), patience: Duration::from_secs(10), kind, target, mode };
        let version = validator.prove_itself().map_err(|why| HarnessError::Unusable { name, why: why.to_string() })?;
        validator.name.extend(version.map(|version| format!(" {version}")));
        Ok(validator)
    }

    /// Its version, once it has accepted the simplest module and rejected a broken one.
    fn prove_itself(&self) -> Result<Option<String>, Box<dyn std::error::Error>> {
        let version = match &self.kind {
            Kind::Worker { host, library } => {
                let greeting = Worker::start(host, self.target, library.as_deref())?.next_answer(self.patience);
                greeting.map_err(|fault| fault.message.trim_start_matches("error: ").to_string())?.pop().flatten()
            }
            Kind::Program(path) => {
                let said = process::run(Command::new(path).arg("--version"), self.patience)?.output;
                said.strip_prefix("SPIRV-Tools ").and_then(|rest| rest.split_whitespace().next()).map(String::from)
            }
        };
        let sound = Skeleton::new(&"ret".parse()?, self.target, self.mode)?.words();
        let cut_short = sound[..sound.len() - 2].to_vec();
        match &self.session().judge_words(vec![sound, cut_short])?[..] {
            [sound, _] if !sound.agrees(true) => {
                Err(format!("its answer to the simplest valid module is `{}` {}", sound.outcome.name(), sound.message)
                    .into())
            }
            [_, broken] if !broken.agrees(false) => Err("it does not reject a module that is cut short".into()),
            _ => Ok(version),
        }
    }

    pub fn session(&self) -> Session<'_> {
        Session { validator: self, worker: None }
    }
}

/// One thread's use of a validator.
pub struct Session<'a> {
    validator: &'a Validator,
    worker: Option<Worker>,
}

impl Session<'_> {
    /// A verdict for each CFG. A crash or a hang is pinned to the one that caused it.
    pub fn judge(&mut self, cfgs: &[Cfg]) -> Result<Vec<Verdict>, HarnessError> {
        let Validator { target, mode, .. } = *self.validator;
        let modules = cfgs.iter().map(|cfg| Skeleton::new(cfg, target, mode).map(|module| module.words()));
        Ok(self.judge_words(modules.collect::<Result<_, _>>()?)?)
    }

    fn judge_words(&mut self, modules: Vec<Vec<u32>>) -> io::Result<Vec<Verdict>> {
        let Validator { target, patience, .. } = *self.validator;
        let (host, library) = match &self.validator.kind {
            Kind::Worker { host, library } => (host, library),
            Kind::Program(path) => {
                return modules.iter().map(|words| run_program(path, words, target, patience)).collect();
            }
        };
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => {
                let mut worker = Worker::start(host, target, library.as_deref())?;
                worker.next_answer(patience).map_err(|fault| io::Error::other(fault.message))?;
                worker
            }
        };
        worker.submit(modules.clone());
        match worker.next_answer(patience) {
            Ok(answers) => {
                self.worker = Some(worker);
                Ok(answers.into_iter().map(Verdict::of).collect())
            }
            Err(fault) if modules.len() == 1 => Ok(vec![fault]),
            Err(_) => {
                drop(worker);
                itertools::process_results(
                    modules.into_iter().map(|module| self.judge_words(vec![module])),
                    |verdicts| verdicts.flatten().collect(),
                )
            }
        }
    }
}

fn run_program(program: &Path, words: &[u32], target: Target, patience: Duration) -> io::Result<Verdict> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let Ended { status, output } = process::run_on_file(&bytes, patience, |module| {
        let mut command = Command::new(program);
        command.args(["--target-env", target.name()]).arg(module);
        command
    })?;
    Ok(match status {
        None => Verdict { outcome: Outcome::Timeout, message: String::new() },
        Some(status) if status.success() => Verdict::of(None),
        Some(status) if status.code() == Some(1) => Verdict::of(Some(output)),
        Some(status) => {
            Verdict { outcome: Outcome::Crash, message: if output.is_empty() { status.to_string() } else { output } }
        }
    })
}
