//! One piece of work for the tools.

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Digest, Evaluator, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Conditions, Program, Recipe, Variant};

use crate::HarnessError;
use crate::tuning::{FEW_CONSTANTS_FROM_BLOCKS, LARGE_CONSTANT_ODDS};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Test {
    /// The program of a suite, as it was stored.
    Stored(Recipe, Program),
    /// Each different program that these variants make of a valid CFG.
    Variants { cfg: Cfg, variants: Vec<Variant>, seed: u64 },
}

impl Test {
    /// The test of a user's CFG in all these variants. It fails if the CFG is invalid, or no program can be made of it.
    pub fn of_given(
        cfg: Cfg,
        variants: &[Variant],
        seed: u64,
        book: &Rulebook,
        rules: &RuleSet,
        setting: Setting,
    ) -> Result<Test, HarnessError> {
        let broken = Evaluator::new(book, &cfg, setting.env()).broken(rules);
        if !broken.is_empty() {
            return Err(HarnessError::InvalidTest(broken.into_iter().map(String::from).collect()));
        }
        Recipe { cfg: cfg.clone(), variant: Variant::default(), seed }.program(setting.target, setting.mode)?;
        Ok(Test::Variants { cfg, variants: variants.into(), seed })
    }

    /// The test of a valid CFG in one of the variants, chosen by the CFG and the seed.
    pub fn in_one_variant(cfg: Cfg, variants: &[Variant], seed: u64) -> Test {
        let random = &mut fastrand::Rng::with_seed(cfg.digest().and_number(seed).0);
        let avoids_constants = cfg.block_count() >= FEW_CONSTANTS_FROM_BLOCKS && random.u8(..LARGE_CONSTANT_ODDS) > 0;
        let preferred = variants
            .iter()
            .filter(|variant| !avoids_constants || variant.conditions == Conditions::Input)
            .collect_vec();
        let chosen = random.choice(preferred).or_else(|| random.choice(variants));
        Test::Variants { cfg, variants: chosen.into_iter().copied().collect(), seed }
    }

    /// The digest of the CFG, or of all that was stored.
    pub fn digest(&self) -> Digest {
        match self {
            Test::Stored(_, Program { words, dispatch, .. }) => {
                let buffers = dispatch.iter().flat_map(|dispatch| dispatch.input.iter().chain(&dispatch.expected));
                Digest::default().and_words(words.iter().chain(buffers).copied())
            }
            Test::Variants { cfg, .. } => cfg.digest(),
        }
    }

    pub(super) fn into_programs(
        self,
        Setting { target, mode }: Setting,
    ) -> Result<Vec<(Recipe, Program)>, HarnessError> {
        let (cfg, variants, seed) = match self {
            Test::Stored(recipe, program) => return Ok(vec![(recipe, program)]),
            Test::Variants { cfg, variants, seed } => (cfg, variants, seed),
        };
        let recipes = variants.into_iter().map(|variant| Recipe { cfg: cfg.clone(), variant, seed });
        let programs: Vec<_> =
            recipes.map(|recipe| recipe.program(target, mode).map(|program| (recipe, program))).try_collect()?;
        Ok(programs.into_iter().unique_by(|(_, program)| program.words.clone()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn most_large_cfgs_are_steered_by_their_input() {
        let steered = |blocks: usize, variants: &[Variant]| {
            let cfg: Cfg = ((1..blocks).map(|next| format!("br {next} | ")).join("") + "ret").parse().unwrap();
            let is_steered = |&seed: &u64| match Test::in_one_variant(cfg.clone(), variants, seed) {
                Test::Variants { variants, .. } => variants[0].conditions == Conditions::Input,
                Test::Stored(..) => false,
            };
            (0..1000).filter(is_steered).count()
        };
        let all = Variant::all().collect_vec();
        assert!((280..390).contains(&steered(5, &all)) && (780..890).contains(&steered(40, &all)));
        assert_eq!(steered(40, &["constant".parse().unwrap()]), 0);
    }
}
