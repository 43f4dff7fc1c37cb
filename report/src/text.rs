//! The results of searches, as text.

use itertools::Itertools;
use spirv_bmc_harness::{Kept, Response, ToolId};
use spirv_bmc_model::{AlloyCommand, BuiltIn, Cfg, CommandKind, Lineage, Rule, RuleSet};
use spirv_bmc_modules::Subject;
use spirv_bmc_search::{Difference, Examples, Scope, Standing};

use crate::words::{instance, location, tool_name, verb};

/// What a reduced CFG still does.
pub fn kept(kept: &Kept) -> String {
    match kept {
        Kept::BrokenRule(rule) => format!("breaks {rule}"),
        Kept::Disagreement { validator, outcome } => {
            format!("disagrees with {} ({})", tool_name(validator), outcome.name())
        }
        Kept::FailedCommand(status) => format!("fails the command ({status})"),
        Kept::HungCommand => "hangs the command".into(),
    }
}

/// `subject` holds the difference's CFG, and `sets` are the names of the rule sets.
pub fn difference(
    difference: &Difference,
    subject: &Subject,
    sets: [&str; 2],
    responses: &[(ToolId, Response)],
) -> String {
    let allowing = difference.valid_in.of(sets);
    let forbidding = difference.valid_in.other().of(sets);
    let shown = if subject.file.is_empty() { instance(&difference.cfg) } else { location(subject) };
    let mut out =
        format!("valid in {allowing}, but breaks {} in {forbidding}\n  {shown}\n", difference.separated_by.join(", "));
    let besides = difference.broken.iter().filter(|rule| !difference.separated_by.contains(rule)).join(", ");
    if !besides.is_empty() {
        out += &format!("  it also breaks {besides}\n");
    }
    for (validator, Response { outcome, message, .. }) in responses {
        let validator = tool_name(validator);
        out += &format!("  {validator} {} it{}{message}\n", verb(*outcome), if message.is_empty() { "" } else { ": " });
    }
    out + "\n"
}

pub fn standing(rule: &Rule, standing: &Standing) -> String {
    let finding = match standing {
        Standing::Independent(cfg) => format!("broken alone by  {}", instance(cfg)),
        Standing::ImpliedBy(rules) if rules.is_empty() => "broken by nothing in scope".into(),
        Standing::ImpliedBy(rules) => {
            format!("implied in scope by  {}", rules.iter().map(|rule| &rule.name).join(", "))
        }
    };
    format!("{:<35} {finding}\n", rule.name)
}

pub fn command(command: &AlloyCommand, found: Option<&Cfg>, scope: &Scope) -> String {
    let sought = if command.kind == CommandKind::Run { "instance" } else { "counterexample" };
    let surprise = if command.is_met_by(found.is_some()) { "" } else { ", contrary to expectation" };
    match found {
        Some(cfg) => format!("{}: {sought} found{surprise}\n  {}\n", command.label, instance(cfg)),
        None => format!("{}: no {sought}{surprise}, within {scope}\n", command.label),
    }
}

pub fn rule_set_line(shipped: &BuiltIn, summary: &str) -> String {
    let lineage = match shipped.lineage {
        Lineage::Library => "library",
        Lineage::Default => "default",
        Lineage::Plausible => "plausible",
        Lineage::Implausible => "implausible",
        Lineage::History => "history",
        Lineage::Unstructured => "no merges",
        Lineage::Data => "data",
        Lineage::Validator => "validator",
    };
    format!("  {:<27} {lineage:<12} {summary}\n", shipped.name)
}

pub fn rules(set: &RuleSet) -> String {
    let lines =
        set.rules.iter().map(|rule| format!("  {:<35} {}", rule.name, rule.summary).trim_end().to_string() + "\n");
    format!("The rules of {}:\n{}", set.name, lines.collect::<String>())
}

pub fn rule(rule: &Rule, Examples { scope, failing, passing }: &Examples) -> String {
    let facts = [("specification", &rule.section), ("applies when", &rule.condition_text)];
    let facts: String =
        facts.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key}: {value}\n")).collect();
    let passing = passing.as_ref().map(|cfg| format!("passes: {cfg}\n")).unwrap_or_default();
    let failing = match failing {
        Some((cfg, others)) if others.is_empty() => format!("fails:  {}\n", instance(cfg)),
        Some((cfg, others)) => {
            format!(
                "fails:  {}\n        which also breaks {}\n",
                instance(cfg),
                others.iter().map(|other| &other.name).join(", ")
            )
        }
        None => "nothing in scope breaks it\n".into(),
    };
    format!("{}: {}\n{facts}\n{}\n\n{passing}{failing}scope:  {scope}\n", rule.name, rule.summary, rule.text)
}
