//! Phrases that several reports share.

use itertools::Itertools;
use spirv_bmc_harness::{Execution, InputCount, Outcome, Query, QueryOptions, QueryScope, Sought, ToolId};
use spirv_bmc_model::{BlockId, Note};
use spirv_bmc_model::{Cfg, Vocabulary};
use spirv_bmc_modules::{DataModule, Subject};
use spirv_bmc_search::Scope;

/// `1 block`, `2 blocks`
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The text if the condition holds, and else nothing.
pub(crate) fn only_if(condition: bool, text: impl Into<String>) -> String {
    if condition { text.into() } else { String::new() }
}

/// An instance on one line. The notation of data is long, so that is shown as its instructions.
pub fn instance(cfg: &Cfg) -> String {
    let data =
        cfg.lone_annex().and_then(|annex| DataModule::of(annex).ok()).filter(|data| !data.instructions.is_empty());
    data.map_or_else(|| cfg.notation(), |data| data.to_string())
}

/// File, line and function, as far as there are such.
pub fn location(subject: &Subject) -> String {
    let line = subject.line().map(|line| format!(":{line}")).unwrap_or_default();
    let function = subject.function.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
    format!("{}{line}{function}", subject.file)
}

pub fn tool_name(tool: &ToolId) -> String {
    match tool {
        ToolId::Validator { path, version } => {
            [path.as_deref().unwrap_or("embedded")].into_iter().chain(version.as_deref()).join(" ")
        }
        ToolId::Tool { command, version: Some(version) } => format!("{command} [{version}]"),
        ToolId::Tool { command, version: None } => command.clone(),
    }
}

/// What its own project calls it, with no path, option or version. A driver goes by the first word of its device.
pub fn short_tool_name(tool: &ToolId) -> String {
    let ToolId::Tool { command, .. } = tool else { return "spirv-val".into() };
    let program = command.split_whitespace().next().unwrap_or_default().trim_matches(['\'', '"']);
    match program.rsplit(['/', '\\']).next().unwrap_or_default() {
        name if name == "optimizer" || name.contains("SPIRV-Tools-opt") => "spirv-opt".into(),
        "vulkan" => {
            format!("the {} driver", tool_version(tool).and_then(|device| device.split(' ').next()).unwrap_or("Vulkan"))
        }
        name => name.into(),
    }
}

pub(crate) fn tool_version(tool: &ToolId) -> Option<&str> {
    let (ToolId::Validator { version, .. } | ToolId::Tool { version, .. }) = tool;
    version.as_deref()
}

/// What a tool does to a module.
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

/// What was read.
pub fn inputs(read: &InputCount) -> String {
    let subjects = match read.modules {
        _ if read.vocabulary == Vocabulary::Data => counted(read.subjects, "module"),
        0 => counted(read.subjects, "CFG"),
        modules => format!("{} ({})", counted(read.subjects, "function"), counted(modules, "module")),
    };
    let tests = format!("{} of a suite", counted(read.suite_tests, "test"));
    match (read.suite_tests, read.subjects) {
        (0, _) => subjects,
        (_, 0) => tests,
        _ => format!("{tests} and {subjects}"),
    }
}

/// What was not read, to follow a summary.
pub fn omissions(read: &InputCount) -> String {
    let passed_over = format!("; passed over {} in GLSL or another language", counted(read.passed_over, "shader"));
    let unreadable = format!("; could not read {}", counted(read.unreadable, "input"));
    only_if(read.passed_over > 0, passed_over) + &only_if(read.unreadable > 0, unreadable)
}

/// A user's constraints, to follow a scope.
pub fn constraints(formulas: &[String]) -> String {
    formulas.iter().map(|formula| format!(", where {formula}")).collect()
}

pub fn sought(sought: &Sought) -> String {
    match sought {
        Sought::Valid => "valid".into(),
        Sought::Invalid => "invalid".into(),
        Sought::BreakingOnly(rules) => format!("breaking only {}", rules.join(" and ")),
    }
}

pub fn execution(Execution { blocks, executed }: Execution) -> String {
    format!(
        "the programs execute {executed} of their {} ({}%)",
        counted(blocks, "block"),
        100 * executed / blocks.max(1)
    )
}

/// The scope and the settings of a query.
pub fn scope(query: &Query) -> String {
    let settings = query.settings.iter().join(", ");
    match &query.scope {
        QueryScope::InWords(words) => words.clone(),
        QueryScope::Given(read) => {
            let has_mutants = matches!(query.options, QueryOptions::Crosscheck { mutants: 1.., .. });
            format!("{}{}, {settings}{}", inputs(read), only_if(has_mutants, " with mutants"), omissions(read))
        }
        &QueryScope::Bounds { vocabulary, ref blocks, switch_targets, unreachable, constraints: ref formulas } => {
            let bounds =
                Scope { vocabulary, blocks: blocks.clone(), switch_targets, unreachable, ..Scope::default() }.bounds();
            let sample = match query.options {
                QueryOptions::Test { sample: Some(count), .. } => {
                    format!("a sample of up to {} of ", counted(count, "CFG"))
                }
                _ => String::new(),
            };
            format!("{sample}{bounds}{}, {settings}", constraints(formulas))
        }
    }
}

/// The other options of a query that bear on its results.
pub fn options(query: &Query) -> String {
    let or_all = |most: &Option<usize>| most.map_or("all".into(), |most| most.to_string());
    let solver = query.solver.as_ref().map(|solver| format!(", solver {solver}")).unwrap_or_default();
    match &query.options {
        QueryOptions::InWords(words) => words.clone(),
        QueryOptions::Generate { sought: kind, sample, limit, variant, seed } => {
            let sample = sample.map(|count| format!("a sample of {count} of those ")).unwrap_or_default();
            let limit = limit.map(|count| format!("each shard's first {count} of those ")).unwrap_or_default();
            format!("{sample}{limit}{} (seed {seed}, variant {variant}{solver})", sought(kind))
        }
        QueryOptions::Crosscheck { violated, sample, cap, combine, mutants, seed } => {
            let combine = combine.map(|rules| format!(", combine {rules}")).unwrap_or_default();
            let breaking = only_if(!violated.is_empty(), format!(", breaking {}", violated.join(" and ")));
            format!(
                "sample {}, cap {}{combine}, mutants {mutants}, seed {seed}{solver}{breaking}",
                or_all(sample),
                or_all(cap)
            )
        }
        QueryOptions::Test { variants, seed, rounds, .. } => {
            let variants = if variants.is_empty() { "all".into() } else { variants.iter().join(",") };
            let rounds = rounds.map(|rounds| format!(", {}", counted(rounds, "round"))).unwrap_or_default();
            format!("seed {seed}, variants {variants}{rounds}{solver}")
        }
    }
}

/// What a rule file says about one offence, with the names of the blocks.
pub fn note(subject: &Subject, Note { words, sets }: &Note) -> String {
    let names = |set: &Vec<BlockId>| listed(set.iter().map(|&block| subject.block_name(block)).collect());
    words.iter().cloned().interleave(sets.iter().map(names)).collect()
}

/// Such as `1, 2 and 3`.
pub(crate) fn listed(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}
