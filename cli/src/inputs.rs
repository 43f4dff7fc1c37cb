//! The user's files and folders, read in parallel and reported in order.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;
use spirv_bmc_model::Source;
use spirv_bmc_modules::{InputError, Overrides, Piece, Subject, is_input_name};
use spirv_bmc_report::text::counted;
use walkdir::WalkDir;

use crate::{Status, terminal};

/// How many pieces are read and worked on before their results are reported.
const ROUND_PIECES: usize = 256;
const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub struct Tally {
    pub subjects: usize,
    modules: usize,
    passed_over: usize,
    unreadable: usize,
}

impl Tally {
    pub fn status(&self) -> Status {
        if self.unreadable > 0 { Status::Unusable } else { Status::Done }
    }

    pub fn describe(&self) -> String {
        let mut text = counted(self.subjects, if self.modules > 0 { "function" } else { "CFG" });
        if self.modules > 0 {
            text += &format!(" ({})", counted(self.modules, "module"));
        }
        text
    }

    /// What was not judged, to follow a summary.
    pub fn omissions(&self) -> String {
        let passed_over =
            format!("; passed over {} in GLSL, another language or another file", counted(self.passed_over, "shader"));
        let unreadable = format!("; could not read {}", counted(self.unreadable, "input"));
        [(self.passed_over, passed_over), (self.unreadable, unreadable)]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(_, text)| text)
            .collect()
    }
}

/// For commands that must evaluate the rules on every function that they take.
pub fn refuse_if_too_deep(subject: &Subject) -> Result<()> {
    anyhow::ensure!(!subject.is_too_deep(), "{}: control flow nests more than 1,023 deep", subject.file);
    Ok(())
}

/// A text file that is no input to judge, such as a rule file.
pub fn text(path: &Path) -> Result<Source> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Source::decode(&path.to_string_lossy(), &bytes))
}

fn unreadable(path: &Path, why: impl ToString) -> Vec<Piece> {
    vec![Piece::Unreadable(InputError::File { file: path.display().to_string(), message: why.to_string() })]
}

fn read(path: &Path) -> Vec<Piece> {
    let is_stdin = path == Path::new("-");
    let mut bytes = Vec::with_capacity(path.metadata().map_or(0, |file| file.len().min(MAX_FILE_BYTES) as usize + 1));
    let mut fill = |input: &mut dyn Read| input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    match if is_stdin {
        fill(&mut std::io::stdin())
    } else {
        std::fs::File::open(path).and_then(|mut file| fill(&mut file))
    } {
        Ok(length) if length as u64 > MAX_FILE_BYTES => unreadable(path, "a file can have 1 GiB at most"),
        Ok(_) => Piece::split(&if is_stdin { "<stdin>".into() } else { path.to_string_lossy() }, bytes),
        Err(error) => unreadable(path, error),
    }
}

fn pieces(path: &Path) -> impl Iterator<Item = Piece> {
    let mut files: Vec<walkdir::Result<PathBuf>> = vec![Ok(path.into())];
    if path.is_dir() {
        let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        files = entries
            .filter_ok(|entry| entry.file_type().is_file() && is_input_name(entry.path()))
            .map_ok(|entry| entry.into_path())
            .collect();
    }
    let empty = files
        .is_empty()
        .then(|| unreadable(path, "this folder holds no .spv, .spvasm, .amber, .vkscript or .cfg file"));
    let read = files
        .into_iter()
        .map(|file| file.map_or_else(|error| unreadable(error.path().unwrap_or(path), &error), |file| read(&file)));
    read.chain(empty).flatten()
}

/// Runs `work` on each function, and passes the results to `consume` in input order. What
/// cannot be read, or fails in `work`, is reported and counted, and stops nothing else.
pub fn each<R: Send>(
    paths: &[PathBuf],
    overrides: Overrides,
    jobs: Option<usize>,
    work: impl Fn(Subject) -> Result<R> + Sync,
    mut consume: impl FnMut(R) -> Result<()>,
) -> Result<Tally> {
    let process = |piece: &Piece| {
        let contents = piece.read(overrides);
        (
            contents.modules,
            contents.passed_over,
            contents.subjects.into_iter().map(|subject| work(subject?)).collect_vec(),
        )
    };
    let mut tally = Tally::default();
    let mut threads = None;
    for round in &paths.iter().flat_map(|path| pieces(path)).chunks(ROUND_PIECES) {
        let results = match &round.collect_vec()[..] {
            // Starting threads would take a good part of the time for one module.
            [only] => vec![process(only)],
            round => {
                let pool = threads
                    .take()
                    .map_or_else(|| rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).build(), Ok)?;
                threads.insert(pool).install(|| round.par_iter().with_max_len(1).map(process).collect())
            }
        };
        for (modules, passed_over, results) in results {
            tally.modules += modules;
            tally.passed_over += passed_over;
            for result in results {
                match result {
                    Ok(result) => {
                        tally.subjects += 1;
                        consume(result)?;
                    }
                    Err(error) => {
                        tally.unreadable += 1;
                        terminal::complain(&error);
                    }
                }
            }
        }
    }
    Ok(tally)
}
