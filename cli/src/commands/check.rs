use std::path::PathBuf;

use anyhow::{Result, bail};
use spirv_bmc_model::{Judge, Judgement, Rulebook};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::{Painter, records};

use crate::formats::{Format, Writer};
use crate::options::{EnvOptions, JobOptions, RulesOption, load_rules};
use crate::output::OutputOptions;
use crate::{Status, inputs, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// Binaries, assembly, Amber or VkScript scripts, .cfg files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    env: EnvOptions,
    /// dot and svg draw each verdict [default: text]
    #[arg(long, value_parser = Format::among(&["text", "jsonl", "dot", "svg"]))]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    jobs: JobOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let judge = match &*arguments.rules.rules {
        "spirv" => postcard::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/judge")))?,
        other => {
            let mut book = Rulebook::default();
            let rules = load_rules(&mut book, other)?;
            Judge::new(book, rules)
        }
    };
    let format = arguments.output.format(arguments.format, Format::Svg, Format::Text);
    if matches!(format, Format::Cfg | Format::Spv | Format::Spvasm) {
        bail!("a verdict is written as text, jsonl, dot or svg; `convert` writes modules");
    }
    let writer = Writer::new(format, arguments.env);
    let painter = Painter { colour: arguments.output.output.is_none() && terminal::painter(&std::io::stdout()).colour };
    let mut sink = arguments.output.sink(format)?;

    let work = |subject: Subject| {
        let judgement =
            if subject.is_too_deep() { Judgement::default() } else { judge.judge(&subject.cfg, subject.env) };
        let shown = match format {
            Format::Text => painter.verdict(&subject, &judgement).into(),
            Format::Jsonl => records::verdict(&subject, &judgement).into(),
            _ => writer.write(&subject, &judgement.violations)?,
        };
        Ok((shown, judgement.violations.is_empty() && subject.breaches.is_empty()))
    };
    let mut invalid = 0;
    let tally =
        inputs::each(&arguments.paths, arguments.env.overrides(), arguments.jobs.jobs, work, |(shown, valid)| {
            invalid += usize::from(!valid);
            sink.put(&shown)
        })?;
    sink.finish_after(&tally)?;
    let valid = tally.subjects - invalid;
    let omissions = tally.omissions();
    terminal::say(format!(
        "checked {}: {valid} valid, {invalid} invalid{omissions}. Only control flow is judged.",
        tally.describe()
    ));
    Ok(tally.status().max(if invalid > 0 { Status::Failed } else { Status::Done }))
}
