//! Programs that take a module, and may give one back.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use spirv_bmc_model::Target;
use spirv_bmc_modules::{bytes_of, is_fragment, llvm_ir, words_of};

use super::llc;
use super::passes::Passes;
use crate::process::{self, shell};
use crate::tuning::MAX_CHILD_OUTPUT;
use crate::{Outcome, Response};

const SPIRV_TOOLS: &str =
    "install SPIRV-Tools: `apt install spirv-tools`, conda-forge's spirv-tools, or the Vulkan SDK";
const NAGA: &str = "install it with `cargo install naga-cli`";
const SPIRV_CROSS: &str = "install it and glslang: `apt install spirv-cross glslang-tools`, or the Vulkan SDK";
const LLVM: &str = "install LLVM 22 or later: `apt install llvm-22`";

pub const NO_OUTPUT: &str = "it succeeds, but writes no output";

/// Each compiler that is known by name holds its program and arguments.
#[derive(Clone, Debug)]
pub enum Compiler {
    /// The program alone. Its passes come with each module.
    SpirvOpt(String),
    Naga(Vec<String>),
    SpirvCross(Vec<String>),
    Llc(Vec<String>),
    Shell(String),
}

/// What a compiler is asked to do.
pub struct Job<'a> {
    pub words: &'a [u32],
    pub target: Target,
    /// The passes of an optimizer.
    pub flags: &'a [String],
}

pub enum Compiled {
    Module(Vec<u32>),
    /// It succeeded, and is a tool that writes no module.
    WithoutOutput,
    /// The program cannot be written in the tool's language.
    NotPortable,
    Failed(Response),
}

/// A program with its own arguments, and then these.
fn command(words: &[impl AsRef<OsStr>], more: &[&dyn AsRef<OsStr>]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(more);
    command
}

impl Compiler {
    /// The compiler that these words name, with its passes if it is an optimizer.
    pub fn parse(mut words: Vec<String>) -> Result<(Compiler, Option<Passes>), String> {
        match words.first().and_then(|program| Path::new(program).file_stem()?.to_str()) {
            Some("spirv-opt") => Ok((Compiler::SpirvOpt(words[0].clone()), Some(Passes::of(&words[1..])))),
            Some("naga") => Ok((Compiler::Naga(words), None)),
            Some("spirv-cross") => Ok((Compiler::SpirvCross(words), None)),
            Some(name) if llc::is_llc(name) => {
                words[0] = llc::newest(&words[0]);
                Ok((Compiler::Llc(words), None))
            }
            _ => Err(
                "expected optimizer, spirv-opt, naga, spirv-cross, llc, vulkan, the path of the optimizer's library, \
                or a command with {in} where the module's path goes"
                    .into(),
            ),
        }
    }

    /// Whether it writes a module that can be judged.
    fn has_output(&self) -> bool {
        match self {
            Compiler::Shell(script) => script.contains("{out}"),
            Compiler::SpirvCross(words) => !words.iter().any(|word| word == "--msl"),
            Compiler::SpirvOpt(_) | Compiler::Naga(_) | Compiler::Llc(_) => true,
        }
    }

    /// Whether its output may declare only what its input does. A translator has a target of its own.
    pub fn keeps_capabilities(&self) -> bool {
        match self {
            Compiler::SpirvOpt(_) | Compiler::Shell(_) => !self.reads_llvm_ir(),
            Compiler::Naga(_) | Compiler::SpirvCross(_) | Compiler::Llc(_) => false,
        }
    }

    /// A shell command gets LLVM IR if it runs `llc`, or asks for `{in}.ll`.
    pub fn reads_llvm_ir(&self) -> bool {
        match self {
            Compiler::Shell(script) => script.contains("{in}.ll") || script.split_whitespace().any(llc::is_llc),
            _ => matches!(self, Compiler::Llc(_)),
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
            Compiler::SpirvOpt(program) => ask(program, "--version", SPIRV_TOOLS),
            Compiler::Naga(words) => ask(&words[0], "--version", NAGA),
            Compiler::SpirvCross(words) if !self.has_output() => ask(&words[0], "--revision", SPIRV_CROSS),
            Compiler::SpirvCross(words) => {
                ask("glslangValidator", "--version", SPIRV_CROSS).and(ask(&words[0], "--revision", SPIRV_CROSS))
            }
            Compiler::Llc(words) => ask(&words[0], "--version", LLVM),
            Compiler::Shell(_) => Ok(None),
        }
    }

