//! Children that do not outlive their use.

use std::collections::BTreeSet;
use std::io;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(unix)]
use super::janitor::Janitor;

struct Children {
    /// Each leads a process group.
    running: BTreeSet<u32>,
    are_ended: bool,
    #[cfg(unix)]
    janitor: Option<Janitor>,
}

fn children() -> MutexGuard<'static, Children> {
    static CHILDREN: Mutex<Children> = Mutex::new(Children {
        running: BTreeSet::new(),
        are_ended: false,
        #[cfg(unix)]
        janitor: None,
    });
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Children {
    fn refuse_if_ended(&self) -> io::Result<()> {
        if self.are_ended { Err(io::Error::new(io::ErrorKind::Interrupted, "the run was stopped")) } else { Ok(()) }
    }

    fn tell_janitor(&mut self) {
        #[cfg(unix)]
        if let Some(janitor) = &mut self.janitor {
            janitor.watch(&self.running);
        }
    }
}

/// Kills every child, and lets no other start. What they were doing fails as [`io::ErrorKind::Interrupted`].
pub fn end_children() {
    let mut children = children();
    children.are_ended = true;
    children.running.iter().copied().for_each(kill_group);
}

/// Fails after [`end_children`], so that a child which it has killed is not taken to have crashed.
pub fn refuse_if_ended() -> io::Result<()> {
    children().refuse_if_ended()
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
fn limit_resources(command: &mut Command, largest_file: Option<u64>) {
    use rustix::process::{Resource, Rlimit, setrlimit};
    let limits = [
        (Resource::Data, Some(crate::tuning::MAX_CHILD_MEMORY)),
        (Resource::Core, Some(0)),
        (Resource::Fsize, largest_file),
    ];
    let set_limits = move || {
        for (resource, limit) in limits.into_iter().filter(|(_, limit)| limit.is_some()) {
            // This fails only where the limit is lower already.
            let _ = setrlimit(resource, Rlimit { current: limit, maximum: limit });
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls. It does not allocate or take a lock.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, set_limits) };
}

/// A child that is killed, with all that it has started, when this is dropped.
pub struct Confined(pub Child);

impl Confined {
    /// Only Linux enforces the size of the largest file. The command is consumed, which closes this process's
    /// copies of its pipes.
    pub fn spawn(mut command: Command, _largest_file: Option<u64>) -> io::Result<Confined> {
        // A group of its own also keeps Ctrl-C from the child, whose death would look like a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(target_os = "linux")]
        limit_resources(&mut command, _largest_file);
        let mut children = children();
        children.refuse_if_ended()?;
        #[cfg(unix)]
        if children.janitor.is_none() {
            children.janitor = Some(Janitor::start()?);
        }
        let child = command.spawn()?;
        children.running.insert(child.id());
        children.tell_janitor();
        Ok(Confined(child))
    }

    /// Kills it and all that it has started.
    pub fn kill(&mut self) {
        kill_group(self.0.id());
        // It may be gone already.
        let _ = self.0.kill();
    }
}

impl Drop for Confined {
    fn drop(&mut self) {
        self.kill();
        let _ = self.0.wait();
        let mut children = children();
        children.running.remove(&self.0.id());
        children.tell_janitor();
    }
}
