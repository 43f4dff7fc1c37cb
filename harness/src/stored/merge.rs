//! Decides whether some shards are one whole run, and joins them.

use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;
use spirv_bmc_search::Shard;

use super::query::Query;
use super::results::{CfgFiles, Results, Yield};
use crate::survey::Survey;

/// How many of the missing shards an error names.
const MISSING_NAMED: usize = 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("there is no part to merge")]
    NoParts,
    #[error("{} and {} differ in their {aspect}: `{}` and `{}`", paths[0].display(), paths[1].display(), values[0], values[1])]
    Mismatch { paths: [PathBuf; 2], aspect: String, values: [String; 2] },
    #[error("{} was stopped before its end", .0.display())]
    Stopped(PathBuf),
    #[error("shard {shard} is there twice: {} and {}", paths[0].display(), paths[1].display())]
    Repeated { shard: Shard, paths: [PathBuf; 2] },
    #[error("{count} of the shards missing, first {}", first.iter().join(", "))]
    Missing { count: usize, first: Vec<Shard> },
}

/// The results of each shard of one run, with their paths, in the order of the shards.
pub struct ShardResults(Vec<(PathBuf, Results)>);

/// All that the shards of one run have in common.
#[derive(Serialize)]
struct SharedAspects<'a> {
    #[serde(flatten)]
    query: &'a Query,
    format: Option<&'a str>,
    number_of_shards: u32,
}

fn shared_aspects(Results { query, shard, found }: &Results) -> serde_json::Map<String, Value> {
    let format = if let Yield::Cfgs(files) = found { Some(&*files.format) } else { None };
    match serde_json::to_value(SharedAspects { query, format, number_of_shards: shard.count }) {
        Ok(Value::Object(aspects)) => aspects,
        _ => unreachable!("a struct of plain data is an object"),
    }
}

impl ShardResults {
    /// Fails unless the parts are each shard of one finished run, once.
    pub fn new(mut parts: Vec<(PathBuf, Results)>) -> Result<ShardResults, MergeError> {
        parts.sort_by_key(|(_, results)| results.shard);
        let (first_path, first) = parts.first().ok_or(MergeError::NoParts)?;
        let expected = shared_aspects(first);
        for (path, results) in &parts {
            if let Some((aspect, value)) =
                shared_aspects(results).into_iter().find(|(aspect, value)| expected[aspect] != *value)
            {
                let values = [expected[&aspect].to_string(), value.to_string()];
                return Err(MergeError::Mismatch {
                    paths: [first_path.clone(), path.clone()],
                    aspect: aspect.replace('_', " "),
                    values,
                });
            }
            if matches!(&results.found, Yield::Survey(survey) if survey.stopped) {
                return Err(MergeError::Stopped(path.clone()));
            }
        }
        if let Some(((a, results), (b, _))) = parts.iter().tuple_windows().find(|((_, a), (_, b))| a.shard == b.shard) {
            return Err(MergeError::Repeated { shard: results.shard, paths: [a.clone(), b.clone()] });
        }
        let count = first.shard.count;
        let is_missing = |shard: &Shard| parts.binary_search_by_key(shard, |(_, results)| results.shard).is_err();
        let missing =
            (1..=count).map(|number| Shard { number, count }).filter(is_missing).take(MISSING_NAMED).collect_vec();
        if !missing.is_empty() {
            return Err(MergeError::Missing { count: count as usize - parts.len(), first: missing });
        }
        Ok(ShardResults(parts))
    }

    pub fn query(&self) -> &Query {
        &self.0[0].1.query
    }

    /// What each shard of `generate` has written, with its path. Other runs have none.
    pub fn cfg_files(&self) -> Vec<(&PathBuf, &CfgFiles)> {
        self.0
            .iter()
            .filter_map(
                |(path, results)| if let Yield::Cfgs(files) = &results.found { Some((path, files)) } else { None },
            )
            .collect()
    }

    /// The survey of the whole run.
    pub fn survey(&self) -> Survey {
        let mut whole = Survey::default();
        for (_, results) in &self.0 {
            if let Yield::Survey(survey) = &results.found {
                whole.absorb(survey.clone());
            }
        }
        whole
    }
}
