use anyhow::Result;
use itertools::Itertools;
use spirv_bmc_harness::Crosscheck;
use spirv_bmc_model::Rulebook;
use spirv_bmc_report::text::counted;
use spirv_bmc_report::{records, text};

use crate::options::{
    RulesOption, ScopeOptions, SolverOptions, ValidatorOptions, WhereOption, conclude, find_rules, load_rules,
};
use crate::output::{self, Format};
use crate::{Status, terminal};

const DEFAULT_BLOCKS: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    constraints: WhereOption,
    #[command(flatten)]
    validators: ValidatorOptions,
    /// Try only CFGs that break just these rules [default: the valid ones, and each rule alone]
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    violate: Vec<String>,
    /// How many lone violations to try for each rule and number of blocks
    #[arg(long, value_name = "N", default_value_t = 500)]
    cap: usize,
    /// Try every lone violation
    #[arg(long, conflicts_with = "cap")]
    exhaustive: bool,
    /// The same seed tries the same violations
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value = "text", value_parser = Format::among(&["text", "jsonl"]))]
    format: Format,
    #[command(flatten)]
    solver: SolverOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let rules = load_rules(&mut book, &arguments.rules.rules)?;
    let search = arguments.solver.search(arguments.scope.scope(DEFAULT_BLOCKS)?)?;
    let env = search.scope.env;
    let validators = arguments.validators.open(arguments.scope.env.target(env), env.mode)?;
    let classes = match find_rules(&rules, &arguments.violate)? {
        violated if violated.is_empty() => {
            [violated].into_iter().chain(rules.rules.iter().map(|rule| vec![&*rule.name])).collect()
        }
        violated => vec![violated],
    };
    let crosscheck = Crosscheck {
        classes: &classes,
        rules: &rules,
        constraints: arguments.constraints.resolve(&mut book, &rules)?,
        validators: &validators,
        cap: (!arguments.exhaustive).then_some(arguments.cap),
        seed: arguments.seed,
    };
    let progress = terminal::progress("CFGs");
    let survey = crosscheck.run(&mut book, &search, |judged| progress.inc(judged as u64))?;
    drop(progress);

    terminal::say(text::coverage(&survey.coverage));
    for finding in &survey.findings {
        output::print(&if arguments.format == Format::Jsonl {
            records::finding(finding, env)
        } else {
            text::finding(finding)
        })?;
    }
    terminal::say(format!(
        "{} of disagreement between {} and {}, among {} tried within {}{}",
        counted(survey.findings.len(), "kind"),
        rules.name,
        validators.iter().map(|validator| &validator.name).join(" or "),
        counted(survey.coverage.iter().map(|covered| covered.tried).sum(), "CFG"),
        search.scope,
        arguments.constraints.describe(),
    ));
    Ok(conclude(&search, !survey.stopped))
}
