//! A user's shell command, with paths filled in.

use std::path::Path;
use std::process::Command;

/// The command for a script in which `{in}` and `{out}` stand for these paths.
pub fn shell(script: &str, input: &Path, output: Option<&Path>) -> Command {
    // The paths go in through the environment, so that no character of them is read as shell syntax.
    let holes = [("{in}", "SPIRV_BMC_IN", Some(input)), ("{out}", "SPIRV_BMC_OUT", output)];
    let mut script = script.to_string();
    for (hole, variable, _) in holes {
        let value = if cfg!(windows) { format!("\"%{variable}%\"") } else { format!("\"${variable}\"") };
        for quote in ["'", "\"", ""] {
            script = script.replace(&format!("{quote}{hole}{quote}"), &value);
        }
    }
    let mut command = system_shell(&script);
    command.envs(holes.iter().filter_map(|&(_, variable, path)| Some((variable, path?))));
    command
}

#[cfg(not(windows))]
fn system_shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

/// `cmd` does not undo the usual quoting of arguments. With `/S` it only drops the outer quotes.
#[cfg(windows)]
fn system_shell(script: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/D /S /C \"{script}\""));
    command
}
