//! Child processes, with limits on time and memory.

use std::collections::BTreeSet;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use wait_timeout::ChildExt;

/// The most that a child may allocate. Only Linux enforces it.
#[cfg(target_os = "linux")]
const MEMORY_LIMIT: u64 = 2 << 30;

fn running() -> MutexGuard<'static, BTreeSet<u32>> {
    static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

static ENDED: AtomicBool = AtomicBool::new(false);

/// Kills every child, and lets no other start. What they were doing fails as [`io::ErrorKind::Interrupted`].
pub fn end_children() {
    let running = running();
    ENDED.store(true, Ordering::SeqCst);
    running.iter().copied().for_each(kill_group);
}

/// A child that [`end_children`] has killed has not crashed.
pub fn refuse_if_ended() -> io::Result<()> {
    if ENDED.load(Ordering::SeqCst) {
        Err(io::Error::new(io::ErrorKind::Interrupted, "the run was stopped"))
    } else {
        Ok(())
    }
}

fn kill_group(_leader: u32) {
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(_leader.cast_signed()) {
        // It may be gone already.
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
}

/// A limit that the parent set after the start would miss what the child had allocated or started by then.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "a foreign interface: code that runs between fork and exec")]
fn limit_memory(command: &mut Command) {
    use rustix::process::{Resource, Rlimit, setrlimit};
    let set_limits = || {
        for (resource, limit) in [(Resource::Data, MEMORY_LIMIT), (Resource::Core, 0)] {
            // This fails only where the limit is lower already.
            let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
        }
        Ok(())
    };
    // SAFETY: the closure makes two system calls. It does not allocate or take a lock.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, set_limits) };
}

/// A child that is killed, with all that it has started, when this is dropped.
pub struct Confined(pub Child);

impl Confined {
    pub fn spawn(command: &mut Command) -> io::Result<Confined> {
        // A group of its own also keeps Ctrl-C from the child, whose death would look like a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        #[cfg(target_os = "linux")]
        limit_memory(command);
        let mut running = running();
        refuse_if_ended()?;
        let child = command.spawn()?;
        running.insert(child.id());
        Ok(Confined(child))
    }
}

impl Drop for Confined {
    fn drop(&mut self) {
        kill_group(self.0.id());
        let _ = self.0.kill().and_then(|()| self.0.wait());
        running().remove(&self.0.id());
    }
}

pub struct Ended {
    /// `None` if it ran out of time and was killed.
    pub status: Option<ExitStatus>,
    /// Both of its output streams.
    pub output: String,
}

pub fn run(command: &mut Command, limit: Duration) -> io::Result<Ended> {
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let status = Confined::spawn(command)?.0.wait_timeout(limit)?;
    refuse_if_ended()?;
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
    let file = tempfile::Builder::new().suffix(".spv").tempfile()?;
    std::fs::write(&file, module)?;
    run(&mut command(file.path()), limit)
}

/// A shell command in which `{in}` and `{out}` stand for its first and second argument.
pub fn shell(script: &str) -> Command {
    // The paths go in as arguments, so that no character of them is read as shell syntax.
    let holes = itertools::iproduct!([("{in}", "\"$1\""), ("{out}", "\"$2\"")], ["'", "\"", ""]);
    let script = holes.fold(script.to_string(), |script, ((hole, argument), quote)| {
        script.replace(&format!("{quote}{hole}{quote}"), argument)
    });
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, "sh"]);
    shell
}

/// Runs a shell command in which `{in}` stands for a file that holds the module.
pub fn shell_on_module(script: &str, module: &[u8], limit: Duration) -> io::Result<Ended> {
    run_on_file(module, limit, |path| {
        let mut command = shell(script);
        command.arg(path);
        command
    })
}
