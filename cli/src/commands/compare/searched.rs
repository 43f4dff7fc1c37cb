//! The search for differences, and what it has shown.

use std::ops::RangeInclusive;

use anyhow::Result;
use spirv_bmc_harness::{Response, ToolId, Validator, ValidatorSession};
use spirv_bmc_model::{RuleSet, Rulebook};
use spirv_bmc_report::words::{self, counted};
use spirv_bmc_search::{Comparison, Search, Side};

use super::CompareArguments;
use crate::options::{Answers, Constraints, conclude};
use crate::status::Status;
use crate::terminal;

const DEFAULT_BLOCKS: usize = 7;

/// The outcome of a search for differences.
pub struct Searched<'a> {
    pub search: Search,
    pub constraints: Constraints,
    pub comparison: Comparison<'a>,
    /// For each difference, what the validators say.
    pub responses: Vec<Vec<(ToolId, Response)>>,
    /// Whether some validator could not be used.
    pub status: Status,
}

pub fn by_search<'a>(
    arguments: &CompareArguments,
    book: &mut Rulebook,
    sets: [&'a RuleSet; 2],
) -> Result<Searched<'a>> {
    let [a, b] = sets;
    let search = arguments.solver.search(arguments.scope.scope(a, DEFAULT_BLOCKS)?);
    let search = arguments.proofs.apply(arguments.output.force, search);
    // A constraint may use the definitions of either rule set.
    let constraints = arguments
        .constraints
        .resolve(book, a, Answers::Single)
        .or_else(|error| arguments.constraints.resolve(book, b, Answers::Single).map_err(|_| error))?;
    constraints.refuse_helpers(book)?;
    let validators = arguments.validators.open(arguments.scope.env.setting()?, Validator::AMPLE_TIME)?;
    let status = if validators.complain() { Status::Unusable } else { Status::Done };
    let progress = terminal::progress("");
    let comparison = search.compare(book, sets, &constraints.formulas, |size| {
        progress.set_message(counted(size, search.scope.vocabulary.unit()))
    });
    let mut sessions: Vec<_> = validators.usable.iter().map(Validator::session).collect();
    let mut responses = Vec::new();
    for difference in &comparison.differences {
        let ask =
            |session: &mut ValidatorSession| Ok((session.validator.id.clone(), session.judge_cfg(&difference.cfg)?));
        responses.push(sessions.iter_mut().map(ask).collect::<Result<_>>()?);
    }
    Ok(Searched { search, constraints, comparison, responses, status })
}

impl Searched<'_> {
    /// The sizes that were searched in full.
    pub fn covered(&self) -> RangeInclusive<usize> {
        let (least, most) = self.search.scope.blocks.clone().into_inner();
        least..=self.comparison.stopped_at.as_ref().map_or(most, |(blocks, _)| blocks - 1)
    }

    /// What has been shown about the covered sizes, a sentence each.
    pub fn conclusions(&self, names: [&str; 2]) -> Vec<String> {
        if self.covered().is_empty() {
            return Vec::new();
        }
        let noun = self.search.scope.vocabulary.instance();
        let of_side = |side: Side| {
            let what = format!("valid in {} and invalid in {}", side.of(names), side.other().of(names));
            match self.comparison.differences.iter().filter(|difference| difference.valid_in == side).count() {
                0 => format!("no {noun} in scope is {what}"),
                kinds => format!("{} of {noun} {what}", counted(kinds, "kind")),
            }
        };
        let scope = self.search.within(self.covered()).scope;
        let scope = format!("scope covered: {scope}{}", words::constraints(&self.constraints.texts));
        Side::BOTH.into_iter().map(of_side).chain([scope]).collect()
    }

    pub fn conclude(self) -> Result<Status> {
        Ok(self.status.max(conclude(&self.search, self.comparison.stopped_at.map_or(Ok(()), |(_, why)| Err(why)))?))
    }
}
