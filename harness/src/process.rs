//! Child processes with a time limit.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

pub struct Ended {
    /// `None` if it ran out of time and was killed.
    pub status: Option<ExitStatus>,
    /// Both of its output streams.
    pub output: String,
}

/// Keeps Ctrl-C from reaching the child, whose death would look like a crash. The child
/// leads a process group, so that all that it starts can be killed with it.
pub fn shielded(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

pub fn run(command: &mut Command, limit: Duration) -> io::Result<Ended> {
    let mut log = tempfile::tempfile()?;
    let mut child = shielded(command).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        #[cfg(unix)]
        rustix::process::kill_process_group(rustix::process::Pid::from_child(&child), rustix::process::Signal::KILL)?;
        child.kill()?;
        child.wait()?;
    }
    Ok(Ended { status, output: read_log(&mut log)? })
}

pub fn read_log(log: &mut std::fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    log.rewind()?;
    log.take(1 << 16).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().into())
}

/// Puts a module in a temporary file, and runs the command that `command` makes from its path.
pub fn run_on_file(module: &[u8], limit: Duration, command: impl FnOnce(&Path) -> Command) -> io::Result<Ended> {
    let mut file = tempfile::Builder::new().suffix(".spv").tempfile()?;
    file.write_all(module)?;
    run(&mut command(file.path()), limit)
}

/// Runs a shell command in which `{in}` stands for a file that holds the module.
pub fn shell_on_module(command: &str, module: &[u8], limit: Duration) -> io::Result<Ended> {
    // The path goes in as an argument, so that no character of it is read as shell syntax.
    let script =
        ["'{in}'", "\"{in}\"", "{in}"].iter().fold(command.to_string(), |script, hole| script.replace(hole, "\"$1\""));
    run_on_file(module, limit, |path| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, "sh"]).arg(path);
        shell
    })
}
