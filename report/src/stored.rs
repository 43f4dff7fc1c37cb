//! The JSON files that later runs read back. Each has a `format`, which is raised when it changes.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use spirv_bmc_harness::{Suite, Survey};
use spirv_bmc_model::{Cfg, Setting};
use spirv_bmc_modules::{Dispatch, Variant};
use spirv_bmc_search::{Feature, Shard};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

pub fn write(contents: &impl Serialize) -> String {
    serde_json::to_string(&Versioned { format: FORMAT, contents }).expect("keys are strings") + "\n"
}

pub fn read<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    match serde_json::from_str::<Versioned<()>>(text)?.format {
        FORMAT => serde_json::from_str(text),
        other => Err(serde::de::Error::custom(format!("this release reads format {FORMAT}, not {other}"))),
    }
}

/// What was asked. Shards fit together only if this is equal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    pub command: String,
    pub release: String,
    /// The rule set, as it was typed.
    pub rules: String,
    pub scope: String,
    /// The other options that bear on the results.
    pub options: String,
    /// A hash of the rules' meaning, and of any given CFGs.
    pub digest: String,
    /// Each validator's or tool's name, and the argument that selects it.
    pub tools: Vec<(String, Option<String>)>,
}

/// The results of a run, or of one shard of it.
#[serde_as]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub query: Query,
    #[serde_as(as = "DisplayFromStr")]
    pub shard: Shard,
    pub found: Found,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Found {
    Survey(Survey),
    /// The CFGs stand in files of this format, which have this many bytes together.
    Cfgs {
        format: String,
        count: usize,
        bytes: u64,
    },
}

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
            features.iter().zip(&suite.covers).map(|(feature, cover)| (feature.name.clone(), cover.name().into()));
        Manifest {
            scope,
            setting: Suite::setting(),
            positive: positive.collect(),
            negative: negative.collect(),
            features: features.collect(),
        }
    }
}
