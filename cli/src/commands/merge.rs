use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use itertools::Itertools;
use spirv_bmc_harness::Survey;
use spirv_bmc_report::stored::{self, Found, Query, Results};
use spirv_bmc_report::text::counted;
use spirv_bmc_search::Shard;

use crate::findings::FindingOptions;
use crate::formats::Format;
use crate::output;
use crate::{Status, inputs, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// What `-o` named in each shard of one `generate`, `crosscheck` or `test`
    #[arg(required = true, value_name = "PART")]
    parts: Vec<PathBuf>,
    #[command(flatten)]
    findings: FindingOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut parts: Vec<_> =
        arguments.parts.iter().map(|path| read(path).map(|results| (&**path, results))).try_collect()?;
    parts.sort_by_key(|(_, results)| results.shard);
    refuse_unless_whole(&parts)?;
    let output = arguments.findings.output.output.as_ref().and_then(|output| output.canonicalize().ok());
    let is_overwritten = |part: &PathBuf| {
        part.canonicalize().is_ok_and(|part| output.as_ref().is_some_and(|output| output.starts_with(part)))
    };
    ensure!(!arguments.parts.iter().any(is_overwritten), "the output is one of the parts");
    let query = parts[0].1.query.clone();
    if let Found::Cfgs { format, .. } = &parts[0].1.found {
        ensure!(arguments.findings.is_only_output(), "CFGs keep their format, and have no baseline");
        return join_cfgs(&arguments, &parts, Format::from_str(format, true).map_err(|why| anyhow!(why))?);
    }
    let publisher = arguments.findings.publisher(Shard::WHOLE)?;
    let mut whole = Survey::default();
    for (_, results) in parts {
        if let Found::Survey(survey) = results.found {
            whole.absorb(survey);
        }
    }
    publisher.publish(query, whole)
}

fn read(part: &Path) -> Result<Results> {
    let path = output::results_path(part);
    ensure!(path.exists(), "{} is no finished part: there is no {}", part.display(), path.display());
    stored::read(&inputs::text(&path)?.text).with_context(|| format!("{} is cut off or damaged", path.display()))
}

/// The parts are in the order of their shards.
fn refuse_unless_whole(parts: &[(&Path, Results)]) -> Result<()> {
    let (first_path, first) = &parts[0];
    let aspects = |Results {
                       query: Query { command, release, rules, scope, options, digest, tools },
                       shard,
                       found,
                   }: &Results| {
        let format = if let Found::Cfgs { format, .. } = found { format.clone() } else { String::new() };
        let tools = tools.iter().map(|(name, _)| name).join(", ");
        [
            ("command", command),
            ("release", release),
            ("rule set", rules),
            ("scope", scope),
            ("options", options),
            ("tools", &tools),
            ("format", &format),
            ("number of shards", &shard.count.to_string()),
            ("rules or inputs, by digest", digest),
        ]
        .map(|(aspect, value)| (aspect, value.clone()))
    };
    for (path, results) in parts {
        if let Some(((aspect, own), (_, other))) =
            aspects(results).into_iter().zip(aspects(first)).find(|(own, other)| own != other)
        {
            bail!("{} and {} differ in their {aspect}: `{other}` and `{own}`", first_path.display(), path.display());
        }
        ensure!(
            !matches!(&results.found, Found::Survey(survey) if survey.stopped),
            "{} was stopped before its end",
            path.display()
        );
    }
    if let Some(((a, results), (b, _))) = parts.iter().tuple_windows().find(|(a, b)| a.1.shard == b.1.shard) {
        bail!("shard {} is there twice: {} and {}", results.shard, a.display(), b.display());
    }
    let is_missing = |number: &u32| parts.binary_search_by_key(number, |(_, results)| results.shard.number).is_err();
    let missing =
        (1..=first.shard.count).filter(is_missing).take(20).map(|number| Shard { number, ..first.shard }).join(", ");
    ensure!(
        missing.is_empty(),
        "{} missing, first {missing}",
        counted(first.shard.count as usize - parts.len(), "shard")
    );
    Ok(())
}

fn join_cfgs(arguments: &Arguments, parts: &[(&Path, Results)], format: Format) -> Result<Status> {
    ensure!(
        arguments.findings.output.format(None, format, format) == format,
        "the parts are in the format {}, and so is the output",
        format.name()
    );
    for (part, results) in parts {
        let mut count = 0;
        let mut digest = 0;
        each_result(part, results, format, |result| {
            (count, digest) = (count + 1, output::digest(digest, result));
            Ok(())
        })?;
        ensure!(
            results.found == Found::Cfgs { format: format.name(), count, digest },
            "{} is cut off or changed",
            part.display()
        );
    }
    let mut sink = arguments.findings.output.sink(format)?;
    parts.iter().try_for_each(|(part, results)| each_result(part, results, format, |result| sink.put(result)))?;
    let written = sink.written;
    let query = &parts[0].1.query;
    sink.finish()?;
    terminal::say(format!(
        "{} from {}: {} under {}, within {}",
        counted(written, "CFG"),
        counted(parts.len(), "shard"),
        query.options,
        query.rules,
        query.scope
    ));
    Ok(Status::Done)
}

fn each_result(
    part: &Path,
    results: &Results,
    format: Format,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let Found::Cfgs { count, .. } = results.found else { bail!("{} holds no CFGs", part.display()) };
    for file in output::files_of(part, format, count) {
        let cannot_read = || format!("{} is cut off or changed: cannot read {}", part.display(), file.display());
        if format.is_stream() {
            for line in BufReader::new(std::fs::File::open(&file).with_context(cannot_read)?).lines() {
                take((line.with_context(cannot_read)? + "\n").as_bytes())?;
            }
        } else {
            take(&std::fs::read(&file).with_context(cannot_read)?)?;
        }
    }
    Ok(())
}
