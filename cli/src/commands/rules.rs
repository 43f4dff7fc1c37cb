use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use spirv_bmc_model::{BUILT_IN, Rulebook};
use spirv_bmc_report::text;
use spirv_bmc_search::{Scope, Search};

use crate::options::{RulesOption, conclude, find_rule, load_rules};
use crate::output;
use crate::{Status, terminal};

const EXAMPLE_BLOCKS: usize = 7;

#[derive(clap::Args)]
pub struct Arguments {
    /// A rule set to list, or a rule to explain
    name: Option<String>,
    #[command(flatten)]
    rules: RulesOption,
    /// Write the shipped rule files into DIR, to change or to open in the Alloy Analyzer
    #[arg(long, value_name = "DIR", conflicts_with = "name")]
    export: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    if let Some(folder) = arguments.export {
        BUILT_IN.iter().try_for_each(|shipped| {
            output::write_file(&folder.join(&*shipped.source().name), shipped.text.as_bytes(), false)
        })?;
        terminal::say(format!("wrote {} files to {}", BUILT_IN.len(), folder.display()));
        return Ok(Status::Done);
    }
    let mut book = Rulebook::default();
    let rules = load_rules(&mut book, &arguments.rules.rules)?;
    let shown = match arguments.name {
        None => {
            let mut sets = BUILT_IN.iter().filter_map(|shipped| {
                Some(text::rule_set_line(shipped, &book.built_in(shipped.name)?.theory.summary()))
            });
            format!("Rule sets:\n{}\n{}", sets.join(""), text::rules(&rules))
        }
        Some(name) if rules.rule(&name).is_none() && (name.ends_with(".als") || book.built_in(&name).is_some()) => {
            text::rules(&load_rules(&mut book, &name)?)
        }
        Some(name) => {
            let rule = find_rule(&rules, &name)?;
            let search = Search::over(Scope { blocks: 1..=EXAMPLE_BLOCKS, ..Scope::default() });
            let Ok(examples) = search.examples(&mut book, &rules, rule) else { return Ok(conclude(&search, false)) };
            text::rule(rule, &examples)
        }
    };
    output::print(&shown)?;
    Ok(Status::Done)
}
