use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirv_bmc_harness::{Verdict, shell_on_module};
use spirv_bmc_model::{Cfg, Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Skeleton, Subject};
use spirv_bmc_report::text::counted;
use spirv_bmc_search::{Stop, reduce};

use crate::formats::{Format, Writer};
use crate::options::{EnvOptions, RulesOption, ValidatorOptions, find_rule, load_rules, parse_patience};
use crate::output::OutputOptions;
use crate::{Status, inputs, terminal};

#[derive(clap::Args)]
pub struct Arguments {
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
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_patience)]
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

pub fn run(arguments: Arguments) -> Result<Status> {
    ensure!(
        arguments.command.as_ref().is_none_or(|command| command.contains("{in}")),
        "the command needs {{in}} where the module's path goes"
    );
    let mut book = Rulebook::default();
    let rules = load_rules(&mut book, &arguments.rules.rules)?;
    let writer = Writer::new(arguments.output.format(arguments.format, Format::Spv, Format::Cfg), arguments.env);
    let mut sink = arguments.output.sink(writer.format)?;
    let stop = terminal::stop_signal(None)?;

    let mut reduced = None;
    let tally =
        inputs::each(std::slice::from_ref(&arguments.path), arguments.env.overrides(), Some(1), Ok, |subject| {
            if reduced.is_none() {
                inputs::refuse_if_too_deep(&subject)?;
                reduced = shrink(&arguments, &book, &rules, &subject, &stop)?.map(|(cfg, kept)| (subject, cfg, kept));
            }
            Ok(())
        })?;
    let Some((original, cfg, kept)) = reduced else {
        bail!(
            "there is nothing to reduce: of {}, none fails in that way once it is cut down to its control flow",
            tally.describe()
        );
    };
    let subject = Subject::bare(cfg, original.env);
    sink.put(&writer.write(&subject, &Evaluator::new(&book, &subject.cfg, subject.env).violations(&rules.rules))?)?;
    sink.finish()?;
    let before = original.cfg.block_count();
    let after = counted(subject.cfg.block_count(), "block");
    terminal::say(format!("reduced from {before} to {after} ({}); it still {kept}", subject.env));
    if stop.is_raised() {
        terminal::say("stopped early, so it may shrink further");
        return Ok(Status::Stopped);
    }
    Ok(tally.status())
}

/// The reduced CFG and what it still does, or `None` if the subject does not fail.
fn shrink(
    arguments: &Arguments,
    book: &Rulebook,
    rules: &RuleSet,
    subject: &Subject,
    stop: &Stop,
) -> Result<Option<(Cfg, String)>> {
    let original = &subject.cfg;
    let env = subject.env;
    let target = arguments.env.target(subject.env);
    let broken = |cfg: &Cfg| Evaluator::new(book, cfg, env).broken(rules);
    let at_first = broken(original);
    let progress = terminal::progress("candidates");
    // Breaking a further rule would trade the failure for a duller one.
    let keeping = |kept: String, still: &mut dyn FnMut(&Cfg, &[&str]) -> Result<bool>| {
        let reduced = reduce(original.clone(), |cfg| {
            progress.inc(1);
            let now = if stop.is_raised() { return Ok(false) } else { broken(cfg) };
            // A stop kills the tool, so an error after one says nothing.
            let mut still = || still(cfg, &now).or_else(|error| if stop.is_raised() { Ok(false) } else { Err(error) });
            anyhow::Ok(now.iter().all(|rule| at_first.contains(rule)) && still()?)
        });
        Ok(Some((reduced?, kept)))
    };

    if let Some(command) = &arguments.command {
        let status = |cfg: &Cfg| {
            let module = Skeleton::new(cfg, target, env.mode)?.bytes();
            shell_on_module(command, &module, arguments.patience).context("cannot run the command")
        };
        let ended = status(original)?;
        return match ended.status.map(|status| status.code()) {
            Some(Some(0)) => Ok(None),
            Some(Some(126 | 127)) => Err(anyhow!("the shell cannot run the command: {}", ended.output)),
            _ => {
                let how =
                    ended.status.map_or("hangs the command".into(), |status| format!("fails the command ({status})"));
                keeping(how, &mut |cfg, _| Ok(status(cfg)?.status == ended.status))
            }
        };
    }
    if arguments.disagree || !arguments.validators.validators.is_empty() {
        for validator in arguments.validators.open(Setting { target, mode: env.mode }, arguments.patience)? {
            let mut session = validator.session();
            let mut verdict =
                |cfg: &Cfg| -> Result<Verdict> { Ok(session.judge(std::slice::from_ref(cfg))?.remove(0)) };
            let first = verdict(original)?;
            if !first.agrees(at_first.is_empty()) {
                let how = format!("disagrees with {} ({})", validator.name, first.outcome.name());
                return keeping(how, &mut |cfg, now| {
                    Ok(now.is_empty() == at_first.is_empty()
                        && verdict(cfg).map(|now| (now.outcome, now.cause()))? == (first.outcome, first.cause()))
                });
            }
        }
        return Ok(None);
    }
    let wanted = arguments.rule.as_ref().map(|name| find_rule(rules, name)).transpose()?;
    match at_first.iter().find(|&&rule| wanted.is_none_or(|wanted| wanted.name == rule)) {
        Some(rule) => keeping(format!("breaks {rule}"), &mut |_, now| Ok(now.contains(rule))),
        None => Ok(None),
    }
}
