//! The findings that are known, and how often each occurred.

use std::collections::BTreeMap;

use itertools::Itertools;
use spirv_bmc_model::{Digest, Setting};

use crate::stored::Query;
use crate::survey::{Blame, CaseGroup, Cause, Finding, Survey};
use crate::tuning::{CHANCE_CASES, CHANCE_FACTOR};
use crate::{Outcome, ToolId};

/// A group of cases as a baseline names it, within one setting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GroupName {
    /// In lower case.
    pub class: String,
    pub blocks: Option<usize>,
}

impl GroupName {
    fn of(group: &CaseGroup) -> GroupName {
        GroupName { class: group.class.name().to_lowercase(), blocks: group.blocks }
    }
}

/// One cause in one setting. It has no validator's name and no tool's folder or version, so it lasts through an upgrade.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct KnownCause {
    pub setting: Setting,
    /// With single spaces. Letter case does not count.
    pub description: String,
    pub counts: BTreeMap<GroupName, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tried {
    pub count: usize,
    pub in_full: bool,
}

/// A baseline of version 1 has causes alone, so none of them can be seen to get worse.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    pub(super) causes: Vec<KnownCause>,
    pub(super) tried: BTreeMap<(Setting, GroupName), Tried>,
    /// Runs with the same digest try the same cases.
    pub(super) cases: Option<Digest>,
}

/// How a finding stands to a baseline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Novelty {
    Known,
    New,
    Worse(Increase),
}

/// The group in which a known cause has grown most. Each pair is its cases, and how many were tried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Increase {
    pub group: CaseGroup,
    pub before: (usize, usize),
    pub now: (usize, usize),
}

fn description(cause: &Cause) -> String {
    let tool = match &cause.tool {
        ToolId::Validator { .. } => String::new(),
        ToolId::Tool { command, .. } => {
            let program = command.split(' ').next().unwrap_or_default();
            let folder_length = program.rfind(std::path::is_separator).map_or(0, |separator| separator + 1);
            format!("{}:", &command[folder_length..])
        }
    };
    let blame = match &cause.blame {
        Blame::Tool => String::new(),
        Blame::Reading(reading) => format!("(reading {reading})"),
        Blame::Emitter => "(emitter)".into(),
    };
    let unlike = if cause.is_unlike_model { "(unlike spirv-val)" } else { "" };
    [&tool, cause.outcome.name(), &cause.detail, &blame, unlike].into_iter().flat_map(str::split_whitespace).join(" ")
}

/// How many cases of the group a baseline counts for this cause. It does not tell apart the causes of one
/// tool that have the same description.
fn count_in(survey: &Survey, cause: &Cause, group: &CaseGroup) -> usize {
    let wanted = description(cause);
    let alike = survey
        .findings
        .iter()
        .filter(|other| other.cause.tool == cause.tool && description(&other.cause).eq_ignore_ascii_case(&wanted));
    alike.flat_map(|other| &other.occurrences).filter(|own| own.group == *group).map(|own| own.count).sum()
}

impl Baseline {
    /// It has every cause, not only the distinct ones, since another run may show them by other witnesses.
    /// Where several validators share a cause, it has the highest count.
    pub fn of(survey: &Survey, query: &Query) -> Baseline {
        let mut causes = BTreeMap::<_, BTreeMap<GroupName, usize>>::new();
        for Finding { cause, settings, occurrences, .. } in &survey.findings {
            for &setting in settings {
                let counts = causes.entry((setting, description(cause))).or_default();
                for group in occurrences.iter().map(|own| &own.group).filter(|group| group.setting == setting) {
                    let count = counts.entry(GroupName::of(group)).or_default();
                    *count = count_in(survey, cause, group).max(*count);
                }
            }
        }
        let causes =
            causes.into_iter().map(|((setting, description), counts)| KnownCause { setting, description, counts });
        // Results of format 1 do not say in which groups their cases were.
        let has_counts = survey.findings.iter().all(|finding| !finding.occurrences.is_empty());
        let rows = survey.coverage.iter().filter(|row| has_counts && row.tried > 0);
        let tried = rows.map(|row| {
            ((row.group.setting, GroupName::of(&row.group)), Tried { count: row.tried, in_full: row.in_full })
        });
        Baseline { causes: causes.collect(), tried: tried.collect(), cases: has_counts.then(|| query.cases_digest()) }
    }

    /// Whether it can tell that a cause has got worse.
    pub fn has_counts(&self) -> bool {
        !self.tried.is_empty()
    }

    fn find(&self, setting: Setting, description: &str) -> Option<&KnownCause> {
        self.causes.iter().find(|known| known.setting == setting && known.description.eq_ignore_ascii_case(description))
    }

    /// `finding` is one of the survey's.
    pub fn novelty(&self, finding: &Finding, survey: &Survey, query: &Query) -> Novelty {
        let description = description(&finding.cause);
        if !finding.settings.iter().all(|&setting| self.find(setting, &description).is_some()) {
            return Novelty::New;
        }
        let has_same_cases = self.cases == Some(query.cases_digest());
        let increases = finding.occurrences.iter().filter_map(|own| {
            let name = GroupName::of(&own.group);
            let before = self.find(own.group.setting, &description)?.counts.get(&name).copied().unwrap_or(0);
            let tried_before = *self.tried.get(&(own.group.setting, name))?;
            let row = survey.coverage.iter().find(|row| row.group == own.group)?;
            let now = count_in(survey, &finding.cause, &own.group);
            let is_same_whole =
                own.group.blocks.is_some() && row.in_full && tried_before == Tried { count: row.tried, in_full: true };
            // Whether a slow module counts as a hang depends on the machine.
            let is_exact = (has_same_cases || is_same_whole) && finding.cause.outcome != Outcome::Timeout;
            let by_chance = (CHANCE_FACTOR * before + CHANCE_CASES).saturating_mul(row.tried)
                / tried_before.count.max(1)
                + CHANCE_CASES;
            let is_worse = now > if is_exact { before } else { by_chance };
            is_worse.then(|| Increase {
                group: own.group.clone(),
                before: (before, tried_before.count),
                now: (now, row.tried),
            })
        });
        increases
            .max_by_key(|increase| increase.now.0.saturating_sub(increase.before.0))
            .map_or(Novelty::Known, Novelty::Worse)
    }

    /// The known causes that the survey has not seen, in the settings that it has tried, each as its line.
    pub fn unseen(&self, survey: &Survey, query: &Query) -> Vec<String> {
        let seen = Baseline::of(survey, query);
        let was_tried = |setting| survey.coverage.iter().any(|row| row.group.setting == setting);
        let unseen = self
            .causes
            .iter()
            .filter(|known| was_tried(known.setting) && seen.find(known.setting, &known.description).is_none());
        unseen.map(|known| format!("{}: {}", known.setting, known.description)).collect()
    }
}
