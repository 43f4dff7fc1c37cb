//! Shows which rules can be broken alone.

use anyhow::Result;
use spirv_bmc_model::Rulebook;
use spirv_bmc_report::{records, text};

use crate::format::Format;
use crate::options::{ProofOptions, RulesOption, ScopeOptions, SolverOptions, conclude};
use crate::status::Status;
use crate::{output, terminal};

const DEFAULT_BLOCKS: usize = 7;

#[derive(clap::Args)]
pub struct AuditArguments {
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    rules: RulesOption,
    #[arg(long, default_value = "text", value_parser = Format::among(Format::OF_LISTS))]
    format: Format,
    #[command(flatten)]
    solver: SolverOptions,
    #[command(flatten)]
    proofs: ProofOptions,
}

pub fn run(arguments: AuditArguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let rules = arguments.rules.load(&mut book)?;
    let search = arguments.proofs.apply(false, arguments.solver.search(arguments.scope.scope(&rules, DEFAULT_BLOCKS)?));
    let progress = terminal::progress("rules done");
    let mut printed = Ok(());
    let audited = search.audit(&mut book, &rules, |rule, standing| {
        let line = match arguments.format {
            Format::Jsonl => records::standing(rule, &standing, search.scope.env),
            _ => text::standing(rule, &standing),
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
    conclude(&search, audited)
}
