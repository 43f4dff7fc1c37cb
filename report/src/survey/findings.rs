//! Findings in words.

use itertools::Itertools;
use spirv_bmc_harness::{
    Blame, Cause, Finding, Increase, Novelty, Outcome, Query, Review, ReviewedFinding, Structurizing, ToolId, Witness,
};
use spirv_bmc_modules::SpecimenKind;

use crate::words::{counted, instance, only_if, short_tool_name, tool_name, verb};

/// The binary of a witness, in the folder of its finding.
pub(super) const MODULE_FILE: &str = "module.spv";

pub(super) fn headline(Finding { cause, count, witness, .. }: &Finding) -> String {
    let noun = if witness.cfg.lone_annex().is_some() { "module" } else { "CFG" };
    let cases = match (&witness.kind, cause.outcome) {
        (SpecimenKind::Given { .. }, _) => counted(*count, "given module"),
        (SpecimenKind::Program { .. }, _) => counted(*count, "program"),
        (_, Outcome::Accept) => format!("{} breaking {}", counted(*count, noun), cause.detail),
        (_, Outcome::Reject) if witness.broken.is_empty() => counted(*count, &format!("valid {noun}")),
        _ => counted(*count, noun),
    };
    format!("{} {} {cases}", tool_name(&cause.tool), verb(cause.outcome))
}

pub(super) fn triage(Finding { cause: Cause { tool, blame, is_unlike_model, .. }, witness, .. }: &Finding) -> String {
    let tool = short_tool_name(tool);
    let blame = match (blame, &witness.kind) {
        (Blame::Emitter, _) => "a fault of spirv-bmc's emitter: the objection is not to control flow".to_string(),
        (Blame::Tool, SpecimenKind::Skeleton) => "a fault of the validator: no plausible reading agrees with it".into(),
        (Blame::Tool, SpecimenKind::Given { .. }) => format!("a fault of {tool}: the validator accepts the module"),
        (Blame::Tool, _) => match &witness.structurizing {
            Some(own) if own.is_irreducible => {
                format!("a fault of {tool}: it may refuse an irreducible CFG, but no more")
            }
            Some(_) => format!("a fault of {tool}: every reducible CFG can be given structure"),
            None => format!("a fault of {tool}: the program is valid under every plausible reading"),
        },
        (Blame::Reading(reading), SpecimenKind::Skeleton) => {
            format!("a matter of reading: the validator is right under {reading}")
        }
        (Blame::Reading(reading), _) => format!("a matter of reading: the program is invalid under {reading}"),
    };
    blame + &only_if(*is_unlike_model, "; the rule set spirv-val gives the other verdict")
}

/// `new` or `worse`, if the finding fails the gate.
pub(super) fn regression(reviewed: &ReviewedFinding) -> Option<&'static str> {
    match reviewed.novelty.as_ref()? {
        Novelty::Known => None,
        Novelty::New => Some("new"),
        Novelty::Worse(_) => Some("worse"),
    }
}

fn increase(Increase { group, before, now }: &Increase) -> String {
    let size = group.blocks.map(|blocks| format!(" at {}", counted(blocks, "block"))).unwrap_or_default();
    let [before, now] = [before, now].map(|(count, tried)| format!("{count} of {tried}"));
    format!("from {before} to {now}, in the class {}{size}", group.class.name())
}

fn invalid_output(Structurizing { output, broken, reading, .. }: &Structurizing) -> Option<String> {
    let verdict = match (&broken[..], reading) {
        ([], None) => "whose structure is valid".into(),
        ([], Some(reading)) => format!("which is invalid under the reading {reading}"),
        _ => format!("which breaks {}", broken.join(", ")),
    };
    Some(format!("{}  ({verdict})", output.as_ref()?))
}

