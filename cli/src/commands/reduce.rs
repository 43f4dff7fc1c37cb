//! Shrinks a function while it still fails in the same way.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use spirv_bmc_harness::{Reduced, Reduction, Symptom};
use spirv_bmc_model::{Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::text;
use spirv_bmc_report::words::{self, counted};
use spirv_bmc_search::Stop;

use crate::format::Format;
use crate::options::{EnvOptions, Inputs, RulesOption, ValidatorOptions, parse_time_limit};
use crate::output::OutputOptions;
use crate::status::Status;
use crate::writer::Writer;
use crate::{inputs, signals, terminal};

#[derive(clap::Args)]
pub struct ReduceArguments {
    /// Whatever `check` reads. The first function that fails is reduced
    path: PathBuf,
    /// Keep breaking this rule [default: the first one broken]
    #[arg(long, conflicts_with_all = ["disagree", "validators", "command"])]
    rule: Option<String>,
    /// Keep disagreeing with the validator. `--validator` implies it
    #[arg(long)]
    disagree: bool,
    #[command(flatten)]
    validators: ValidatorOptions,
    /// Keep failing this shell command with the same status; {in} stands for the module
    #[arg(long, conflicts_with_all = ["disagree", "validators"])]
    command: Option<String>,
    /// How long one run of the command or the validator may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_time_limit)]
    patience: Duration,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    env: EnvOptions,
    /// [default: that of the output file; spv in a folder; else cfg]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: ReduceArguments) -> Result<Status> {
    ensure!(
        arguments.command.as_ref().is_none_or(|command| command.contains("{in}")),
        "the command needs {{in}} where the module's path goes"
    );
    let mut book = Rulebook::default();
    let rules = arguments.rules.load(&mut book)?;
    let vocabulary = rules.theory.vocabulary();
    let overrides = arguments.env.overrides_for(vocabulary);
    let writer = Writer::new(arguments.output.format(arguments.format, Format::Spv, Format::Cfg), overrides);
    let mut sink = arguments.output.sink(writer.format)?;
    let stop = signals::stop_signal(None);

    let mut first = None;
    let take = |subject| inputs::refuse_unless_evaluable(&subject).map(|()| subject);
    let read =
        inputs::each(Inputs::whole(std::slice::from_ref(&arguments.path)), overrides, Some(1), take, |subject| {
            if first.is_none() {
                first = shrink(&arguments, &book, &rules, &subject, &stop)?.map(|reduced| (subject, reduced));
            }
            Ok(())
        })?;
    let Some((original, Reduced { cfg, kept })) = first else {
        bail!(
            "there is nothing to reduce: of {}, none fails in that way once it is cut down to what the rules see",
            words::inputs(&read)
        );
    };
    let subject = Subject::bare(cfg, original.env);
    sink.put(&writer.write(&subject, &Evaluator::new(&book, &subject.cfg, subject.env).violations(&rules.rules))?)?;
    sink.finish_after(&read)?;
    let before = original.cfg.size().0;
    let after = counted(subject.cfg.size().0, vocabulary.unit());
    terminal::say(format!("reduced from {before} to {after} ({}); it still {}", subject.env, text::kept(&kept)));
    if stop.is_raised() {
        terminal::say("stopped early, so it may shrink further");
        return Ok(Status::Stopped);
    }
    Ok(inputs::status(&read))
}

/// `None` if the subject does not fail.
fn shrink(
    arguments: &ReduceArguments,
    book: &Rulebook,
    rules: &RuleSet,
    subject: &Subject,
    stop: &Stop,
) -> Result<Option<Reduced>> {
    let overrides = arguments.env.overrides();
    // A rule can be kept broken even in a setting that no module can have.
    let setting = Setting { target: overrides.target_for(subject.env), mode: subject.env.mode };
    let mut validators;
    let symptom = if let Some(command) = &arguments.command {
        Symptom::FailsCommand { command, time_limit: arguments.patience }
    } else if arguments.disagree || !arguments.validators.validators.is_empty() {
        validators = arguments.validators.open(setting, arguments.patience)?;
        if let Some(error) = validators.errors.pop() {
            return Err(error.into());
        }
        Symptom::Disagrees(&validators.usable)
    } else {
        Symptom::BreaksRule(arguments.rule.as_ref().map(|name| rules.find(name)).transpose()?)
    };
    let progress = terminal::progress("candidates");
    Ok(Reduction { book, rules, original: &subject.cfg, setting, stop, progress: &|| progress.inc(1) }.run(&symptom)?)
}
