//! Writes the control flow of a user's files in another format.

use anyhow::Result;
use spirv_bmc_modules::{Subject, Variant};

use crate::format::Format;
use crate::options::{EnvOptions, InputOptions, JobOptions};
use crate::output::OutputOptions;
use crate::status::Status;
use crate::writer::Writer;
use crate::{inputs, terminal};

#[derive(clap::Args)]
pub struct ConvertArguments {
    #[command(flatten)]
    inputs: InputOptions,
    /// [default: that of the output file; spv in a folder; else cfg]
    #[arg(long, value_parser = Format::among(Format::OF_CFGS))]
    format: Option<Format>,
    /// Drop the merge instructions, and write modules as whole programs for a structurizer
    #[arg(long)]
    unstructured: bool,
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

pub fn run(arguments: ConvertArguments) -> Result<Status> {
    let overrides = arguments.env.overrides();
    let format = arguments.output.format(arguments.format, Format::Spv, Format::Cfg);
    let writer = Writer::new(format, overrides)
        .with_programs(arguments.variant, arguments.seed)
        .for_structurizers(arguments.unstructured);
    let mut sink = arguments.output.sink(format)?;
    let work = |subject: Subject| {
        if arguments.unstructured {
            return writer.write(&Subject::bare(subject.cfg.unstructured(), subject.env), &[]);
        }
        inputs::refuse_if_misread(&subject)?;
        writer.write(&subject, &[])
    };
    let read =
        inputs::each(arguments.inputs.inputs(), overrides, arguments.jobs.jobs, work, |written| sink.put(&written))?;
    sink.finish_after(&read)?;
    terminal::say(format!("converted the control flow of {}", inputs::describe(&read)));
    Ok(inputs::status(&read))
}
