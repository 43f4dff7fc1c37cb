//! The environment of an input, and the setting of what is made from it.

use spirv_bmc_model::{Env, Mode, Setting, Target, Version, Vocabulary};

use crate::write::EmitError;

/// What the user says of the environment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub target: Option<Target>,
    pub mode: Option<Mode>,
    /// That of the rules, which decides what is read of a module.
    pub vocabulary: Vocabulary,
}

impl Overrides {
    /// For a CFG that comes with no module.
    pub fn env(self) -> Env {
        let target = self.target.unwrap_or_default();
        Env { version: target.version(), mode: self.mode.unwrap_or(target.default_mode()), client: target.client() }
    }

    /// The target that is given, or else the plain one of the environment's version.
    pub fn target_for(self, env: Env) -> Target {
        self.target.or(env.version.to_string().parse().ok()).unwrap_or_default()
    }

    /// The setting of a skeleton for this environment.
    pub fn setting(self, env: Env) -> Result<Setting, EmitError> {
        supported(Setting { target: self.target_for(env), mode: env.mode })
    }

    /// The setting of a program in this mode. Unless a target is given, it is the oldest Vulkan that has the mode.
    pub fn program_setting(self, mode: Mode) -> Result<Setting, EmitError> {
        self.module_setting(Env { version: Version { minor: 0 }, mode, client: None })
    }

    /// The same for a module that has a version of its own.
    pub fn module_setting(self, Env { version, mode, .. }: Env) -> Result<Setting, EmitError> {
        let fits = |target: &Target| target.supports(mode) && target.version() >= version;
        let oldest = Target::all().filter(|target| target.name().starts_with("vulkan")).find(fits);
        let target = self.target.or(oldest).filter(|_| mode != Mode::Kernel).ok_or(EmitError::KernelProgram)?;
        supported(Setting { target, mode })
    }
}

fn supported(setting: Setting) -> Result<Setting, EmitError> {
    let Setting { target, mode } = setting;
    if target.supports(mode) { Ok(setting) } else { Err(EmitError::Unsupported(target, mode)) }
}
