//! The findings that are known, as a file for review.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use spirv_bmc_model::{Setting, Source, SourceError};

use super::{Blame, Finding, Survey};

const HEADER: &str = "spirv-bmc baseline 1";

/// One entry for each cause and setting. No entry has a validator's name, a tool's folder or version, a
/// count or a witness, so it stays the same through an upgrade or a change of scope.
#[derive(Clone, Debug, Default)]
pub struct Baseline(BTreeSet<String>);

fn spaced(text: &str) -> String {
    text.split_whitespace().join(" ")
}

fn entries(Finding { cause, settings, witness, .. }: &Finding) -> impl Iterator<Item = String> {
    let typed = cause
        .tool
        .rsplit_once(" [")
        .filter(|_| cause.tool.ends_with(']'))
        .map_or(&*cause.tool, |(typed, _version)| typed);
    let folder = typed.split(' ').next().and_then(|program| program.rfind('/')).map_or(0, |slash| slash + 1);
    let tool = if witness.fleshing.is_some() { format!("{}:", &typed[folder..]) } else { String::new() };
    let blame = match &cause.blame {
        Blame::Tool => String::new(),
        Blame::Reading(reading) => format!("(reading {reading})"),
        Blame::Emitter => "(emitter)".into(),
    };
    let unlike = if cause.is_unlike_model { "(unlike spirv-val)" } else { "" };
    settings.iter().map(move |setting| {
        spaced(&format!("{setting}: {tool} {} {} {blame} {unlike}", cause.outcome.name(), cause.detail))
    })
}

impl Baseline {
    /// It has every cause, not only the distinct ones: another run may show them by other witnesses.
    pub fn of(survey: &Survey) -> Baseline {
        Baseline(survey.findings.iter().flat_map(entries).collect())
    }

    pub fn read(source: &Source) -> Result<Baseline, SourceError> {
        let place = |line: &str| {
            let start = line.as_ptr().addr() - source.text.as_ptr().addr();
            start..start + line.len()
        };
        let mut lines =
            source.text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        match lines.next() {
            Some(header) if spaced(header).eq_ignore_ascii_case(HEADER) => {}
            other => return Err(source.error(other.map_or(0..0, place), format!("expected `{HEADER}`"))),
        }
        let entry = |line: &str| match line.split_once(':').map(|(setting, cause)| (setting.parse::<Setting>(), cause))
        {
            Some((Ok(setting), cause)) => Ok(spaced(&format!("{setting}: {cause}"))),
            _ => Err(source.error(place(line), "expected a target, a mode and a colon, as in `spv1.6 shader:`")),
        };
        lines.map(entry).try_collect().map(Baseline)
    }

    fn has(&self, entry: &str) -> bool {
        self.0.iter().any(|own| own.eq_ignore_ascii_case(entry))
    }

    pub fn knows(&self, finding: &Finding) -> bool {
        entries(finding).all(|entry| self.has(&entry))
    }

    /// The entries that the survey has not seen, in the settings that it has tried.
    pub fn unseen(&self, survey: &Survey) -> Vec<&str> {
        let seen = Baseline::of(survey);
        let settings = survey.coverage.iter().map(|row| format!("{}:", row.setting)).dedup().collect_vec();
        let tried = self.0.iter().filter(|entry| settings.iter().any(|setting| entry.starts_with(setting)));
        tried.filter(|entry| !seen.has(entry)).map(String::as_str).collect()
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        [HEADER].into_iter().chain(self.0.iter().map(String::as_str)).try_for_each(|line| writeln!(f, "{line}"))
    }
}
