//! Puts CFGs to validators.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;
use spirv_bmc_harness::{
    Activity, CasePlan, Crosscheck, GivenCfg, InputCount, Query, QueryOptions, QueryScope, Survey, all_settings,
};
use spirv_bmc_model::{Cfg, Evaluator, Helpers, Mode, Rulebook, Setting, Vocabulary};
use spirv_bmc_modules::{Skeleton, Subject};
use spirv_bmc_report::words;
use spirv_bmc_search::Search;

use crate::findings::FindingOptions;
use crate::options::{
    ExcludeOption, Inputs, RulesOption, ScopeOptions, ShardOption, SolverOptions, ValidatorOptions, WhereOption,
    parse_time_limit,
};
use crate::status::Status;
use crate::{inputs, terminal};

const DEFAULT_BLOCKS: usize = 5;
const MUTANTS_PER_CAP: usize = 10;
const MUTANTS_OF_GIVEN: usize = 100;

#[derive(clap::Args)]
pub struct CrosscheckArguments {
    /// Try the control flow of these files, and mutants of it, instead of a scope
    #[arg(value_name = "PATH", conflicts_with_all = ["blocks", "instructions", "violate", "formulas", "sample", "cap", "exhaustive"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    exclusions: ExcludeOption,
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
    /// Try only CFGs that break just these rules [default: the valid ones, each rule alone, combinations of rules, and mutants]
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    violate: Vec<String>,
    /// How many valid CFGs to try for each number of blocks [default: all; for a kernel, the cap]
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// How many lone violations to try for each rule and number of blocks, up to 7
    #[arg(long, value_name = "N", default_value_t = CasePlan::DEFAULT_CAP)]
    cap: usize,
    /// Try every lone violation, at any number of blocks
    #[arg(long, conflicts_with = "cap")]
    exhaustive: bool,
    /// Try each combination of up to N broken rules [default: 4; past 5 blocks, 2]
    #[arg(long, value_name = "N", conflicts_with_all = ["paths", "violate"])]
    combine: Option<usize>,
    /// How many mutants to make for each number of blocks [default: 10 times the cap], or of each given function [default: 100]
    #[arg(long, value_name = "N")]
    mutants: Option<usize>,
    /// The same seed tries the same CFGs
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How long a validator may take over one module before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_time_limit)]
    patience: Duration,
    #[command(flatten)]
    findings: FindingOptions,
    #[command(flatten)]
    shard: ShardOption,
    #[command(flatten)]
    solver: SolverOptions,
}

pub fn run(arguments: CrosscheckArguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let (rules, constraints) = arguments.constraints.load_with(&mut book, &arguments.rules, Helpers::Refused)?;
    let search = Search {
        shard: arguments.shard.shard(),
        ..arguments.solver.search(arguments.scope.scope(&rules, DEFAULT_BLOCKS)?)
    };
    let publisher = arguments.findings.publisher(arguments.shard.given())?;
    let (given, read) = read_given(&arguments, &book, search.scope.vocabulary)?;
    let default_mutants =
        if given.is_empty() { arguments.cap.saturating_mul(MUTANTS_PER_CAP) } else { MUTANTS_OF_GIVEN };
    let as_given = |(setting, cfg): &(Setting, Cfg)| GivenCfg {
        cfg: cfg.clone(),
        env: (!arguments.all_envs).then_some(setting.env()),
    };
    let plan = CasePlan {
        given: given.iter().map(as_given).collect(),
        violated: rules.find_all(&arguments.violate)?.into_iter().map(|rule| rule.name.clone()).collect(),
        constraints: constraints.formulas,
        sample: arguments.sample,
        cap: (!arguments.exhaustive).then_some(arguments.cap),
        combine: arguments.combine,
        mutants: arguments.mutants.unwrap_or(default_mutants),
        seed: arguments.seed,
    };
    let scope =
        if given.is_empty() { QueryScope::of(&search.scope, &constraints.texts) } else { QueryScope::Given(read) };
    let CasePlan { sample, cap, combine, mutants, seed, .. } = plan;
    let options = QueryOptions::Crosscheck { violated: plan.violated.clone(), sample, cap, combine, mutants, seed };
    let mut query = Query::new(Activity::Crosscheck, &book, &rules.name, scope, options);
    query.solver = Some(search.engine.name().into());
    query.time_limit = Some(arguments.patience);
    given.iter().for_each(|(setting, cfg)| query.add_input(cfg.digest(), *setting));

    let mut survey = Survey { lacks_input: read.unreadable > 0, ..Survey::default() };
    let progress = terminal::progress("CFGs");
    for setting in
        settings(&arguments, &given, search.scope.vocabulary)?.into_iter().take_while(|_| !search.stop.is_raised())
    {
        let validators = arguments.validators.open(setting, arguments.patience)?;
        // An old validator does not know the extension, which is no reason to fail a run that did not name it.
        if arguments.all_envs && setting.mode == Mode::MaximalReconvergence {
            progress.suspend(|| {
                validators.errors.iter().for_each(|error| terminal::say(format!("note: for {setting}: {error}")))
            });
        } else {
            survey.lacks_tool |= progress.suspend(|| validators.complain());
        }
        if !validators.usable.is_empty() {
            query.add_setting(setting, validators.usable.iter().map(|validator| &validator.id));
            let crosscheck = Crosscheck { rules: &rules, plan: &plan, setting, validators: &validators.usable };
            survey.absorb(crosscheck.run(&mut book, &search, |judged| progress.inc(judged as u64))?);
        }
    }
    drop(progress);
    survey.stopped |= search.stop.is_raised();
    ensure!(!query.tools.is_empty() || survey.stopped, "nothing was judged, as no validator can be used");
    publisher.publish(&query, &survey)
}

/// The functions in the user's paths, each with its own setting.
fn read_given(
    arguments: &CrosscheckArguments,
    book: &Rulebook,
    vocabulary: Vocabulary,
) -> Result<(Vec<(Setting, Cfg)>, InputCount)> {
    let overrides = arguments.scope.env.overrides_for(vocabulary);
    let take = |subject: Subject| {
        inputs::refuse_unless_evaluable(&subject)?;
        let setting = overrides.setting(subject.env)?;
        ensure!(
            book.premise(vocabulary)
                .is_none_or(|premise| Evaluator::new(book, &subject.cfg, subject.env).holds(premise)),
            "{}: only a module that `generate` could make can be written for a validator; `check` judges any",
            words::location(&subject)
        );
        Skeleton::new(&subject.cfg, setting.target, setting.mode)?;
        Ok((setting, subject.cfg))
    };
    let mut given = Vec::new();
    let read = inputs::each(
        Inputs { paths: &arguments.paths, exclusions: &arguments.exclusions },
        overrides,
        arguments.solver.jobs.jobs,
        take,
        |function| {
            given.push(function);
            Ok(())
        },
    )?;
    ensure!(arguments.paths.is_empty() || !given.is_empty(), "nothing was judged, as there is no function to try");
    Ok((given, read))
}

fn settings(arguments: &CrosscheckArguments, given: &[(Setting, Cfg)], vocabulary: Vocabulary) -> Result<Vec<Setting>> {
    let bears_on_rules =
        |setting: &Setting| vocabulary != Vocabulary::Data || setting.mode != Mode::MaximalReconvergence;
    Ok(if arguments.all_envs {
        all_settings().into_iter().filter(bears_on_rules).collect()
    } else if given.is_empty() {
        vec![arguments.scope.env.setting()?]
    } else {
        given.iter().map(|&(setting, _)| setting).unique().collect()
    })
}
