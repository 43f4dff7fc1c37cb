use std::path::PathBuf;

use anyhow::Result;
use spirv_bmc_modules::Variant;

use crate::formats::{Format, Writer};
use crate::options::{EnvOptions, JobOptions};
use crate::output::OutputOptions;
use crate::{Status, inputs, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// Whatever `check` reads. Only control flow is carried over
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// [default: that of the output file; spv in a folder; else cfg]
    #[arg(long, value_parser = Format::among(&["cfg", "jsonl", "spv", "spvasm", "dot", "svg", "amber", "trace"]))]
    format: Option<Format>,
    /// Of a program, as for `test`
    #[arg(long, default_value = "plain")]
    variant: Variant,
    /// The same seed gives the same program
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    env: EnvOptions,
    #[command(flatten)]
    jobs: JobOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut writer = Writer::new(arguments.output.format(arguments.format, Format::Spv, Format::Cfg), arguments.env);
    (writer.variant, writer.seed) = (arguments.variant, arguments.seed);
    let mut sink = arguments.output.sink(writer.format)?;
    let work = |subject| writer.write(&subject, &[]);
    let tally = inputs::each(&arguments.paths, arguments.env.overrides(), arguments.jobs.jobs, work, |written| {
        sink.put(&written)
    })?;
    sink.finish_after(&tally)?;
    terminal::say(format!("converted the control flow of {}{}", tally.describe(), tally.omissions()));
    Ok(tally.status())
}
