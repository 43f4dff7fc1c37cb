//! A validator or a driver in a process of its own, since either can abort or hang.
//!
//! The parent sends requests, and gets one answer to each. The first is the worker's [`Role`], and
//! its answer is the version of what the worker has loaded.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spirv_bmc_model::Setting;

use crate::library::Library;
use crate::process::{Confined, read_log, refuse_if_ended};
use crate::tool::vulkan::Device;
use crate::{Outcome, Verdict};

/// A program that uses the harness must call [`serve`] when started with this as its only argument.
pub const WORKER_ARGUMENT: &str = "worker";

/// How long a library or a driver may take to load.
const START_UP: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Role {
    /// With no library, the embedded one. Answers some modules with, for each, the message that rejects it.
    Validator { setting: Setting, library: Option<PathBuf> },
    /// The first device whose name holds this text. Answers a module and its dispatch with the output.
    Vulkan { setting: Setting, device: String },
}

fn framed(message: &impl Serialize) -> Vec<u8> {
    let bytes = postcard::to_stdvec(message).expect("messages are plain data");
    [&(bytes.len() as u32).to_le_bytes()[..], &bytes].concat()
}

fn receive(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    let mut bytes = Vec::new();
    input.read_exact(&mut length)?;
    input.take(u32::from_le_bytes(length).into()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Standard output, for answers alone: what a library prints from now on goes to standard error.
fn private_output() -> io::Result<impl Write> {
    #[cfg(unix)]
    let output = File::from(rustix::io::fcntl_dupfd_cloexec(io::stdout(), 3)?);
    #[cfg(unix)]
    rustix::stdio::dup2_stdout(io::stderr())?;
    #[cfg(not(unix))]
    let output = io::stdout();
    Ok(output)
}

/// Answers on standard output until standard input ends.
pub fn serve() -> Result<(), Box<dyn Error + Send + Sync>> {
    let output = &mut private_output()?;
    let validate = |rejection: &dyn Fn(&[u32]) -> Option<String>, modules: Vec<Vec<u32>>| {
        modules.iter().map(|words| rejection(words)).collect::<Vec<_>>()
    };
    match postcard::from_bytes(&receive(&mut io::stdin())?)? {
        Role::Validator { setting, library: Some(path) } => {
            let library =
                Library::open(&path, setting.target).map_err(|error| error.source().unwrap_or(&*error).to_string())?;
            answer(output, &library.version, |modules| validate(&|words| library.rejection(words), modules))
        }
        #[cfg(feature = "embedded-validator")]
        Role::Validator { setting, library: None } => {
            use spirv_tools::val::Validator;
            let validator = spirv_tools::val::create(Some(setting.target.name().parse()?));
            let rejection = |words: &[u32]| {
                let error = validator.validate(words, None).err()?;
                Some(crate::library::marked(error.inner as i32, error.diagnostic.map(|found| found.message)))
            };
            // The crate exposes no version; this is the stamp of the sources in the release that Cargo.toml pins.
            answer(output, "v2025.3", |modules| validate(&rejection, modules))
        }
        #[cfg(not(feature = "embedded-validator"))]
        Role::Validator { library: None, .. } => Err("this build has no embedded validator".into()),
        Role::Vulkan { setting, device } => {
            let device = Device::open(&device, setting)?;
            answer(output, &device.name, |(words, dispatch): (Vec<u32>, _)| {
                device.run(&words, Option::as_ref(&dispatch)).map_err(|error| format!("{error:?}"))
            })
        }
    }
}

fn answer<Request: DeserializeOwned, Answer: Serialize>(
    output: &mut impl Write,
    version: &str,
    respond: impl Fn(Request) -> Answer,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut next = framed(&version);
    loop {
        output.write_all(&next).and_then(|()| output.flush())?;
        let Ok(request) = receive(&mut io::stdin()) else { return Ok(()) };
        next = framed(&respond(postcard::from_bytes(&request)?));
    }
}

/// The parent's end. It starts a process when it needs one, and dropping it ends that.
pub struct Worker<'a> {
    /// A program that honours [`WORKER_ARGUMENT`].
    host: &'a Path,
    role: &'a Role,
    process: Option<Process>,
}

impl<'a> Worker<'a> {
    pub fn new(host: &'a Path, role: &'a Role) -> Self {
        Worker { host, role, process: None }
    }

    /// Starts a new process, and gives the version of what it has loaded.
    pub fn restart(&mut self) -> io::Result<String> {
        let process = self.process.insert(Process::start(self.host)?);
        process.ask(self.role, START_UP).map_err(|fault| {
            self.process = None;
            io::Error::other(if fault.outcome == Outcome::Timeout {
                "it hangs"
            } else {
                fault.message.trim_start_matches("error: ")
            })
        })
    }

    /// The answer, or else how the process failed.
    pub fn ask<Answer: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        limit: Duration,
    ) -> io::Result<Result<Answer, Verdict>> {
        if self.process.is_none() {
            self.restart()?;
        }
        let answer = self.process.as_mut().expect("it has just been started").ask(request, limit);
        refuse_if_ended()?;
        self.process.take_if(|_| answer.is_err());
        Ok(answer)
    }
}

struct Process {
    child: Confined,
    requests: Sender<Vec<u8>>,
    answers: Receiver<Vec<u8>>,
    log: File,
}

impl Process {
    fn start(host: &Path) -> io::Result<Process> {
        let log = tempfile::tempfile()?;
        let mut command = Command::new(host);
        // A driver's cache would fill the user's disk, and hide its compiler from a second run.
        command.arg(WORKER_ARGUMENT).env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
        let mut child = Confined::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?))?;
        let mut input = child.0.stdin.take().expect("piped");
        let mut output = BufReader::new(child.0.stdout.take().expect("piped"));
        let (requests, queued) = channel::<Vec<u8>>();
        let (answered, answers) = channel();
        // Pipes cannot time out, so a thread does the waiting. It ends when either side goes away.
        std::thread::spawn(move || {
            queued.iter().try_for_each(|request| {
                answered.send(input.write_all(&request).and_then(|()| receive(&mut output)).ok()?).ok()
            })
        });
        Ok(Process { child, requests, answers, log })
    }

    fn ask<Answer: DeserializeOwned>(&mut self, request: &impl Serialize, limit: Duration) -> Result<Answer, Verdict> {
        // If the process is gone, the answer says so.
        let _ = self.requests.send(framed(request));
        match self.answers.recv_timeout(limit).map(|bytes| postcard::from_bytes(&bytes)) {
            Ok(Ok(answer)) => Ok(answer),
            Err(RecvTimeoutError::Timeout) => Err(Verdict::timeout()),
            _ => {
                let status = self.child.0.kill().and_then(|()| self.child.0.wait()).map(|status| status.to_string());
                Err(Verdict::crash(&read_log(&mut self.log).unwrap_or_default(), status.unwrap_or_default()))
            }
        }
    }
}
