//! Turns a CFG into the bytes of one format.

use anyhow::{Result, bail, ensure};
use spirv_bmc_model::{Judge, RegionFinder, Setting, Violation};
use spirv_bmc_modules::{
    Ingredient, Oracle, Overrides, Program, Recipe, Skeleton, Subject, Variant, bytes_of, llvm_ir,
};
use spirv_bmc_report::{Drawing, records, words};

use crate::format::{Format, FormatKind};

/// The judge by `spirv` and its readings, as the build has stored it.
pub fn shipped_judge() -> Judge {
    postcard::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/judge"))).expect("this build has written it")
}

pub struct Writer {
    pub format: Format,
    overrides: Overrides,
    /// Only for the formats that are drawings.
    regions: Option<RegionFinder>,
    /// Only for the formats that are programs, which must be valid.
    judge: Option<Judge>,
    variant: Variant,
    seed: u64,
    /// Whether modules are whole programs for a structurizer, which need not be valid.
    is_unstructured: bool,
}

impl Writer {
    pub fn new(format: Format, overrides: Overrides) -> Writer {
        Writer {
            format,
            overrides,
            regions: format.is_drawing().then(RegionFinder::default),
            judge: (format.kind() == FormatKind::Program).then(shipped_judge),
            variant: Variant::default(),
            seed: 0,
            is_unstructured: false,
        }
    }

    /// The same writer, with this variant and seed for its programs.
    pub fn with_programs(self, variant: Variant, seed: u64) -> Writer {
        let judge = self.judge.or_else(|| variant.has(Ingredient::Ballots).then(shipped_judge));
        Writer { variant, seed, judge, ..self }
    }

    pub fn for_structurizers(self, is_unstructured: bool) -> Writer {
        Writer { is_unstructured, ..self }
    }

    /// A drawing marks the violations.
    pub fn write(&self, subject: &Subject, violations: &[Violation]) -> Result<Vec<u8>> {
        let Subject { cfg, env, .. } = subject;
        ensure!(
            cfg.lone_annex().is_none() || !self.format.is_drawing() && self.format.kind() != FormatKind::Program,
            "an instance of data has no drawing and no program; write it as cfg, jsonl, spv or spvasm"
        );
        let skeleton = || Skeleton::new(cfg, self.overrides.setting(*env)?.target, env.mode);
        Ok(match self.format {
            Format::Text => (words::instance(cfg) + "\n").into(),
            Format::Cfg => (cfg.notation() + "\n").into(),
            Format::Jsonl => records::cfg(cfg, *env).into(),
            Format::Spv if self.is_unstructured => bytes_of(&self.unchecked_program(subject)?.0.words),
            Format::Spvasm if self.is_unstructured => self.unchecked_program(subject)?.0.assembly().into(),
            Format::Trace if self.is_unstructured => self.unchecked_program(subject)?.0.trace().into(),
            Format::Spv => skeleton()?.bytes(),
            Format::Spvasm => skeleton()?.assembly().into(),
            Format::Dot => self.drawing(subject, violations)?.dot().into(),
            Format::Svg => self.drawing(subject, violations)?.svg()?.into(),
            Format::Amber => {
                let (program, setting) = self.program(subject)?;
                program
                    .amber(
                        setting,
                        &format!("Made by spirv-bmc, variant {}, seed {}.", self.variant.in_mode(env.mode), self.seed),
                    )
                    .into()
            }
            Format::Trace => self.program(subject)?.0.trace().into(),
            Format::Ll => llvm_ir(&self.unchecked_program(subject)?.0.words)?.into(),
            Format::Html => {
                bail!("only `compare`, and the findings of `crosscheck`, `test` and `merge`, can be a page")
            }
        })
    }

    /// With the variant `ballots`, it shows the program's CFG and its tangles.
    pub fn drawing(&self, subject: &Subject, violations: &[Violation]) -> Result<Drawing> {
        let draw = |subject: &Subject| {
            Drawing::new(
                subject,
                || self.regions.iter().flat_map(|finder| finder.find(&subject.cfg)).collect(),
                violations,
            )
        };
        if !self.variant.has(Ingredient::Ballots) {
            return Ok(draw(subject)?);
        }
        let (Program { cfg, dispatch, .. }, _) = self.program(subject)?;
        let drawing = draw(&Subject::bare(cfg, subject.env))?;
        Ok(match dispatch.map(|dispatch| dispatch.oracle) {
            Some(Oracle::Ballots(tangles)) => drawing.with_tangles(&tangles),
            _ => drawing,
        })
    }

    fn program(&self, subject @ Subject { cfg, env, .. }: &Subject) -> Result<(Program, Setting)> {
        let setting = self.overrides.program_setting(env.mode)?;
        let is_valid = self.judge.iter().all(|judge| judge.judge(cfg, setting.env()).is_valid());
        ensure!(is_valid, "a program that runs must be valid, and this is not: {cfg}");
        self.unchecked_program(subject)
    }

    fn unchecked_program(&self, Subject { cfg, env, .. }: &Subject) -> Result<(Program, Setting)> {
        let setting = self.overrides.program_setting(env.mode)?;
        let recipe = Recipe { cfg: cfg.clone(), variant: self.variant.in_mode(env.mode), seed: self.seed };
        Ok((recipe.program(setting.target, setting.mode)?, setting))
    }
}
