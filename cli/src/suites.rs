//! Reads a suite back.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use spirv_bmc_harness::Test;
use spirv_bmc_model::Setting;
use spirv_bmc_modules::{Program, Recipe, read_binary, words_of};
use spirv_bmc_report::manifest::{Manifest, PositiveEntry};
use spirv_bmc_report::stored;
use spirv_bmc_report::suite::{MANIFEST, binary_path};

use crate::inputs;

pub fn is_suite(path: &Path) -> bool {
    path.join(MANIFEST).exists()
}

/// Its positive tests, as they were stored.
pub fn read(folder: &Path, setting: Setting) -> Result<Vec<Result<Test>>> {
    let manifest = inputs::text(&folder.join(MANIFEST))?;
    let manifest: Manifest = stored::read(&manifest.text).with_context(|| manifest.name.to_string())?;
    ensure!(manifest.setting == setting, "{}: this suite is for {}, not {setting}", folder.display(), manifest.setting);
    let test = |PositiveEntry { name, cfg, variant, seed, dispatch, .. }| {
        let path = folder.join(binary_path(&name));
        let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let read = words_of(&bytes).and_then(|words| Ok((words, read_binary(&bytes)?)));
        let (words, mut module) = read.map_err(|error| anyhow!("{}: {}", path.display(), error.message))?;
        let function = module.functions.pop().with_context(|| format!("{} has no function", path.display()))?;
        Ok(Test::Stored(Recipe { cfg, variant, seed }, Program { cfg: function.cfg, words, dispatch }))
    };
    Ok(manifest.positive.into_iter().map(test).collect())
}
