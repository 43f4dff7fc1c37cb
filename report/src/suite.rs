//! A suite as files.

use std::path::PathBuf;

use itertools::Itertools;
use spirv_bmc_harness::{Negative, Positive, Suite};
use spirv_bmc_model::Setting;
use spirv_bmc_modules::{EmitError, Skeleton, bytes_of};
use spirv_bmc_search::Feature;

use crate::manifest::Manifest;
use crate::stored;

pub const MANIFEST: &str = "manifest.json";

pub fn binary_path(test: &str) -> PathBuf {
    format!("positive/{test}.spv").into()
}

/// Each file's path within the suite, and its contents. The manifest is last.
pub fn files(suite: &Suite, features: &[Feature], scope: String) -> Result<Vec<(PathBuf, Vec<u8>)>, EmitError> {
    let mut files = Vec::new();
    for Positive { name, recipe, program, features: own } in &suite.positives {
        let covered = own.iter().map(|&feature| &features[feature].name).join(" ");
        let notes =
            format!("Made by spirv-bmc, variant {}, seed {}.\nFeatures: {covered}", recipe.variant, recipe.seed);
        files.push((format!("amber/{name}.amber").into(), program.amber(Suite::setting().target, &notes).into()));
        files.push((binary_path(name), bytes_of(&program.words)));
        files.push((binary_path(name).with_extension("spvasm"), program.assembly().into()));
    }
    let entry = |Positive { name, recipe, program, .. }: &Positive| {
        let verb = if program.dispatch.is_some() { "Runs" } else { "Loads" };
        format!(
            "{{\"{name}.amber\", \"{name}\", \"{verb} a CFG of {} blocks, variant {}\"}},\n",
            recipe.cfg.block_count(),
            recipe.variant
        )
    };
    files.push(("amber/index.txt".into(), suite.positives.iter().map(entry).join("").into()));
    for Negative { rule, cfg, setting: Setting { target, mode } } in &suite.negatives {
        let module = Skeleton::new(cfg, *target, *mode)?;
        let assembly = format!("{}; Invalid for {target}: it breaks {rule} and no other rule.\n", module.assembly());
        files.push((format!("negative/{rule}.spvasm").into(), assembly.into()));
        files.push((format!("negative/{rule}.spv").into(), module.bytes()));
    }
    files.push((MANIFEST.into(), stored::write(&Manifest::of(suite, features, scope)).into()));
    Ok(files)
}
