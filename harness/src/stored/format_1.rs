//! Opens what was stored in format 1.
//!
//! That format named tools and classes in words, and its seeds and checksums rest on FxHash. The stored
//! fixtures fail if a release of `rustc-hash` changes that hash.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use serde::Deserialize;
use serde_with::{DisplayFromStr, serde_as};
use spirv_bmc_model::{Cfg, Digest, Setting};
use spirv_bmc_modules::{SpecimenKind, Variant};
use spirv_bmc_search::Shard;

use super::manifest::Manifest;
use super::query::{Activity, Query, QueryOptions, QueryScope};
use super::results::{CfgFiles, Checksum, Results, Yield};
use crate::survey::{
    Blame, CaseClass, CaseGroup, Cause, Coverage, Finding, Survey, TrialCount, TrialResult, TrialSubject, Witness,
};
use crate::{Outcome, ToolId};

/// The seed that now gives the program which `seed` gave then.
fn migrated_seed(cfg: &Cfg, seed: u64) -> u64 {
    rustc_hash::FxBuildHasher.hash_one((cfg.notation(), seed)) ^ cfg.digest().0
}

pub fn manifest(text: &str) -> serde_json::Result<Manifest> {
    let mut manifest: Manifest = serde_json::from_str(text)?;
    for entry in &mut manifest.positive {
        entry.seed = migrated_seed(&entry.cfg, entry.seed);
    }
    Ok(manifest)
}

pub fn results(text: &str) -> serde_json::Result<Results> {
    let OldResults { query, shard, found } = serde_json::from_str(text)?;
    let found = match found {
        OldYield::Survey(survey) => Yield::Survey(query.survey(survey)),
        OldYield::Cfgs { format, count, digest } => {
            Yield::Cfgs(CfgFiles { format, count, checksum: Checksum::Fx(digest) })
        }
    };
    let query = Query {
        tools: query.tools.iter().map(|(name, _)| query.tool(name)).collect(),
        command: query.command,
        release: query.release,
        rule_set: query.rules,
        scope: QueryScope::InWords(query.scope),
        settings: Vec::new(),
        options: QueryOptions::InWords(query.options),
        solver: None,
        validator: None,
        time_limit: None,
        rules_or_inputs: query.digest,
    };
    Ok(Results { query, shard, found })
}

#[derive(Deserialize)]
struct OldResults {
    query: OldQuery,
    shard: Shard,
    found: OldYield,
}

#[derive(Deserialize)]
struct OldQuery {
    command: Activity,
    release: String,
    rules: String,
    scope: String,
    options: String,
    digest: Digest,
    /// The name of each, and the argument that selected it.
    tools: Vec<(String, Option<String>)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum OldYield {
    Survey(OldSurvey),
    Cfgs { format: String, count: usize, digest: u64 },
}

#[derive(Deserialize)]
struct OldSurvey {
    coverage: Vec<OldCoverage>,
    findings: Vec<OldFinding>,
    stopped: bool,
    lacks_input: bool,
}

#[derive(Deserialize)]
struct OldCoverage {
    setting: Setting,
    class: String,
    blocks: Option<usize>,
    tried: usize,
    in_full: bool,
}

#[derive(Deserialize)]
struct OldFinding {
    cause: OldCause,
    count: usize,
    settings: BTreeSet<Setting>,
    found: OldWitness,
    witness: OldWitness,
}

#[derive(Deserialize)]
struct OldCause {
    tool: String,
    outcome: Outcome,
    detail: String,
    blame: Blame,
    is_unlike_model: bool,
    is_unshared: bool,
}

#[serde_as]
#[derive(Deserialize)]
struct OldWitness {
    #[serde_as(as = "DisplayFromStr")]
    cfg: Cfg,
    setting: Setting,
    fleshing: Option<(Variant, u64)>,
    broken: Vec<String>,
    message: String,
    readings: Vec<String>,
    others: Vec<(String, Outcome)>,
}

impl OldQuery {
    /// A name was the argument followed by the version, which for a tool stood in brackets.
    fn tool(&self, name: &str) -> ToolId {
        let listed = self.tools.iter().find(|(own, _)| own == name);
        let argument = listed.map_or(Some(name.into()), |(_, argument)| argument.clone());
        let rest = name.strip_prefix(argument.as_deref().unwrap_or("embedded"));
        let rest = rest.and_then(|rest| rest.strip_prefix(' '));
        match self.command {
            Activity::Test => ToolId::Tool {
                command: argument.unwrap_or_default(),
                version: rest.and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']')).map(String::from),
            },
            _ => ToolId::Validator { path: argument, version: rest.map(String::from) },
        }
    }

    fn survey(&self, old: OldSurvey) -> Survey {
        let mut survey = Survey { stopped: old.stopped, lacks_input: old.lacks_input, ..Survey::default() };
        survey.findings = old.findings.into_iter().map(|finding| self.finding(finding)).collect();
        for OldCoverage { setting, class, blocks, tried, in_full } in old.coverage {
            if let Some((tool, result)) = self.trial(&class) {
                survey.trials.push(TrialCount { setting, subject: TrialSubject::Programs, tool, result, count: tried });
                continue;
            }
            let class = match &*class {
                "valid" => CaseClass::Valid,
                "given" => CaseClass::Given,
                "mutants" => CaseClass::Mutants,
                rules => CaseClass::Breaking(rules.split(',').map(String::from).collect()),
            };
            survey.coverage.push(Coverage { group: CaseGroup { setting, class, blocks }, tried, in_full });
        }
        // Absorbing puts the rows in order.
        let mut ordered = Survey::default();
        ordered.absorb(survey);
        ordered
    }

    /// In `test`, a class was a tool's name, a colon, and the result.
    fn trial(&self, class: &str) -> Option<(ToolId, TrialResult)> {
        let mut names = self.tools.iter().map(|(name, _)| name).filter(|_| self.command == Activity::Test);
        let (name, result) = names.find_map(|name| Some((name, class.strip_prefix(name)?.strip_prefix(": ")?)))?;
        let result = match result {
            "passed" => TrialResult::Passed,
            "failed" => TrialResult::Failed,
            "compiled, with nothing to run" => TrialResult::Compiled,
            "skipped, as the validator rejects them" => TrialResult::Rejected,
            "skipped, as they do not give their stored output" => TrialResult::Damaged,
            other => TrialResult::Unsupported(other.strip_prefix("unsupported (")?.strip_suffix(')')?.into()),
        };
        Some((self.tool(name), result))
    }

    fn finding(&self, OldFinding { cause, count, settings, found, witness }: OldFinding) -> Finding {
        let OldCause { tool, outcome, detail, blame, is_unlike_model, is_unshared } = cause;
        Finding {
            cause: Cause {
                tool: self.tool(&tool),
                outcome,
                detail,
                blame,
                is_unlike_model,
                is_unshared,
                origin: None,
                ingredients: None,
            },
            count,
            settings,
            occurrences: Vec::new(),
            simplest: self.witness(found),
            witness: self.witness(witness),
        }
    }

    fn witness(&self, OldWitness { cfg, setting, fleshing, broken, message, readings, others }: OldWitness) -> Witness {
        let kind = match fleshing {
            Some((variant, seed)) => SpecimenKind::Program { variant, seed: migrated_seed(&cfg, seed) },
            None => SpecimenKind::Skeleton,
        };
        let others = others.into_iter().map(|(name, outcome)| (self.tool(&name), outcome)).collect();
        Witness {
            cfg,
            setting,
            kind,
            broken,
            message,
            readings,
            others,
            passes: Vec::new(),
            paths: None,
            structurizing: None,
        }
    }
}
