use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use spirv_bmc_harness::{Campaign, Survey, Test, Tool};
use spirv_bmc_model::{Cfg, Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Overrides, Recipe, Subject, Variant};
use spirv_bmc_report::text::counted;
use spirv_bmc_search::{Question, Sampling, Search};

use crate::findings::{self, FindingOptions};
use crate::options::{
    RulesOption, ScopeOptions, ShardOption, SolverOptions, ValidatorOptions, WhereOption, load_rules, parse_patience,
};
use crate::{Status, inputs, suites, terminal};

const DEFAULT_BLOCKS: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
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
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = parse_patience)]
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

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let rules = load_rules(&mut book, &arguments.rules.rules)?;
    let search =
        Search { shard: arguments.shard.shard(), ..arguments.solver.search(arguments.scope.scope(DEFAULT_BLOCKS)?)? };
    let publisher = arguments.findings.publisher(search.shard)?;
    let setting = arguments.scope.env.program_setting()?;
    let validator = arguments.validators.open_one(setting)?;
    let host = std::env::current_exe()?;
    let tools: Vec<_> = arguments
        .tools
        .iter()
        .unique()
        .map(|text| Tool::open(text, &host, &validator, arguments.patience))
        .try_collect()?;
    let variants = if arguments.variants.is_empty() { Variant::all().collect() } else { arguments.variants.clone() };
    let constraints = arguments.constraints.resolve(&mut book, &rules)?;
    let question = Question::valid(&mut book, &rules).and(&book, constraints);
    let (given, described, status) = read(&arguments, &book, &rules, setting, &variants)?;

    let scope = match arguments.sample {
        _ if !arguments.paths.is_empty() => described,
        Some(count) => format!("a sample of up to {} of {}", counted(count, "CFG"), search.scope),
        None => search.scope.to_string(),
    };
    let options = format!(
        "seed {}, variants {}, solver {:?}",
        arguments.seed,
        if arguments.variants.is_empty() { "all".into() } else { variants.iter().join(",") },
        search.engine
    );
    let mut query = findings::query(
        "test",
        &book,
        &rules.name,
        format!("{scope}{}, as modules for {setting}", arguments.constraints.describe()),
        options,
        &given,
    )?;
    query.tools =
        tools.iter().map(|tool| tool.name.clone()).zip(arguments.tools.iter().unique().cloned().map(Some)).collect();

    let readings = book.plausible_readings();
    let progress = terminal::progress("programs");
    let produce = |search: &Search, submit: &dyn Fn(Test)| {
        let take = |cfgs: Vec<Cfg>| {
            cfgs.into_iter().for_each(|cfg| submit(Test::one_of(cfg, &variants, arguments.seed)));
            ControlFlow::Continue(())
        };
        // A stop shows in the survey.
        match arguments.sample {
            _ if !arguments.paths.is_empty() => {
                given.into_iter().filter(|test| search.shard.holds(test)).for_each(submit)
            }
            Some(count) => {
                _ = search.sample(&book, &question, Sampling::of(count, arguments.seed)).map(|sample| take(sample.cfgs))
            }
            None => _ = search.enumerate(&book, &question, |found| found.cfg(), take),
        }
    };
    let survey = Campaign { rules: &rules, tools: &tools, validator: &validator }.run(
        &book,
        &readings,
        &search,
        produce,
        || progress.inc(1),
    )?;
    drop(progress);
    publisher.publish(query, Survey { lacks_input: survey.lacks_input || status != Status::Done, ..survey })
}

/// The tests in the user's paths, what they are in words, and whether all could be read.
fn read(
    arguments: &Arguments,
    book: &Rulebook,
    rules: &RuleSet,
    setting: Setting,
    variants: &[Variant],
) -> Result<(Vec<Test>, String, Status)> {
    let (suites, files): (Vec<_>, Vec<_>) = arguments.paths.iter().cloned().partition(|path| suites::is_suite(path));
    ensure!(
        suites.is_empty() || arguments.variants.is_empty() && arguments.seed == 0,
        "a suite is run as it was stored, with no other variant or seed"
    );
    let mut tests = Vec::new();
    let mut status = Status::Done;
    for stored in suites.iter().flat_map(|suite| suites::read(suite, setting).unwrap_or_else(|error| vec![Err(error)]))
    {
        match stored {
            Ok(test) => tests.push(test),
            Err(error) => {
                terminal::complain(&error);
                status = Status::Unusable;
            }
        }
    }
    let stored = (!suites.is_empty()).then(|| format!("{} of a suite", counted(tests.len(), "test")));
    let take = |subject: Subject| {
        inputs::refuse_if_too_deep(&subject)?;
        let cfg = subject.cfg.clone();
        let place = spirv_bmc_report::location(&subject);
        let broken = Evaluator::new(book, &cfg, setting.env()).broken(rules);
        ensure!(broken.is_empty(), "{place}: a test must be valid, and this breaks {}", broken.join(", "));
        Recipe { cfg: cfg.clone(), variant: Variant::default(), seed: 0 }
            .program(setting.target, setting.mode)
            .context(place)?;
        Ok(Test::Variants(cfg, variants.into(), arguments.seed))
    };
    let read = inputs::each(&files, Overrides::default(), arguments.solver.jobs.jobs, take, |test| {
        tests.push(test);
        Ok(())
    })?;
    ensure!(arguments.paths.is_empty() || !tests.is_empty(), "there is nothing to test");
    let described =
        stored.into_iter().chain((!files.is_empty()).then(|| read.describe() + &read.omissions())).join(" and ");
    Ok((tests.into_iter().unique().collect(), described, status.max(read.status())))
}
