//! Joins the results of shards.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use itertools::Itertools;
use spirv_bmc_harness::{CfgFiles, Results, ShardResults};
use spirv_bmc_report::words::{self, counted};

use crate::findings::FindingOptions;
use crate::format::Format;
use crate::status::Status;
use crate::{inputs, output, terminal};

#[derive(clap::Args)]
pub struct MergeArguments {
    /// What `-o` named in each shard of one `generate`, `crosscheck` or `test`
    #[arg(required = true, value_name = "PART")]
    parts: Vec<PathBuf>,
    #[command(flatten)]
    findings: FindingOptions,
}

pub fn run(arguments: MergeArguments) -> Result<Status> {
    let parts = arguments.parts.iter().map(|path| read(path).map(|results| (path.clone(), results)));
    let shards = ShardResults::new(parts.try_collect()?)?;
    let output = arguments.findings.output.output.as_ref().and_then(|output| output.canonicalize().ok());
    let is_overwritten = |part: &PathBuf| {
        part.canonicalize().is_ok_and(|part| output.as_ref().is_some_and(|output| output.starts_with(part)))
    };
    ensure!(!arguments.parts.iter().any(is_overwritten), "the output is one of the parts");
    if shards.cfg_files().is_empty() {
        arguments.findings.publisher(None)?.publish(shards.query(), &shards.survey())
    } else {
        join_cfgs(&arguments.findings, &shards)
    }
}

fn read(part: &Path) -> Result<Results> {
    let path = output::results_path(part);
    ensure!(path.exists(), "{} is no finished part: there is no {}", part.display(), path.display());
    Results::from_json(&inputs::text(&path)?.text).with_context(|| format!("{} is cut off or damaged", path.display()))
}

fn join_cfgs(options: &FindingOptions, shards: &ShardResults) -> Result<Status> {
    let parts = shards.cfg_files();
    let format = Format::from_str(&parts[0].1.format, true).map_err(|why| anyhow!(why))?;
    ensure!(options.is_only_output(), "CFGs keep their format, and have no baseline");
    ensure!(
        options.output.format(None, format, format) == format,
        "the parts are in the format {}, and so is the output",
        format.name()
    );
    for &(part, stored) in &parts {
        let mut found = stored.emptied();
        each_result(part, stored, format, |result| {
            found.add(result);
            Ok(())
        })?;
        ensure!(found == *stored, "{} is cut off or changed", part.display());
    }
    let mut sink = options.output.sink(format)?;
    parts.iter().try_for_each(|(part, stored)| each_result(part, stored, format, |result| sink.put(result)))?;
    let written = sink.written.count;
    sink.finish()?;
    let query = shards.query();
    terminal::say(format!(
        "{} from {}: {} under {}, within {}",
        counted(written, "CFG"),
        counted(parts.len(), "shard"),
        words::options(query),
        query.rule_set,
        words::scope(query)
    ));
    Ok(Status::Done)
}

fn each_result(
    part: &Path,
    stored: &CfgFiles,
    format: Format,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    for file in output::files_of(part, format, stored.count) {
        let cannot_read = || format!("{} is cut off or changed: cannot read {}", part.display(), file.display());
        if format.is_stream() {
            for line in BufReader::new(std::fs::File::open(&file).with_context(cannot_read)?).lines() {
                take((line.with_context(cannot_read)? + "\n").as_bytes())?;
            }
        } else {
            take(&inputs::bytes(&file).with_context(cannot_read)?)?;
        }
    }
    Ok(())
}
