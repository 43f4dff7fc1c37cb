//! A validator in a process of its own, since a failed assertion in it aborts.
//!
//! The worker first says its version. Then it answers each batch of modules with, for each, the
//! message that rejects it, if any.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use spirv_bmc_model::Target;

use crate::library::Library;
use crate::process::{read_log, shielded};
use crate::{Outcome, Verdict};

/// A program that uses the harness must call [`serve`] when started with this as its first
/// argument, then the target's name, then perhaps the path of a library.
pub const WORKER_ARGUMENT: &str = "validator-worker";

type Answers = Vec<Option<String>>;

fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    out.write_all(&[&(bytes.len() as u32).to_le_bytes()[..], &bytes].concat())?;
    out.flush()
}

fn receive<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 4], Vec::new());
    input.read_exact(&mut length)?;
    input.take(u32::from_le_bytes(length).into()).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// Answers on standard output until standard input ends. With no library, uses the embedded validator.
pub fn serve(target: Target, library: Option<&Path>) -> io::Result<()> {
    let Some(path) = library else { return serve_embedded(target) };
    let library =
        Library::open(path, target).map_err(|error| io::Error::other(error.source().unwrap_or(&*error).to_string()))?;
    answer(&library.version, |words| library.rejection(words))
}

#[cfg(feature = "embedded-validator")]
fn serve_embedded(target: Target) -> io::Result<()> {
    use spirv_tools::val::Validator;
    let validator = spirv_tools::val::create(Some(target.name().parse().map_err(io::Error::other)?));
    // The crate exposes no version; this is the stamp of the sources in the release that Cargo.lock pins.
    answer("v2025.3", |words| {
        validator
            .validate(words, None)
            .err()
            .map(|error| error.diagnostic.map(|found| found.message).unwrap_or_default())
    })
}

#[cfg(not(feature = "embedded-validator"))]
fn serve_embedded(_: Target) -> io::Result<()> {
    Err(io::Error::other("this build has no embedded validator"))
}

fn answer(version: &str, rejection: impl Fn(&[u32]) -> Option<String>) -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    send(&mut output, &vec![Some(version)])?;
    while let Ok(modules) = receive::<Vec<Vec<u32>>>(&mut input) {
        send(&mut output, &modules.iter().map(|words| rejection(words)).collect::<Answers>())?;
    }
    Ok(())
}

/// The parent's end. Dropping it ends the process.
pub struct Worker {
    child: Child,
    batches: Sender<Vec<Vec<u32>>>,
    answers: Receiver<Answers>,
    log: File,
}

impl Worker {
    pub fn start(host: &Path, target: Target, library: Option<&Path>) -> io::Result<Worker> {
        let log = tempfile::tempfile()?;
        let mut command = Command::new(host);
        command.args([WORKER_ARGUMENT, target.name()]).args(library);
        let mut child =
            shielded(&mut command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?).spawn()?;
        let (mut input, mut output) =
            (child.stdin.take().expect("piped"), BufReader::new(child.stdout.take().expect("piped")));
        let ((batches, queued), (answered, answers)) = (channel::<Vec<Vec<u32>>>(), channel());
        // Pipes cannot time out, so a thread does the waiting. It ends when either side goes away.
        std::thread::spawn(move || {
            answered.send(receive(&mut output).ok()?).ok()?;
            queued.iter().try_for_each(|batch| {
                answered.send(send(&mut input, &batch).and_then(|()| receive(&mut output)).ok()?).ok()
            })
        });
        Ok(Worker { child, batches, answers, log })
    }

    pub fn submit(&self, modules: Vec<Vec<u32>>) {
        // If the worker is gone, the next answer says so.
        let _ = self.batches.send(modules);
    }

    /// After a fault the worker is of no further use.
    pub fn next_answer(&mut self, limit: Duration) -> Result<Answers, Verdict> {
        self.answers.recv_timeout(limit).map_err(|fault| match fault {
            RecvTimeoutError::Timeout => Verdict { outcome: Outcome::Timeout, message: String::new() },
            RecvTimeoutError::Disconnected => {
                let status = self.child.kill().and_then(|()| self.child.wait()).map(|status| status.to_string());
                let said = read_log(&mut self.log).ok().filter(|said| !said.is_empty());
                Verdict { outcome: Outcome::Crash, message: said.or(status.ok()).unwrap_or_default() }
            }
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
