//! The formats of results.

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use spirv_bmc_model::{Judge, RegionFinder, Rulebook, Violation};
use spirv_bmc_modules::{Recipe, Skeleton, Subject, Variant};
use spirv_bmc_report::{Drawing, records};

use crate::options::EnvOptions;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Jsonl,
    Cfg,
    Spv,
    Spvasm,
    Dot,
    Svg,
    /// A program that checks itself, as an Amber script
    Amber,
    /// That program's steps in the interpreter
    Trace,
    #[value(hide = true)]
    Html,
}

impl Format {
    /// A parser of just these formats.
    pub fn among(names: &'static [&'static str]) -> impl TypedValueParser<Value = Format> {
        PossibleValuesParser::new(names).try_map(|name| Format::from_str(&name, true))
    }

    pub fn name(self) -> String {
        self.to_possible_value().expect("no format is skipped").get_name().into()
    }

    pub fn extension(self) -> String {
        if self == Format::Text { "txt".into() } else { self.name() }
    }

    /// Whether many results make one file.
    pub fn is_stream(self) -> bool {
        matches!(self, Format::Text | Format::Jsonl | Format::Cfg)
    }

    pub fn is_drawing(self) -> bool {
        matches!(self, Format::Dot | Format::Svg)
    }
}

/// Writes CFGs in one format.
pub struct Writer {
    pub format: Format,
    env: EnvOptions,
    regions: Option<RegionFinder>,
    /// For the formats that are programs, which must be valid.
    judge: Option<Judge>,
    pub variant: Variant,
    pub seed: u64,
}

impl Writer {
    pub fn new(format: Format, env: EnvOptions) -> Writer {
        let judge = matches!(format, Format::Amber | Format::Trace).then(|| {
            let mut book = Rulebook::default();
            let spirv = book.spirv();
            Judge::new(book, spirv)
        });
        Writer {
            format,
            env,
            regions: format.is_drawing().then(RegionFinder::default),
            judge,
            variant: Variant::default(),
            seed: 0,
        }
    }

    /// A drawing marks the violations.
    pub fn write(&self, subject: &Subject, violations: &[Violation]) -> Result<Vec<u8>> {
        let Subject { cfg, env, .. } = subject;
        let skeleton = || Skeleton::new(cfg, self.env.target(*env), env.mode);
        let drawing =
            || Drawing::new(subject, || self.regions.iter().flat_map(|finder| finder.find(cfg)).collect(), violations);
        Ok(match self.format {
            Format::Text | Format::Cfg => (cfg.notation() + "\n").into(),
            Format::Jsonl => records::cfg(cfg, *env).into(),
            Format::Spv => skeleton()?.bytes(),
            Format::Spvasm => skeleton()?.assembly().into(),
            Format::Dot => drawing()?.dot().into(),
            Format::Svg => drawing()?.svg().into(),
            Format::Amber | Format::Trace => {
                let setting = self.env.program_setting()?;
                let variant = self.variant;
                let seed = self.seed;
                let program = Recipe { cfg: cfg.clone(), variant, seed }.program(setting.target, setting.mode)?;
                let is_valid = self.judge.iter().all(|judge| judge.judge(cfg, setting.env()).violations.is_empty());
                ensure!(is_valid, "a program that runs must be valid, and this is not: {cfg}");
                let notes = format!("Made by spirv-bmc, variant {variant}, seed {seed}.");
                if self.format == Format::Amber { program.amber(setting.target, &notes) } else { program.trace() }
                    .into()
            }
            Format::Html => bail!("only the findings of `crosscheck`, `test` and `merge` can be a page"),
        })
    }
}
