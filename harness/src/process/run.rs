//! Runs a program to its end.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::confine::{Confined, refuse_if_ended};
use super::log::{Log, Printed};
use crate::tuning::MAX_CHILD_OUTPUT;

pub struct Ended {
    /// `None` if it ran out of time and was killed.
    pub status: Option<ExitStatus>,
    /// Both of its output streams.
    pub printed: Printed,
}

pub fn run(mut command: Command, time_limit: Duration) -> io::Result<Ended> {
    let (log, pipe) = Log::open(MAX_CHILD_OUTPUT)?;
    command.stdin(Stdio::null()).stdout(pipe.try_clone()?).stderr(pipe);
    let status = Confined::spawn(command, Some(MAX_CHILD_OUTPUT))?.0.wait_timeout(time_limit)?;
    refuse_if_ended()?;
    Ok(Ended { status, printed: log.printed() })
}

/// Puts a module in a temporary file, and runs the command that `command` makes from its path.
pub fn run_on_file(module: &[u8], time_limit: Duration, command: impl FnOnce(&Path) -> Command) -> io::Result<Ended> {
    // The file is closed first, since Windows may not let the child open it otherwise.
    let path = tempfile::Builder::new().suffix(".spv").tempfile()?.into_temp_path();
    std::fs::write(&path, module)?;
    run(command(&path), time_limit)
}
