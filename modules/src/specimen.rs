//! A module in every form that a report shows.

use serde::{Deserialize, Serialize};
use spirv_bmc_model::{Cfg, Setting};

use crate::dispatch::Dispatch;
use crate::flesh::{Program, Recipe, Variant};
use crate::write::{EmitError, Skeleton, bytes_of, llvm_ir};

/// What is built around a CFG.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SpecimenKind {
    /// Control flow alone, for a validator.
    Skeleton,
    /// A shader that checks itself, for a compiler or a driver.
    Program { variant: Variant, seed: u64 },
    /// A user's own module, of which the CFG is the first function. `can_run` says whether the interpreter can run it.
    Given { file: String, words: Vec<u32>, can_run: bool },
}

pub struct Specimen {
    /// With its blocks in the module's order.
    pub cfg: Cfg,
    /// The CFGs of the functions that a generated program calls.
    pub callees: Vec<Cfg>,
    pub assembly: String,
    pub binary: Vec<u8>,
    /// Only a generated program of a portable variant has this.
    pub llvm_ir: Option<String>,
    /// `None` for a skeleton, and for a given module that cannot be run.
    pub run: Option<SpecimenRun>,
}

/// How a program is run, and what it should do.
pub struct SpecimenRun {
    pub amber: String,
    pub trace: String,
}

impl Specimen {
    pub fn new(cfg: &Cfg, kind: &SpecimenKind, setting: Setting) -> Result<Specimen, EmitError> {
        let cfg = cfg.clone();
        let mut callees = Vec::new();
        let program = match *kind {
            SpecimenKind::Skeleton => {
                let skeleton = Skeleton::new(&cfg, setting.target, setting.mode)?;
                return Ok(Specimen {
                    cfg,
                    callees: Vec::new(),
                    assembly: skeleton.assembly(),
                    binary: skeleton.bytes(),
                    llvm_ir: None,
                    run: None,
                });
            }
            SpecimenKind::Program { variant, seed } => {
                let recipe = Recipe { cfg, variant, seed };
                callees = recipe.callees();
                recipe.program(setting.target, setting.mode)?
            }
            SpecimenKind::Given { ref words, can_run, .. } => Program {
                cfg,
                words: words.clone(),
                dispatch: can_run.then(|| Dispatch::of_given(words).ok()).flatten(),
            },
        };
        let has_script = program.dispatch.is_some() || matches!(kind, SpecimenKind::Program { .. });
        Ok(Specimen {
            callees,
            assembly: program.assembly(),
            binary: bytes_of(&program.words),
            llvm_ir: llvm_ir(&program.words).ok().filter(|_| matches!(kind, SpecimenKind::Program { .. })),
            run: has_script.then(|| SpecimenRun { amber: program.amber(setting, ""), trace: program.trace() }),
            cfg: program.cfg,
        })
    }
}