    /// The commands that turn `input` into `output`, each with what it means if that command refuses.
    fn steps(&self, job: &Job, input: &Path, output: &Path) -> Vec<(Command, Outcome)> {
        let only = |command| vec![(command, Outcome::Reject)];
        match self {
            Compiler::SpirvOpt(program) => {
                let words = [std::slice::from_ref(program), job.flags].concat();
                // Each input has been to the run's own validator.
                only(command(
                    &words,
                    &[&format!("--target-env={}", job.target), &"--skip-validation", &input, &"-o", &output],
                ))
            }
            Compiler::Naga(words) => only(command(words, &[&input, &output])),
            Compiler::Llc(words) => {
                let mut llc = command(words, &[&"-filetype=obj", &input, &"-o", &output]);
                // Naming the frames of a crash takes seconds.
                llc.env("LLVM_DISABLE_SYMBOLIZATION", "1");
                only(llc)
            }
            Compiler::Shell(script) => only(shell(&script.replace("{in}.ll", "{in}"), input, Some(output))),
            Compiler::SpirvCross(words) => cross_steps(words, job, input, output),
        }
    }

    pub fn compile(&self, job: &Job, time_limit: Duration) -> io::Result<Compiled> {
        let folder = tempfile::tempdir()?;
        let (name, contents) = match self.reads_llvm_ir().then(|| llvm_ir(job.words)) {
            None => ("in.spv", bytes_of(job.words)),
            Some(Ok(text)) => ("in.ll", text.into()),
            Some(Err(_)) => return Ok(Compiled::NotPortable),
        };
        let input = folder.path().join(name);
        let output = folder.path().join("out.spv");
        std::fs::write(&input, contents)?;
        for (command, refusal) in self.steps(job, &input, &output) {
            let mut ended = process::run(command, time_limit)?;
            ended.printed.text = ended.printed.text.replace(&*folder.path().to_string_lossy(), ".");
            let response = Response::of_program(&ended, |printed| {
                // Past glslang's first error, the others differ from program to program.
                Response::new(refusal, printed.lines().find(|line| line.starts_with("ERROR: ")).unwrap_or(printed))
            });
            if response.outcome != Outcome::Accept {
                let response = if self.reads_llvm_ir() { llc::tidied(response, &ended.printed.text) } else { response };
                return Ok(Compiled::Failed(response));
            }
        }
        if !self.has_output() {
            return Ok(Compiled::WithoutOutput);
        }
        let invalid = |why: &str| Compiled::Failed(Response::new(Outcome::InvalidOutput, why));
        Ok(match output.metadata().ok().filter(|file| file.is_file()) {
            None => invalid(NO_OUTPUT),
            Some(file) if file.len() >= MAX_CHILD_OUTPUT => {
                invalid(&format!("the output has {} MiB or more", MAX_CHILD_OUTPUT >> 20))
            }
            Some(_) => words_of(&std::fs::read(output)?).map_or_else(|error| invalid(&error.message), Compiled::Module),
        })
    }
}

/// GLSL and HLSL go back to SPIR-V through glslang. Nothing here reads MSL.
fn cross_steps(words: &[String], job: &Job, input: &Path, output: &Path) -> Vec<(Command, Outcome)> {
    let has = |flag: &str| words.iter().any(|word| word == flag);
    let (language, for_glslang): (&[&str], &[&str]) = match () {
        _ if has("--msl") => (if has("--msl-version") { &[] } else { &["--msl-version", "20300"] }, &[]),
        _ if has("--hlsl") => {
            (if has("--shader-model") { &[] } else { &["--shader-model", "60"] }, &["-D", "-Od", "-e", "main"])
        }
        _ => (&["--vulkan-semantics"], &[]),
    };
    let text = output.with_extension(if is_fragment(job.words) { "frag" } else { "comp" });
    let mut there = command(words, &[&input, &"--output", &text]);
    there.args(language);
    let mut back = command(&["glslangValidator"], &[&"-V", &text, &"-o", &output]);
    back.args(for_glslang).args(["--target-env", &format!("spirv1.{}", job.target.version().minor)]);
    let steps = [(there, Outcome::Reject), (back, Outcome::InvalidOutput)];
    steps.into_iter().take(if has("--msl") { 1 } else { 2 }).collect()
}
