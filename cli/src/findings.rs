//! Where the findings of `crosscheck`, `test` and `merge` go.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use itertools::Itertools;
use spirv_bmc_harness::{Baseline, Conclusion, Query, Results, Review, ReviewedFinding, Survey, Yield};
use spirv_bmc_model::{Evaluator, Helpers, Rulebook};
use spirv_bmc_modules::{Overrides, Subject};
use spirv_bmc_report::survey::{self, Dossier};
use spirv_bmc_report::{Drawing, records};
use spirv_bmc_search::Shard;

use crate::format::Format;
use crate::options::load_rules;
use crate::output::{self, OutputOptions};
use crate::status::Status;
use crate::writer::Writer;
use crate::{inputs, terminal};

const PAGE: &str = "index.html";

#[derive(Args)]
pub struct FindingOptions {
    /// [default: that of the output file, else text]
    #[arg(long, value_parser = Format::among(Format::OF_FINDINGS))]
    format: Option<Format>,
    #[command(flatten)]
    pub output: OutputOptions,
    /// Exit with 1 if a finding is not in this file, or has more cases than it allows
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
    /// `None` unless there is a folder, or an output that `merge` may be given.
    results_path: Option<PathBuf>,
}

impl FindingOptions {
    pub fn is_only_output(&self) -> bool {
        self.format.is_none() && self.baseline.is_none() && self.write_baseline.is_none()
    }

    /// Call it before the run, which a bad baseline or output would waste.
    pub fn publisher(&self, given_shard: Option<Shard>) -> Result<Publisher<'_>> {
        let shard = given_shard.unwrap_or(Shard::WHOLE);
        ensure!(
            self.write_baseline.is_none() || shard == Shard::WHOLE,
            "a shard sees only some of the findings: give --write-baseline to `merge`"
        );
        let baseline = match &self.baseline {
            Some(path) => Some(Baseline::read(&inputs::text(path)?)?),
            None => None,
        };
        let format = self.format.or(self.output.named_format()).unwrap_or(Format::Text);
        ensure!(Format::OF_FINDINGS.contains(&format), "findings go to a folder, or to a .txt, .jsonl or .html file");
        let folder = self.output.folder();
        let results_path = self.output.results_path().filter(|_| folder.is_some() || given_shard.is_some());
        let page = folder.as_ref().map(|folder| folder.join(PAGE));
        for path in [&page, &results_path, &self.write_baseline].into_iter().flatten() {
            output::refuse_unless_writable(path, self.output.force)?;
        }
        if folder.is_none() {
            self.output.sink(format)?;
        }
        if let Some(baseline) = &self.write_baseline {
            let mut outputs = [&self.output.output, &page, &results_path].into_iter().flatten();
            ensure!(
                !outputs.any(|output| output::is_same_file(output, baseline)),
                "-o and --write-baseline name one file"
            );
        }
        Ok(Publisher { options: self, shard, format, baseline, folder, results_path })
    }
}

