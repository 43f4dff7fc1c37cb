//! The user's files and folders, read in parallel and reported in order.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use spirv_bmc_harness::InputCount;
use spirv_bmc_model::{FormRule, Source};
use spirv_bmc_modules::{Contents, InputError, Overrides, Piece, Subject, is_input_name};
use spirv_bmc_report::words::{self, location};
use spirv_bmc_search::parallel::{Order, Outlet, Workers};
use spirv_bmc_search::{Interrupted, Stop};
use walkdir::WalkDir;

use crate::options::{ExcludeOption, Inputs};
use crate::status::Status;
use crate::terminal;

/// An empty file that is in a folder of results until they are those of one whole run.
pub const UNFINISHED: &str = "spirv-bmc.unfinished";
const MAX_FILE_BYTES: u64 = 1 << 30;
/// How many tasks each thread may be ahead of the one that is reported, so that one large file stalls no thread.
const TASKS_AHEAD: usize = 32;
/// Small files are handed to a thread together, up to this many, since the handing over costs as much as one of them.
const PIECES_PER_TASK: usize = 16;
/// A task is also full once it has this many bytes.
const BYTES_PER_TASK: usize = 16 << 10;

/// `Unusable` if some input could not be read, or there was nothing in it to judge.
pub fn status(read: &InputCount) -> Status {
    if read.subjects == 0 && read.unreadable == 0 {
        terminal::complain(&anyhow!("nothing was judged: the input has no SPIR-V function with a body"));
    }
    if read.unreadable > 0 || read.subjects == 0 { Status::Unusable } else { Status::Done }
}

/// What was read and what was not.
pub fn describe(read: &InputCount) -> String {
    words::inputs(read) + &words::omissions(read)
}

/// For commands that take a function's CFG to stand for it. With a misplaced merge it does not.
pub fn refuse_if_misread(subject: &Subject) -> Result<()> {
    ensure!(
        !subject.breaks(FormRule::MergePlacement),
        "{}: a merge instruction is misplaced, which a CFG cannot show; `check` says where",
        location(subject)
    );
    Ok(())
}

/// The same, for commands that must also evaluate the rules on every function that they take.
pub fn refuse_unless_evaluable(subject: &Subject) -> Result<()> {
    ensure!(!subject.breaks(FormRule::NestingDepth), "{}: control flow nests more than 1,023 deep", location(subject));
    refuse_if_misread(subject)
}

/// A text file that is no input to judge, such as a rule file.
pub fn text(path: &Path) -> Result<Source> {
    let bytes = bytes(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Source::decode(&path.to_string_lossy(), &bytes))
}

pub fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    within_limit(std::fs::File::open(path)?, path.metadata()?.len())
}

fn within_limit(input: impl Read, expected_bytes: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other("a file can have 1 GiB at most");
    if expected_bytes > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected_bytes as usize + 1);
    if input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

fn unreadable(path: &Path, why: impl ToString) -> Vec<Piece> {
    vec![Piece::Unreadable(InputError::File { file: path.display().to_string(), message: why.to_string() })]
}

/// What a file is called in messages, and its bytes. `-` stands for standard input.
pub fn file(path: &Path) -> io::Result<(String, Vec<u8>)> {
    if path == Path::new("-") {
        return Ok(("<stdin>".into(), within_limit(io::stdin(), 0)?));
    }
    Ok((path.to_string_lossy().into(), bytes(path)?))
}

fn pieces_of_file(path: &Path) -> Vec<Piece> {
    file(path).map_or_else(|error| unreadable(path, error), |(name, bytes)| Piece::split(&name, bytes))
}

fn pieces<'a>(path: &'a Path, exclusions: &ExcludeOption) -> impl Iterator<Item = Piece> + use<'a> {
    let is_mark = |file: &Path| file.file_name().is_some_and(|name| name == UNFINISHED);
    let mut files: Vec<Result<PathBuf, walkdir::Error>> = vec![Ok(path.into())];
    if path.is_dir() {
        let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| entry.depth() == 0 || !exclusions.excludes(path, entry.path()));
        let wanted = entries
            .filter_ok(|entry| entry.file_type().is_file() && (is_input_name(entry.path()) || is_mark(entry.path())));
        files = wanted.map_ok(|entry| entry.into_path()).collect();
    }
    let empty = files
        .is_empty()
        .then(|| unreadable(path, "this folder holds no .spv, .spvasm, .amber, .vkscript or .cfg file"));
    let read = files.into_iter().map(move |file| match file {
        Ok(file) if is_mark(&file) => {
            unreadable(&file, "this folder holds part of a run, or a mix of two; if that is meant, remove this mark")
        }
        Ok(file) => pieces_of_file(&file),
        Err(error) => unreadable(error.path().unwrap_or(path), &error),
    });
    read.chain(empty).flatten()
}

