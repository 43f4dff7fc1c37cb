//! Runs programs through compilers and drivers.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, ensure};
use itertools::Itertools;
use spirv_bmc_harness::{
    Activity, Campaign, InputCount, Query, QueryOptions, QueryScope, Survey, Test, TestSource, Tool, Variety, assemble,
};
use spirv_bmc_model::{Helpers, RuleSet, Rulebook, Setting, Vocabulary};
use spirv_bmc_modules::{Overrides, Subject, Variant};
use spirv_bmc_report::words::location;
use spirv_bmc_search::{Question, Search};

use crate::findings::FindingOptions;
use crate::options::{
    ExcludeOption, Inputs, Opened, RulesOption, ScopeOptions, ShardOption, SolverOptions, UnstructuredOptions,
    ValidatorOptions, WhereOption, parse_time_limit,
};
use crate::status::Status;
use crate::{inputs, suites, terminal};

const DEFAULT_BLOCKS: usize = 4;
/// What LLVM's back end compiles for.
const LLVM_TARGET: &str = "vulkan1.3";
const MAX_ROUNDS: u64 = 10_000;

#[derive(clap::Args)]
pub struct TestArguments {
    /// A suite; or whatever `check` reads, of which each module is tried as it is, and each CFG in many variants [default: generate CFGs]
    #[arg(value_name = "PATH", conflicts_with_all = ["blocks", "sample", "formulas"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    exclusions: ExcludeOption,
    /// optimizer (embedded), spirv-opt or the path of its library, each perhaps with passes or `random`; naga; spirv-cross, perhaps with
    /// --hlsl or --msl; llc; vulkan, perhaps with a device; or a shell command with {in} and perhaps {out}. Repeatable
    #[arg(long = "tool", value_name = "TOOL", default_value = Tool::DEFAULT)]
    tools: Vec<String>,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    unstructured: UnstructuredOptions,
    #[command(flatten)]
    constraints: WhereOption,
    /// Only N CFGs, spread over the scope
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Only these: plain, or ingredients joined by -, such as calls-counted-hints [default: random ones]
    #[arg(long = "variant", value_name = "VARIANT", value_delimiter = ',')]
    variants: Vec<Variant>,
    /// Make N times as many programs of each CFG
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_ROUNDS))]
    rounds: Option<usize>,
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

pub fn run(mut arguments: TestArguments) -> Result<Status> {
    arguments.unstructured.choose(&mut arguments.rules);
    // Without merge instructions nothing limits a switch, and 5 blocks would give millions of CFGs.
    let lists_all = arguments.paths.is_empty() && arguments.sample.is_none();
    if arguments.unstructured.is_given() && lists_all && !arguments.scope.asks_for_switches() {
        arguments.constraints.add("no EndsInSwitch");
    }
    let takes_llvm_ir = arguments.tools.iter().any(|command| Tool::reads_llvm_ir(command));
    if takes_llvm_ir {
        arguments.scope.env.target_env.get_or_insert(LLVM_TARGET.parse().map_err(Error::msg)?);
    }
    let mut book = Rulebook::default();
    let (rules, constraints) = arguments.constraints.load_with(&mut book, &arguments.rules, Helpers::Refused)?;
    ensure!(
        rules.theory.vocabulary() == Vocabulary::ControlFlow,
        "a program is made of a CFG, and {} is about data",
        rules.name
    );
    let search = Search {
        shard: arguments.shard.shard(),
        ..arguments.solver.search(arguments.scope.scope(&rules, DEFAULT_BLOCKS)?)
    };
    let publisher = arguments.findings.publisher(arguments.shard.given())?;
    let TestArguments { sample, seed, rounds, .. } = arguments;
    let needs_portable = arguments.variants.is_empty() && (takes_llvm_ir || rules.is_unstructured());
    let variants = if needs_portable { Variant::portable().collect() } else { arguments.variants.clone() };
    let variety = Variety { variants: &variants, rounds: rounds.unwrap_or(1), seed };
    let question = Question::valid(&mut book, &rules).and(&book, constraints.formulas);
    let (given, read) = read_given(&arguments, &book, &rules, variety)?;

    let scope =
        if given.is_empty() { QueryScope::of(&search.scope, &constraints.texts) } else { QueryScope::Given(read) };
    let options = QueryOptions::Test { sample, variants: arguments.variants.clone(), seed, rounds };
    let mut query = Query::new(Activity::Test, &book, &rules.name, scope, options);
    query.solver = Some(search.engine.name().into());
    query.time_limit = Some(arguments.patience);
    given.iter().for_each(|(setting, test)| query.add_input(test.digest(), *setting));
    let sources = if given.is_empty() {
        let setting = arguments.scope.env.overrides().program_setting(search.scope.env.mode)?;
        vec![(setting, TestSource::Answers { question: &question, sample, variety })]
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
        ensure!(
            !rules.is_unstructured() || tools.usable.iter().all(Tool::may_structurize),
            "programs without merge instructions are for `--tool llc`, or a command with {{in}} and {{out}}"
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
    variety: Variety,
) -> Result<(Vec<(Setting, Test)>, InputCount)> {
    let overrides = arguments.scope.env.overrides();
    let (suites, files): (Vec<_>, Vec<_>) = arguments.paths.iter().cloned().partition(|path| suites::is_suite(path));
    ensure!(
        suites.is_empty() || arguments.variants.is_empty() && arguments.seed == 0 && arguments.rounds.is_none(),
        "a suite is run as it was stored, with no other variant, seed or rounds"
    );
    let (mut tests, errors): (Vec<_>, Vec<_>) =
        suites.iter().flat_map(|suite| suites::read(suite, overrides)).partition_result();
    errors.iter().for_each(terminal::complain);
    let suite_tests = tests.len();
    let host = std::env::current_exe()?;
    let take = |subject: Subject| {
        let module = module_test(&subject, overrides, &host).filter(|_| !rules.is_unstructured());
        let place = location(&subject);
        inputs::refuse_unless_evaluable(&subject)?;
        let setting = overrides.program_setting(subject.env.mode).context(place.clone())?;
        let cfg = if rules.is_unstructured() { subject.cfg.unstructured() } else { subject.cfg };
        let of_cfg = (setting, Test::of_given(cfg, variety, book, rules, setting).context(place)?);
        Ok((of_cfg, module))
    };
    let read = inputs::each(
        Inputs { paths: &files, exclusions: &arguments.exclusions },
        overrides,
        arguments.solver.jobs.jobs,
        take,
        |(of_cfg, module)| {
            tests.push(of_cfg);
            match module {
                Some(Ok(module)) => tests.push(module),
                Some(Err(why)) => terminal::say(format!("note: only the control flow is tried of {why:#}")),
                None => {}
            }
            Ok(())
        },
    )?;
    ensure!(arguments.paths.is_empty() || !tests.is_empty(), "nothing was judged, as there is nothing to test");
    Ok((
        tests.into_iter().unique().collect(),
        InputCount { suite_tests, unreadable: read.unreadable + errors.len(), ..read },
    ))
}

/// The test of the module itself, if the function is the first of one.
fn module_test(subject: &Subject, overrides: Overrides, host: &Path) -> Option<Result<(Setting, Test)>> {
    let code = subject.module.as_ref()?;
    let test = || {
        let words = assemble(code, subject.env, host).map_err(|why| anyhow!(why))?;
        let test = Test::Module { file: location(subject), cfg: subject.cfg.clone(), words };
        anyhow::Ok((overrides.module_setting(subject.env)?, test))
    };
    Some(test().context(location(subject)))
}
