//! The JSON files that later runs read back. Each has a `format`, which is raised when it changes.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use spirv_bmc_harness::Survey;
use spirv_bmc_search::Shard;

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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Found {
    Survey(Survey),
    /// The CFGs stand in files of this format, and their hashes have this sum.
    Cfgs {
        format: String,
        count: usize,
        digest: u64,
    },
}
