use anyhow::Result;
use spirv_bmc_model::Rulebook;
use spirv_bmc_report::{records, text};

use crate::formats::Format;
use crate::options::{ProofOptions, RulesOption, ScopeOptions, SolverOptions, conclude, load_rules};
use crate::output;
use crate::{Status, terminal};

const DEFAULT_BLOCKS: usize = 7;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    rules: RulesOption,
    #[arg(long, default_value = "text", value_parser = Format::among(&["text", "jsonl"]))]
    format: Format,
    #[command(flatten)]
    solver: SolverOptions,
    #[command(flatten)]
    proofs: ProofOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let rules = load_rules(&mut book, &arguments.rules.rules)?;
    let search = arguments.proofs.apply(false, arguments.solver.search(arguments.scope.scope(DEFAULT_BLOCKS)?)?);
    let progress = terminal::progress("rules done");
    let mut printed = Ok(());
    let audited = search.audit(&mut book, &rules, |rule, standing| {
        let line = if arguments.format == Format::Jsonl {
            records::standing(rule, &standing, search.scope.env)
        } else {
            text::standing(rule, &standing)
        };
        progress.inc(1);
        if let Err(error) = progress.suspend(|| output::print(&line)) {
            printed = Err(error);
            search.stop.raise();
        }
    });
    drop(progress);
    printed?;
    terminal::say(format!("scope: {}", search.scope));
    Ok(conclude(&search, audited.is_ok()))
}
