//! All that a maintainer needs to act on one finding.

use itertools::Itertools;
use spirv_bmc_harness::{Finding, Outcome, Query, ReviewedFinding, Witness};
use spirv_bmc_model::Target;
use spirv_bmc_modules::{Specimen, SpecimenKind};

use super::findings::{MODULE_FILE, reproduction};
use super::lit::lit_test;
use super::markdown::BugReport;
use crate::words::{only_if, short_tool_name};

/// How many words of a finding's detail go into its name.
const NAME_WORDS: usize = 5;
const TEST_NAME_WORDS: usize = 8;

pub struct Dossier<'a> {
    pub reviewed: &'a ReviewedFinding<'a>,
    /// Fit for a folder, and different for each finding of a run.
    pub name: String,
    pub command: String,
    /// A drawing of the module, unless it is too large for one.
    pub svg: Option<String>,
    pub(super) report: BugReport<'a>,
}

impl<'a> Dossier<'a> {
    /// The file that every dossier has.
    pub const WITNESS_FILE: &'static str = "witness.cfg";

    pub fn new(number: usize, reviewed: &'a ReviewedFinding, query: &Query, svg: Option<String>) -> Self {
        let Finding { cause, witness, .. } = reviewed.finding;
        let pass = witness.passes.last().map_or("", String::as_str);
        let text = format!("{pass} {}", cause.detail);
        let words = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).take(NAME_WORDS);
        let name = [&*format!("{number:02}"), cause.outcome.name()].into_iter().chain(words).join("-").to_lowercase();
        Dossier {
            reviewed,
            name,
            command: reproduction(reviewed.finding, query),
            svg,
            report: BugReport::new(reviewed, &query.rule_set),
        }
    }

    /// Each file's name and contents.
    pub fn files(&self) -> Vec<(&'static str, Vec<u8>)> {
        let Specimen { assembly, binary, run, .. } = &self.reviewed.specimen;
        let kind = &self.reviewed.finding.witness.kind;
        let is_given = matches!(kind, SpecimenKind::Given { .. });
        let mut files = vec![
            (Dossier::WITNESS_FILE, format!("{}\n", self.reviewed.finding.witness.cfg).into()),
            ("module.spvasm", self.report.named(assembly).into()),
            (MODULE_FILE, binary.clone()),
            ("report.md", self.report.markdown(self.svg.is_some()).into()),
            (
                "reproduce.sh",
                format!("#!/bin/sh\n{}{}\n", only_if(is_given, "cd \"$(dirname \"$0\")\"\n"), self.command).into(),
            ),
        ];
        files.extend(self.svg.clone().map(|svg| ("cfg.svg", svg.into())));
        if let Some(structurizing) = &self.reviewed.finding.witness.structurizing {
            files.extend(structurizing.output.as_ref().map(|cfg| ("output.cfg", format!("{cfg}\n").into())));
        }
        let Finding { cause, witness, .. } = self.reviewed.finding;
        let is_of_llvm = witness.structurizing.is_some() || short_tool_name(&cause.tool).starts_with("llc");
        let llvm_ir = self.reviewed.specimen.llvm_ir.as_ref().filter(|_| is_of_llvm);
        files.extend(llvm_ir.map(|text| ("test.ll", lit_test(self.reviewed.finding, text).into())));
        match run {
            // An Amber script would hand a driver the module without its structure.
            _ if witness.structurizing.is_some() => {}
            Some(run) => {
                files.extend([("test.amber", run.amber.clone().into()), ("trace.txt", run.trace.clone().into())])
            }
            None if is_given => {}
            None => files.push(("test.cpp", self.unit_test().into())),
        }
        files
    }

    /// For `test/val/val_cfg_test.cpp` of SPIRV-Tools. It fails until the validator is changed.
    fn unit_test(&self) -> String {
        let Finding { cause, witness: Witness { broken, setting, .. }, .. } = self.reviewed.finding;
        let topic = if broken.is_empty() { cause.detail.clone() } else { broken.join(" ") };
        let words =
            topic.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).take(TEST_NAME_WORDS);
        let name = words.map(|word| word[..1].to_uppercase() + &word[1..]).join("");
        let env = env_constant(setting.target);
        let validate = format!("ValidateInstructions({env})");
        let (name, check) = match (broken.is_empty(), cause.outcome) {
            (true, _) => (format!("NoFalse{name}Good"), format!("EXPECT_EQ(SPV_SUCCESS, {validate});")),
            (false, Outcome::Accept) => (format!("{name}Bad"), format!("EXPECT_NE(SPV_SUCCESS, {validate});")),
            // An internal error is a failure too, and must not pass for a proper rejection.
            (false, _) => (
                format!("{name}NoInternalErrorBad"),
                format!(
                    "EXPECT_THAT({validate},\n              ::testing::AnyOf(SPV_ERROR_INVALID_CFG, SPV_ERROR_INVALID_ID));"
                ),
            ),
        };
        let assembly = self.report.named(&self.reviewed.specimen.assembly);
        let text = assembly.lines().filter(|line| !line.starts_with(';')).join("\n");
        format!(
            "TEST_F(ValidateCFG, {name}) {{\n  const std::string text = R\"(\n{text}\n)\";\n\n  \
             CompileSuccessfully(text, {env});\n  {check}\n}}\n"
        )
    }
}

/// The target's name in `libspirv.h`.
fn env_constant(target: Target) -> String {
    let name = match target.name() {
        "vulkan1.1spv1.4" => "vulkan1.1.spirv.1.4".into(),
        name if name.ends_with("embedded") => name.replace("embedded", "").replace("opencl", "opencl.embedded"),
        name => name.replace("spv", "universal"),
    };
    let (family, version) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    format!("SPV_ENV_{family}_{version}").replace('.', "_").to_uppercase()
}
