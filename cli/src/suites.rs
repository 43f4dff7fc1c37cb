//! Reads a suite back.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use spirv_bmc_harness::{Manifest, PositiveEntry, Test};
use spirv_bmc_model::Setting;
use spirv_bmc_modules::Overrides;
use spirv_bmc_report::suite::{MANIFEST, binary_path};

use crate::inputs;

pub fn is_suite(path: &Path) -> bool {
    path.join(MANIFEST).exists()
}

/// Its positive tests as they were stored, each with its setting. What cannot be read is an error in the list.
pub fn read(folder: &Path, overrides: Overrides) -> Vec<Result<(Setting, Test)>> {
    let manifest = match read_manifest(folder, overrides) {
        Ok(manifest) => manifest,
        Err(error) => return vec![Err(error)],
    };
    let test = |entry: PositiveEntry| {
        let path = folder.join(binary_path(&entry.name));
        let bytes = inputs::bytes(&path).with_context(|| format!("cannot read {}", path.display()))?;
        match entry.into_test(&bytes) {
            Ok(test) => Ok((manifest.setting, test)),
            Err(why) => bail!("{}: {why}", path.display()),
        }
    };
    manifest.positive.into_iter().map(test).collect()
}

/// A manifest is written last and names its own tests, so an earlier run's test beside one does no harm.
fn read_manifest(folder: &Path, overrides: Overrides) -> Result<Manifest> {
    let source = inputs::text(&folder.join(MANIFEST))?;
    let manifest = Manifest::from_json(&source.text).with_context(|| source.name.to_string())?;
    let own = manifest.setting;
    let asked = Setting { target: overrides.target.unwrap_or(own.target), mode: overrides.mode.unwrap_or(own.mode) };
    ensure!(asked == own, "{}: this suite is for {own}, not {asked}", folder.display());
    Ok(manifest)
}
