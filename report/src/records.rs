//! One JSON object a line.

use serde::Serialize;
use serde_json::json;
use spirv_bmc_harness::{Blame, Finding, Verdict};
use spirv_bmc_model::{BlockId, Cfg, Command, CommandKind, Env, Judgement, Rule};
use spirv_bmc_modules::Subject;
use spirv_bmc_search::{Difference, Feature, Standing};

use crate::findings::{laid_out, reproduction};
use crate::stored::Query;

fn line(env: Env, fields: impl Serialize) -> String {
    #[derive(Serialize)]
    struct EnvRecord {
        version: String,
        mode: &'static str,
    }
    #[derive(Serialize)]
    struct Record<Fields> {
        #[serde(flatten)]
        fields: Fields,
        env: EnvRecord,
    }
    let env = EnvRecord { version: env.version.to_string(), mode: env.mode.name() };
    serde_json::to_string(&Record { fields, env }).expect("records have string keys") + "\n"
}

pub fn cfg(cfg: &Cfg, env: Env) -> String {
    #[derive(Serialize)]
    struct Fields {
        cfg: String,
    }
    line(env, Fields { cfg: cfg.notation() })
}

pub fn verdict(subject: &Subject, judgement: &Judgement) -> String {
    let violation = |rule: &str, section: &str, message: &str, blocks: Vec<BlockId>| {
        let numbers: Vec<_> = blocks.iter().map(|block| block.0).collect();
        let names: Vec<_> = blocks.iter().map(|&block| subject.block_name(block)).collect();
        json!({ "rule": rule, "section": section, "message": message, "blocks": numbers, "labels": names })
    };
    let limits = subject
        .breaches
        .iter()
        .map(|found| violation(found.limit.name, found.limit.section, found.limit.summary, vec![found.block]));
    let rules = judgement
        .violations
        .iter()
        .map(|found| violation(&found.rule.name, &found.rule.section, &found.rule.summary, found.blocks()));
    let violations: Vec<_> = limits.chain(rules).collect();
    let fields = json!({
        "file": subject.file,
        "line": subject.line(),
        "function": subject.function,
        "cfg": subject.cfg.notation(),
        "valid": violations.is_empty(),
        "violations": violations,
        "contested_by": judgement.contested_by,
        "not_applied": names(&judgement.not_applied),
    });
    line(subject.env, fields)
}

fn names<'a>(rules: &[&'a Rule]) -> Vec<&'a str> {
    rules.iter().map(|rule| &*rule.name).collect()
}

/// `is_new` is `None` where there is no baseline.
pub fn finding(finding: &Finding, query: &Query, is_new: Option<bool>) -> String {
    let Finding { cause, count, settings, witness, .. } = finding;
    let (fault, reading) = match &cause.blame {
        Blame::Tool => (Some(if witness.fleshing.is_some() { "tool" } else { "validator" }), None),
        Blame::Emitter => (Some("emitter"), None),
        Blame::Reading(reading) => (None, Some(reading)),
    };
    let mut fields = json!({
        "cfg": witness.cfg.notation(),
        "outcome": cause.outcome,
        "message": witness.message,
        "count": count,
        "fault": fault,
        "reading": reading,
        "settings": settings,
        "command": reproduction(finding, query),
        "new": is_new,
    });
    let others = witness.others.iter().map(|(name, outcome)| json!({ "validator": name, "outcome": outcome }));
    let own = match witness.fleshing {
        Some((variant, seed)) => {
            vec![
                ("tool", json!(cause.tool)),
                ("variant", json!(variant.to_string())),
                ("seed", json!(seed)),
                ("laid_out", json!(laid_out(witness).unwrap_or(witness.cfg.clone()).notation())),
            ]
        }
        None => vec![
            ("validator", json!(cause.tool)),
            ("valid", json!(witness.broken.is_empty())),
            ("rules", json!(witness.broken)),
            ("others", others.collect()),
            ("unlike_spirv_val", json!(cause.is_unlike_model)),
        ],
    };
    own.into_iter().for_each(|(key, value)| fields[key] = value);
    line(witness.setting.env(), fields)
}

pub fn feature(feature: &Feature, cover: &str, env: Env) -> String {
    line(env, json!({ "feature": feature.name, "cover": cover }))
}

/// `subject` holds the difference's CFG; `sets` are the names of the rule sets.
pub fn difference(difference: &Difference, subject: &Subject, sets: [&str; 2], verdicts: &[(&str, Verdict)]) -> String {
    let verdict = |(validator, verdict): &(&str, Verdict)| json!({ "validator": validator, "outcome": verdict.outcome.name(), "message": verdict.message });
    let fields = json!({
        "cfg": difference.cfg.notation(),
        "valid_in": sets[difference.valid_in],
        "rules": difference.broken,
        "separated_by": difference.separated_by,
        "validators": verdicts.iter().map(verdict).collect::<Vec<_>>(),
        "file": (!subject.file.is_empty()).then_some(&subject.file),
        "line": subject.line(),
        "function": subject.function,
    });
    line(subject.env, fields)
}

pub fn standing(rule: &Rule, standing: &Standing, env: Env) -> String {
    let (cfg, implied_by) = match standing {
        Standing::Independent(cfg) => (Some(cfg.notation()), None),
        Standing::ImpliedBy(rules) => (None, Some(names(rules))),
    };
    line(env, json!({ "rule": rule.name, "cfg": cfg, "implied_by": implied_by }))
}

pub fn command(command: &Command, found: Option<&Cfg>, env: Env) -> String {
    let fields = json!({
        "command": command.label,
        "kind": if command.kind == CommandKind::Run { "run" } else { "check" },
        "cfg": found.map(Cfg::notation),
        "as_expected": command.is_met_by(found.is_some()),
    });
    line(env, fields)
}
