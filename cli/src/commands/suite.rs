//! Writes conformance tests, or says what a corpus covers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use spirv_bmc_harness::{Cover, HarnessError, InputCount, SuitePlan};
use spirv_bmc_model::{Env, Evaluator, Mode, Rulebook};
use spirv_bmc_modules::{Overrides, Subject};
use spirv_bmc_report::words::{self, counted};
use spirv_bmc_report::{records, suite};
use spirv_bmc_search::{Feature, Place, Scope, Search};

use crate::format::Format;
use crate::options::{BoundOptions, ExcludeOption, Inputs, SolverOptions, ValidatorOptions, conclude, load_theory};
use crate::status::Status;
use crate::{inputs, output, terminal};

const DEFAULT_BLOCKS: usize = 12;

#[derive(clap::Args)]
pub struct SuiteArguments {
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
    exclusions: ExcludeOption,
    /// An Alloy file that opens `features` and tags further ones [default: the shipped features]
    #[arg(long, value_name = "FILE.als")]
    features: Option<PathBuf>,
    /// shader, or maximal-reconvergence for tests that take ballots
    #[arg(long, default_value = "shader")]
    mode: Mode,
    #[command(flatten)]
    bounds: BoundOptions,
    /// Search in full up to this many blocks, and past that only briefly
    #[arg(long, value_name = "N", default_value_t = 10)]
    exhaustive_up_to: usize,
    /// The same seed gives the same bytes
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Of the list of features
    #[arg(long, default_value = "text", value_parser = Format::among(Format::OF_LISTS))]
    format: Format,
    #[command(flatten)]
    validators: ValidatorOptions,
    #[command(flatten)]
    solver: SolverOptions,
}

pub fn run(arguments: SuiteArguments) -> Result<Status> {
    let mut book = Rulebook::default();
    let theory = match &arguments.features {
        Some(path) => load_theory(&mut book, path)?,
        None => Feature::shipped_theory(&mut book),
    };
    let features = Feature::all_in(&mut book, &theory)?;
    let places = Place::all_in(&mut book, &theory)?;
    let setting = Overrides::default().program_setting(arguments.mode)?;
    let search = arguments.solver.search(Scope { env: setting.env(), ..arguments.bounds.scope(DEFAULT_BLOCKS) });
    let least = *search.scope.blocks.start();
    ensure!(least <= arguments.exhaustive_up_to, "--exhaustive-up-to must be {least} at least, where --blocks starts");
    let corpus = if arguments.against.is_empty() { None } else { Some(read_corpus(&arguments, &mut book, &features)?) };
    let status = corpus.as_ref().map_or(Status::Done, |(_, read)| inputs::status(read));
    let in_corpus = corpus.as_ref().map(|(covered, _)| covered);
    if let Some(folder) = &arguments.output {
        return Ok(status.max(write_suite(&arguments, folder, &mut book, &features, &places, in_corpus, &search)?));
    }
    let cover = |place| {
        if in_corpus.is_some_and(|covered| covered.contains(&place)) { Cover::InCorpus } else { Cover::Lacking }
    };
    list(&features, &(0..features.len()).map(cover).collect_vec(), arguments.format, setting.env())?;
    Ok(status)
}

/// The places of the features that the valid functions of the corpus have.
fn read_corpus(
    arguments: &SuiteArguments,
    book: &mut Rulebook,
    features: &[Feature],
) -> Result<(BTreeSet<usize>, InputCount)> {
    let spirv = book.spirv();
    let book = &*book;
    let present = |subject: Subject| {
        inputs::refuse_unless_evaluable(&subject)?;
        let is_valid = Evaluator::new(book, &subject.cfg, subject.env).is_valid(&spirv);
        Ok(is_valid.then(|| Feature::present_in(features, book, &subject.cfg)))
    };
    let mut covered = BTreeSet::new();
    let mut invalid = 0;
    let read = inputs::each(
        Inputs { paths: &arguments.against, exclusions: &arguments.exclusions },
        Overrides::default(),
        arguments.solver.jobs.jobs,
        present,
        |present| {
            invalid += usize::from(present.is_none());
            covered.extend(present.into_iter().flatten());
            Ok(())
        },
    )?;
    ensure!(read.subjects > 0, "the corpus has no function{}", words::omissions(&read));
    terminal::say(format!(
        "the corpus has {} of {} features, in {}, of which {invalid} are invalid and do not count{}",
        covered.len(),
        features.len(),
        words::inputs(&read),
        words::omissions(&read)
    ));
    Ok((covered, read))
}

fn write_suite(
    arguments: &SuiteArguments,
    folder: &Path,
    book: &mut Rulebook,
    features: &[Feature],
    places: &[Place],
    in_corpus: Option<&BTreeSet<usize>>,
    search: &Search,
) -> Result<Status> {
    let SuiteArguments { exhaustive_up_to, seed, force, .. } = *arguments;
    output::refuse_unless_writable(&folder.join(suite::MANIFEST), force)?;
    let validator = &arguments.validators.open_one(Overrides::default().program_setting(arguments.mode)?)?;
    let plan = SuitePlan { features, places, in_corpus, validator, exhaustive_up_to, seed };
    let progress = terminal::progress("");
    let chosen = plan.choose(book, search, |blocks| progress.set_message(counted(blocks, "block")));
    drop(progress);
    let chosen = match chosen {
        Err(HarnessError::Stopped(why)) => return conclude(search, Err(why)),
        chosen => chosen?,
    };
    let (least, most) = search.scope.blocks.clone().into_inner();
    let scope = if most <= exhaustive_up_to {
        search.scope.to_string()
    } else {
        format!("{}, and by a short search up to {most} blocks", search.within(least..=exhaustive_up_to).scope)
    };
    let files = suite::files(&chosen, features, scope.clone());
    output::write_folder(
        folder,
        &output::FolderContents { files, is_result: suite::is_test_path, is_of_stopped_run: false },
        force,
    )?;
    list(features, &chosen.covers, arguments.format, chosen.setting.env())?;
    terminal::say(suite::summary(&chosen, &scope));
    Ok(Status::Done)
}

fn list(features: &[Feature], covers: &[Cover], format: Format, env: Env) -> Result<()> {
    let line = |(feature, &cover): (&Feature, &Cover)| match format {
        Format::Jsonl => records::feature(feature, cover, env),
        _ => format!("{:<14} {}\n", cover.to_string(), feature.name),
    };
    output::print(&features.iter().zip(covers).map(line).join(""))
}
