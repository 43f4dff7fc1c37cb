//! Shows where two rule sets differ.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use spirv_bmc_harness::{InputCount, Response, ToolId, Validator, ValidatorSession};
use spirv_bmc_model::{Evaluator, Helpers, RuleSet, Rulebook, Vocabulary};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::proposal::Proposal;
use spirv_bmc_report::words::{self, counted};
use spirv_bmc_report::{records, text};
use spirv_bmc_search::{Comparison, Difference, Search, Side};

use crate::format::Format;
use crate::options::{
    Answers, Constraints, Inputs, ProofOptions, ScopeOptions, SolverOptions, ValidatorOptions, WhereOption,
    WithoutOption, conclude, load_rules,
};
use crate::output::{self, OutputOptions, Sink};
use crate::status::Status;
use crate::writer::Writer;
use crate::{inputs, terminal};

const DEFAULT_BLOCKS: usize = 7;
/// A page counts the changed verdicts up to these sizes. One more can take minutes.
const COUNTED_BLOCKS: usize = 6;
const COUNTED_INSTRUCTIONS: usize = 3;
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

/// The outcome of a search for differences.
struct Searched<'a> {
    search: Search,
    constraints: Constraints,
    comparison: Comparison<'a>,
    /// For each difference, what the validators say.
    responses: Vec<Vec<(ToolId, Response)>>,
    /// Whether some validator could not be used.
    status: Status,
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
        return write_page(&arguments, &mut book, sets, names);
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

fn by_search<'a>(arguments: &CompareArguments, book: &mut Rulebook, sets: [&'a RuleSet; 2]) -> Result<Searched<'a>> {
    let [a, b] = sets;
    let search = arguments.solver.search(arguments.scope.scope(a, DEFAULT_BLOCKS)?);
    let search = arguments.proofs.apply(arguments.output.force, search);
    // A constraint may use the definitions of either rule set.
    let constraints = arguments
        .constraints
        .resolve(book, a, Answers::Single)
        .or_else(|error| arguments.constraints.resolve(book, b, Answers::Single).map_err(|_| error))?;
    constraints.refuse_helpers(book)?;
    let validators = arguments.validators.open(arguments.scope.env.setting()?, Validator::AMPLE_TIME)?;
    let status = if validators.complain() { Status::Unusable } else { Status::Done };
    let progress = terminal::progress("");
    let comparison = search.compare(book, sets, &constraints.formulas, |size| {
        progress.set_message(counted(size, search.scope.vocabulary.unit()))
    });
    let mut sessions: Vec<_> = validators.usable.iter().map(Validator::session).collect();
    let mut responses = Vec::new();
    for difference in &comparison.differences {
        let ask =
            |session: &mut ValidatorSession| Ok((session.validator.id.clone(), session.judge_cfg(&difference.cfg)?));
        responses.push(sessions.iter_mut().map(ask).collect::<Result<_>>()?);
    }
    Ok(Searched { search, constraints, comparison, responses, status })
}

impl Searched<'_> {
    /// The sizes that were searched in full.
    fn covered(&self) -> RangeInclusive<usize> {
        let (least, most) = self.search.scope.blocks.clone().into_inner();
        least..=self.comparison.stopped_at.as_ref().map_or(most, |(blocks, _)| blocks - 1)
    }

    /// What holds of those.
    fn conclusions(&self, names: [&str; 2]) -> Vec<String> {
        if self.covered().is_empty() {
            return Vec::new();
        }
        let noun = self.search.scope.vocabulary.instance();
        let of_side = |side: Side| {
            let what = format!("valid in {} and invalid in {}", side.of(names), side.other().of(names));
            match self.comparison.differences.iter().filter(|difference| difference.valid_in == side).count() {
                0 => format!("no {noun} in scope is {what}"),
                kinds => format!("{} of {noun} {what}", counted(kinds, "kind")),
            }
        };
        let scope = self.search.within(self.covered()).scope;
        let scope = format!("scope covered: {scope}{}", words::constraints(&self.constraints.texts));
        Side::BOTH.into_iter().map(of_side).chain([scope]).collect()
    }

    fn conclude(self) -> Result<Status> {
        Ok(self.status.max(conclude(&self.search, self.comparison.stopped_at.map_or(Ok(()), |(_, why)| Err(why)))?))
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
    inputs::each(Inputs::whole(&arguments.on), overrides, arguments.solver.jobs.jobs, work, |found| {
        found.map_or(Ok(()), |(difference, subject)| consume(difference, subject))
    })
}

fn write_page(
    arguments: &CompareArguments,
    book: &mut Rulebook,
    sets: [&RuleSet; 2],
    names: [&str; 2],
) -> Result<Status> {
    let mut sink = arguments.output.sink(Format::Html)?;
    let searched = by_search(arguments, book, sets)?;
    let mut conclusions = searched.conclusions(names);
    conclusions.iter().for_each(terminal::say);
    conclusions.extend(searched.comparison.stopped_at.as_ref().map(|(_, why)| why.to_string()));
    let proofs = searched.search.proofs.as_ref().map(|proofs| counted(proofs.accepted(), "proof"));
    conclusions.extend(proofs.map(|proofs| format!("an independent checker accepted {proofs} that no CFG exists")));

    let is_data = searched.search.scope.vocabulary == Vocabulary::Data;
    let mut counts = Vec::new();
    for size in searched.covered().filter(|&size| size <= if is_data { COUNTED_INSTRUCTIONS } else { COUNTED_BLOCKS }) {
        let Ok(count) = searched.search.at(size).count_differences(book, sets, &searched.constraints.formulas) else {
            break;
        };
        counts.push((size, count));
    }
    let mut status = Status::Done;
    let mut real = None;
    if !arguments.on.is_empty() {
        let mut changed = Vec::new();
        let read = on_files(arguments, book, sets, |difference, subject| {
            changed.push((difference, subject));
            Ok(())
        })?;
        status = inputs::status(&read);
        real = Some((inputs::describe(&read), changed));
    }
    let witnesses = searched.comparison.differences.iter().cloned().zip(searched.responses.iter().cloned()).collect();
    let env = searched.search.scope.env;
    sink.put(Proposal { book, sets, names, env, conclusions, witnesses, counts, real }.page().as_bytes())?;
    sink.finish()?;
    Ok(status.max(searched.conclude()?))
}
