//! The list of a suite's tests, which is a stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use spirv_bmc_harness::Suite;
use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Dispatch, Variant};
use spirv_bmc_search::Feature;

#[serde_as]
#[derive(Serialize, Deserialize)]
pub struct PositiveEntry {
    pub name: String,
    #[serde_as(as = "DisplayFromStr")]
    pub cfg: Cfg,
    #[serde_as(as = "DisplayFromStr")]
    pub variant: Variant,
    pub seed: u64,
    pub features: Vec<String>,
    pub dispatch: Option<Dispatch>,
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
    pub scope: String,
    pub setting: Setting,
    pub positive: Vec<PositiveEntry>,
    pub negative: Vec<NegativeEntry>,
    pub features: BTreeMap<String, String>,
}

impl Manifest {
    pub fn of(suite: &Suite, features: &[Feature], scope: String) -> Manifest {
        let positive = suite.positives.iter().map(|test| PositiveEntry {
            name: test.name.clone(),
            cfg: test.recipe.cfg.clone(),
            variant: test.recipe.variant,
            seed: test.recipe.seed,
            features: test.features.iter().map(|&feature| features[feature].name.clone()).collect(),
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
            setting: Suite::setting(),
            positive: positive.collect(),
            negative: negative.collect(),
            features: features.collect(),
        }
    }
}
