//! A finding as a bug report for someone who has never seen spirv-bmc.

use std::collections::HashMap;

use itertools::Itertools;
use spirv_bmc_harness::{Blame, Finding, Outcome, ReviewedFinding, ToolId, Witness};
use spirv_bmc_model::{BlockId, Cfg, Rule, Rulebook};
use spirv_bmc_modules::{FIRST_LABEL_ID, LLVM_TRIPLE, SpecimenKind};

use super::title::title;
use crate::words::{only_if, short_tool_name, tool_version};

pub struct BugReport<'a> {
    reviewed: &'a ReviewedFinding<'a>,
    tool: String,
    /// The rules that the witness breaks, where they are shipped ones.
    pub rules: Vec<Rule>,
    /// What each label of the module is called in the report.
    names: HashMap<String, String>,
}

/// Other programs' text stands in indented blocks, where nothing is markup.
fn indented(text: &str) -> String {
    text.trim_end().split(['\n', '\r']).map(|line| format!("    {line}").trim_end().to_string()).join("\n")
}

/// The text with only the last part of each absolute path, since the rest tells of the reporter's machine.
fn without_folders(text: &str) -> String {
    let shortened = |word: &str| {
        let start = word.find(|c: char| !"'\"`(".contains(c)).unwrap_or(0);
        let (quotes, path) = word.split_at(start);
        match path.rsplit_once('/') {
            Some((folder, name)) if folder.starts_with('/') && folder != "/dev" => format!("{quotes}{name}"),
            _ => word.into(),
        }
    };
    text.split_inclusive(char::is_whitespace).map(shortened).collect()
}

fn block_name(cfg: &Cfg, id: BlockId) -> String {
    let role = match &cfg[id] {
        _ if id == BlockId::ENTRY => return "%entry".into(),
        block if block.continue_target().is_some() => "loop",
        block if block.ends_in_switch() => "switch",
        block if block.merge_block().is_some() => "if",
        _ if cfg.blocks().iter().any(|header| header.continue_target() == Some(id)) => "continue",
        _ if cfg.blocks().iter().any(|header| header.merge_block() == Some(id)) => "merge",
        _ => "block",
    };
    format!("%{role}_{id}")
}

impl<'a> BugReport<'a> {
    pub fn new(reviewed: &'a ReviewedFinding, rule_set: &str) -> BugReport<'a> {
        let Finding { cause, witness, .. } = reviewed.finding;
        let known = (!witness.broken.is_empty()).then(|| Rulebook::default().built_in(rule_set)).flatten();
        let rules = known.into_iter().flat_map(|set| set.rules).filter(|rule| witness.broken.contains(&rule.name));
        let cfg = &reviewed.specimen.cfg;
        let has_own_labels = cfg.lone_annex().is_none() && !matches!(witness.kind, SpecimenKind::Given { .. });
        let named = |id: BlockId| (format!("%{}", FIRST_LABEL_ID + id.0), block_name(cfg, id));
        let tool = short_tool_name(&cause.tool).replace(|c: char| !c.is_alphanumeric() && !" -.".contains(c), "");
        BugReport {
            reviewed,
            tool,
            rules: rules.collect(),
            names: cfg.ids().filter(|_| has_own_labels).map(named).collect(),
        }
    }

    fn witness(&self) -> &'a Witness {
        &self.reviewed.finding.witness
    }

    /// The text with the labels called by their names. A validator writes a label as `'101[%101]'`.
    pub fn named(&self, text: &str) -> String {
        let renamed = |part: &str| {
            let word = part.trim_end();
            let quoted = word.split_once("[%").and_then(|(_, rest)| rest.split_once("]'"));
            let (label, after) = quoted.map_or((word.into(), ""), |(number, after)| (format!("%{number}"), after));
            self.names.get(&label).map_or(part.into(), |name| format!("{name}{after}{}", &part[word.len()..]))
        };
        text.split_inclusive(char::is_whitespace).map(renamed).collect()
    }

    pub fn title(&self) -> String {
        title(&self.tool, self.reviewed.finding)
    }

    /// Whether the validator rejects a program that another tool has failed on.
    fn validator_objects(&self) -> bool {
        let is_objection = |(other, outcome): &(ToolId, Outcome)| {
            matches!(other, ToolId::Validator { .. }) && *outcome != Outcome::Accept
        };
        matches!(self.reviewed.finding.cause.tool, ToolId::Tool { .. })
            && self.witness().others.iter().any(is_objection)
    }

    /// What shows the fault with the other project's own tools, in the folder of the finding.
    fn commands(&self) -> Vec<String> {
        let Witness { setting, passes, structurizing, .. } = self.witness();
        let Finding { cause, .. } = self.reviewed.finding;
        let target = format!("--target-env {}", setting.target);
        let validate = |file: &str| format!("spirv-val {target} {file}");
        let mut commands = vec![format!("spirv-as {target} module.spvasm -o module.spv")];
        let ToolId::Tool { command, .. } = &cause.tool else {
            return [commands, vec![validate("module.spv")]].concat();
        };
        commands.extend((structurizing.is_none() && !self.validator_objects()).then(|| validate("module.spv")));
        let options = command.trim().split_once(' ').map(|(_, options)| format!("{options} ")).unwrap_or_default();
        match &*self.tool {
            _ if command.contains("{in}") => {
                let input = if structurizing.is_some() && command.contains("llc") { "test.ll" } else { "module.spv" };
                commands.push(command.replace("{in}.ll", "test.ll").replace("{in}", input).replace("{out}", "out.spv"));
            }
            _ if command.split_whitespace().next() == Some("vulkan") => {
                return vec![format!("amber -t {} test.amber", setting.target)];
            }
            "spirv-opt" => {
                let passes = if passes.is_empty() { "-O".into() } else { passes.join(" ") };
                let options = format!(
                    "--target-env={}{}",
                    setting.target,
                    only_if(self.validator_objects(), " --skip-validation")
                );
                commands.push(format!("spirv-opt {options} {passes} module.spv -o out.spv"));
            }
            "naga" => commands.push(format!("naga {options}module.spv out.spv")),
            "spirv-cross" => return [commands, vec![format!("spirv-cross {options}module.spv")]].concat(),
            llc => commands = vec![format!("{llc} {options}-mtriple={LLVM_TRIPLE} -filetype=obj test.ll -o out.spv")],
        }
        commands.extend((cause.outcome == Outcome::InvalidOutput).then(|| validate("out.spv")));
        commands
    }

