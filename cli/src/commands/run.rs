use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;
use spirv_bmc_model::{Evaluator, Rulebook};
use spirv_bmc_report::{records, text};
use spirv_bmc_search::{Question, Scope, Search};

use crate::formats::Format;
use crate::options::{EnvOptions, ProofOptions, SolverOptions, conclude, load_theory};
use crate::output;
use crate::{Status, terminal};

/// In larger scopes, proving that no instance has fewer edges costs far more than finding one.
const MOST_BLOCKS_TO_MINIMIZE: usize = 7;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "FILE.als")]
    file: PathBuf,
    /// Only the command with this label, or at this place counted from 0; repeatable
    #[arg(long = "command", value_name = "LABEL|N")]
    chosen: Vec<String>,
    #[command(flatten)]
    env: EnvOptions,
    #[arg(long, default_value = "text", value_parser = Format::among(&["text", "jsonl"]))]
    format: Format,
    #[command(flatten)]
    solver: SolverOptions,
    #[command(flatten)]
    proofs: ProofOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let theory = load_theory(&mut book, &arguments.file)?;
    let commands = book.commands(&theory)?;
    ensure!(!commands.is_empty(), "{} has no `run` or `check` command", arguments.file.display());
    let is_called = |place: usize, name: &String| commands[place].label == *name || place.to_string() == *name;
    for name in &arguments.chosen {
        let known = commands.iter().map(|command| &command.label).join(", ");
        ensure!(
            (0..commands.len()).any(|place| is_called(place, name)),
            "there is no command `{name}`; the file has {known}"
        );
    }
    let env = arguments.env.env()?;
    let mut search = arguments.proofs.apply(false, arguments.solver.search(Scope::default())?);
    let mut status = Status::Done;
    for (place, command) in commands.iter().enumerate() {
        if !arguments.chosen.is_empty() && !arguments.chosen.iter().any(|name| is_called(place, name)) {
            continue;
        }
        let blocks = *command.blocks.end();
        let switch_targets = command.labels.saturating_sub(1);
        let most_blocks = Scope::MAX_BLOCKS;
        let most_labels = Scope::MAX_SWITCH_TARGETS + 1;
        ensure!(
            blocks <= most_blocks && command.labels <= most_labels,
            "{}: a scope has at most {most_blocks} Block and {most_labels} seq",
            command.label
        );
        search = Search {
            scope: Scope { blocks: command.blocks.clone(), switch_targets, unreachable: blocks.saturating_sub(1), env },
            ..search
        };
        let question = Question::all_of(&mut book, [command.formula]).labelled(format!("{place}-{}", command.label));
        let progress = terminal::progress("").with_message(command.label.clone());
        let found = if blocks <= MOST_BLOCKS_TO_MINIMIZE {
            search.smallest(&book, &question)
        } else {
            search.first(&book, &question)
        };
        drop(progress);
        let Ok(found) = found else { return Ok(conclude(&search, false)) };
        if let Some(cfg) = &found {
            assert!(
                Evaluator::new(&book, cfg, env).holds(command.formula),
                "the evaluator and the encoder disagree on {cfg}"
            );
        }
        let found = found.as_ref();
        output::print(&if arguments.format == Format::Jsonl {
            records::command(command, found, env)
        } else {
            text::command(command, found, &search.scope)
        })?;
        if !command.is_met_by(found.is_some()) {
            status = Status::Failed;
        }
    }
    Ok(status.max(conclude(&search, true)))
}
