//! All that a maintainer needs to act on one finding.

use itertools::Itertools;
use spirv_bmc_harness::{Finding, Query, ReviewedFinding, Witness};
use spirv_bmc_model::Target;
use spirv_bmc_modules::{FIRST_LABEL_ID, Specimen, SpecimenKind};

use super::findings::{MODULE_FILE, facts, headline, reproduction};
use super::lit::lit_test;
use crate::words::only_if;

/// How many words of a finding's detail go into its name.
const NAME_WORDS: usize = 5;

pub struct Dossier<'a> {
    pub reviewed: &'a ReviewedFinding<'a>,
    /// Fit for a folder, and different for each finding of a run.
    pub name: String,
    pub command: String,
    /// A drawing of the module, unless it is too large for one.
    pub svg: Option<String>,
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
        Dossier { reviewed, name, command: reproduction(reviewed.finding, query), svg }
    }

    /// Each file's name and contents.
    pub fn files(&self) -> Vec<(&'static str, Vec<u8>)> {
        let Specimen { assembly, binary, run, .. } = &self.reviewed.specimen;
        let kind = &self.reviewed.finding.witness.kind;
        let is_given = matches!(kind, SpecimenKind::Given { .. });
        let mut files = vec![
            (Dossier::WITNESS_FILE, format!("{}\n", self.reviewed.finding.witness.cfg).into()),
            ("module.spvasm", assembly.clone().into()),
            (MODULE_FILE, binary.clone()),
            ("report.md", self.markdown().into()),
            (
                "reproduce.sh",
                format!("#!/bin/sh\n{}{}\n", only_if(is_given, "cd \"$(dirname \"$0\")\"\n"), self.command).into(),
            ),
        ];
        files.extend(self.svg.clone().map(|svg| ("cfg.svg", svg.into())));
        if let Some(structurizing) = &self.reviewed.finding.witness.structurizing {
            files.extend(structurizing.output.as_ref().map(|cfg| ("output.cfg", format!("{cfg}\n").into())));
            let llvm_ir = self.reviewed.specimen.llvm_ir.as_ref();
            files.extend(llvm_ir.map(|text| ("test.ll", lit_test(self.reviewed.finding, text).into())));
            return files;
        }
        match run {
            Some(run) => {
                files.extend([("test.amber", run.amber.clone().into()), ("trace.txt", run.trace.clone().into())])
            }
            None if is_given => {}
            None => files.push(("test.cpp", self.unit_test().into())),
        }
        files
    }

    /// Other programs' text stands in indented blocks, where nothing is markup.
    fn markdown(&self) -> String {
        let block =
            |text: &str| text.split(['\n', '\r']).map(|line| format!("    {line}").trim_end().to_string()).join("\n");
        let Witness { cfg, broken, setting, kind, .. } = &self.reviewed.finding.witness;
        let facts = facts(self.reviewed).into_iter().map(|(label, text)| format!("{label}: {text}")).join("\n");
        let is_data = cfg.lone_annex().is_some();
        let labels = only_if(!is_data, format!("In this module block n has the label %({FIRST_LABEL_ID} + n). "));
        let (title, expectation) = match (kind, broken.is_empty()) {
            (SpecimenKind::Given { .. }, _) => {
                ("A valid module is mishandled", "It should be accepted, and keep its behaviour.".into())
            }
            (SpecimenKind::Program { .. }, _) => (
                "A valid shader is mishandled",
                "It should be accepted, and keep its behaviour. `test.amber` has its input and expected output.".into(),
            ),
            (SpecimenKind::Skeleton, is_valid) if is_data => (
                if is_valid { "A valid module does not pass validation" } else { "An invalid module is not reported" },
                format!(
                    "`spirv-val --target-env {}` should {} it.",
                    setting.target,
                    if is_valid { "accept" } else { "reject" }
                ),
            ),
            (SpecimenKind::Skeleton, true) => (
                "Valid control flow does not pass validation",
                format!("`spirv-val --target-env {}` should accept it.", setting.target),
            ),
            (SpecimenKind::Skeleton, false) => (
                "Invalid control flow is not reported",
                format!("`spirv-val --target-env {}` should reject it for its control flow.", setting.target),
            ),
        };
        format!(
            "# {title}\n\n{}\n{}\n\n{labels}{expectation}\n\n{}\n\nTo reproduce:\n\n{}\n",
            block(&headline(self.reviewed.finding)),
            block(&facts),
            block(self.reviewed.specimen.assembly.trim_end()),
            block(&self.command),
        )
    }

    /// For `test/val/val_cfg_test.cpp` of SPIRV-Tools. It fails until the validator is changed.
    fn unit_test(&self) -> String {
        let Witness { cfg, broken, setting, .. } = &self.reviewed.finding.witness;
        let words = self.name.split('-').skip(2).map(|word| word[..1].to_uppercase() + &word[1..]);
        let (suffix, check) = if broken.is_empty() { ("Good", "EXPECT_EQ") } else { ("Bad", "EXPECT_NE") };
        let name = words.into_iter().join("");
        let env = env_constant(setting.target);
        let text = self.reviewed.specimen.assembly.lines().filter(|line| !line.starts_with(';')).join("\n");
        format!(
            "// {cfg}\nTEST_F(ValidateCFG, Cfg{}{name}{suffix}) {{\n  const std::string text = R\"(\n{text}\n)\";\n\n  \
             CompileSuccessfully(text, {env});\n  {check}(SPV_SUCCESS, ValidateInstructions({env}));\n}}\n",
            self.name.split('-').next().unwrap_or_default()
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
