//! Shows where two rule sets differ.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use spirv_bmc_harness::{Response, ToolId, Validator};
use spirv_bmc_model::{Evaluator, Helpers, RuleSet, Rulebook, Vocabulary};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::words::{self, counted};
use spirv_bmc_report::{records, text};
use spirv_bmc_search::{Comparison, Difference, Search, Side};

use crate::format::Format;
use crate::options::{
    Answers, Inputs, ProofOptions, ScopeOptions, SolverOptions, ValidatorOptions, WhereOption, WithoutOption, conclude,
    load_rules,
};
use crate::output::{self, OutputOptions, Sink};
use crate::status::Status;
use crate::writer::Writer;
use crate::{inputs, terminal};

const DEFAULT_BLOCKS: usize = 7;

#[derive(clap::Args)]
pub struct CompareArguments {
    /// A shipped rule set or an Alloy file
    a: String,
    /// Another
    b: String,
    #[command(flatten)]
    without: WithoutOption,
    /// Compare on the functions in these files and folders, instead of searching
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["blocks", "instructions", "capabilities", "formulas", "certify", "dimacs", "validators"])]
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
        responses: &[(&ToolId, Response)],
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
    let in_folder = if vocabulary == Vocabulary::Data { Format::Spvasm } else { Format::Svg };
    let format = arguments.output.format(arguments.format, in_folder, Format::Text);
    let out = DifferenceWriter {
        sets,
        names,
        writer: Writer::new(format, arguments.scope.env.overrides()),
        sink: arguments.output.sink(format)?,
        also_print: arguments.output.output.is_some(),
    };
    if arguments.on.is_empty() { by_search(&arguments, &mut book, out) } else { on_files(&arguments, &book, out) }
}

fn by_search(arguments: &CompareArguments, book: &mut Rulebook, mut out: DifferenceWriter) -> Result<Status> {
    let search = arguments
        .proofs
        .apply(arguments.output.force, arguments.solver.search(arguments.scope.scope(out.sets[0], DEFAULT_BLOCKS)?));
    // A constraint may use the definitions of either rule set.
    let [a, b] = out.sets;
    let constraints = arguments
        .constraints
        .resolve(book, a, Answers::Single)
        .or_else(|error| arguments.constraints.resolve(book, b, Answers::Single).map_err(|_| error))?;
    constraints.refuse_helpers(book)?;
    let validators = arguments.validators.open(arguments.scope.env.setting()?, Validator::AMPLE_TIME)?;
    let status = if validators.complain() { Status::Unusable } else { Status::Done };
    let progress = terminal::progress("");
    let comparison = search.compare(book, out.sets, &constraints.formulas, |size| {
        progress.set_message(counted(size, search.scope.vocabulary.unit()))
    });
    drop(progress);

    let mut sessions: Vec<_> = validators.usable.iter().map(Validator::session).collect();
    for difference in &comparison.differences {
        let mut responses = Vec::new();
        for session in &mut sessions {
            responses.push((&session.validator.id, session.judge_cfg(&difference.cfg)?));
        }
        out.write(book, difference, &Subject::bare(difference.cfg.clone(), search.scope.env), &responses)?;
    }
    sum_up(&comparison, &search, out.names, &constraints.texts);
    if comparison.stopped_at.is_some() {
        out.sink.finish_early()?
    } else {
        out.sink.finish()?
    }
    Ok(status.max(conclude(&search, comparison.stopped_at.map_or(Ok(()), |(_, why)| Err(why)))?))
}

/// Says what holds of the sizes that were searched in full.
fn sum_up(comparison: &Comparison, search: &Search, names: [&str; 2], constraints: &[String]) {
    let noun = search.scope.vocabulary.instance();
    let (least, most) = search.scope.blocks.clone().into_inner();
    let covered = least..=comparison.stopped_at.as_ref().map_or(most, |(blocks, _)| blocks - 1);
    if covered.is_empty() {
        return;
    }
    for side in Side::BOTH {
        let what = format!("valid in {} and invalid in {}", side.of(names), side.other().of(names));
        terminal::say(match comparison.differences.iter().filter(|difference| difference.valid_in == side).count() {
            0 => format!("no {noun} in scope is {what}"),
            kinds => format!("{} of {noun} {what}", counted(kinds, "kind")),
        });
    }
    terminal::say(format!("scope covered: {}{}", search.within(covered).scope, words::constraints(constraints)));
}

fn on_files(arguments: &CompareArguments, book: &Rulebook, mut out: DifferenceWriter) -> Result<Status> {
    let sets = out.sets;
    let work = |subject: Subject| {
        inputs::refuse_unless_evaluable(&subject)?;
        Ok(Difference::on(book, sets, &subject.cfg, subject.env).map(|difference| (difference, subject)))
    };
    let read = inputs::each(
        Inputs::whole(&arguments.on),
        arguments.scope.env.overrides_for(sets[0].theory.vocabulary()),
        arguments.solver.jobs.jobs,
        work,
        |found| found.map_or(Ok(()), |(difference, subject)| out.write(book, &difference, &subject, &[])),
    )?;
    let differing = out.sink.written.count;
    out.sink.finish_after(&read)?;
    terminal::say(format!("the verdicts differ on {differing} of {}", inputs::describe(&read)));
    Ok(inputs::status(&read))
}
