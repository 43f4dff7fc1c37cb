use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use spirv_bmc_harness::{Crosscheck, Selection, Survey};
use spirv_bmc_model::{Mode, Rulebook, Setting};
use spirv_bmc_modules::{Skeleton, Subject};
use spirv_bmc_search::{Scope, Search};

use crate::findings::{self, FindingOptions};
use crate::options::{
    RulesOption, ScopeOptions, ShardOption, SolverOptions, ValidatorOptions, WhereOption, find_rules, load_rules,
    parse_patience,
};
use crate::{Status, inputs, terminal};

const DEFAULT_BLOCKS: usize = 5;

/// Both sides of each version at which a rule changes, in each family of targets.
const ALL_SETTINGS: [&str; 11] = [
    "spv1.6 shader",
    "spv1.0 shader",
    "spv1.5 shader",
    "vulkan1.0 shader",
    "vulkan1.3 shader",
    "vulkan1.1 maximal-reconvergence",
    "vulkan1.3 maximal-reconvergence",
    "spv1.0 kernel",
    "spv1.6 kernel",
    "opencl1.2 kernel",
    "opencl2.2 kernel",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Try the control flow of these files, and mutants of it, instead of a scope
    #[arg(value_name = "PATH", conflicts_with_all = ["blocks", "violate", "formulas", "sample", "cap", "exhaustive"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    scope: ScopeOptions,
    /// Run under 11 targets and modes in turn
    #[arg(long, conflicts_with_all = ["target_env", "mode"])]
    all_envs: bool,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    constraints: WhereOption,
    #[command(flatten)]
    validators: ValidatorOptions,
    /// Try only CFGs that break just these rules [default: the valid ones, each rule alone, and mutants]
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    violate: Vec<String>,
    /// How many valid CFGs to try for each number of blocks [default: all; for a kernel, the cap]
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// How many lone violations to try for each rule and number of blocks, up to 7
    #[arg(long, value_name = "N", default_value_t = 500)]
    cap: usize,
    /// Try every lone violation, at any number of blocks
    #[arg(long, conflicts_with = "cap")]
    exhaustive: bool,
    /// How many mutants to make for each number of blocks [default: 10 times the cap], or of each given function [default: 100]
    #[arg(long, value_name = "N")]
    mutants: Option<usize>,
    /// The same seed tries the same CFGs
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How long a validator may take over one module before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_patience)]
    patience: Duration,
    #[command(flatten)]
    findings: FindingOptions,
    #[command(flatten)]
    shard: ShardOption,
    #[command(flatten)]
    solver: SolverOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let rules = load_rules(&mut book, &arguments.rules.rules)?;
    let search =
        Search { shard: arguments.shard.shard(), ..arguments.solver.search(arguments.scope.scope(DEFAULT_BLOCKS)?)? };
    let publisher = arguments.findings.publisher(search.shard)?;
    let first = arguments.scope.env.setting()?;
    let mut given = Vec::new();
    let mut own_settings = Vec::new();
    let take = |subject: Subject| {
        inputs::refuse_if_too_deep(&subject)?;
        let setting = Setting { target: arguments.scope.env.target(subject.env), mode: subject.env.mode };
        Skeleton::new(&subject.cfg, setting.target, setting.mode)?;
        Ok((setting, subject.cfg))
    };
    let read = inputs::each(
        &arguments.paths,
        arguments.scope.env.overrides(),
        arguments.solver.jobs.jobs,
        take,
        |(setting, cfg)| {
            given.push(((!arguments.all_envs).then_some(setting.env()), cfg));
            own_settings.push(setting);
            Ok(())
        },
    )?;
    anyhow::ensure!(arguments.paths.is_empty() || !given.is_empty(), "there is no function to try");
    let selection = Selection {
        violated: find_rules(&rules, &arguments.violate)?.into_iter().map(String::from).collect(),
        constraints: arguments.constraints.resolve(&mut book, &rules)?,
        sample: arguments.sample,
        cap: (!arguments.exhaustive).then_some(arguments.cap),
        mutants: arguments.mutants.unwrap_or(if given.is_empty() { arguments.cap.saturating_mul(10) } else { 100 }),
        seed: arguments.seed,
        given,
    };
    let mut query = findings::query(
        "crosscheck",
        &book,
        &rules.name,
        describe_scope(&arguments, &search.scope, &read),
        describe(&selection, &search),
        &selection.given,
    )?;

    let settings = if arguments.all_envs {
        ALL_SETTINGS.map(|text| text.parse().expect("it is well formed")).into()
    } else if own_settings.is_empty() {
        vec![first]
    } else {
        own_settings.into_iter().unique_by(|setting| setting.env()).collect()
    };
    let mut survey = Survey { lacks_input: read.status() != Status::Done, ..Survey::default() };
    let progress = terminal::progress("CFGs");
    for setting in settings {
        let validators = match arguments.validators.open(setting, arguments.patience) {
            Err(error) if is_optional(setting, &arguments) => {
                progress.suspend(|| terminal::say(format!("note: {setting} is left out: {error:#}")));
                query.scope += &format!(", less {setting}");
                continue;
            }
            opened => opened?,
        };
        let paths = arguments.validators.paths().map(|path| path.map(|path| path.display().to_string()));
        query.tools = validators.iter().map(|validator| validator.name.clone()).zip(paths).collect();
        let search = Search { scope: Scope { env: setting.env(), ..search.scope.clone() }, ..search.clone() };
        let crosscheck = Crosscheck { rules: &rules, selection: &selection, setting, validators: &validators };
        survey.absorb(crosscheck.run(&mut book, &search, |judged| progress.inc(judged as u64))?);
        if survey.stopped {
            break;
        }
    }
    drop(progress);
    publisher.publish(query, survey)
}

/// An old validator does not know the extension.
fn is_optional(setting: Setting, arguments: &Arguments) -> bool {
    arguments.all_envs && setting.mode == Mode::MaximalReconvergence
}

fn describe_scope(arguments: &Arguments, scope: &Scope, read: &inputs::Tally) -> String {
    let target = arguments.scope.env.target_env.unwrap_or_default();
    let env = scope.env;
    let settings = if arguments.all_envs {
        "all environments".into()
    } else if !arguments.paths.is_empty() {
        "in the environments listed".into()
    } else {
        format!("{target} {}", env.mode.name())
    };
    if !arguments.paths.is_empty() {
        let mutants = if arguments.mutants == Some(0) { "" } else { " with mutants" };
        return format!("{}{mutants}, {settings}{}", read.describe(), read.omissions());
    }
    format!("{}{}, {settings}", scope.bounds(), arguments.constraints.describe())
}

fn describe(Selection { violated, sample, cap, mutants, seed, .. }: &Selection, search: &Search) -> String {
    let [sample, cap] = [sample, cap].map(|most| most.map_or("all".into(), |most| most.to_string()));
    let classes = if violated.is_empty() { String::new() } else { format!(", breaking {}", violated.join(" and ")) };
    format!("sample {sample}, cap {cap}, mutants {mutants}, seed {seed}, solver {:?}{classes}", search.engine)
}
