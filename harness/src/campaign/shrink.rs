//! Makes a failing program simpler: first its CFG, then its variant.

use spirv_bmc_model::{Cfg, Env, Evaluator, RuleSet, Rulebook};
use spirv_bmc_modules::{Conditions, Recipe, SpecimenKind, Variant};
use spirv_bmc_search::{Stop, reduce};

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
    pub fn shrink(&self, cause: &Cause, found: &Witness, tester: &mut Tester) -> Result<Witness, HarnessError> {
        let mut simplest = found.clone();
        let SpecimenKind::Program { variant, seed } = found.kind else { return Ok(simplest) };
        // Shrinking must not turn the CFG into one that a later version forbids.
        let newest = Env { mode: found.setting.mode, ..Env::default() };
        let mut envs = vec![found.setting.env(), newest];
        envs.retain(|&env| self.is_valid(&found.cfg, env));
        let mut still_fails = |cfg: &Cfg, variant: Variant| {
            if self.stop.is_raised() || !envs.iter().all(|&env| self.is_valid(cfg, env)) {
                return Ok(false);
            }
            let seeds = if variant.conditions == Conditions::Input { 1 } else { SEEDS_WHEN_REDUCING };
            for seed in (0..seeds).map(|step| seed.wrapping_add(step)) {
                if let Some(witness) = tester.witness_of(cause, &Recipe { cfg: cfg.clone(), variant, seed })? {
                    simplest = witness;
                    return Ok(true);
                }
            }
            Ok::<_, HarnessError>(false)
        };
        if !envs.is_empty() {
            let cfg = reduce(found.cfg.clone(), |cfg| still_fails(cfg, variant))?;
            for plainer in Variant::all().filter(|&plainer| plainer != variant && plainer.is_within(variant)) {
                if still_fails(&cfg, plainer)? {
                    break;
                }
            }
        }
        Ok(simplest)
    }

    fn is_valid(&self, cfg: &Cfg, env: Env) -> bool {
        Evaluator::new(self.book, cfg, env).is_valid(self.rules)
    }
}
