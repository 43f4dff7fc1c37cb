//! Lists, counts or samples CFGs.

use std::ops::ControlFlow;

use anyhow::Result;
use itertools::Itertools;
use spirv_bmc_harness::{Activity, CfgFiles, Query, QueryOptions, QueryScope, Results, Sought, Yield};
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Evaluator, HelperScope, Helpers, Rule, RuleSet, Rulebook, Source};
use spirv_bmc_modules::{Subject, Variant};
use spirv_bmc_report::words::{self, counted};
use spirv_bmc_search::{Question, Sampling, Scope, Search, Shard, Stopped};

use crate::format::Format;
use crate::options::{
    Constraints, ProofOptions, RulesOption, ScopeOptions, ShardOption, SolverOptions, UnstructuredOptions, WhereOption,
    conclude,
};
use crate::output::{self, OutputOptions};
use crate::status::Status;
use crate::terminal;
use crate::writer::Writer;

const DEFAULT_BLOCKS: usize = 5;

#[derive(clap::Args)]
pub struct GenerateArguments {
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    unstructured: UnstructuredOptions,
    /// Break these rules and no others; repeatable, or separated by commas
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    violate: Vec<String>,
    /// Break any rules
    #[arg(long, conflicts_with = "violate")]
    invalid: bool,
    #[command(flatten)]
    constraints: WhereOption,
    /// The scope of the rule file's helper signatures, as after Alloy's `for`
    #[arg(long, value_name = "SCOPE", default_value = "3")]
    helpers: String,
    /// Print only how many there are
    #[arg(long, conflicts_with_all = ["format", "output"])]
    count: bool,
    /// Only the first N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// N that are spread over the scope
    #[arg(long, value_name = "N", conflicts_with = "limit")]
    sample: Option<usize>,
    /// The same seed gives the same sample, and the same programs
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Of a program, as for `test`
    #[arg(long, default_value = "plain")]
    variant: Variant,
    /// Have the evaluator confirm each CFG
    #[arg(long)]
    verify: bool,
    /// [default: that of the output file; spv in a folder; else cfg]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    shard: ShardOption,
    #[command(flatten)]
    solver: SolverOptions,
    #[command(flatten)]
    proofs: ProofOptions,
}

pub fn run(mut arguments: GenerateArguments) -> Result<Status> {
    arguments.unstructured.choose(&mut arguments.rules);
    let mut book = Rulebook::default();
    let helpers = if arguments.invalid || !arguments.violate.is_empty() { Helpers::Refused } else { Helpers::Allowed };
    let (rules, mut constraints) = arguments.constraints.load_with(&mut book, &arguments.rules, helpers)?;
    let scope = scope(&arguments, &mut book, &rules, &mut constraints)?;
    let violated = rules.find_all(&arguments.violate)?;
    let (sought, question) = match violated[..] {
        _ if arguments.invalid => (Sought::Invalid, Question::invalid(&mut book, &rules)),
        [] => (Sought::Valid, Question::valid(&mut book, &rules)),
        _ => {
            let names = violated.iter().map(|rule| rule.name.clone()).collect();
            (Sought::BreakingOnly(names), Question::breaking_only(&mut book, &rules, &violated))
        }
    };
    let question = question.and(&book, constraints.formulas.clone());
    let search = Search {
        ordered: arguments.limit.is_some() || arguments.output.output.is_some(),
        shard: arguments.shard.shard(),
        ..arguments.proofs.apply(arguments.output.force, arguments.solver.search(scope))
    };
    let results_path = arguments.output.results_path().filter(|_| arguments.shard.given().is_some());
    if let Some(path) = &results_path {
        output::refuse_unless_writable(path, arguments.output.force)?;
    }

    let Generated { files, extent } =
        Generator { arguments: &arguments, book: &book, rules: &rules, question: &question }.generate(&search)?;
    let count = files.count;
    let extent = match extent {
        Ok(extent) => extent,
        Err(why) => return conclude(&search, Err(why)),
    };
    if let Some(path) = results_path {
        let query = query(&arguments, &book, &rules, &search, sought.clone(), &constraints.texts)?;
        let results = Results { query, shard: search.shard, found: Yield::Cfgs(files) };
        output::write_file(&path, results.to_json().as_bytes(), arguments.output.force)?;
    }
    if arguments.count {
        output::print(&format!("{count}\n"))?;
    }
    let shard = if search.shard == Shard::WHOLE { String::new() } else { format!("shard {} of ", search.shard) };
    let scope = format!("{}{}", search.scope, words::constraints(&constraints.texts));
    let sought = words::sought(&sought);
    terminal::say(format!(
        "{}: {shard}{} {sought} under {}, within {scope}",
        counted(count, search.scope.vocabulary.instance()),
        extent.words(),
        rules.name
    ));
    if count == 0 && extent == Amount::All && search.shard == Shard::WHOLE {
        let explained = search
            .record_absence(&book, &question)
            .and_then(|()| explain_absence(&mut book, &rules, &violated, constraints.formulas, &search));
        return conclude(&search, explained);
    }
    conclude(&search, Ok(()))
}

/// The bounds of any helpers become further constraints.
fn scope(
    arguments: &GenerateArguments,
    book: &mut Rulebook,
    rules: &RuleSet,
    constraints: &mut Constraints,
) -> Result<Scope> {
    let scope = arguments.scope.scope(rules, DEFAULT_BLOCKS)?;
    if !rules.formulas().any(|formula| book.terms[formula].reads_helpers)
        && !constraints.formulas.iter().any(|&formula| book.terms[formula].reads_helpers)
    {
        return Ok(scope);
    }
    let HelperScope { pools, demand } =
        book.helper_scope(&rules.theory, &Source::new("--helpers", &arguments.helpers))?;
    constraints.formulas.push(demand);
    constraints.texts.push(format!("helpers have the scope {}", arguments.helpers));
    Ok(Scope { pools, ..scope })
}

