//! Lists rule sets and rules, or explains one.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use spirv_bmc_model::{BUILT_IN, Helpers, Rulebook, Vocabulary};
use spirv_bmc_report::text;
use spirv_bmc_search::{Scope, Search};

use crate::options::{DEFAULT_INSTRUCTIONS, RulesOption, conclude, load_rules};
use crate::status::Status;
use crate::{output, terminal};

const EXAMPLE_BLOCKS: usize = 7;

#[derive(clap::Args)]
pub struct RulesArguments {
    /// A rule set to list, or a rule to explain
    name: Option<String>,
    #[command(flatten)]
    rules: RulesOption,
    /// Write the shipped rule files into DIR, to change or to open in the Alloy Analyzer
    #[arg(long, value_name = "DIR", conflicts_with = "name")]
    export: Option<PathBuf>,
}

pub fn run(arguments: RulesArguments) -> Result<Status> {
    if let Some(folder) = arguments.export {
        BUILT_IN.iter().try_for_each(|shipped| {
            output::write_file(&folder.join(&*shipped.source().name), shipped.text.as_bytes(), false)
        })?;
        terminal::say(format!("wrote {} files to {}", BUILT_IN.len(), folder.display()));
        return Ok(Status::Done);
    }
    let mut book = Rulebook::default();
    let rules = arguments.rules.load(&mut book)?;
    let shown = match arguments.name {
        None => {
            let mut sets = BUILT_IN.iter().filter_map(|shipped| {
                Some(text::rule_set_line(shipped, &book.built_in(shipped.name)?.theory.summary()))
            });
            format!("Rule sets:\n{}\n{}", sets.join(""), text::rules(&rules))
        }
        Some(name) if rules.rule(&name).is_none() && (name.ends_with(".als") || book.built_in(&name).is_some()) => {
            text::rules(&load_rules(&mut book, &name, &[], Helpers::Allowed)?)
        }
        Some(name) if name == "values" => text::rules(&Rulebook::default().value_rules()),
        Some(name) if let (Err(_), Ok(rule)) = (rules.find(&name), Rulebook::default().value_rules().find(&name)) => {
            format!("{}\nSpecification: {}\n\n{}\n", rule.summary, rule.section, rule.text)
        }
        Some(name) => {
            let rule = rules.find(&name)?;
            let vocabulary = rules.theory.vocabulary();
            let most = if vocabulary == Vocabulary::Data { DEFAULT_INSTRUCTIONS } else { EXAMPLE_BLOCKS };
            let search = Search::over(Scope { vocabulary, blocks: 1..=most, ..Scope::default() });
            match search.examples(&mut book, &rules, rule) {
                Ok(examples) => text::rule(rule, &examples),
                Err(why) => return conclude(&search, Err(why)),
            }
        }
    };
    output::print(&shown)?;
    Ok(Status::Done)
}
