//! Judges the functions in a user's files.

use std::collections::HashSet;

use anyhow::{Error, Result, ensure};
use spirv_bmc_harness::Adviser;
use spirv_bmc_model::{Cfg, Vocabulary};
use spirv_bmc_modules::{DataModule, Subject};
use spirv_bmc_report::{Painter, advice, records, words};
use spirv_bmc_search::Effort;

use crate::format::Format;
use crate::options::{CapabilityOption, EnvOptions, InputOptions, JobOptions, RulesOption};
use crate::output::OutputOptions;
use crate::status::Status;
use crate::writer::Writer;
use crate::{inputs, terminal};

/// Only this many invalid functions get a line of help, since one takes up to some hundredths of a second.
const HELPED_FUNCTIONS: usize = 100;

#[derive(clap::Args)]
pub struct CheckArguments {
    #[command(flatten)]
    inputs: InputOptions,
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
    let judge = arguments.rules.judge()?;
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
            Format::Text => painter.verdict(&subject, &verdict, None).into(),
            Format::Jsonl => records::verdict(&subject, &verdict).into(),
            _ => writer.write(&subject, &verdict.violations)?,
        };
        let not_applied = if format == Format::Text { painter.not_applied(&subject, &verdict) } else { String::new() };
        let is_valid = verdict.is_valid();
        Ok((shown, not_applied, (!is_valid).then_some(subject)))
    };
    let adviser = Adviser::new(&judge, Effort::Glance);
    let gives_help = format == Format::Text && judge.vocabulary == Vocabulary::ControlFlow;
    let mut invalid = 0;
    let mut said = HashSet::new();
    let jobs = arguments.jobs.jobs;
    let read = inputs::each(arguments.inputs.inputs(), overrides, jobs, work, |(mut shown, not_applied, failed)| {
        invalid += usize::from(failed.is_some());
        let mut ending = if said.insert(not_applied.clone()) { not_applied } else { String::new() };
        if let Some(subject) = failed.filter(|_| gives_help && invalid <= HELPED_FUNCTIONS)
            && let Some(remedy) = adviser.advise(&subject)?.best()
        {
            shown = painter.verdict(&subject, &subject.verdict(&judge), Some(remedy)).into();
            ending += &advice::help(&subject, remedy);
        }
        sink.put(&shown)?;
        if ending.is_empty() { Ok(()) } else { sink.put(ending.as_bytes()) }
    })?;
    sink.finish_after(&read)?;
    let valid = read.subjects - invalid;
    let judged = match judge.vocabulary {
        Vocabulary::Data => "Only rounding modes, small types and read-only storage are judged",
        _ if judge.tries_readings() => "Only control flow, and what depends on it, is judged",
        _ => "Only control flow is judged, and by no other reading, as these rules are not spirv's",
    };
    terminal::say(format!(
        "checked {}: {valid} valid, {invalid} invalid{}. {judged}.",
        words::inputs(&read),
        words::omissions(&read)
    ));
    Ok(inputs::status(&read).max(if invalid > 0 { Status::Failed } else { Status::Done }))
}
