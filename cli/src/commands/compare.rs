use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use spirv_bmc_harness::Verdict;
use spirv_bmc_model::{Evaluator, RuleSet, Rulebook};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::text::counted;
use spirv_bmc_report::{records, text};
use spirv_bmc_search::{Difference, Scope};

use crate::formats::{Format, Writer};
use crate::options::{ProofOptions, ScopeOptions, SolverOptions, ValidatorOptions, WhereOption, conclude, load_rules};
use crate::output::{self, OutputOptions, Sink};
use crate::{Status, inputs, terminal};

const DEFAULT_BLOCKS: usize = 7;

#[derive(clap::Args)]
pub struct Arguments {
    /// A shipped rule set or an Alloy file
    a: String,
    /// Another
    b: String,
    /// Compare on the functions in these files and folders, instead of searching
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["blocks", "formulas", "certify", "dimacs", "validators"])]
    on: Vec<PathBuf>,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    constraints: WhereOption,
    #[command(flatten)]
    validators: ValidatorOptions,
    /// With `-o`, the text is printed too [default: that of the output file; svg in a folder; else text]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    solver: SolverOptions,
    #[command(flatten)]
    proofs: ProofOptions,
}

struct Reporter<'a> {
    sets: [&'a RuleSet; 2],
    names: [&'a str; 2],
    writer: Writer,
    sink: Sink,
    also_print: bool,
}

impl Reporter<'_> {
    fn report(
        &mut self,
        book: &Rulebook,
        difference: &Difference,
        subject: &Subject,
        verdicts: &[(&str, Verdict)],
    ) -> Result<()> {
        let described = text::difference(difference, subject, self.names, verdicts);
        if self.also_print {
            output::print(&described)?;
        }
        self.sink.put(&match self.writer.format {
            Format::Text => described.into(),
            Format::Jsonl => records::difference(difference, subject, self.names, verdicts).into(),
            _ => self.writer.write(
                subject,
                &Evaluator::new(book, &subject.cfg, subject.env).violations(&self.sets[1 - difference.valid_in].rules),
            )?,
        })
    }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let sets = [&load_rules(&mut book, &arguments.a)?, &load_rules(&mut book, &arguments.b)?];
    let writer = Writer::new(arguments.output.format(arguments.format, Format::Svg, Format::Text), arguments.scope.env);
    let sink = arguments.output.sink(writer.format)?;
    let also_print = arguments.output.output.is_some();
    let reporter = Reporter { sets, names: [&arguments.a, &arguments.b], writer, sink, also_print };
    if arguments.on.is_empty() {
        by_search(&arguments, &mut book, reporter)
    } else {
        on_files(&arguments, &book, reporter)
    }
}

fn by_search(arguments: &Arguments, book: &mut Rulebook, mut reporter: Reporter) -> Result<Status> {
    let search = arguments
        .proofs
        .apply(arguments.output.force, arguments.solver.search(arguments.scope.scope(DEFAULT_BLOCKS)?)?);
    let env = search.scope.env;
    let constraints = arguments
        .constraints
        .resolve(book, reporter.sets[0])
        .or_else(|error| arguments.constraints.resolve(book, reporter.sets[1]).map_err(|_| error))?;
    let validators =
        arguments.validators.open(arguments.scope.env.setting()?, spirv_bmc_harness::Validator::PATIENCE)?;
    let progress = terminal::progress("");
    let comparison =
        search.compare(book, reporter.sets, &constraints, |blocks| progress.set_message(counted(blocks, "block")));
    drop(progress);

    let mut sessions = validators.iter().map(|validator| (&*validator.name, validator.session())).collect_vec();
    for difference in &comparison.differences {
        let judged = sessions.iter_mut().map(|(name, session)| {
            session.judge(std::slice::from_ref(&difference.cfg)).map(|mut verdicts| (*name, verdicts.remove(0)))
        });
        reporter.report(
            book,
            difference,
            &Subject::bare(difference.cfg.clone(), env),
            &judged.try_collect::<_, Vec<_>, _>()?,
        )?;
    }
    reporter.sink.finish()?;

    let covered =
        *search.scope.blocks.start()..=comparison.stopped_at.map_or(*search.scope.blocks.end(), |blocks| blocks - 1);
    if !covered.is_empty() {
        for (side, [allowing, other]) in
            [reporter.names, [reporter.names[1], reporter.names[0]]].into_iter().enumerate()
        {
            terminal::say(
                match comparison.differences.iter().filter(|difference| difference.valid_in == side).count() {
                    0 => format!("no CFG in scope is valid in {allowing} and invalid in {other}"),
                    kinds => format!("{} of CFG valid in {allowing} and invalid in {other}", counted(kinds, "kind")),
                },
            );
        }
        terminal::say(format!(
            "scope covered: {}{}",
            Scope { blocks: covered, ..search.scope.clone() },
            arguments.constraints.describe()
        ));
    }
    Ok(conclude(&search, comparison.stopped_at.is_none()))
}

fn on_files(arguments: &Arguments, book: &Rulebook, mut reporter: Reporter) -> Result<Status> {
    let sets = reporter.sets;
    let work = |subject: Subject| {
        inputs::refuse_if_too_deep(&subject)?;
        Ok(Difference::on(book, sets, &subject.cfg, subject.env).map(|difference| (difference, subject)))
    };
    let tally =
        inputs::each(&arguments.on, arguments.scope.env.overrides(), arguments.solver.jobs.jobs, work, |found| {
            found.map_or(Ok(()), |(difference, subject)| reporter.report(book, &difference, &subject, &[]))
        })?;
    let differing = reporter.sink.written;
    reporter.sink.finish_after(&tally)?;
    terminal::say(format!("the verdicts differ on {differing} of {}{}", tally.describe(), tally.omissions()));
    Ok(tally.status())
}