fn query(
    arguments: &GenerateArguments,
    book: &Rulebook,
    rules: &RuleSet,
    search: &Search,
    sought: Sought,
    constraints: &[String],
) -> Result<Query> {
    let GenerateArguments { sample, limit, variant, seed, .. } = *arguments;
    let scope = QueryScope::of(&search.scope, constraints);
    let options = QueryOptions::Generate { sought, sample, limit, variant, seed };
    let mut query = Query::new(Activity::Generate, book, &rules.name, scope, options);
    query.add_setting(arguments.scope.env.setting()?, []);
    query.solver = Some(search.engine.name().into());
    Ok(query)
}

/// Which of the shard's answers were written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Amount {
    All,
    Sample,
    First,
}

impl Amount {
    fn of_listing(flow: ControlFlow<()>) -> Amount {
        if flow.is_break() { Amount::First } else { Amount::All }
    }

    fn words(self) -> &'static str {
        match self {
            Amount::All => "all that are",
            Amount::Sample => "a sample of those",
            Amount::First => "the first of those",
        }
    }
}

struct Generated {
    files: CfgFiles,
    extent: Result<Amount, Stopped>,
}

struct Generator<'a> {
    arguments: &'a GenerateArguments,
    book: &'a Rulebook,
    rules: &'a RuleSet,
    question: &'a Question,
}

impl Generator<'_> {
    fn generate(&self, search: &Search) -> Result<Generated> {
        let Generator { arguments, book, question, .. } = *self;
        if arguments.count && !arguments.verify && arguments.sample.is_none() {
            return Ok(self.count(search));
        }
        let format = arguments.output.format(arguments.format, Format::Spv, Format::Cfg);
        let writer = Writer::new(format, arguments.scope.env.overrides())
            .with_programs(arguments.variant, arguments.seed)
            .for_structurizers(self.rules.is_unstructured());
        let mut sink = arguments.output.sink(format)?;
        let render = |cfg| self.render(cfg, &writer, search);
        let limit = arguments.limit.unwrap_or(usize::MAX);
        let progress = terminal::progress("CFGs");
        let mut failure = Ok(());
        let mut consume = |batch: Vec<Result<Vec<u8>>>| {
            let mut batch = batch.into_iter().take(limit - sink.written.count);
            failure =
                progress.suspend(|| batch.try_for_each(|rendered| sink.put(&rendered?)).and_then(|()| sink.flush()));
            progress.set_position(sink.written.count as u64);
            if failure.is_err() || sink.written.count == limit {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let extent = match arguments.sample {
            Some(count) => {
                let sampling = Sampling::of(count, arguments.seed);
                let end = search.sample_each(book, question, sampling, |cfg| consume(vec![render(cfg)]));
                end.map(|end| if end.is_whole { Amount::All } else { Amount::Sample })
            }
            None => search.enumerate(book, question, |found| render(found.cfg()), consume).map(Amount::of_listing),
        };
        failure?;
        let files = sink.written.clone();
        match extent {
            Ok(_) => sink.finish()?,
            Err(_) if arguments.sample.is_some() => sink.finish_early()?,
            // A file that lacks part of the scope must not look whole.
            Err(_) => sink.flush()?,
        }
        Ok(Generated { files, extent })
    }

    /// No answer is decoded, and this thread only adds up the sizes of the batches.
    fn count(&self, search: &Search) -> Generated {
        let limit = self.arguments.limit.unwrap_or(usize::MAX);
        let progress = terminal::progress("CFGs");
        let mut count = 0;
        let add = |batch: Vec<()>| {
            count = limit.min(count + batch.len());
            progress.set_position(count as u64);
            if count == limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let extent = search.enumerate(self.book, self.question, |_| (), add).map(Amount::of_listing);
        Generated { files: CfgFiles { count, ..CfgFiles::empty(Format::Cfg.name()) }, extent }
    }

    fn render(&self, cfg: Cfg, writer: &Writer, search: &Search) -> Result<Vec<u8>> {
        let subject = Subject::bare(cfg, search.scope.env);
        let Subject { cfg, env, .. } = &subject;
        if self.arguments.verify {
            assert!(
                self.question.is_answered_by(self.book, cfg, *env),
                "the evaluator and the encoder disagree on {cfg}"
            );
        }
        if self.arguments.count {
            return Ok(Vec::new());
        }
        let is_drawing = writer.format.is_drawing();
        let violations =
            if is_drawing { Evaluator::new(self.book, cfg, *env).violations(&self.rules.rules) } else { Vec::new() };
        writer.write(&subject, &violations)
    }
}

/// Says what else would have to break for these rules to be broken.
fn explain_absence(
    book: &mut Rulebook,
    rules: &RuleSet,
    violated: &[&Rule],
    constraints: Vec<TermId>,
    search: &Search,
) -> Result<(), Stopped> {
    if violated.is_empty() {
        return Ok(());
    }
    terminal::say(match search.companions_of(book, rules, violated, constraints)? {
        Some((companions, cfg)) => {
            let names = companions.iter().map(|rule| &rule.name).join(", ");
            format!("other rules must break too; one minimal set is {names}, as in\n  {}", words::instance(&cfg))
        }
        None => "nothing in this scope breaks that, whatever else it breaks".into(),
    });
    Ok(())
}
