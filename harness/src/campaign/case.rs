//! One module that is ready for the tools.

use spirv_bmc_model::Cfg;
use spirv_bmc_modules::{Dispatch, Program, Recipe, SpecimenKind, Variant};

use crate::survey::TrialSubject;
use crate::tool::Exhibit;
use crate::{HarnessError, Response, ValidatorSession};

#[derive(Clone)]
pub struct Case {
    /// With `kind`, it makes the program again.
    pub cfg: Cfg,
    pub kind: SpecimenKind,
    pub program: Program,
    /// What the validator says, unless it accepts the program.
    pub objection: Option<Response>,
}

/// Judges the modules that the tools are given.
pub struct Gatekeeper<'a> {
    pub session: ValidatorSession<'a>,
    /// Programs for a structurizer are not meant to be valid.
    pub expects_structure: bool,
}

impl Gatekeeper<'_> {
    fn objection(&mut self, words: &[u32]) -> Result<Option<Response>, HarnessError> {
        let response = self.expects_structure.then(|| self.session.judge_module(words)).transpose()?;
        Ok(response.filter(|response| !response.agrees(true)))
    }
}

impl Case {
    pub fn of_recipe(recipe: Recipe, validator: &mut Gatekeeper) -> Result<Case, HarnessError> {
        let setting = validator.session.validator.setting;
        let program = recipe.program(setting.target, setting.mode)?;
        Case::of_program(recipe, program, validator)
    }

    pub fn of_program(recipe: Recipe, program: Program, validator: &mut Gatekeeper) -> Result<Case, HarnessError> {
        let Recipe { cfg, variant, seed } = recipe;
        Ok(Case {
            cfg,
            kind: SpecimenKind::Program { variant, seed },
            objection: validator.objection(&program.words)?,
            program,
        })
    }

    pub fn of_module(
        file: String,
        cfg: Cfg,
        words: Vec<u32>,
        validator: &mut Gatekeeper,
    ) -> Result<Case, HarnessError> {
        let objection = validator.objection(&words)?;
        let dispatch = objection.is_none().then(|| Dispatch::of_given(&words).ok()).flatten();
        let kind = SpecimenKind::Given { file, words: words.clone(), can_run: dispatch.is_some() };
        Ok(Case { program: Program { cfg: cfg.clone(), words, dispatch }, cfg, kind, objection })
    }

    /// `None` for a user's module.
    pub fn variant_and_seed(&self) -> Option<(Variant, u64)> {
        if let SpecimenKind::Program { variant, seed } = self.kind { Some((variant, seed)) } else { None }
    }

    pub fn subject(&self) -> TrialSubject {
        match (self.variant_and_seed(), &self.objection) {
            (None, _) => TrialSubject::Modules,
            (_, None) => TrialSubject::Programs,
            (_, Some(_)) => TrialSubject::ContestedPrograms,
        }
    }

    pub fn exhibit(&self) -> Exhibit<'_> {
        Exhibit {
            program: &self.program,
            seed: self.variant_and_seed().map_or(0, |(_, seed)| seed),
            objection: self.objection.as_ref(),
            is_given: self.subject() == TrialSubject::Modules,
        }
    }
}
