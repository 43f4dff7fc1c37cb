//! Where the findings of `crosscheck`, `test` and `merge` go.

use std::hash::{BuildHasher, Hash};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;
use spirv_bmc_harness::{Baseline, Survey, Witness};
use spirv_bmc_model::{Evaluator, Rulebook};
use spirv_bmc_modules::Subject;
use spirv_bmc_report::stored::{self, Found, Query, Results};
use spirv_bmc_report::text::counted;
use spirv_bmc_report::{Dossier, findings, html, records};
use spirv_bmc_search::Shard;

use crate::formats::{Format, Writer};
use crate::options::{EnvOptions, load_rules};
use crate::output::{self, OutputOptions};
use crate::{Status, inputs, terminal};

const PAGE: &str = "index.html";

/// A query with no tools. `book` holds the rules and constraints, and `given` is any further input.
pub fn query(
    command: &str,
    book: &Rulebook,
    rules: &str,
    scope: String,
    options: String,
    given: impl Hash,
) -> Result<Query> {
    let digest = format!("{:016x}", rustc_hash::FxBuildHasher.hash_one((postcard::to_stdvec(&book.terms)?, given)));
    Ok(Query {
        command: command.into(),
        release: env!("CARGO_PKG_VERSION").into(),
        rules: rules.into(),
        scope,
        options,
        digest,
        tools: Vec::new(),
    })
}

#[derive(Args)]
pub struct FindingOptions {
    /// [default: that of the output file, else text]
    #[arg(long, value_parser = Format::among(&["text", "jsonl", "html"]))]
    format: Option<Format>,
    #[command(flatten)]
    pub output: OutputOptions,
    /// Exit with 1 if a finding is not in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the findings as a baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
}

pub struct Publisher<'a> {
    options: &'a FindingOptions,
    shard: Shard,
    format: Format,
    baseline: Option<Baseline>,
    /// `None` unless `-o` names a folder.
    folder: Option<PathBuf>,
}

impl FindingOptions {
    pub fn is_only_output(&self) -> bool {
        self.format.is_none() && self.baseline.is_none() && self.write_baseline.is_none()
    }

    /// Call it before the run, which a bad baseline or output would waste.
    pub fn publisher(&self, shard: Shard) -> Result<Publisher<'_>> {
        ensure!(
            self.write_baseline.is_none() || shard == Shard::WHOLE,
            "a shard sees only some of the findings: give --write-baseline to `merge`"
        );
        let baseline =
            self.baseline.as_deref().map(|path| anyhow::Ok(Baseline::read(&inputs::text(path)?)?)).transpose()?;
        let folder = self.output.folder();
        let format = self.format.or(self.output.named_format()).unwrap_or(Format::Text);
        ensure!(
            matches!(format, Format::Text | Format::Jsonl | Format::Html),
            "findings go to a folder, or to a .txt, .jsonl or .html file"
        );
        ensure!(
            self.write_baseline.is_none() || self.write_baseline != self.output.output,
            "-o and --write-baseline name one file"
        );
        let own = folder.iter().flat_map(|folder| [folder.join(PAGE), folder.join(output::RESULTS)]);
        own.chain(self.write_baseline.clone())
            .try_for_each(|path| output::draft(&path, self.output.force).map(drop))?;
        if folder.is_none() {
            self.output.sink(format)?;
        }
        Ok(Publisher { options: self, shard, format, baseline, folder })
    }
}

