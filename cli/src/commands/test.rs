//! Runs programs through compilers and drivers.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use spirv_bmc_harness::{
    Activity, Campaign, InputCount, Query, QueryOptions, QueryScope, Survey, Test, TestSource, Tool,
};
use spirv_bmc_model::{RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Subject, Variant};
use spirv_bmc_report::words::location;
use spirv_bmc_search::{Question, Search};

use crate::findings::FindingOptions;
use crate::options::{
    Opened, RulesOption, ScopeOptions, ShardOption, SolverOptions, ValidatorOptions, WhereOption, parse_time_limit,
};
use crate::status::Status;
use crate::{inputs, suites, terminal};

const DEFAULT_BLOCKS: usize = 4;

#[derive(clap::Args)]
pub struct TestArguments {
    /// A suite; or whatever `check` reads, whose control flow is tried in every variant [default: generate CFGs]
    #[arg(value_name = "PATH", conflicts_with_all = ["blocks", "sample", "formulas"])]
    paths: Vec<PathBuf>,
    /// vulkan, 'vulkan DEVICE', spirv-opt, 'spirv-opt PASSES', naga, spirv-cross, or a shell command with {in} and perhaps {out}; repeatable
    #[arg(long = "tool", value_name = "TOOL", required = true)]
    tools: Vec<String>,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    constraints: WhereOption,
    /// Only N CFGs, spread over the scope
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Only these: plain, or some of mixed|constant, phi, many, scattered and shuffled, joined by -
    #[arg(long = "variant", value_name = "VARIANT", value_delimiter = ',')]
    variants: Vec<Variant>,
    /// The same seed gives the same programs
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How long a tool may take over one program before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = parse_time_limit)]
    patience: Duration,
    #[command(flatten)]
    validators: ValidatorOptions,
    #[command(flatten)]
    findings: FindingOptions,
    #[command(flatten)]
    shard: ShardOption,
    #[command(flatten)]
    solver: SolverOptions,
}

pub fn run(arguments: TestArguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let (rules, constraints) = arguments.constraints.load_with(&mut book, &arguments.rules)?;
    let search =
        Search { shard: arguments.shard.shard(), ..arguments.solver.search(arguments.scope.scope(DEFAULT_BLOCKS)?) };
    let publisher = arguments.findings.publisher(arguments.shard.given())?;
    let variants = if arguments.variants.is_empty() { Variant::all().collect() } else { arguments.variants.clone() };
    let question = Question::valid(&mut book, &rules).and(&book, constraints);
    let (given, read) = read_given(&arguments, &book, &rules, &variants)?;

    let TestArguments { sample, seed, .. } = arguments;
    let scope = if given.is_empty() {
        QueryScope::of(&search.scope, &arguments.constraints.formulas)
    } else {
        QueryScope::Given(read)
    };
    let options = QueryOptions::Test { sample, variants: arguments.variants.clone(), seed };
    let mut query = Query::new(Activity::Test, &book, &rules.name, scope, options);
    query.solver = Some(search.engine.name().into());
    query.time_limit = Some(arguments.patience);
    given.iter().for_each(|(setting, test)| query.add_input(test.digest(), *setting));
    let sources = if given.is_empty() {
        let setting = arguments.scope.env.overrides().program_setting(search.scope.env.mode)?;
        vec![(setting, TestSource::Answers { question: &question, sample, variants: &variants, seed })]
    } else {
        let by_setting = given.into_iter().into_group_map().into_iter().sorted_by_key(|(setting, _)| *setting);
        by_setting.map(|(setting, tests)| (setting, TestSource::Given(tests))).collect()
    };

    let host = std::env::current_exe()?;
    let mut survey = Survey { lacks_input: read.unreadable > 0, ..Survey::default() };
    let progress = terminal::progress("programs");
    for (setting, source) in sources.into_iter().take_while(|_| !search.stop.is_raised()) {
        let validator = arguments.validators.open_one(setting)?;
        let tools = Opened::of(
            arguments.tools.iter().unique().map(|command| Tool::open(command, &host, &validator, arguments.patience)),
        );
        survey.lacks_tool |= progress.suspend(|| tools.complain());
        if !tools.usable.is_empty() {
            query.add_setting(setting, tools.usable.iter().map(|tool| &tool.id));
            query.validator = Some(validator.id.clone());
            let campaign = Campaign { rules: &rules, tools: &tools.usable, validator: &validator };
            survey.absorb(campaign.run(&mut book, &search, source, || progress.inc(1))?);
        }
    }
    drop(progress);
    survey.stopped |= search.stop.is_raised();
    ensure!(!query.tools.is_empty() || survey.stopped, "nothing was judged, as no tool can be used");
    publisher.publish(&query, &survey)
}

/// The different tests in the user's paths, each with its own setting.
fn read_given(
    arguments: &TestArguments,
    book: &Rulebook,
    rules: &RuleSet,
    variants: &[Variant],
) -> Result<(Vec<(Setting, Test)>, InputCount)> {
    let overrides = arguments.scope.env.overrides();
    let (suites, files): (Vec<_>, Vec<_>) = arguments.paths.iter().cloned().partition(|path| suites::is_suite(path));
    ensure!(
        suites.is_empty() || arguments.variants.is_empty() && arguments.seed == 0,
        "a suite is run as it was stored, with no other variant or seed"
    );
    let (mut tests, errors): (Vec<_>, Vec<_>) =
        suites.iter().flat_map(|suite| suites::read(suite, overrides)).partition_result();
    errors.iter().for_each(terminal::complain);
    let suite_tests = tests.len();
    let take = |subject: Subject| {
        inputs::refuse_unless_evaluable(&subject)?;
        let place = location(&subject);
        let setting = overrides.program_setting(subject.env.mode).context(place.clone())?;
        Ok((setting, Test::of_given(subject.cfg, variants, arguments.seed, book, rules, setting).context(place)?))
    };
    let read = inputs::each(&files, overrides, arguments.solver.jobs.jobs, take, |test| {
        tests.push(test);
        Ok(())
    })?;
    ensure!(arguments.paths.is_empty() || !tests.is_empty(), "nothing was judged, as there is nothing to test");
    Ok((
        tests.into_iter().unique().collect(),
        InputCount { suite_tests, unreadable: read.unreadable + errors.len(), ..read },
    ))
}
