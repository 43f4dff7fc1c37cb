//! Makes a failing program simpler: its CFG, its variant and its passes.

use spirv_bmc_model::{Cfg, Env, Evaluator, RuleSet, Rulebook};
use spirv_bmc_modules::{SpecimenKind, Variant};
use spirv_bmc_search::{Stop, reduce};

use super::case::Case;
use super::diagnosis::Diagnosis;
use super::tester::Tester;
use crate::HarnessError;
use crate::survey::{Cause, Witness};
use crate::tuning::SEEDS_WHEN_REDUCING;

pub struct Shrinker<'a> {
    pub book: &'a Rulebook,
    pub rules: &'a RuleSet,
    pub stop: &'a Stop,
}

impl Shrinker<'_> {
    /// A tool that no longer starts leaves its witness as it is.
    pub fn shrink(&self, cause: &Cause, found: &Witness, tester: &mut Tester) -> Result<Witness, HarnessError> {
        match self.shrunk(cause, found, tester) {
            Ok(None) | Err(HarnessError::Io(_)) => Ok(found.clone()),
            Ok(Some(witness)) => Ok(witness),
            Err(error) => Err(error),
        }
    }

    fn shrunk(&self, cause: &Cause, found: &Witness, tester: &mut Tester) -> Result<Option<Witness>, HarnessError> {
        let simplest = match found.kind.clone() {
            SpecimenKind::Program { variant, seed } => self.simplest(cause, found, variant, seed, tester)?,
            SpecimenKind::Given { file, words, .. } => {
                let case = Case::of_module(file, found.cfg.clone(), words, tester.examiner(&cause.tool).gatekeeper)?;
                diagnosis_with(cause, case, tester)?
            }
            SpecimenKind::Skeleton => None,
        };
        let Some(mut simplest) = simplest else { return Ok(None) };
        tester.examiner(&cause.tool).drop_idle_passes(&mut simplest)?;
        let (_, mut witness) = tester.describe(&cause.tool, &simplest);
        witness.others.extend(tester.others_on(&cause.tool, &simplest.case));
        Ok(Some(witness))
    }

    fn simplest(
        &self,
        cause: &Cause,
        found: &Witness,
        mut variant: Variant,
        seed: u64,
        tester: &mut Tester,
    ) -> Result<Option<Diagnosis>, HarnessError> {
        // Shrinking must not turn the CFG into one that a later version forbids.
        let newest = Env { mode: found.setting.mode, ..Env::default() };
        let mut envs = vec![found.setting.env(), newest];
        envs.retain(|&env| self.is_valid(&found.cfg, env));
        let mut simplest = None;
        let mut still_fails = |cfg: &Cfg, variant: Variant| {
            if self.stop.is_raised() || !envs.iter().all(|&env| self.is_valid(cfg, env)) {
                return Ok(false);
            }
            let seeds = if variant == Variant::default() { 1 } else { SEEDS_WHEN_REDUCING };
            for seed in (0..seeds).map(|step| seed ^ step) {
                let Some(case) = tester.examiner(&cause.tool).case(cfg, variant, seed)? else { continue };
                if let Some(diagnosis) = diagnosis_with(cause, case, tester)? {
                    simplest = Some(diagnosis);
                    return Ok(true);
                }
            }
            Ok::<_, HarnessError>(false)
        };
        let mut cfg = found.cfg.clone();
        let mut has_changed = still_fails(&cfg, variant)? && !envs.is_empty();
        while std::mem::take(&mut has_changed) {
            cfg = reduce(cfg, |cfg| still_fails(cfg, variant))?;
            for candidate in variant.plainer() {
                let plainer = candidate.common(variant);
                if plainer != variant && still_fails(&cfg, plainer)? {
                    variant = plainer;
                    has_changed = true;
                }
            }
        }
        Ok(simplest)
    }

    fn is_valid(&self, cfg: &Cfg, env: Env) -> bool {
        Evaluator::new(self.book, cfg, env).is_valid(self.rules)
    }
}

/// The diagnosis of a case, if it fails with this cause, whatever its ingredients.
fn diagnosis_with(cause: &Cause, case: Case, tester: &mut Tester) -> Result<Option<Diagnosis>, HarnessError> {
    let mut examiner = tester.examiner(&cause.tool);
    let Some(failure) = examiner.failure(&case)? else { return Ok(None) };
    let diagnosis = examiner.diagnose(case, failure)?;
    let (own, _) = tester.describe(&cause.tool, &diagnosis);
    Ok((Cause { ingredients: cause.ingredients, ..own } == *cause).then_some(diagnosis))
}