/// The pieces in lots that are worth handing to a thread.
fn tasks(pieces: impl Iterator<Item = Piece>) -> impl Iterator<Item = Vec<Piece>> {
    pieces.batching(|pieces| {
        let mut bytes = 0;
        let is_short = |piece: &Piece| {
            bytes += piece.byte_count();
            bytes < BYTES_PER_TASK
        };
        Some(pieces.take(PIECES_PER_TASK).take_while_inclusive(is_short).collect_vec()).filter(|task| !task.is_empty())
    })
}

/// What has become of the functions in some pieces.
struct Worked<Output> {
    modules: usize,
    passed_over: usize,
    results: Vec<Result<Output>>,
}

/// Runs `work` on each function, and passes the results to `consume` in input order. What
/// cannot be read, or fails in `work`, is reported and counted, and stops nothing else.
pub fn each<Output: Send>(
    Inputs { paths, exclusions }: Inputs,
    overrides: Overrides,
    jobs: Option<usize>,
    work: impl Fn(Subject) -> Result<Output> + Sync,
    consume: impl FnMut(Output) -> Result<()>,
) -> Result<InputCount> {
    each_in(paths.iter().flat_map(|path| pieces(path, exclusions)), overrides, jobs, work, consume)
}

/// The same for the functions in these pieces.
pub fn each_in<Output: Send>(
    pieces: impl Iterator<Item = Piece> + Send,
    overrides: Overrides,
    jobs: Option<usize>,
    work: impl Fn(Subject) -> Result<Output> + Sync,
    mut consume: impl FnMut(Output) -> Result<()>,
) -> Result<InputCount> {
    let work_on = |pieces: Vec<Piece>| {
        let mut worked = Worked { modules: 0, passed_over: 0, results: Vec::new() };
        for piece in pieces {
            let Contents { subjects, modules, passed_over } = piece.read(overrides, &bytes);
            worked.modules += modules;
            worked.passed_over += passed_over;
            worked.results.extend(subjects.into_iter().map(|subject| work(subject?)));
        }
        worked
    };
    let mut read = InputCount { vocabulary: overrides.vocabulary, ..InputCount::default() };
    let mut report = |worked: Worked<Output>| {
        read.modules += worked.modules;
        read.passed_over += worked.passed_over;
        for result in worked.results {
            match result {
                Ok(output) => {
                    read.subjects += 1;
                    consume(output)?;
                }
                Err(error) => {
                    read.unreadable += 1;
                    terminal::complain(&error);
                }
            }
        }
        anyhow::Ok(())
    };
    let mut tasks = tasks(pieces).peekable();
    let Some(first) = tasks.next() else { return Ok(read) };
    if tasks.peek().is_none() {
        // Starting threads would take a good part of the time for one module.
        report(work_on(first))?;
    } else {
        in_parallel([first].into_iter().chain(tasks), jobs, work_on, report)?;
    }
    Ok(read)
}

fn in_parallel<Task: Send, Output: Send>(
    mut tasks: impl Iterator<Item = Task> + Send,
    jobs: Option<usize>,
    work: impl Fn(Task) -> Output + Sync,
    mut report: impl FnMut(Output) -> Result<()>,
) -> Result<()> {
    let threads = jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let workers = Workers { threads, order: Order::OfTasks { ahead: TASKS_AHEAD }, stop: Stop::default() };
    let mut reported = Ok(());
    let _ = workers.run::<_, _, Interrupted, _>(
        |_, submit| tasks.try_for_each(submit),
        |_| |task, outlet: &Outlet<_>| outlet.send(work(task)),
        |output| {
            reported = report(output);
            if reported.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    )?;
    reported
}
