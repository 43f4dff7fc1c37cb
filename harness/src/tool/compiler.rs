//! Programs that take a module, and may give one back.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use spirv_bmc_model::Target;
use spirv_bmc_modules::bytes_of;

use crate::process::{self, shell};
use crate::{Outcome, Verdict};

const SPIRV_TOOLS: &str =
    "install SPIRV-Tools: `apt install spirv-tools`, conda-forge's spirv-tools, or the Vulkan SDK";
const NAGA: &str = "install it with `cargo install naga-cli`";
const SPIRV_CROSS: &str = "install it and glslang: `apt install spirv-cross glslang-tools`, or the Vulkan SDK";

pub const NO_OUTPUT: &str = "it succeeds, but writes no output";

#[derive(Clone, Debug)]
pub enum Compiler {
    /// Each of these three has a program and its arguments.
    SpirvOpt(Vec<String>),
    Naga(Vec<String>),
    SpirvCross(Vec<String>),
    Shell(String),
}

fn command(words: &[String]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

impl Compiler {
    pub fn parse(text: &str) -> Result<Compiler, String> {
        if text.contains("{in}") {
            return Ok(Compiler::Shell(text.into()));
        }
        let mut words = shlex::split(text).ok_or("a quote is not closed")?;
        match words.first().and_then(|program| Path::new(program).file_stem()?.to_str()) {
            Some("spirv-opt") => {
                words.extend((words.len() == 1).then(|| "-O".into()));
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
        matches!(self, Compiler::SpirvOpt(_) | Compiler::Shell(_))
    }

    /// What it says that its version is, or else how to install it.
    pub fn version(&self, patience: Duration) -> Result<Option<String>, String> {
        let ask = |program: &str, flag: &str, advice: &str| {
            let said = process::run(Command::new(program).arg(flag), patience)
                .map_err(|error| format!("cannot run {program} ({error}); {advice}"))?;
            Ok(said
                .output
                .split_whitespace()
                .find(|word| word.contains(|c: char| c.is_ascii_digit()))
                .map(String::from))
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

    /// Its output, if it is one that has any; or else how it failed. `folder` is this thread's to write in.
    pub fn compile(
        &self,
        words: &[u32],
        target: Target,
        folder: &Path,
        patience: Duration,
    ) -> io::Result<Result<Option<Vec<u8>>, Verdict>> {
        let [input, text, output] = ["in.spv", "out.comp", "out.spv"].map(|name| folder.join(name));
        std::fs::write(&input, bytes_of(words))?;
        // An earlier module's output must not pass for this one's.
        [&text, &output].into_iter().filter(|file| file.exists()).try_for_each(std::fs::remove_file)?;
        let run = |command: &mut Command, refusal: Outcome| {
            let mut ended = process::run(command, patience)?;
            ended.output = ended.output.replace(&*folder.to_string_lossy(), ".");
            io::Result::Ok(Verdict::of_program(&ended, |said| Verdict::new(refusal, said)))
        };
        let verdict = match self {
            Compiler::SpirvOpt(words) => run(
                command(words).arg(format!("--target-env={target}")).arg(&input).arg("-o").arg(&output),
                Outcome::Reject,
            )?,
            Compiler::Naga(words) => run(command(words).args([&input, &output]), Outcome::Reject)?,
            Compiler::Shell(script) => run(shell(script).args([&input, &output]), Outcome::Reject)?,
            Compiler::SpirvCross(words) => match run(
                command(words).arg(&input).args(["--vulkan-semantics", "--output"]).arg(&text),
                Outcome::Reject,
            )? {
                failed if failed.outcome != Outcome::Accept => failed,
                _ => run(
                    Command::new("glslangValidator").arg("-V").arg(&text).arg("-o").arg(&output),
                    Outcome::InvalidOutput,
                )?,
            },
        };
        Ok(match self {
            _ if verdict.outcome != Outcome::Accept => Err(verdict),
            Compiler::Shell(script) if !script.contains("{out}") => Ok(None),
            _ if !output.exists() => Err(Verdict::new(Outcome::InvalidOutput, NO_OUTPUT)),
            _ => Ok(Some(std::fs::read(output)?)),
        })
    }
}
