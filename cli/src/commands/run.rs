//! Executes the commands of an Alloy file.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;
use spirv_bmc_model::{AlloyCommand, Env, Rulebook, Vocabulary};
use spirv_bmc_report::{records, text};
use spirv_bmc_search::{Question, Scope, Search};

use crate::format::Format;
use crate::options::{EnvOptions, ProofOptions, SolverOptions, conclude, load_theory};
use crate::status::Status;
use crate::{output, terminal};

#[derive(clap::Args)]
pub struct RunArguments {
    #[arg(value_name = "FILE.als")]
    file: PathBuf,
    /// Only the command with this label, or at this place counted from 0; repeatable
    #[arg(long = "command", value_name = "LABEL|N")]
    chosen: Vec<String>,
    #[command(flatten)]
    env: EnvOptions,
    #[arg(long, default_value = "text", value_parser = Format::among(Format::OF_LISTS))]
    format: Format,
    #[command(flatten)]
    solver: SolverOptions,
    #[command(flatten)]
    proofs: ProofOptions,
}

pub fn run(arguments: RunArguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let theory = load_theory(&mut book, &arguments.file)?;
    let commands = book.commands(&theory)?;
    ensure!(!commands.is_empty(), "{} has no `run` or `check` command", arguments.file.display());
    let env = arguments.env.setting()?.env();
    let mut search = arguments.proofs.apply(false, arguments.solver.search(Scope::default()));
    let mut status = Status::Done;
    for (place, command) in chosen(&commands, &arguments.chosen)? {
        search = Search { scope: scope_of(command, theory.vocabulary(), env)?, ..search };
        let question = Question::all_of(&mut book, [command.formula]).labelled(format!("{place}-{}", command.label));
        let progress = terminal::progress("").with_message(command.label.clone());
        let found = search.instance(&book, &question);
        drop(progress);
        let found = match found {
            Ok(found) => found,
            Err(why) => return conclude(&search, Err(why)),
        };
        output::print(&match arguments.format {
            Format::Jsonl => records::command(command, found.as_ref(), env),
            _ => text::command(command, found.as_ref(), &search.scope),
        })?;
        if !command.is_met_by(found.is_some()) {
            status = Status::Failed;
        }
    }
    Ok(status.max(conclude(&search, Ok(()))?))
}

/// The commands that the names select, or with no names all of them, each with its place.
fn chosen<'a>(commands: &'a [AlloyCommand], names: &[String]) -> Result<Vec<(usize, &'a AlloyCommand)>> {
    let is_called = |place: usize, name: &String| commands[place].label == *name || place.to_string() == *name;
    for name in names {
        let known = commands.iter().map(|command| &command.label).join(", ");
        ensure!(
            (0..commands.len()).any(|place| is_called(place, name)),
            "there is no command `{name}`; the file has {known}"
        );
    }
    let is_chosen = |place| names.is_empty() || names.iter().any(|name| is_called(place, name));
    Ok(commands.iter().enumerate().filter(|&(place, _)| is_chosen(place)).collect())
}

fn scope_of(command: &AlloyCommand, vocabulary: Vocabulary, env: Env) -> Result<Scope> {
    let blocks = *command.blocks.end();
    let most_blocks = Scope::MAX_SOLVED_BLOCKS;
    let most_labels = Scope::MAX_SWITCH_TARGETS + 1;
    ensure!(
        blocks <= most_blocks && command.labels <= most_labels,
        "{}: a scope has at most {most_blocks} Block and {most_labels} seq",
        command.label
    );
    ensure!(
        vocabulary != Vocabulary::Data || blocks <= Scope::MAX_INSTRUCTIONS,
        "{}: a scope has at most {} Instruction",
        command.label,
        Scope::MAX_INSTRUCTIONS
    );
    Ok(Scope {
        vocabulary,
        pools: command.pools.clone(),
        blocks: command.blocks.clone(),
        switch_targets: command.labels.saturating_sub(1),
        unreachable: blocks.saturating_sub(1),
        env,
    })
}
