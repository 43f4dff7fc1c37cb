//! One JSON object a line. docs/formats.md describes the fields.

use std::collections::BTreeMap;

use serde::Serialize;
use spirv_bmc_harness::{Blame, Cover, Finding, Novelty, Outcome, Query, Response, ReviewedFinding, ToolId};
use spirv_bmc_model::{AlloyCommand, Cfg, CommandKind, Env, Rule, Setting, Verdict, Violation};
use spirv_bmc_modules::{SpecimenKind, Subject, Variant};
use spirv_bmc_search::{Difference, Feature, Standing};

use crate::survey::reproduction;
use crate::words::{self, tool_name};

#[derive(Serialize)]
struct EnvRecord {
    version: String,
    mode: &'static str,
}

#[derive(Serialize)]
struct RecordLine<Record> {
    #[serde(flatten)]
    record: Record,
    env: EnvRecord,
}

pub(crate) fn line(env: Env, record: impl Serialize) -> String {
    let env = EnvRecord { version: env.version.to_string(), mode: env.mode.name() };
    serde_json::to_string(&RecordLine { record, env }).expect("records have string keys") + "\n"
}

fn names<'a>(rules: &[&'a Rule]) -> Vec<&'a str> {
    rules.iter().map(|rule| &*rule.name).collect()
}

#[derive(Serialize)]
struct CfgRecord {
    cfg: String,
}

pub fn cfg(cfg: &Cfg, env: Env) -> String {
    line(env, CfgRecord { cfg: cfg.notation() })
}

#[derive(Serialize)]
pub(crate) struct PlaceRecord<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    function: Option<&'a str>,
}

impl PlaceRecord<'_> {
    pub(crate) fn of(subject: &Subject) -> PlaceRecord<'_> {
        let file = (!subject.file.is_empty()).then_some(&*subject.file);
        PlaceRecord { file, line: subject.line(), function: subject.function.as_deref() }
    }
}

#[derive(Serialize)]
struct VerdictRecord<'a> {
    #[serde(flatten)]
    place: PlaceRecord<'a>,
    cfg: String,
    valid: bool,
    violations: Vec<ViolationRecord<'a>>,
    contested_by: &'a [&'a str],
    not_applied: Vec<&'a str>,
    assumed: Vec<&'a String>,
}

#[derive(Serialize)]
struct ViolationRecord<'a> {
    rule: &'a str,
    section: &'a str,
    message: &'a str,
    blocks: Vec<u32>,
    labels: Vec<String>,
    /// For each place that is not blocks alone, the value of each variable.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    atoms: Vec<BTreeMap<&'a str, String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

pub fn verdict<'a>(subject: &Subject, verdict: &Verdict<'a>) -> String {
    let violation = |violation: &Violation<'a>| ViolationRecord {
        rule: violation.rule,
        section: violation.section,
        message: violation.summary,
        blocks: violation.blocks().iter().map(|block| block.0).collect(),
        labels: violation.blocks().iter().map(|&block| subject.block_name(block)).collect(),
        notes: violation.notes.iter().map(|note| words::note(subject, note)).collect(),
        atoms: violation
            .culprits
            .iter()
            .map(|own| own.iter().map(|(role, atom)| (*role, subject.atom_name(atom))).collect())
            .collect(),
    };
    let record = VerdictRecord {
        place: PlaceRecord::of(subject),
        cfg: subject.cfg.notation(),
        valid: verdict.is_valid(),
        violations: verdict.violations.iter().map(violation).collect(),
        contested_by: &verdict.contested_by,
        not_applied: names(&verdict.not_applied),
        assumed: subject.unknown.iter().chain(&subject.assumed).collect(),
    };
    line(subject.env, record)
}

#[derive(Serialize)]
struct FindingRecord<'a> {
    cfg: String,
    #[serde(flatten)]
    particulars: Particulars<'a>,
    outcome: Outcome,
    message: &'a str,
    count: usize,
    fault: Option<Culprit>,
    reading: Option<&'a str>,
    settings: Vec<Setting>,
    /// The witness as text that spirv-as reads, and spirv-val's name for its environment.
    assembly: &'a str,
    target_env: &'static str,
    command: String,
    new: Option<bool>,
    worse: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Culprit {
    Validator,
    Tool,
    Emitter,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Particulars<'a> {
    OfValidator {
        validator: String,
        valid: bool,
        rules: &'a [String],
        others: Vec<OutcomeRecord>,
        unlike_spirv_val: bool,
    },
    OfTool {
        tool: String,
        /// These two are `None` for a user's module, which has a `file` instead.
        variant: Option<Variant>,
        seed: Option<u64>,
        file: Option<&'a str>,
        laid_out: String,
        pass: Option<&'a str>,
        passes: &'a [String],
        frames: Option<&'a str>,
        others: Vec<ToolOutcomeRecord>,
    },
}

#[derive(Serialize)]
struct OutcomeRecord {
    validator: String,
    outcome: Outcome,
}

#[derive(Serialize)]
struct ToolOutcomeRecord {
    tool: String,
    outcome: Outcome,
}

