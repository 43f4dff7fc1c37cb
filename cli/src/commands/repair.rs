//! Finds the fewest edits that make each function valid.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use spirv_bmc_harness::{Advice, Adviser};
use spirv_bmc_model::Vocabulary;
use spirv_bmc_modules::{MendedFile, Piece};
use spirv_bmc_report::{advice, words};
use spirv_bmc_search::{Effort, Mender};

use crate::format::Format;
use crate::options::{EnvOptions, InputOptions, JobOptions, RulesOption};
use crate::status::Status;
use crate::{inputs, mended_file, output, terminal};

#[derive(clap::Args)]
pub struct RepairArguments {
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    env: EnvOptions,
    /// Add at most this many empty blocks to a function
    #[arg(long, value_name = "N", default_value_t = Mender::DEFAULT_NEW_BLOCKS)]
    new_blocks: usize,
    /// How the edits are printed
    #[arg(long, default_value = "text", value_parser = Format::among(&[Format::Text, Format::Jsonl]))]
    format: Format,
    /// Write the one input file, mended, to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Overwrite the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    jobs: JobOptions,
}

pub fn run(arguments: RepairArguments) -> Result<Status> {
    let judge = arguments.rules.judge()?;
    ensure!(judge.vocabulary != Vocabulary::Data, "`repair` edits control flow, and these rules are about data");
    let paths = &arguments.inputs.paths;
    // A file that is to be written again is read only once, since it may be a pipe.
    let mut original = None;
    if let Some(path) = &arguments.output {
        ensure!(paths.len() == 1 && !paths[0].is_dir(), "-o writes one mended file, so it takes one input file");
        output::refuse_unless_writable(path, arguments.force)?;
        original = Some(inputs::file(&paths[0]).with_context(|| format!("cannot read {}", paths[0].display()))?);
    }
    let overrides = arguments.env.overrides();
    let adviser = Adviser { max_new_blocks: arguments.new_blocks, ..Adviser::new(&judge, Effort::Thorough) };
    let show = if arguments.format == Format::Jsonl { advice::record } else { advice::text };

    let [mut valid, mut mended, mut unmended] = [0; 3];
    let mut kept = Vec::new();
    let work = |subject| Ok((adviser.advise(&subject)?, subject));
    let consume = |(advice, subject): (Advice, _)| {
        match advice.best() {
            Some(remedy) if remedy.edits.is_empty() => valid += 1,
            Some(_) => mended += 1,
            None => unmended += 1,
        }
        output::print(&show(&subject, &advice))?;
        let remedy = advice.best().filter(|remedy| !remedy.edits.is_empty());
        kept.extend(original.is_some().then(|| (subject, remedy.map(|remedy| remedy.mending.clone()))));
        Ok(())
    };
    let jobs = arguments.jobs.jobs;
    let read = match &original {
        Some((name, bytes)) => {
            inputs::each_in(Piece::split(name, bytes.clone()).into_iter(), overrides, jobs, work, consume)?
        }
        None => inputs::each(arguments.inputs.inputs(), overrides, jobs, work, consume)?,
    };
    terminal::say(format!(
        "read {}: {valid} valid, {mended} with a repair, {unmended} without{}",
        words::inputs(&read),
        words::omissions(&read)
    ));
    let status = inputs::status(&read).max(if unmended > 0 { Status::Failed } else { Status::Done });
    let Some((path, (name, bytes))) = arguments.output.as_ref().zip(original) else { return Ok(status) };
    if status != Status::Done {
        terminal::say(format!("{} is not written, since it would not be wholly mended", path.display()));
        return Ok(status);
    }
    let functions: Vec<_> = kept.iter().map(|(subject, mending)| (subject, mending.as_ref())).collect();
    let file = MendedFile::new(&name, &bytes, &functions).context(name)?;
    mended_file::write(&file, overrides, path, arguments.force)
}
