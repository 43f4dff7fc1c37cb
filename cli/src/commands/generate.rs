use std::ops::ControlFlow;

use anyhow::Result;
use itertools::Itertools;
use spirv_bmc_model::logic::TermId;
use spirv_bmc_model::{Cfg, Evaluator, RuleSet, Rulebook};
use spirv_bmc_modules::{Subject, Variant};
use spirv_bmc_report::stored::{self, Results};
use spirv_bmc_report::text::counted;
use spirv_bmc_search::{Found, Question, Sampling, Search, Shard, Stopped};

use crate::formats::{Format, Writer};
use crate::options::{
    ProofOptions, RulesOption, ScopeOptions, ShardOption, SolverOptions, WhereOption, conclude, find_rules, load_rules,
};
use crate::output::{self, OutputOptions};
use crate::{Status, findings, terminal};

const DEFAULT_BLOCKS: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    rules: RulesOption,
    /// Break these rules and no others; repeatable, or separated by commas
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    violate: Vec<String>,
    /// Break any rules
    #[arg(long, conflicts_with = "violate")]
    invalid: bool,
    #[command(flatten)]
    constraints: WhereOption,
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

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let rules = load_rules(&mut book, &arguments.rules.rules)?;
    let violated = find_rules(&rules, &arguments.violate)?;
    let constraints = arguments.constraints.resolve(&mut book, &rules)?;
    let question = if arguments.invalid {
        Question::invalid(&mut book, &rules)
    } else {
        Question::violating(&mut book, &rules, &violated)
    };
    let question = question.and(&book, constraints.clone());
    let search = arguments
        .proofs
        .apply(arguments.output.force, arguments.solver.search(arguments.scope.scope(DEFAULT_BLOCKS)?)?);
    let search = Search {
        ordered: arguments.limit.is_some() || arguments.output.output.is_some(),
        shard: arguments.shard.shard(),
        ..search
    };

    let kind = match (arguments.invalid, &violated[..]) {
        (true, _) => "invalid".into(),
        (false, []) => "valid".into(),
        (false, violated) => format!("breaking only {}", violated.join(" and ")),
    };
    let scope = format!("{}{}", search.scope, arguments.constraints.describe());
    let part = arguments.output.output.as_ref().filter(|_| arguments.shard.is_given());
    let drawn = arguments
        .sample
        .map_or(String::new(), |count| format!("a sample of {count} (solver {:?}) of those ", search.engine));
    let first = arguments.limit.map_or(String::new(), |count| format!("each shard's first {count} of those "));
    let options = format!(
        "{drawn}{first}{kind} (seed {}, variant {}, target {})",
        arguments.seed,
        arguments.variant,
        arguments.scope.env.setting()?.target
    );
    let query =
        part.map(|_| findings::query("generate", &book, &rules.name, scope.clone(), options, ())).transpose()?;

    // An older one goes stale through its digest.
    part.map(|part| output::draft(&output::results_path(part), arguments.output.force)).transpose()?;
    let Ok(Produced { found, is_all, files }) = produce(&arguments, &book, &rules, &question, &search)? else {
        return Ok(conclude(&search, false));
    };
    if let Some((part, query)) = part.zip(query) {
        let results = stored::write(&Results { query, shard: search.shard, found: files });
        output::write_file(&output::results_path(part), results.as_bytes(), arguments.output.force)?;
    }
    if arguments.count {
        output::print(&format!("{found}\n"))?;
    }
    let extent = match (is_all, arguments.sample) {
        (true, _) => "all that are",
        (false, Some(_)) => "a sample of those",
        (false, None) => "the first of those",
    };
    let is_whole = search.shard == Shard::WHOLE;
    let shard = if is_whole { String::new() } else { format!("shard {} of ", search.shard) };
    terminal::say(format!("{}: {shard}{extent} {kind} under {}, within {scope}", counted(found, "CFG"), rules.name));
    let finished = found > 0
        || !is_all
        || !is_whole
        || explain_absence(&mut book, &rules, &violated, constraints, &question, &search).is_ok();
    Ok(conclude(&search, finished))
}

