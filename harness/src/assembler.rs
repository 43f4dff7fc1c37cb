//! Turns a user's module into the words that a tool gets.

use std::path::Path;

use spirv_bmc_model::{Env, Setting};
use spirv_bmc_modules::{ModuleCode, Overrides, words_of};

use crate::Validator;
use crate::worker::{Role, Worker};

/// The words of a module of this environment, or else why there are none. `host` is a program that honours
/// [`crate::WORKER_ARGUMENT`].
pub fn assemble(code: &ModuleCode, env: Env, host: &Path) -> Result<Vec<u32>, String> {
    match code {
        ModuleCode::Binary(bytes) => words_of(bytes).map_err(|error| error.message),
        ModuleCode::Assembly(source, place) => {
            let target = Overrides::default().target_for(env);
            let role = Role::Assembler { setting: Setting { target, mode: env.mode } };
            let answer = Worker::new(host, &role).ask(&&source.text[place.clone()], Validator::AMPLE_TIME);
            answer
                .map_err(|error| error.to_string())?
                .map_err(|fault| format!("the assembler fails: {}", fault.message))?
        }
    }
}