impl Publisher<'_> {
    pub fn publish(&self, query: Query, survey: Survey) -> Result<Status> {
        let force = self.options.output.force;
        let shard = self.shard;
        let is_new = |finding| self.baseline.as_ref().is_some_and(|baseline| !baseline.knows(finding));
        let mut distinct = survey.distinct();
        // What is new, or goes into a baseline, is shown even where it looks like another finding.
        let is_to_review = |finding| self.options.write_baseline.is_some() || is_new(finding);
        distinct.extend(
            survey.findings.iter().filter(|finding| is_to_review(finding) && !distinct.contains(finding)).collect_vec(),
        );
        let is_unusable = survey.lacks_input || survey.is_vacuous() && shard == Shard::WHOLE && !survey.stopped;
        let is_complete = !survey.stopped && !is_unusable;
        let results = || stored::write(&Results { query: query.clone(), shard, found: Found::Survey(survey.clone()) });
        // A stopped shard leaves nothing, so that it can simply be run again.
        let folder = self.folder.as_ref().filter(|_| !survey.stopped || shard == Shard::WHOLE);
        let mut dossiers = Vec::new();
        if folder.is_some() || self.format == Format::Html {
            let mut book = Rulebook::default();
            let writer = Writer::new(Format::Svg, EnvOptions::default());
            // Where shards are merged the rule file may be missing, and then no block is marked.
            let rules = load_rules(&mut book, &query.rules).map(|set| set.rules).unwrap_or_default();
            let draw = |Witness { cfg, setting, .. }: &Witness| {
                let violations = Evaluator::new(&book, cfg, setting.env()).violations(&rules);
                String::from_utf8(writer.write(&Subject::bare(cfg.clone(), setting.env()), &violations).ok()?).ok()
            };
            dossiers = (1..)
                .zip(&distinct)
                .map(|(number, finding)| Dossier::new(number, finding, is_new(finding), &query, draw))
                .try_collect()?;
        }
        let page = || html::page(&survey, &query, shard, &dossiers);

        // Files first: a reader of standard output may leave early.
        if let Some(folder) = folder {
            let own = dossiers.iter().flat_map(|dossier| {
                dossier.files().into_iter().map(|(name, bytes)| (PathBuf::from(&dossier.name).join(name), bytes))
            });
            output::write_folder(
                folder,
                own.chain([(PAGE.into(), page().into()), (output::RESULTS.into(), results().into())]).collect(),
                force,
            )?;
        }
        let baseline_path = self.options.write_baseline.as_ref();
        if let Some(path) = baseline_path.filter(|_| is_complete) {
            output::write_file(path, Baseline::of(&survey).to_string().as_bytes(), force)?;
        }
        terminal::say(findings::coverage(&survey.coverage, &query.command));
        let shown = match self.format {
            Format::Html => page(),
            Format::Jsonl => distinct
                .iter()
                .map(|finding| records::finding(finding, &query, self.baseline.as_ref().map(|_| is_new(finding))))
                .join(""),
            _ => distinct.iter().map(|finding| findings::text(finding, is_new(finding))).join(""),
        };
        match &self.options.output.output {
            // Lines in a file could not show that the run was cut short.
            Some(path) if self.folder.is_none() && (!survey.stopped || self.format == Format::Html) => {
                output::write_file(path, shown.as_bytes(), force)?;
                if shard != Shard::WHOLE {
                    output::write_file(&output::results_path(path), results().as_bytes(), force)?;
                }
            }
            _ => output::print(&shown)?,
        }
        terminal::say(findings::summary(&survey, distinct.len(), &query, shard));

        if is_unusable && !survey.lacks_input {
            terminal::complain(&anyhow::anyhow!("nothing was judged"));
        }
        if let Some(path) = baseline_path.filter(|_| !is_complete) {
            terminal::say(format!("the run is incomplete, so the baseline {} was not written", path.display()));
        }
        let new = distinct.iter().filter(|finding| is_new(finding)).count();
        if let Some(baseline) = &self.baseline {
            for entry in baseline.unseen(&survey).into_iter().filter(|_| is_complete && shard == Shard::WHOLE) {
                terminal::say(format!("fixed, or outside this run's scope: {entry}"));
            }
            terminal::say(format!("{} not in the baseline", counted(new, "finding")));
        }
        Ok(if survey.stopped {
            Status::Stopped
        } else if is_unusable {
            Status::Unusable
        } else if new > 0 {
            Status::Failed
        } else {
            Status::Done
        })
    }
}
