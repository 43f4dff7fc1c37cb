//! One piece of work for the tools.

use itertools::Itertools;
use spirv_bmc_model::{Cfg, Digest, Evaluator, Mode, RuleSet, Rulebook, Setting};
use spirv_bmc_modules::{Program, Recipe, Variant};

use crate::HarnessError;
use crate::tuning::{FEW_CONSTANTS_FROM_BLOCKS, GIVEN_VARIANTS, LARGE_CONSTANT_ODDS, TEST_SEEDS};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Test {
    /// The program of a suite, as it was stored.
    Stored(Recipe, Program),
    /// Each different program that these variants, each with its seed, make of a valid CFG.
    Variants { cfg: Cfg, variants: Vec<(Variant, u64)> },
    /// A user's module as it is, with the CFG of its first function.
    Module { file: String, cfg: Cfg, words: Vec<u32> },
}

/// Which programs are made of a CFG.
#[derive(Clone, Copy)]
pub struct Variety<'a> {
    /// With none, any variants.
    pub variants: &'a [Variant],
    /// How many times as many programs as usual.
    pub rounds: usize,
    pub seed: u64,
}

impl Test {
    /// The test of a user's CFG in each of the variants, or in an assortment. It fails if the CFG is invalid, or no program can be made of it.
    pub fn of_given(
        cfg: Cfg,
        Variety { variants, rounds, seed }: Variety,
        book: &Rulebook,
        rules: &RuleSet,
        setting: Setting,
    ) -> Result<Test, HarnessError> {
        let broken = Evaluator::new(book, &cfg, setting.env()).broken(rules);
        if !broken.is_empty() {
            return Err(HarnessError::InvalidTest(broken.into_iter().map(String::from).collect()));
        }
        Recipe { cfg: cfg.clone(), variant: Variant::default(), seed }.program(setting.target, setting.mode)?;
        let round = |seed| {
            let assortment =
                Variant::assortment(setting.mode, seed).take(if variants.is_empty() { GIVEN_VARIANTS } else { 0 });
            variants
                .iter()
                .map(|variant| variant.in_mode(setting.mode))
                .chain(assortment)
                .map(move |variant| (variant, seed))
        };
        let seeds = (0..rounds as u64).map(|round| seed.wrapping_add(round));
        Ok(Test::Variants { cfg, variants: seeds.flat_map(round).collect() })
    }

    /// The test of a valid CFG in one variant for each round, chosen by the CFG and the seed.
    pub fn of_generated(cfg: Cfg, Variety { variants, rounds, seed }: Variety, mode: Mode) -> Test {
        let random = &mut fastrand::Rng::with_seed(cfg.digest().and_number(seed).0);
        let mut choose = || {
            let avoids_constants =
                cfg.block_count() >= FEW_CONSTANTS_FROM_BLOCKS && random.u8(..LARGE_CONSTANT_ODDS) > 0;
            let is_preferred = |variant: &Variant| !avoids_constants || !variant.has_constants();
            let preferred = variants.iter().copied().filter(is_preferred).collect_vec();
            let given = random.choice(preferred).or_else(|| random.choice(variants).copied());
            let variant =
                given.unwrap_or_else(|| Variant::random(mode, |own| is_preferred(&Variant::only(own)), random));
            (variant.in_mode(mode), random.u64(..TEST_SEEDS))
        };
        Test::Variants { variants: (0..rounds).map(|_| choose()).collect(), cfg }
    }

    /// The digest of the CFG, or of all that was stored.
    pub fn digest(&self) -> Digest {
        match self {
            Test::Stored(_, Program { words, dispatch, .. }) => {
                let buffers = dispatch.iter().flat_map(|dispatch| dispatch.input.iter().chain(&dispatch.expected));
                Digest::default().and_words(words.iter().chain(buffers).copied())
            }
            Test::Variants { cfg, .. } => cfg.digest(),
            Test::Module { words, .. } => Digest::default().and_words(words.iter().copied()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn most_large_cfgs_are_steered_by_their_input() {
        let steered = |blocks: usize, variants: &[Variant]| {
            let cfg: Cfg = ((1..blocks).map(|next| format!("br {next} | ")).join("") + "ret").parse().unwrap();
            let is_steered = |&seed: &u64| {
                let test = Test::of_generated(cfg.clone(), Variety { variants, rounds: 1, seed }, Mode::Shader);
                matches!(test, Test::Variants { variants, .. } if !variants[0].0.has_constants())
            };
            (0..1000).filter(is_steered).count()
        };
        assert!((650..820).contains(&steered(5, &[])) && (900..970).contains(&steered(40, &[])));
        assert_eq!(steered(40, &["constant".parse().unwrap()]), 0);
    }
}