impl Publisher<'_> {
    pub fn publish(&self, query: &Query, survey: &Survey) -> Result<Status> {
        let mut review = Review::new(survey, query, self.shard, self.baseline.as_ref())?;
        if self.options.write_baseline.is_some() {
            review.show_all(self.baseline.as_ref())?;
        }
        // Files come first, because a reader of standard output may leave early.
        if review.conclusion != Conclusion::NothingJudged {
            self.write_baseline(&review)?;
            self.write_findings(&review)?;
        }
        self.sum_up(&review);
        Ok(match review.conclusion {
            Conclusion::Passed => Status::Done,
            Conclusion::Regressed => Status::Failed,
            Conclusion::Incomplete | Conclusion::NothingJudged => Status::Unusable,
            Conclusion::Stopped => Status::Stopped,
        })
    }

    fn write_baseline(&self, review: &Review) -> Result<()> {
        let Some(path) = self.options.write_baseline.as_ref().filter(|_| review.conclusion.is_complete()) else {
            return Ok(());
        };
        output::write_file(
            path,
            Baseline::of(review.survey, review.query).to_string().as_bytes(),
            self.options.output.force,
        )
    }

    fn write_findings(&self, review: &Review) -> Result<()> {
        let force = self.options.output.force;
        let is_stopped = review.conclusion == Conclusion::Stopped;
        let results = || {
            Results { query: review.query.clone(), shard: self.shard, found: Yield::Survey(review.survey.clone()) }
                .to_json()
        };
        // A stopped shard leaves nothing, so that it can simply be run again.
        let may_write = !is_stopped || self.shard == Shard::WHOLE;
        let folder = self.folder.as_ref().filter(|_| may_write);
        let dossiers = if folder.is_some() || self.format == Format::Html { dossiers(review) } else { Vec::new() };
        if let Some(folder) = folder {
            let mut files = Vec::new();
            for dossier in &dossiers {
                files.extend(
                    dossier.files().into_iter().map(|(name, bytes)| (Path::new(&dossier.name).join(name), bytes)),
                );
            }
            files.push((PAGE.into(), survey::page(review, &dossiers).into()));
            files.push((output::RESULTS.into(), results().into()));
            let is_result = |path: &Path| path.ends_with(Dossier::WITNESS_FILE);
            output::write_folder(
                folder,
                &output::FolderContents { files, is_result, is_of_stopped_run: is_stopped },
                force,
            )?;
        }
        let shown = match self.format {
            Format::Html => survey::page(review, &dossiers),
            Format::Jsonl => review.shown.iter().map(|reviewed| records::finding(reviewed, review.query)).join(""),
            _ => review.shown.iter().map(survey::finding).join(""),
        };
        // Lines in a file could not show that the run was cut short.
        let suits_file = self.folder.is_none() && may_write && (!is_stopped || self.format == Format::Html);
        let Some(file) = self.options.output.output.as_ref().filter(|_| suits_file) else {
            return output::print(&shown);
        };
        if !review.conclusion.is_complete() && file.exists() {
            terminal::say(format!("the run is incomplete, so {} is left as it is", file.display()));
            return output::print(&shown);
        }
        output::write_file(file, shown.as_bytes(), force)?;
        if let Some(path) = &self.results_path {
            output::write_file(path, results().as_bytes(), force)?;
        }
        Ok(())
    }

    fn sum_up(&self, review: &Review) {
        review.survey.flaky.iter().for_each(|finding| terminal::say(survey::flaky(finding) + "\n"));
        terminal::say(survey::coverage(review));
        terminal::say(survey::summary(review));
        if review.conclusion == Conclusion::NothingJudged {
            terminal::complain(&anyhow!("nothing was judged"));
        }
        if let Some(path) = self.options.write_baseline.as_ref().filter(|_| !review.conclusion.is_complete()) {
            terminal::say(format!("the run is incomplete, so the baseline {} was not written", path.display()));
        }
        if let Some(baseline) = &self.baseline {
            survey::gate(review).into_iter().for_each(terminal::say);
            if !baseline.has_counts() {
                terminal::say(
                    "note: this baseline has no counts, so no cause can be seen to get worse; write it again",
                );
            }
        }
    }
}

fn dossiers<'a>(review: &'a Review) -> Vec<Dossier<'a>> {
    let mut book = Rulebook::default();
    let writer = Writer::new(Format::Svg, Overrides::default());
    // Where shards are merged the rule file may be missing, and then no block is marked.
    let rules =
        load_rules(&mut book, &review.query.rule_set, &[], Helpers::Refused).map(|set| set.rules).unwrap_or_default();
    let draw = |ReviewedFinding { finding, specimen, .. }: &ReviewedFinding| {
        let subject = Subject::bare(specimen.cfg.clone(), finding.witness.setting.env());
        let violations = Evaluator::new(&book, &subject.cfg, subject.env).violations(&rules);
        let drawing = writer.drawing(&subject, &violations).ok().filter(|_| subject.cfg.lone_annex().is_none())?;
        finding.witness.paths.iter().fold(drawing, Drawing::with_paths).svg().ok()
    };
    (1..)
        .zip(&review.shown)
        .map(|(number, reviewed)| Dossier::new(number, reviewed, review.query, draw(reviewed)))
        .collect()
}
