//! From one failure to its cause: what the tool lacks, or else the ingredients and the pass that it comes down to.

use spirv_bmc_model::Cfg;
use spirv_bmc_modules::{Ingredient, Need, Recipe, Variant};

use super::case::{Case, Gatekeeper};
use crate::tool::{Failure, ToolSession};
use crate::{HarnessError, Outcome};

/// The ingredients that a tool need not know.
const OPTIONAL: [(Ingredient, Need); 7] = [
    (Ingredient::Int8, Need::Int8),
    (Ingredient::Int16, Need::Int16),
    (Ingredient::Int64, Need::Int64),
    (Ingredient::Fragment, Need::FragmentStores),
    (Ingredient::Terminate, Need::Terminate),
    (Ingredient::Demote, Need::Demote),
    (Ingredient::Ballots, Need::Ballots),
];

pub struct Diagnosis {
    pub case: Case,
    /// For an optimizer, the failure after the last of `passes`.
    pub failure: Failure,
    /// An optimizer's passes, up to the first that goes wrong. Empty if that is not known.
    pub passes: Vec<String>,
}

impl Failure {
    /// One fault can give wrong results of every kind.
    fn is_like(&self, other: &Failure) -> bool {
        let [own, others] = [self, other].map(|failure| (failure.response.outcome, &failure.response.frames));
        own == others && (self.response.outcome == Outcome::WrongResult || self.detail == other.detail)
    }
}

/// Puts further questions to a tool that has failed.
pub struct Diagnostician<'s, 'a> {
    pub session: &'s mut ToolSession<'a>,
    pub gatekeeper: &'s mut Gatekeeper<'a>,
}

impl Diagnostician<'_, '_> {
    pub fn failure(&mut self, case: &Case) -> Result<Option<Failure>, HarnessError> {
        Ok(self.session.try_program(case.exhibit(), self.session.tool.time_limit)?.into_failure())
    }

    fn failure_after(&mut self, case: &Case, passes: &[String]) -> Result<Option<Failure>, HarnessError> {
        Ok(self.session.try_passes(case.exhibit(), passes, self.session.tool.time_limit)?.into_failure())
    }

    /// The case of a recipe, if a program can be made of it.
    pub fn case(&mut self, cfg: &Cfg, variant: Variant, seed: u64) -> Result<Option<Case>, HarnessError> {
        match Case::of_recipe(Recipe { cfg: cfg.clone(), variant, seed }, self.gatekeeper) {
            Err(HarnessError::Emit(_)) => Ok(None),
            case => case.map(Some),
        }
    }

    /// What the case needs and the tool lacks. A tool lacks what it turns down even in a program of one block.
    pub fn lack(&mut self, case: &Case, failure: &Failure) -> Result<Option<Need>, HarnessError> {
        let is_refusal =
            |failure: &Failure| matches!(failure.response.outcome, Outcome::Reject | Outcome::InvalidOutput);
        let needs = Need::all_of(&case.program.words).ok().filter(|_| is_refusal(failure)).unwrap_or_default();
        for (ingredient, need) in OPTIONAL.into_iter().filter(|&(_, need)| needs.contains(need)) {
            let Some(probe) = self.case(&Cfg::lone_return(), Variant::only(ingredient), 0)? else { continue };
            if self.failure(&probe)?.as_ref().is_some_and(is_refusal) {
                return Ok(Some(need));
            }
        }
        Ok(None)
    }

    /// The case without each ingredient that it does not need to fail in this way.
    pub fn plainest(&mut self, case: &Case, failure: Failure) -> Result<(Case, Failure), HarnessError> {
        let mut best = (case.clone(), failure);
        let Some((original, seed)) = case.variant_and_seed() else { return Ok(best) };
        let mut variant = original;
        for candidate in [original.plainest()].into_iter().chain(original.plainer()) {
            let plainer = candidate.common(variant);
            if plainer != variant
                && let Some(case) = self.case(&case.cfg, plainer, seed)?
                && case.objection.is_some() == best.0.objection.is_some()
                && let Some(failure) = self.failure(&case)?.filter(|failure| failure.is_like(&best.1))
            {
                best = (case, failure);
                variant = plainer;
            }
        }
        Ok(best)
    }

    /// Finds the pass of an optimizer before which the module is right, and after which it is wrong.
    pub fn diagnose(&mut self, case: Case, failure: Failure) -> Result<Diagnosis, HarnessError> {
        let mut passes = self.session.tool.passes(case.exhibit().seed).unwrap_or_default();
        // So many passes are known to be right, and so many to go wrong.
        let mut right = 0;
        let mut wrong = passes.len() + 1;
        let mut first_failure = None;
        while right + 1 < wrong {
            // A hang takes long to see, so it is approached from the start.
            let count = if failure.response.outcome == Outcome::Timeout { right + 1 } else { right.midpoint(wrong) };
            let found =
                if passes.len() == 1 { Some(failure.clone()) } else { self.failure_after(&case, &passes[..count])? };
            *(if found.is_some() { &mut wrong } else { &mut right }) = count;
            first_failure = found.or(first_failure);
        }
        passes.truncate(if first_failure.is_some() { wrong } else { 0 });
        Ok(Diagnosis { case, failure: first_failure.unwrap_or(failure), passes })
    }

    /// Leaves out each earlier pass that the failure does not need. The last pass stays the first that goes wrong.
    pub fn drop_idle_passes(&mut self, diagnosis: &mut Diagnosis) -> Result<(), HarnessError> {
        let Diagnosis { case, failure, passes } = diagnosis;
        for place in (0..passes.len().saturating_sub(1)).rev() {
            let fewer = [&passes[..place], &passes[place + 1..]].concat();
            if let Some(found) = self.failure_after(case, &fewer)?.filter(|found| found.is_like(failure))
                && (fewer.len() == 1 || self.failure_after(case, &fewer[..fewer.len() - 1])?.is_none())
            {
                (*passes, *failure) = (fewer, found);
            }
        }
        Ok(())
    }
}