pub fn finding(ReviewedFinding { finding, novelty, specimen }: &ReviewedFinding, query: &Query) -> String {
    let Finding { cause, count, settings, witness, .. } = finding;
    let (fault, reading) = match (&cause.blame, &cause.tool) {
        (Blame::Tool, ToolId::Validator { .. }) => (Some(Culprit::Validator), None),
        (Blame::Tool, ToolId::Tool { .. }) => (Some(Culprit::Tool), None),
        (Blame::Emitter, _) => (Some(Culprit::Emitter), None),
        (Blame::Reading(reading), _) => (None, Some(&**reading)),
    };
    let other =
        |(validator, outcome): &(ToolId, Outcome)| OutcomeRecord { validator: tool_name(validator), outcome: *outcome };
    let of_tool = |seed, file| Particulars::OfTool {
        tool: tool_name(&cause.tool),
        variant: witness.variant(),
        seed,
        file,
        laid_out: specimen.cfg.notation(),
        pass: witness.passes.last().map(String::as_str),
        passes: &witness.passes,
        frames: cause.origin.as_deref().filter(|_| witness.passes.is_empty()),
        others: witness
            .others
            .iter()
            .map(|(tool, outcome)| ToolOutcomeRecord { tool: tool_name(tool), outcome: *outcome })
            .collect(),
    };
    let particulars = match &witness.kind {
        SpecimenKind::Program { seed, .. } => of_tool(Some(*seed), None),
        SpecimenKind::Given { file, .. } => of_tool(None, Some(file.as_str())),
        SpecimenKind::Skeleton => Particulars::OfValidator {
            validator: tool_name(&cause.tool),
            valid: witness.broken.is_empty(),
            rules: &witness.broken,
            others: witness.others.iter().map(other).collect(),
            unlike_spirv_val: cause.is_unlike_model,
        },
    };
    let record = FindingRecord {
        cfg: witness.cfg.notation(),
        particulars,
        outcome: cause.outcome,
        message: &witness.message,
        count: *count,
        fault,
        reading,
        settings: settings.iter().copied().collect(),
        assembly: &specimen.assembly,
        target_env: witness.setting.target.name(),
        command: reproduction(finding, query),
        new: novelty.as_ref().map(|novelty| *novelty == Novelty::New),
        worse: novelty.as_ref().map(|novelty| matches!(novelty, Novelty::Worse(_))),
    };
    line(witness.setting.env(), record)
}

#[derive(Serialize)]
struct FeatureRecord<'a> {
    feature: &'a str,
    cover: String,
}

pub fn feature(feature: &Feature, cover: Cover, env: Env) -> String {
    line(env, FeatureRecord { feature: &feature.name, cover: cover.to_string() })
}

#[derive(Serialize)]
struct DifferenceRecord<'a> {
    cfg: String,
    valid_in: &'a str,
    rules: &'a [&'a str],
    separated_by: &'a [&'a str],
    validators: Vec<ResponseRecord>,
    #[serde(flatten)]
    place: PlaceRecord<'a>,
}

#[derive(Serialize)]
struct ResponseRecord {
    validator: String,
    outcome: Outcome,
    message: String,
}

/// `subject` holds the difference's CFG, and `sets` are the names of the rule sets.
pub fn difference(
    difference: &Difference,
    subject: &Subject,
    sets: [&str; 2],
    responses: &[(ToolId, Response)],
) -> String {
    let response = |(validator, response): &(ToolId, Response)| ResponseRecord {
        validator: tool_name(validator),
        outcome: response.outcome,
        message: response.message.clone(),
    };
    let record = DifferenceRecord {
        cfg: difference.cfg.notation(),
        valid_in: difference.valid_in.of(sets),
        rules: &difference.broken,
        separated_by: &difference.separated_by,
        validators: responses.iter().map(response).collect(),
        place: PlaceRecord::of(subject),
    };
    line(subject.env, record)
}

#[derive(Serialize)]
struct StandingRecord<'a> {
    rule: &'a str,
    cfg: Option<String>,
    implied_by: Option<Vec<&'a str>>,
}

pub fn standing(rule: &Rule, standing: &Standing, env: Env) -> String {
    let record = match standing {
        Standing::Independent(cfg) => StandingRecord { rule: &rule.name, cfg: Some(cfg.notation()), implied_by: None },
        Standing::ImpliedBy(rules) => StandingRecord { rule: &rule.name, cfg: None, implied_by: Some(names(rules)) },
    };
    line(env, record)
}

#[derive(Serialize)]
struct CommandRecord<'a> {
    command: &'a str,
    kind: &'static str,
    cfg: Option<String>,
    as_expected: bool,
}

pub fn command(command: &AlloyCommand, found: Option<&Cfg>, env: Env) -> String {
    let record = CommandRecord {
        command: &command.label,
        kind: if command.kind == CommandKind::Run { "run" } else { "check" },
        cfg: found.map(Cfg::notation),
        as_expected: command.is_met_by(found.is_some()),
    };
    line(env, record)
}
