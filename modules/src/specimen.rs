//! A module in every form that a report shows.

use serde::{Deserialize, Serialize};
use spirv_bmc_model::{Cfg, Setting};

use crate::flesh::{Recipe, Variant};
use crate::write::{EmitError, Skeleton, bytes_of};

/// What is built around a CFG.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SpecimenKind {
    /// Control flow alone, for a validator.
    Skeleton,
    /// A shader that checks itself, for a compiler or a driver.
    Program { variant: Variant, seed: u64 },
}

pub struct Specimen {
    /// With its blocks in the module's order.
    pub cfg: Cfg,
    pub assembly: String,
    pub binary: Vec<u8>,
    /// `None` for a skeleton.
    pub run: Option<SpecimenRun>,
}

/// How a program is run, and what it should do.
pub struct SpecimenRun {
    pub amber: String,
    pub trace: String,
}

impl Specimen {
    pub fn new(cfg: &Cfg, kind: SpecimenKind, setting: Setting) -> Result<Specimen, EmitError> {
        let cfg = cfg.clone();
        Ok(match kind {
            SpecimenKind::Skeleton => {
                let skeleton = Skeleton::new(&cfg, setting.target, setting.mode)?;
                Specimen { cfg, assembly: skeleton.assembly(), binary: skeleton.bytes(), run: None }
            }
            SpecimenKind::Program { variant, seed } => {
                let program = Recipe { cfg, variant, seed }.program(setting.target, setting.mode)?;
                Specimen {
                    assembly: program.assembly(),
                    binary: bytes_of(&program.words),
                    run: Some(SpecimenRun { amber: program.amber(setting, ""), trace: program.trace() }),
                    cfg: program.cfg,
                }
            }
        })
    }
}
