//! The results of a run, or of one shard of it.

use std::hash::BuildHasher;

use serde::{Deserialize, Serialize};
use spirv_bmc_model::Digest;
use spirv_bmc_search::Shard;

use super::query::Query;
use crate::survey::Survey;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Results {
    pub query: Query,
    pub shard: Shard,
    pub found: Yield,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Yield {
    Survey(Survey),
    Cfgs(CfgFiles),
}

/// What `generate` has written beside the results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CfgFiles {
    pub format: String,
    pub count: usize,
    pub checksum: Checksum,
}

/// The sum of the hashes of some results, which does not depend on their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Checksum {
    Xxh3(Digest),
    /// That of format 1.
    Fx(u64),
}

impl CfgFiles {
    pub fn empty(format: String) -> CfgFiles {
        CfgFiles { format, count: 0, checksum: Checksum::Xxh3(Digest::default()) }
    }

    /// An empty one that becomes equal to this when the same results are added to it.
    pub fn emptied(&self) -> CfgFiles {
        let empty = CfgFiles::empty(self.format.clone());
        if let Checksum::Fx(_) = self.checksum { CfgFiles { checksum: Checksum::Fx(0), ..empty } } else { empty }
    }

    pub fn add(&mut self, result: &[u8]) {
        self.count += 1;
        match &mut self.checksum {
            Checksum::Xxh3(Digest(sum)) => *sum = sum.wrapping_add(Digest::of(result).0),
            Checksum::Fx(sum) => *sum = sum.wrapping_add(rustc_hash::FxBuildHasher.hash_one(result)),
        }
    }
}
