//! Findings and coverage, in words.

use itertools::Itertools;
use spirv_bmc_harness::{Blame, Cause, Coverage, Finding, Outcome, Survey, Witness};
use spirv_bmc_model::Cfg;
use spirv_bmc_search::Shard;

use crate::stored::Query;
use crate::text::counted;

pub(crate) fn verb(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Accept => "accepts",
        Outcome::Reject => "rejects",
        Outcome::Crash => "crashes on",
        Outcome::Timeout => "hangs on",
        Outcome::InvalidOutput => "writes invalid output for",
        Outcome::WrongResult => "gets a wrong result from",
        Outcome::NewCapability => "adds a capability or extension to",
    }
}

pub fn headline(Finding { cause, count, witness, .. }: &Finding) -> String {
    let what = match (cause.outcome, &witness.broken[..]) {
        _ if witness.fleshing.is_some() => counted(*count, "program"),
        (Outcome::Accept, _) => format!("{} breaking {}", counted(*count, "CFG"), cause.detail),
        (Outcome::Reject, []) => counted(*count, "valid CFG"),
        _ => counted(*count, "CFG"),
    };
    format!("{} {} {what}", cause.tool, verb(cause.outcome))
}

pub fn triage(Finding { cause: Cause { blame, is_unlike_model, .. }, witness, .. }: &Finding) -> String {
    let blame = match (blame, witness.fleshing.is_some()) {
        (Blame::Tool, true) => "a fault of the tool: the program is valid under every plausible reading".into(),
        (Blame::Tool, false) => "a fault of the validator: no plausible reading agrees with it".into(),
        (Blame::Reading(reading), true) => format!("a matter of reading: the program is invalid under {reading}"),
        (Blame::Reading(reading), false) => format!("a matter of reading: the validator is right under {reading}"),
        (Blame::Emitter, _) => "a fault of spirv-bmc's emitter: the objection is not to control flow".to_string(),
    };
    if *is_unlike_model { blame + "; the rule set spirv-val gives the other verdict" } else { blame }
}

/// The CFG of a witness's program, if that differs from its own.
pub(crate) fn laid_out(witness: &Witness) -> Option<Cfg> {
    let program = witness.recipe()?.program(witness.setting.target, witness.setting.mode).ok()?;
    (program.cfg != witness.cfg).then_some(program.cfg)
}

