//! The list of a suite's tests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Dispatch, Program, Recipe, Variant, read_binary, words_of};
use spirv_bmc_search::Feature;

use crate::campaign::Test;
use crate::suite::Suite;

#[serde_as]
#[derive(Serialize, Deserialize)]
pub struct PositiveEntry {
    pub name: String,
    #[serde_as(as = "DisplayFromStr")]
    pub cfg: Cfg,
    pub variant: Variant,
    pub seed: u64,
    pub features: Vec<String>,
    pub dispatch: Option<Dispatch>,
}

impl PositiveEntry {
    /// The test that this entry and its stored module make, or else what is wrong with the module.
    pub fn into_test(self, module: &[u8]) -> Result<Test, String> {
        let PositiveEntry { cfg, variant, seed, dispatch, .. } = self;
        let words = words_of(module).map_err(|error| error.message)?;
        let functions = read_binary(module).map_err(|error| error.message)?.functions;
        let function = functions.into_iter().next().ok_or("it has no function")?.map_err(|error| error.message)?;
        Ok(Test::Stored(Recipe { cfg, variant, seed }, Program { cfg: function.body.cfg, words, dispatch }))
    }
}

#[derive(Serialize, Deserialize)]
pub struct NegativeEntry {
    pub rule: String,
    pub cfg: String,
    pub setting: Setting,
}

/// What a suite holds.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// The scope that was searched, for people to read.
    pub scope: String,
    pub setting: Setting,
    pub positive: Vec<PositiveEntry>,
    pub negative: Vec<NegativeEntry>,
    /// How far each feature is covered.
    pub features: BTreeMap<String, String>,
}

impl Manifest {
    pub fn of(suite: &Suite, features: &[Feature], scope: String) -> Manifest {
        let positive = suite.positives.iter().map(|test| PositiveEntry {
            name: test.name.clone(),
            cfg: test.recipe.cfg.clone(),
            variant: test.recipe.variant,
            seed: test.recipe.seed,
            features: test
                .features
                .iter()
                .map(|&feature| features[feature].name.clone())
                .chain(test.placements.clone())
                .collect(),
            dispatch: test.program.dispatch.clone(),
        });
        let negative = suite.negatives.iter().map(|test| NegativeEntry {
            rule: test.rule.clone(),
            cfg: test.cfg.notation(),
            setting: test.setting,
        });
        let features =
            features.iter().zip(&suite.covers).map(|(feature, cover)| (feature.name.clone(), cover.to_string()));
        Manifest {
            scope,
            setting: suite.setting,
            positive: positive.collect(),
            negative: negative.collect(),
            features: features.collect(),
        }
    }
}