struct Produced {
    found: usize,
    /// Whether the shard has no others.
    is_all: bool,
    files: stored::Found,
}

fn produce(
    arguments: &Arguments,
    book: &Rulebook,
    rules: &RuleSet,
    question: &Question,
    search: &Search,
) -> Result<Result<Produced, Stopped>> {
    let mut writer =
        Writer::new(arguments.output.format(arguments.format, Format::Spv, Format::Cfg), arguments.scope.env);
    (writer.variant, writer.seed) = (arguments.variant, arguments.seed);
    let env = search.scope.env;
    let mut sink = arguments.output.sink(writer.format)?;
    let render = |cfg: Cfg| {
        let subject = Subject::bare(cfg, env);
        let evaluator = || Evaluator::new(book, &subject.cfg, env);
        if arguments.verify {
            let mut evaluator = evaluator();
            assert!(
                question.demands().iter().all(|&demand| evaluator.holds(demand)),
                "the evaluator and the encoder disagree on {}",
                subject.cfg
            );
        }
        let violations = if writer.format.is_drawing() { evaluator().violations(&rules.rules) } else { Vec::new() };
        if arguments.count { Ok(Vec::new()) } else { writer.write(&subject, &violations) }
    };

    let limit = arguments.limit.unwrap_or(usize::MAX);
    let progress = terminal::progress("CFGs");
    let mut failure = Ok(());
    let mut consume = |batch: Vec<Result<Vec<u8>>>| {
        let wanted = limit - sink.written;
        let mut batch = batch.into_iter().take(wanted);
        failure = progress.suspend(|| batch.try_for_each(|rendered| sink.put(&rendered?)).and_then(|()| sink.flush()));
        progress.set_position(sink.written as u64);
        if failure.is_err() || sink.written == limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let is_all = match arguments.sample {
        Some(count) => search.sample(book, question, Sampling::of(count, arguments.seed)).map(|sample| {
            let is_whole = sample.is_whole;
            consume(sample.cfgs.into_iter().map(render).collect()).is_continue() && is_whole
        }),
        None => {
            let prepare =
                |found: Found| if arguments.count && !arguments.verify { Ok(Vec::new()) } else { render(found.cfg()) };
            search.enumerate(book, question, prepare, consume).map(|flow| flow.is_continue())
        }
    };
    failure?;
    let found = sink.written;
    let files = stored::Found::Cfgs { format: writer.format.name(), count: found, digest: sink.digest };
    // A file that lacks part of the scope must not look whole.
    if is_all.is_ok() { sink.finish() } else { sink.flush() }?;
    Ok(is_all.map(|is_all| Produced { found, is_all, files }))
}

/// Certifies that there is nothing, if asked to, and says what else would have to break.
fn explain_absence(
    book: &mut Rulebook,
    rules: &RuleSet,
    violated: &[&str],
    constraints: Vec<TermId>,
    question: &Question,
    search: &Search,
) -> Result<(), Stopped> {
    if search.proofs.is_some() || search.observer.is_some() {
        assert!(search.first(book, question)?.is_none(), "two solver runs disagree");
    }
    if violated.is_empty() {
        return Ok(());
    }
    let (broken, others): (Vec<_>, Vec<_>) = rules.rules.iter().partition(|rule| violated.contains(&&*rule.name));
    let broken = Question::breaking(book, &broken).and(book, constraints);
    terminal::say(match search.forced_companions(book, &broken, &others)? {
        Some((companions, cfg)) => {
            let names = companions.iter().map(|rule| &rule.name).join(", ");
            format!("other rules must break too; one minimal set is {names}, as in\n  {cfg}")
        }
        None => "nothing in this scope breaks that, whatever else it breaks".into(),
    });
    Ok(())
}
