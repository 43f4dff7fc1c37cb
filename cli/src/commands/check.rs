//! Judges the functions in a user's files.

use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use spirv_bmc_model::{Cfg, Judge, Rulebook, Vocabulary};
use spirv_bmc_modules::{DataModule, Subject};
use spirv_bmc_report::{Painter, records, words};

use crate::format::Format;
use crate::options::{CapabilityOption, EnvOptions, JobOptions, RulesOption};
use crate::output::OutputOptions;
use crate::status::Status;
use crate::writer::{Writer, shipped_judge};
use crate::{inputs, terminal};

#[derive(clap::Args)]
pub struct CheckArguments {
    /// Binaries, assembly, Amber or VkScript scripts, .cfg files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    capabilities: CapabilityOption,
    #[command(flatten)]
    env: EnvOptions,
    /// dot and svg draw each verdict [default: text]
    #[arg(long, value_parser = Format::among(Format::OF_VERDICTS))]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    jobs: JobOptions,
}

pub fn run(arguments: CheckArguments) -> Result<Status> {
    let judge = if arguments.rules.name() == "spirv" {
        shipped_judge()
    } else {
        let mut book = Rulebook::default();
        let rules = arguments.rules.load(&mut book)?;
        Judge::new(book, rules)
    };
    let format = arguments.output.format(arguments.format, Format::Svg, Format::Text);
    ensure!(
        Format::OF_VERDICTS.contains(&format),
        "a verdict is written as text, jsonl, dot or svg; `convert` writes modules"
    );
    let overrides = arguments.env.overrides_for(judge.vocabulary);
    let capabilities = arguments.capabilities.given(judge.vocabulary)?;
    let writer = Writer::new(format, overrides);
    let painter = Painter { colour: arguments.output.output.is_none() && terminal::painter(&std::io::stdout()).colour };
    let mut sink = arguments.output.sink(format)?;

    let work = |mut subject: Subject| {
        if let Some((annex, capabilities)) = subject.cfg.lone_annex().zip(capabilities) {
            let module = DataModule { capabilities: capabilities.into(), ..DataModule::of(annex).map_err(Error::msg)? };
            subject.cfg = Cfg::of_annex(module.annex());
        }
        let verdict = subject.verdict(&judge);
        let shown = match format {
            Format::Text => painter.verdict(&subject, &verdict).into(),
            Format::Jsonl => records::verdict(&subject, &verdict).into(),
            _ => writer.write(&subject, &verdict.violations)?,
        };
        Ok((shown, verdict.is_valid()))
    };
    let mut invalid = 0;
    let read = inputs::each(&arguments.paths, overrides, arguments.jobs.jobs, work, |(shown, is_valid)| {
        invalid += usize::from(!is_valid);
        sink.put(&shown)
    })?;
    sink.finish_after(&read)?;
    let valid = read.subjects - invalid;
    let judged = match judge.vocabulary {
        Vocabulary::Data => "Only rounding modes, small types and read-only storage are judged",
        _ if judge.tries_readings() => "Only control flow is judged",
        _ => "Only control flow is judged, and by no other reading, as these rules are not spirv's",
    };
    terminal::say(format!(
        "checked {}: {valid} valid, {invalid} invalid{}. {judged}.",
        words::inputs(&read),
        words::omissions(&read)
    ));
    Ok(inputs::status(&read).max(if invalid > 0 { Status::Failed } else { Status::Done }))
}
