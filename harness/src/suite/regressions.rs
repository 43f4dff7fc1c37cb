//! The programs that are known to break some tool.

use itertools::Itertools;
use spirv_bmc_modules::Recipe;

/// Each with its name.
pub fn regressions() -> impl Iterator<Item = (&'static str, Recipe)> {
    let parse = |line: &'static str| {
        let (name, variant, seed, cfg) = line.splitn(4, ' ').collect_tuple()?;
        Some((name, Recipe { cfg: cfg.parse().ok()?, variant: variant.parse().ok()?, seed: seed.parse().ok()? }))
    };
    let lines = include_str!("regressions.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(move |line| parse(line).expect("the list is well formed"))
}

#[cfg(test)]
mod tests {
    use spirv_bmc_model::{Env, Evaluator, Mode, Rulebook, Version};
    use spirv_bmc_modules::Ingredient;

    #[test]
    fn each_is_valid_under_every_reading() {
        let mut book = Rulebook::default();
        let readings = book.plausible_readings();
        for (name, recipe) in super::regressions() {
            let mode = if recipe.variant.has(Ingredient::Ballots) { Mode::MaximalReconvergence } else { Mode::Shader };
            let mut evaluator =
                Evaluator::new(&book, &recipe.cfg, Env { version: Version { minor: 0 }, mode, client: None });
            assert!(readings.iter().all(|reading| evaluator.is_valid(reading)), "{name}");
        }
    }
}
