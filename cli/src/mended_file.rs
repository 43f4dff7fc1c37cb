//! Writes a user's file with its functions mended, and says what the validator makes of it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use spirv_bmc_harness::{Outcome, Response, Validator, assemble};
use spirv_bmc_model::{Env, Mode, Setting};
use spirv_bmc_modules::{MendedFile, ModuleCode, Overrides};

use crate::status::Status;
use crate::{output, terminal};

/// The validator takes over ten seconds for a function of 40,000 blocks.
const VALIDATION_TIME: Duration = Duration::from_secs(120);

pub fn write(file: &MendedFile, overrides: Overrides, path: &Path, force: bool) -> Result<Status> {
    output::write_file(path, &file.bytes, force)?;
    let path = path.display();
    let mut status = Status::Done;
    for (code, env) in &file.modules {
        let response =
            validate(code, *env, overrides).with_context(|| format!("wrote {path}, but cannot validate it"))?;
        if !response.agrees(true) {
            terminal::say(format!("{path}: the mended module has not passed: spirv-val says: {}", response.message));
            status = Status::Failed;
        }
    }
    let passes = if status == Status::Done && !file.modules.is_empty() { ", which passes spirv-val" } else { "" };
    terminal::say(format!("wrote {path}{passes}"));
    Ok(status)
}

fn validate(code: &ModuleCode, env: Env, overrides: Overrides) -> Result<Response> {
    let host = std::env::current_exe()?;
    let words = assemble(code, env, &host).map_err(Error::msg)?;
    // The mode only says which module the validator is first tried on, and every target has shaders or kernels.
    let mode = if env.mode == Mode::Kernel { Mode::Kernel } else { Mode::Shader };
    let setting = Setting { target: overrides.target_for(env), mode };
    let response = Validator::open(None, &host, setting, VALIDATION_TIME)?.session().judge_module(&words)?;
    ensure!(response.outcome != Outcome::Timeout, "spirv-val has not finished after {VALIDATION_TIME:?}");
    Ok(response)
}
