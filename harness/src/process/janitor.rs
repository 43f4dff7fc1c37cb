//! A small process that kills the children if this one dies without doing so, as it does on SIGKILL.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};

use itertools::Itertools;

/// Each line of input lists the process groups that are running. The input ends when this process does.
const SCRIPT: &str = r#"
    while read -r line; do groups=$line; done
    for group in $groups; do kill -s KILL -- "-$group"; done
"#;

pub struct Janitor(ChildStdin);

impl Janitor {
    pub fn start() -> io::Result<Janitor> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT]).env_clear().current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it outlives a signal to the group of this process.
        let input = command.process_group(0).spawn()?.stdin.take();
        Ok(Janitor(input.expect("it is piped")))
    }

    pub fn watch(&mut self, groups: &BTreeSet<u32>) {
        // If somebody has killed the janitor, the run can still go on.
        let _ = self.0.write_all((groups.iter().join(" ") + "\n").as_bytes());
    }
}