    /// A path as a paragraph. A block that the picture does not have goes by its number.
    fn path(&self, lead: &str, path: &[BlockId]) -> String {
        let cfg = &self.reviewed.specimen.cfg;
        let name = |&block: &BlockId| match block {
            _ if block.index() < cfg.block_count() => block_name(cfg, block),
            BlockId(u32::MAX) => "(no record)".into(),
            _ => format!("(block {block})"),
        };
        let blocks = if path.is_empty() { "(no block)".into() } else { path.iter().map(name).join(" -> ") };
        format!("\n\n{lead}\n\n{}", indented(&blocks))
    }

    fn expected(&self) -> String {
        let Witness { kind, broken, structurizing, .. } = self.witness();
        let mut text = match kind {
            SpecimenKind::Skeleton if broken.is_empty() => "The module is accepted.".into(),
            SpecimenKind::Skeleton => "The module is rejected, with a message that says which rule it breaks.".into(),
            _ if structurizing.is_some() => "The output is a valid module that behaves as the input does.".into(),
            _ if self.reviewed.specimen.run.is_none() => "The module is accepted, and any output is valid.".into(),
            _ => "The module is accepted, and keeps its behaviour. Each block writes its number plus 1 to the low half of a word \
                  of the output. `test.amber` has the input and the output that must result."
                .to_string(),
        };
        if let Some(paths) = &self.witness().paths {
            text += &self.path("One of the invocations takes this path:", &paths.expected);
        }
        for Rule { name, summary, section, .. } in &self.rules {
            text += &format!("\n\nThe rule {} (specification: {section}), in short: {summary}", name.replace('_', "-"));
        }
        if matches!(self.reviewed.finding.cause.blame, Blame::Reading(_)) {
            text +=
                "\n\nThe specification can be read in more than one way here, and under one reading this is no fault.";
        }
        if self.validator_objects() {
            text += " spirv-val takes such a reading, and rejects the module.";
        }
        text
    }

    fn actual(&self) -> String {
        let Finding { cause, witness, .. } = self.reviewed.finding;
        if let Some(paths) = &witness.paths {
            return format!("The result is wrong.{}", self.path("That invocation takes this path:", &paths.actual));
        }
        let what = match cause.outcome {
            Outcome::Accept => "The module is accepted.",
            Outcome::Reject => "The input is rejected.",
            Outcome::Crash => "The tool crashes, or reports an internal error.",
            Outcome::Timeout => "The tool does not finish.",
            Outcome::InvalidOutput => "The output is invalid.",
            Outcome::WrongResult => "The result is wrong. Blocks are numbered from 0, as in their names.",
            Outcome::NewCapability => "The output declares more than the input.",
        };
        let place = cause.origin.as_ref().filter(|_| witness.passes.is_empty()).map(|frames| format!("in {frames}"));
        let said = [self.named(&witness.message)].into_iter().chain(place).filter(|line| !line.is_empty()).join("\n");
        format!("{what}{}", only_if(!said.is_empty(), format!("\n\n{}", indented(&without_folders(&said)))))
    }

    pub fn markdown(&self, has_picture: bool) -> String {
        let ReviewedFinding { finding, specimen, .. } = self.reviewed;
        let (file, code) = match (&finding.witness.structurizing, &specimen.llvm_ir) {
            (Some(_), Some(llvm_ir)) if self.tool.starts_with("llc") => ("test.ll", llvm_ir.clone()),
            _ => ("module.spvasm", self.named(&specimen.assembly)),
        };
        let code = code.lines().filter(|line| !line.starts_with(';')).join("\n");
        let alike = finding.witness.others.iter().filter(|(other, outcome)| {
            *outcome == finding.cause.outcome && short_tool_name(other) == short_tool_name(&finding.cause.tool)
        });
        let tools = [&finding.cause.tool].into_iter().chain(alike.map(|(other, _)| other));
        let versions = tools
            .map(|tool| format!("{} {}", short_tool_name(tool), tool_version(tool).unwrap_or("(version unknown)")));
        let picture = "![The blocks, by number. Dashed edges lead to merge blocks, and dotted ones to continue targets.](cfg.svg)\n\n";
        format!(
            "# {}\n\n## Input\n\n{}`{file}`:\n\n{}\n\n## To reproduce\n\n{}\n\n## Expected\n\n{}\n\n## Actual\n\n{}\n\n## Versions\n\n{}\n",
            self.title(),
            only_if(has_picture, picture),
            indented(&code),
            indented(&without_folders(&self.commands().join("\n"))),
            self.expected(),
            self.actual(),
            indented(&versions.unique().join("\n")),
        )
    }
}
