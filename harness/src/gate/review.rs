//! Which findings to show, and how the run ends.

use spirv_bmc_modules::{EmitError, Specimen};
use spirv_bmc_search::Shard;

use super::baseline::{Baseline, Novelty};
use crate::stored::Query;
use crate::survey::{Finding, Survey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// The run is complete, and no finding is new or worse than in the baseline, if there is one.
    Passed,
    Regressed,
    /// Some input or tool could not be used.
    Incomplete,
    NothingJudged,
    Stopped,
}

impl Conclusion {
    /// Whether the run has tried all that it was asked to, so that a baseline can be made of it.
    pub fn is_complete(self) -> bool {
        matches!(self, Conclusion::Passed | Conclusion::Regressed)
    }
}

pub struct ReviewedFinding<'a> {
    pub finding: &'a Finding,
    /// `None` if there is no baseline.
    pub novelty: Option<Novelty>,
    /// The module of its witness.
    pub specimen: Specimen,
}

pub struct Review<'a> {
    pub survey: &'a Survey,
    pub query: &'a Query,
    pub shard: Shard,
    /// The distinct findings, then any others that are new or worse.
    pub shown: Vec<ReviewedFinding<'a>>,
    /// The findings that only show one of those again.
    repeats: Vec<&'a Finding>,
    /// The lines of the baseline that a complete, unsharded run has not seen.
    pub unseen: Vec<String>,
    pub conclusion: Conclusion,
}

impl<'a> Review<'a> {
    pub fn new(
        survey: &'a Survey,
        query: &'a Query,
        shard: Shard,
        baseline: Option<&Baseline>,
    ) -> Result<Self, EmitError> {
        let novelty = |finding| baseline.map(|baseline| baseline.novelty(finding, survey, query));
        let mut findings = survey.distinct();
        let others = survey.findings.iter().filter(|finding| !findings.contains(finding));
        let (repeats, regressions): (Vec<_>, Vec<_>) =
            others.partition(|finding| matches!(novelty(finding), None | Some(Novelty::Known)));
        findings.extend(regressions);
        let mut shown = Vec::new();
        for finding in findings {
            shown.push(ReviewedFinding { finding, novelty: novelty(finding), specimen: finding.witness.specimen()? });
        }
        let conclusion = if survey.stopped {
            Conclusion::Stopped
        } else if survey.judged() == 0 && shard == Shard::WHOLE {
            // One shard of several may rightly have nothing to do.
            Conclusion::NothingJudged
        } else if survey.lacks_input || survey.lacks_tool {
            Conclusion::Incomplete
        } else if shown.iter().any(|reviewed| matches!(reviewed.novelty, Some(Novelty::New | Novelty::Worse(_)))) {
            Conclusion::Regressed
        } else {
            Conclusion::Passed
        };
        let has_seen_all = conclusion.is_complete() && shard == Shard::WHOLE;
        let unseen =
            baseline.filter(|_| has_seen_all).map(|baseline| baseline.unseen(survey, query)).unwrap_or_default();
        Ok(Review { survey, query, shard, shown, repeats, unseen, conclusion })
    }

    /// Shows every finding, as is due when all of them go into a baseline.
    pub fn show_all(&mut self, baseline: Option<&Baseline>) -> Result<(), EmitError> {
        for finding in self.repeats.drain(..) {
            let novelty = baseline.map(|_| Novelty::Known);
            self.shown.push(ReviewedFinding { finding, novelty, specimen: finding.witness.specimen()? });
        }
        Ok(())
    }
}
