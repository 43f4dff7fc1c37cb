use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use spirv_bmc_harness::{Chooser, Cover, Suite};
use spirv_bmc_model::{Evaluator, Rulebook};
use spirv_bmc_modules::{Overrides, Subject};
use spirv_bmc_report::text::counted;
use spirv_bmc_report::{records, suite};
use spirv_bmc_search::{Feature, Scope};

use crate::formats::Format;
use crate::options::{BoundOptions, SolverOptions, ValidatorOptions, conclude};
use crate::output;
use crate::{Status, inputs, terminal};

const DEFAULT_BLOCKS: usize = 12;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write the suite into
    #[arg(short, long, value_name = "DIR", required_unless_present = "against")]
    output: Option<PathBuf>,
    /// Overwrite files that exist
    #[arg(long)]
    force: bool,
    /// List the features that these files cover; with -o, write tests only for the others
    #[arg(long, value_name = "PATH", num_args = 1..)]
    against: Vec<PathBuf>,
    #[command(flatten)]
    bounds: BoundOptions,
    /// Search in full up to this many blocks, and past that only briefly
    #[arg(long, value_name = "N", default_value_t = 10)]
    exhaustive_up_to: usize,
    /// The same seed gives the same bytes
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Of the list of features
    #[arg(long, default_value = "text", value_parser = Format::among(&["text", "jsonl"]))]
    format: Format,
    #[command(flatten)]
    validators: ValidatorOptions,
    #[command(flatten)]
    solver: SolverOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let setting = Suite::setting();
    let features = Feature::all(&mut book);
    let spirv = book.spirv();
    let search = arguments.solver.search(Scope { env: setting.env(), ..arguments.bounds.scope(DEFAULT_BLOCKS) })?;
    let least = *search.scope.blocks.start();
    anyhow::ensure!(
        least <= arguments.exhaustive_up_to,
        "--exhaustive-up-to must be {least} at least, where --blocks starts"
    );
    let list = |covers: &mut dyn Iterator<Item = String>| {
        let line = |(feature, cover): (&Feature, String)| match arguments.format {
            Format::Jsonl => records::feature(feature, &cover, setting.env()),
            _ => format!("{cover:<14} {}\n", feature.name),
        };
        output::print(&features.iter().zip(covers).map(line).join(""))
    };

    let mut in_corpus = BTreeSet::new();
    let mut invalid = 0;
    let present = |subject: Subject| {
        inputs::refuse_if_too_deep(&subject)?;
        let is_valid = Evaluator::new(&book, &subject.cfg, subject.env).is_valid(&spirv);
        Ok(is_valid.then(|| Feature::present_in(&features, &book, &subject.cfg)))
    };
    let read =
        inputs::each(&arguments.against, Overrides::default(), arguments.solver.jobs.jobs, present, |present| {
            invalid += usize::from(present.is_none());
            in_corpus.extend(present.into_iter().flatten());
            Ok(())
        })?;
    let in_corpus = (!arguments.against.is_empty()).then_some(&in_corpus);
    if let Some(covered) = in_corpus {
        anyhow::ensure!(read.subjects > 0, "the corpus has no function{}", read.omissions());
        terminal::say(format!(
            "the corpus has {} of {} features, in {}, of which {invalid} are invalid and do not count{}",
            covered.len(),
            features.len(),
            read.describe(),
            read.omissions()
        ));
        if arguments.output.is_none() {
            list(
                &mut (0..features.len())
                    .map(|place| if covered.contains(&place) { Cover::InCorpus.to_string() } else { "lacking".into() }),
            )?;
        }
    }
    let Some(folder) = &arguments.output else { return Ok(read.status()) };

    output::draft(&folder.join(suite::MANIFEST), arguments.force)?;
    let validator = arguments.validators.open_one(setting)?;
    let progress = terminal::progress("");
    let starting = |blocks| progress.set_message(counted(blocks, "block"));
    let chosen = Chooser {
        features: &features,
        in_corpus,
        validator: &validator,
        exhaustive_up_to: arguments.exhaustive_up_to,
        seed: arguments.seed,
    }
    .choose(&mut book, &search, starting)?;
    let most = *search.scope.blocks.end();
    let exhaustive = Scope { blocks: least..=most.min(arguments.exhaustive_up_to), ..search.scope.clone() };
    let scope = if exhaustive == search.scope {
        exhaustive.to_string()
    } else {
        format!("{exhaustive}, and by a short search up to {most} blocks")
    };
    drop(progress);
    let Ok(chosen) = chosen else { return Ok(conclude(&search, false)) };
    anyhow::ensure!(
        !chosen.positives.is_empty() || !chosen.covers.contains(&Cover::Rejected),
        "{} rejects every test",
        validator.name
    );
    output::write_folder(folder, suite::files(&chosen, &features, scope.clone())?, arguments.force)?;
    list(&mut chosen.covers.iter().map(Cover::to_string))?;
    let covers = chosen
        .covers
        .iter()
        .map(Cover::to_string)
        .sorted()
        .dedup_with_count()
        .map(|(count, name)| format!("{count} {name}"))
        .join(", ");
    let idle = chosen.positives.iter().filter(|test| test.program.dispatch.is_none()).count();
    terminal::say(format!(
        "wrote {} ({idle} compile-only) and {}",
        counted(chosen.positives.len(), "positive test"),
        counted(chosen.negatives.len(), "negative test")
    ));
    terminal::say(format!("of {} features: {covers}; within {scope}", features.len()));
    Ok(read.status())
}
