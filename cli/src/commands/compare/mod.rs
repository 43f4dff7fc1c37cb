//! Shows where two rule sets differ.

mod page;
mod searched;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use spirv_bmc_harness::{InputCount, Response, ToolId};
use spirv_bmc_model::{Evaluator, Helpers, RuleSet, Rulebook, Vocabulary};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::{records, text};
use spirv_bmc_search::Difference;

use crate::format::Format;
use crate::options::{
    ExcludeOption, Inputs, ProofOptions, ScopeOptions, SolverOptions, ValidatorOptions, WhereOption, WithoutOption,
    load_rules,
};
use crate::output::{self, OutputOptions, Sink};
use crate::status::Status;
use crate::writer::Writer;
use crate::{inputs, terminal};
use searched::by_search;

/// The options that `--on` has no use for, unless a page is written.
const OF_SEARCHES: &str = "--blocks, --instructions, --capabilities, --where, --certify, --dimacs and --validator";

#[derive(clap::Args)]
pub struct CompareArguments {
    /// A shipped rule set or an Alloy file
    a: String,
    /// Another
    b: String,
    #[command(flatten)]
    without: WithoutOption,
    /// Compare on the functions in these files and folders, instead of searching. A page has both
    #[arg(long, value_name = "PATH", num_args = 1..)]
    on: Vec<PathBuf>,
    #[command(flatten)]
    exclusions: ExcludeOption,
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

struct DifferenceWriter<'a> {
    sets: [&'a RuleSet; 2],
    /// As they were typed.
    names: [&'a str; 2],
    writer: Writer,
    sink: Sink,
    also_print: bool,
}

impl DifferenceWriter<'_> {
    fn write(
        &mut self,
        book: &Rulebook,
        difference: &Difference,
        subject: &Subject,
        responses: &[(ToolId, Response)],
    ) -> Result<()> {
        let described = text::difference(difference, subject, self.names, responses);
        if self.also_print {
            output::print(&described)?;
        }
        let forbidding = difference.valid_in.other().of(self.sets);
        self.sink.put(&match self.writer.format {
            Format::Text => described.into(),
            Format::Jsonl => records::difference(difference, subject, self.names, responses).into(),
            _ => self
                .writer
                .write(subject, &Evaluator::new(book, &subject.cfg, subject.env).violations(&forbidding.rules))?,
        })
    }
}

pub fn run(arguments: CompareArguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let formulas = arguments.constraints.sources();
    let names = [&*arguments.a, &arguments.without.applied_to(&arguments.b)];
    let [a, b] = names.map(|name| load_rules(&mut book, name, &formulas, Helpers::Refused));
    let sets = [&a?, &b?];
    let vocabulary = sets[0].theory.vocabulary();
    ensure!(
        vocabulary == sets[1].theory.vocabulary(),
        "one of these rule sets is about control flow, and the other about data"
    );
    if arguments.format.or(arguments.output.named_format()) == Some(Format::Html) {
        return page::write(&arguments, &mut book, sets, names);
    }
    let in_folder = if vocabulary == Vocabulary::Data { Format::Spvasm } else { Format::Svg };
    let format = arguments.output.format(arguments.format, in_folder, Format::Text);
    let mut out = DifferenceWriter {
        sets,
        names,
        writer: Writer::new(format, arguments.scope.env.overrides()),
        sink: arguments.output.sink(format)?,
        also_print: arguments.output.output.is_some(),
    };
    if !arguments.on.is_empty() {
        ensure!(!arguments.steers_search(), "--on cannot be used with {OF_SEARCHES}, except for a page");
        let read =
            on_files(&arguments, &book, sets, |difference, subject| out.write(&book, &difference, &subject, &[]))?;
        let differing = out.sink.written.count;
        out.sink.finish_after(&read)?;
        terminal::say(format!("the verdicts differ on {differing} of {}", inputs::describe(&read)));
        return Ok(inputs::status(&read));
    }
    let searched = by_search(&arguments, &mut book, sets)?;
    for (difference, responses) in searched.comparison.differences.iter().zip(&searched.responses) {
        out.write(&book, difference, &Subject::bare(difference.cfg.clone(), searched.search.scope.env), responses)?;
    }
    searched.conclusions(names).iter().for_each(terminal::say);
    if searched.comparison.stopped_at.is_some() {
        out.sink.finish_early()?
    } else {
        out.sink.finish()?
    }
    searched.conclude()
}

impl CompareArguments {
    fn steers_search(&self) -> bool {
        self.scope.has_size()
            || self.constraints.is_given()
            || self.proofs.is_given()
            || !self.validators.validators.is_empty()
    }
}

/// Passes each function whose verdicts differ to `consume`.
fn on_files<'a>(
    arguments: &CompareArguments,
    book: &Rulebook,
    sets: [&'a RuleSet; 2],
    mut consume: impl FnMut(Difference<'a>, Subject) -> Result<()>,
) -> Result<InputCount> {
    let work = |subject: Subject| {
        inputs::refuse_unless_evaluable(&subject)?;
        Ok(Difference::on(book, sets, &subject.cfg, subject.env).map(|difference| (difference, subject)))
    };
    let overrides = arguments.scope.env.overrides_for(sets[0].theory.vocabulary());
    let files = Inputs { paths: &arguments.on, exclusions: &arguments.exclusions };
    inputs::each(files, overrides, arguments.solver.jobs.jobs, work, |found| {
        found.map_or(Ok(()), |(difference, subject)| consume(difference, subject))
    })
}
