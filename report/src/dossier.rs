//! All that a maintainer needs to act on one finding.

use itertools::Itertools;
use spirv_bmc_harness::{Finding, Witness};
use spirv_bmc_model::{Setting, Target};
use spirv_bmc_modules::{EmitError, Program, Skeleton, bytes_of};

use crate::findings::{facts, headline, reproduction};
use crate::stored::Query;

pub struct Dossier<'a> {
    pub finding: &'a Finding,
    /// Fit for a folder, and different for each finding of a run.
    pub name: String,
    pub is_new: bool,
    pub command: String,
    pub assembly: String,
    /// `None` if the CFG is too large to draw.
    pub svg: Option<String>,
    binary: Vec<u8>,
    program: Option<Program>,
}

impl<'a> Dossier<'a> {
    /// `draw` gets the witness with its blocks as they are in the module.
    pub fn new(
        number: usize,
        finding: &'a Finding,
        is_new: bool,
        query: &Query,
        draw: impl FnOnce(&Witness) -> Option<String>,
    ) -> Result<Self, EmitError> {
        let witness = &finding.witness;
        let Setting { target, mode } = finding.witness.setting;
        let program = witness.recipe().map(|recipe| recipe.program(target, mode)).transpose()?;
        let (assembly, binary, cfg) = match &program {
            Some(program) => (program.assembly(), bytes_of(&program.words), program.cfg.clone()),
            None => Skeleton::new(&witness.cfg, target, mode)
                .map(|module| (module.assembly(), module.bytes(), witness.cfg.clone()))?,
        };
        let words =
            finding.cause.detail.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).take(5);
        let name =
            [&*format!("{number:02}"), finding.cause.outcome.name()].into_iter().chain(words).join("-").to_lowercase();
        let svg = draw(&Witness { cfg, ..witness.clone() });
        Ok(Dossier { finding, name, is_new, command: reproduction(finding, query), assembly, svg, binary, program })
    }

    /// Each file's name and contents.
    pub fn files(&self) -> Vec<(&'static str, Vec<u8>)> {
        let mut files = vec![
            ("witness.cfg", format!("{}\n", self.finding.witness.cfg).into()),
            ("module.spvasm", self.assembly.clone().into()),
            ("module.spv", self.binary.clone()),
            ("report.md", self.markdown().into()),
            ("reproduce.sh", format!("#!/bin/sh\n{}\n", self.command).into()),
        ];
        files.extend(self.svg.clone().map(|svg| ("cfg.svg", svg.into())));
        files.push(match &self.program {
            Some(program) => ("test.amber", program.amber(self.finding.witness.setting.target, "").into()),
            None => ("test.cpp", self.unit_test().into()),
        });
        files.extend(self.program.as_ref().map(|program| ("trace.txt", program.trace().into())));
        files
    }

    /// Other programs' text stands in indented blocks, where nothing is markup.
    fn markdown(&self) -> String {
        let block =
            |text: &str| text.split(['\n', '\r']).map(|line| format!("    {line}").trim_end().to_string()).join("\n");
        let Witness { broken, setting, .. } = &self.finding.witness;
        let facts = facts(self.finding).into_iter().map(|(label, text)| format!("{label}: {text}")).join("\n");
        let (title, expectation) = match (&self.program, broken.is_empty()) {
            (Some(_), _) => (
                "A valid compute shader is mishandled",
                "It should be accepted, and keep its behaviour. `test.amber` has its input and expected output.".into(),
            ),
            (None, true) => (
                "Valid control flow does not pass validation",
                format!("`spirv-val --target-env {}` should accept it.", setting.target),
            ),
            (None, false) => (
                "Invalid control flow is not reported",
                format!("`spirv-val --target-env {}` should reject it for its control flow.", setting.target),
            ),
        };
        format!(
            "# {title}\n\n{}\n{}\n\nIn this module block n has the label %(100 + n). {expectation}\n\n{}\n\nTo reproduce:\n\n{}\n",
            block(&headline(self.finding)),
            block(&facts),
            block(self.assembly.trim_end()),
            block(&self.command),
        )
    }

    /// For `test/val/val_cfg_test.cpp` of SPIRV-Tools. It fails until the validator is changed.
    fn unit_test(&self) -> String {
        let Witness { cfg, broken, setting, .. } = &self.finding.witness;
        let words = self.name.split('-').skip(2).map(|word| word[..1].to_uppercase() + &word[1..]);
        let (suffix, check) = if broken.is_empty() { ("Good", "EXPECT_EQ") } else { ("Bad", "EXPECT_NE") };
        let name = words.into_iter().join("");
        let env = env_constant(setting.target);
        let text = self.assembly.lines().filter(|line| !line.starts_with(';')).join("\n");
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