/// What there is to say besides the headline, with a label for each line.
pub fn facts(finding: &Finding) -> Vec<(&'static str, String)> {
    let Witness { cfg, fleshing, broken, message, others, setting, .. } = &finding.witness;
    let others = others.iter().map(|(name, outcome)| format!("{name} {} it", verb(*outcome))).join("; ");
    let elsewhere = finding.settings.iter().filter(|other| **other != setting.to_string());
    let facts = [
        ("smallest", cfg.notation()),
        ("variant", fleshing.map(|(variant, seed)| format!("{variant}, seed {seed}")).unwrap_or_default()),
        (
            "laid out",
            laid_out(&finding.witness)
                .map(|cfg| format!("{cfg}  (as in the module and the message)"))
                .unwrap_or_default(),
        ),
        ("breaks", if *broken == [&*finding.cause.detail] { String::new() } else { broken.join(", ") }),
        ("it says", message.clone()),
        ("triage", triage(finding)),
        ("others", others),
        ("seen in", [&setting.to_string()].into_iter().chain(elsewhere).join(", ")),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

pub fn text(finding: &Finding, is_new: bool) -> String {
    let facts =
        facts(finding).into_iter().map(|(label, text)| format!("  {:<9} {text}\n", format!("{label}:"))).join("");
    format!("{}{}\n{facts}\n", if is_new { "NEW: " } else { "" }, headline(finding))
}

/// A shell command that shows the finding again.
pub fn reproduction(Finding { cause, witness, .. }: &Finding, query: &Query) -> String {
    let argument =
        query.tools.iter().find(|(name, _)| *name == cause.tool).and_then(|(_, argument)| argument.as_deref());
    let setting = witness.setting;
    let mut words = vec![query.command.clone(), "-".into()];
    let mut option =
        |name: &str, value: Option<String>| words.extend(value.into_iter().flat_map(|value| [name.into(), value]));
    option(if witness.fleshing.is_some() { "--tool" } else { "--validator" }, argument.map(String::from));
    option("--variant", witness.fleshing.map(|(variant, _)| variant.to_string()));
    option("--seed", witness.fleshing.map(|(_, seed)| seed.to_string()));
    option("--mutants", witness.fleshing.is_none().then(|| "0".into()));
    option("--rules", (query.rules != "spirv").then(|| query.rules.clone()));
    option("--target-env", Some(setting.target.to_string()));
    option("--mode", (setting.mode != setting.target.default_mode()).then(|| setting.mode.name().into()));
    let words =
        shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).expect("any text can be quoted");
    format!("echo '{}' | spirv-bmc {words}", witness.cfg)
}

/// One setting's coverage: a row of headings, then a row for each class. `+` marks a sample.
pub(crate) fn coverage_tables(coverage: &[Coverage], command: &str) -> Vec<Vec<Vec<String>>> {
    let table = |rows: &[Coverage]| {
        let sizes = rows.iter().map(|row| row.blocks).sorted().dedup().collect_vec();
        let what = if command == "test" { "Programs" } else { "CFGs tried" };
        let title = format!("{what}{}, {}", if sizes == [None] { "" } else { " by blocks" }, rows[0].setting);
        let headings = [title]
            .into_iter()
            .chain(sizes.iter().map(|size| size.map(|blocks| blocks.to_string()).unwrap_or_default()));
        let classes = rows.chunk_by(|a, b| a.class == b.class).map(|class| {
            let shown =
                |row: &Coverage| format!("{}{}", row.tried, if row.in_full || command == "test" { "" } else { "+" });
            let cells =
                sizes.iter().map(|&size| class.iter().find(|row| row.blocks == size).map(shown).unwrap_or_default());
            [class[0].class.clone()].into_iter().chain(cells).collect()
        });
        [headings.collect()].into_iter().chain(classes).collect()
    };
    coverage.chunk_by(|a, b| a.setting == b.setting).map(table).collect()
}

pub(crate) const SAMPLE_NOTE: &str = "A number with + is a sample of its class; any other number is its whole class.";

pub fn coverage(coverage: &[Coverage], command: &str) -> String {
    let tables = coverage_tables(coverage, command).into_iter().map(|table| {
        let width = table.iter().map(|row| row[0].chars().count()).max().unwrap_or(0);
        let cell = |cell: &String| if cell.ends_with('+') { format!("{cell:>10}") } else { format!("{cell:>9} ") };
        table
            .iter()
            .map(|row| {
                format!("{:<width$}{}", row[0], row[1..].iter().map(cell).join("")).trim_end().to_string() + "\n"
            })
            .join("")
    });
    tables.chain((command != "test").then(|| format!("{SAMPLE_NOTE}\n"))).join("\n")
}

/// `shown` is how many findings stand beside it.
pub fn summary(survey: &Survey, shown: usize, query: &Query, shard: Shard) -> String {
    let kinds = counted(shown, "kind");
    let tried = survey.cases(true);
    let tools = query.tools.iter().map(|(name, _)| name).join(" or ");
    let found = match &*query.command {
        "test" => format!("{kinds} of failure of {tools}, in {}", counted(tried, "trial")),
        _ => format!(
            "{kinds} of disagreement between {} and {tools}, among {} tried",
            query.rules,
            counted(tried, "CFG")
        ),
    };
    let shard = if shard == Shard::WHOLE { String::new() } else { format!(", shard {shard}") };
    let caveats = [
        (survey.cases(false) > 0, format!("; {} more were skipped or unsupported", survey.cases(false))),
        (survey.lacks_input, "; some input was unreadable or damaged".into()),
        (survey.stopped, "; stopped before the scope was covered".into()),
    ];
    format!(
        "{found} within {}{shard}{}",
        query.scope,
        caveats.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text).join("")
    )
}