/// What there is to say besides the headline, with a label for each line.
pub(super) fn facts(ReviewedFinding { finding, novelty, specimen }: &ReviewedFinding) -> Vec<(&'static str, String)> {
    let Witness { cfg, kind, broken, message, others, setting, passes, .. } = &finding.witness;
    let variant = match kind {
        SpecimenKind::Program { variant, seed } => format!("{variant}, seed {seed}"),
        SpecimenKind::Skeleton | SpecimenKind::Given { .. } => String::new(),
    };
    let (label, shown) = if let SpecimenKind::Given { file, .. } = kind {
        ("module", file.clone())
    } else {
        ("smallest", instance(cfg))
    };
    let origin = finding.cause.origin.clone().unwrap_or_default();
    let others = others.iter().map(|(other, outcome)| format!("{} {} it", tool_name(other), verb(*outcome)));
    let other_settings = finding.settings.iter().filter(|other| *other != setting);
    let facts = [
        (label, shown),
        ("variant", variant),
        ("callees", specimen.callees.iter().join(";  ")),
        ("laid out", only_if(specimen.cfg != *cfg, format!("{}  (as in the module and the message)", specimen.cfg))),
        ("breaks", only_if(*broken != [&*finding.cause.detail], broken.join(", "))),
        (if passes.is_empty() { "frames" } else { "pass" }, origin),
        ("after", passes.iter().dropping_back(1).join(" ")),
        ("it says", message.clone()),
        ("output", finding.witness.structurizing.as_ref().and_then(invalid_output).unwrap_or_default()),
        ("triage", triage(finding)),
        ("others", others.into_iter().join("; ")),
        ("seen in", [setting].into_iter().chain(other_settings).join(", ")),
        ("grown", if let Some(Novelty::Worse(grown)) = novelty { increase(grown) } else { String::new() }),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

pub fn finding(reviewed: &ReviewedFinding) -> String {
    let flag = regression(reviewed).map(|word| format!("{}: ", word.to_uppercase())).unwrap_or_default();
    let facts = facts(reviewed).into_iter().map(|(label, text)| format!("  {:<9} {text}\n", format!("{label}:")));
    format!("{flag}{}\n{}\n", headline(reviewed.finding), facts.into_iter().join(""))
}

/// One line on some failures that did not repeat.
pub fn flaky(finding: &Finding) -> String {
    let Witness { cfg, message, .. } = &finding.witness;
    let said = only_if(!message.is_empty(), format!("; it said: {message}"));
    format!("flaky: {}, but not when tried again, such as {cfg}{said}", headline(finding))
}

/// The lines that say how the run stands to its baseline.
pub fn gate(review: &Review) -> Vec<String> {
    let count = |word| review.shown.iter().filter(|reviewed| regression(reviewed) == Some(word)).count();
    let unseen = review.unseen.iter().map(|line| format!("fixed, or outside this run's scope: {line}"));
    let totals =
        format!("{} not in the baseline, and {} worse than in it", counted(count("new"), "finding"), count("worse"));
    unseen.chain([totals]).collect()
}

/// A shell command that shows the finding again.
pub fn reproduction(Finding { cause, witness, .. }: &Finding, query: &Query) -> String {
    let mut options = Vec::new();
    match &cause.tool {
        ToolId::Validator { path, .. } => options.extend(path.clone().map(|path| ("--validator", path))),
        ToolId::Tool { command, .. } => options.push(("--tool", command.clone())),
    }
    let mut start = format!("echo '{}' | spirv-bmc {} -", witness.cfg, query.command);
    match witness.kind {
        SpecimenKind::Given { .. } => start = format!("spirv-bmc {} {MODULE_FILE}", query.command),
        SpecimenKind::Skeleton => options.push(("--mutants", "0".into())),
        SpecimenKind::Program { variant, seed } => {
            options.extend([("--variant", variant.to_string()), ("--seed", seed.to_string())])
        }
    }
    if let Some(ToolId::Validator { path: Some(path), .. }) = &query.validator {
        options.push(("--validator", path.clone()));
    }
    if query.rule_set != "spirv" {
        options.push(("--rules", query.rule_set.clone()));
    }
    let setting = witness.setting;
    options.push(("--target-env", setting.target.to_string()));
    if setting.mode != setting.target.default_mode() {
        options.push(("--mode", setting.mode.name().into()));
    }
    let words = options.iter().flat_map(|(name, value)| [*name, value]);
    let options = shlex::Quoter::new().allow_nul(true).join(words).expect("any text can be quoted");
    format!("{start} {options}")
}
