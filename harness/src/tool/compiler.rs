//! Programs that take a module, and may give one back.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use spirv_bmc_model::Target;
use spirv_bmc_modules::bytes_of;

use crate::process::{self, shell};
use crate::tuning::MAX_CHILD_OUTPUT;
use crate::{Outcome, Response};

const SPIRV_TOOLS: &str =
    "install SPIRV-Tools: `apt install spirv-tools`, conda-forge's spirv-tools, or the Vulkan SDK";
const NAGA: &str = "install it with `cargo install naga-cli`";
const SPIRV_CROSS: &str = "install it and glslang: `apt install spirv-cross glslang-tools`, or the Vulkan SDK";

pub const NO_OUTPUT: &str = "it succeeds, but writes no output";

/// Each compiler that is known by name holds its program and arguments.
#[derive(Clone, Debug)]
pub enum Compiler {
    SpirvOpt(Vec<String>),
    Naga(Vec<String>),
    SpirvCross(Vec<String>),
    Shell(String),
}

pub enum Compiled {
    Module(Vec<u8>),
    /// It succeeded, and is a tool that writes no module.
    WithoutOutput,
    Failed(Response),
}

/// A program with its own arguments, and then these.
fn command(words: &[impl AsRef<OsStr>], more: &[&dyn AsRef<OsStr>]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(more);
    command
}

impl Compiler {
    pub fn parse(text: &str) -> Result<Compiler, String> {
        if text.contains("{in}") {
            return Ok(Compiler::Shell(text.into()));
        }
        // On Windows a backslash separates folders, and escapes nothing.
        let text = if cfg!(windows) { text.replace('\\', "\\\\") } else { text.into() };
        let mut words = shlex::split(&text).ok_or("a quote is not closed")?;
        match words.first().and_then(|program| Path::new(program).file_stem()?.to_str()) {
            Some("spirv-opt") => {
                if words.len() == 1 {
                    words.push("-O".into());
                }
                Ok(Compiler::SpirvOpt(words))
            }
            Some("naga") => Ok(Compiler::Naga(words)),
            Some("spirv-cross") => Ok(Compiler::SpirvCross(words)),
            _ => Err(
                "expected spirv-opt, naga, spirv-cross, vulkan, or a command with {in} where the module's path goes"
                    .into(),
            ),
        }
    }

    /// Whether its output may declare only what its input does. A translator has a target of its own.
    pub fn keeps_capabilities(&self) -> bool {
        match self {
            Compiler::SpirvOpt(_) | Compiler::Shell(_) => true,
            Compiler::Naga(_) | Compiler::SpirvCross(_) => false,
        }
    }

    /// What it says that its version is, or else how to install it.
    pub fn version(&self, time_limit: Duration) -> Result<Option<String>, String> {
        let ask = |program: &str, flag: &str, advice: &str| {
            let ended = process::run(command(&[program], &[&flag]), time_limit)
                .map_err(|error| format!("cannot run {program} ({error}); {advice}"))?;
            let mut words = ended.printed.text.split_whitespace();
            Ok(words.find(|word| word.contains(|c: char| c.is_ascii_digit())).map(String::from))
        };
        match self {
            Compiler::SpirvOpt(words) => ask(&words[0], "--version", SPIRV_TOOLS),
            Compiler::Naga(words) => ask(&words[0], "--version", NAGA),
            Compiler::SpirvCross(words) => {
                ask("glslangValidator", "--version", SPIRV_CROSS).and(ask(&words[0], "--revision", SPIRV_CROSS))
            }
            Compiler::Shell(_) => Ok(None),
        }
    }

    /// The commands that turn `input` into `output`, each with what it means if that command refuses.
    fn steps(&self, input: &Path, output: &Path, target: Target) -> Vec<(Command, Outcome)> {
        let only = |command| vec![(command, Outcome::Reject)];
        match self {
            Compiler::SpirvOpt(words) => {
                only(command(words, &[&format!("--target-env={target}"), &input, &"-o", &output]))
            }
            Compiler::Naga(words) => only(command(words, &[&input, &output])),
            Compiler::Shell(script) => only(shell(script, input, Some(output))),
            Compiler::SpirvCross(words) => {
                let glsl = output.with_extension("comp");
                vec![
                    (command(words, &[&input, &"--vulkan-semantics", &"--output", &glsl]), Outcome::Reject),
                    (command(&["glslangValidator"], &[&"-V", &glsl, &"-o", &output]), Outcome::InvalidOutput),
                ]
            }
        }
    }

    pub fn compile(&self, words: &[u32], target: Target, time_limit: Duration) -> io::Result<Compiled> {
        let folder = tempfile::tempdir()?;
        let input = folder.path().join("in.spv");
        let output = folder.path().join("out.spv");
        std::fs::write(&input, bytes_of(words))?;
        for (command, refusal) in self.steps(&input, &output, target) {
            let mut ended = process::run(command, time_limit)?;
            ended.printed.text = ended.printed.text.replace(&*folder.path().to_string_lossy(), ".");
            let response = Response::of_program(&ended, |printed| Response::new(refusal, printed));
            if response.outcome != Outcome::Accept {
                return Ok(Compiled::Failed(response));
            }
        }
        if matches!(self, Compiler::Shell(script) if !script.contains("{out}")) {
            return Ok(Compiled::WithoutOutput);
        }
        let invalid = |why: &str| Compiled::Failed(Response::new(Outcome::InvalidOutput, why));
        Ok(match output.metadata().ok().filter(|file| file.is_file()) {
            None => invalid(NO_OUTPUT),
            Some(file) if file.len() >= MAX_CHILD_OUTPUT => {
                invalid(&format!("the output has {} MiB or more", MAX_CHILD_OUTPUT >> 20))
            }
            Some(_) => Compiled::Module(std::fs::read(output)?),
        })
    }
}
