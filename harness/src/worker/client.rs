//! The parent's end.

use std::io::{self, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wait_timeout::ChildExt;

use super::protocol::{FRAMES_MARK, Greeting, Role, WORKER_ARGUMENT, framed, receive};
use crate::process::{Confined, Log, refuse_if_ended};
use crate::tuning::{CRASH_FRAMES, LAST_WORDS, START_UP};
use crate::{Outcome, Response};

/// It starts a process when it needs one, and dropping it ends that.
pub struct Worker<'a> {
    /// A program that honours [`WORKER_ARGUMENT`].
    host: &'a Path,
    role: &'a Role,
    process: Option<WorkerProcess>,
}

impl<'a> Worker<'a> {
    pub fn new(host: &'a Path, role: &'a Role) -> Self {
        Worker { host, role, process: None }
    }

    /// Starts a process, and gives the version of what it has loaded.
    pub fn start(&mut self) -> io::Result<String> {
        let mut process = WorkerProcess::start(self.host)?;
        let greeting = process.ask::<Greeting>(self.role, START_UP);
        refuse_if_ended()?;
        let version = match greeting {
            Ok(greeting) => greeting,
            Err(Response { outcome: Outcome::Timeout, .. }) => Err("it hangs while it loads".into()),
            Err(Response { message, .. }) => Err(format!("it crashes while it loads: {message}")),
        };
        self.process = version.is_ok().then_some(process);
        version.map_err(io::Error::other)
    }

    /// Ends the process. The next request gets a fresh one.
    pub fn retire(&mut self) {
        self.process = None;
    }

    /// The answer, or else how the process failed.
    pub fn ask<Answer: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        time_limit: Duration,
    ) -> io::Result<Result<Answer, Response>> {
        if self.process.is_none() {
            self.start()?;
        }
        let answer = self.process.as_mut().expect("it has been started").ask(request, time_limit);
        refuse_if_ended()?;
        if answer.is_err() {
            self.retire();
        }
        Ok(answer)
    }
}

struct WorkerProcess {
    child: Confined,
    requests: Sender<Vec<u8>>,
    answers: Receiver<Vec<u8>>,
    log: Log,
}

impl WorkerProcess {
    fn start(host: &Path) -> io::Result<WorkerProcess> {
        // A worker serves many modules, so what it prints has no limit. A driver may map files of any size.
        let (log, pipe) = Log::open(u64::MAX)?;
        let mut command = Command::new(host);
        command.arg(WORKER_ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(pipe);
        // A driver's cache would fill the user's disk, and hide its compiler from a second run.
        command.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
        let mut child = Confined::spawn(command, None)?;
        let mut input = child.0.stdin.take().expect("it is piped");
        let mut output = BufReader::new(child.0.stdout.take().expect("it is piped"));
        let (requests, queued) = channel::<Vec<u8>>();
        let (answered, answers) = channel();
        // Pipes cannot time out, so a thread does the waiting. It ends when either side goes away.
        std::thread::spawn(move || {
            queued.iter().try_for_each(|request| {
                input.write_all(&request).ok()?;
                answered.send(receive(&mut output).ok()?).ok()
            })
        });
        Ok(WorkerProcess { child, requests, answers, log })
    }

    fn ask<Answer: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        time_limit: Duration,
    ) -> Result<Answer, Response> {
        // If the process is gone, the missing answer shows it.
        let _ = self.requests.send(framed(request));
        match self.answers.recv_timeout(time_limit).map(|bytes| postcard::from_bytes(&bytes)) {
            Ok(Ok(answer)) => Ok(answer),
            Err(RecvTimeoutError::Timeout) => Err(Response::timeout()),
            _ => Err(self.crash()),
        }
    }

    /// A dying process closes its pipes before it has a status, and a kill at that moment would hide the true one.
    fn crash(&mut self) -> Response {
        let status = self.child.0.wait_timeout(LAST_WORDS).ok().flatten();
        self.child.kill();
        let status = status.map_or("its answer is garbled".into(), |status| status.to_string());
        let printed = self.log.printed().text;
        let (said, frames) = printed.split_once(FRAMES_MARK.trim_start()).unwrap_or((&printed, ""));
        Response { frames: top_frames(frames), ..Response::crash(said.trim(), &status) }
    }
}

/// The first frames outside the C library, from lines such as `/lib/driver.so(name+0x1f)[0x7f31]`. Addresses
/// differ from run to run, and so does code that was compiled at run time, which has no file.
fn top_frames(lines: &str) -> Option<String> {
    let frame = |line: &str| {
        let (path, place) = line.split_once(')')?.0.split_once('(')?;
        let file =
            path.rsplit('/').next().filter(|file| !file.starts_with("libc.") && !file.starts_with("libstdc++."))?;
        Some(if place.starts_with('+') { format!("{file}{place}") } else { place.split('+').next()?.to_string() })
    };
    Some(lines.lines().filter_map(frame).take(CRASH_FRAMES).join(" < ")).filter(|frames| !frames.is_empty())
}
