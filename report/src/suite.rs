//! A suite as files.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use spirv_bmc_harness::{Manifest, NegativeTest, PositiveTest, Suite};
use spirv_bmc_modules::bytes_of;
use spirv_bmc_search::Feature;

use crate::words::{counted, execution};

pub const MANIFEST: &str = "manifest.json";

pub fn binary_path(test: &str) -> PathBuf {
    format!("positive/{test}.spv").into()
}

/// Whether a path within a suite is where a test would be.
pub fn is_test_path(path: &Path) -> bool {
    ["amber", "positive", "negative"].iter().any(|folder| path.parent() == Some(Path::new(folder)))
        && path.extension().is_some_and(|extension| ["amber", "spv", "spvasm"].iter().any(|own| extension == *own))
}

/// Each file's path within the suite, and its contents. The manifest is last.
pub fn files(suite: &Suite, features: &[Feature], scope: String) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for PositiveTest { name, recipe, program, features: own } in &suite.positives {
        let covered = own.iter().map(|&feature| &features[feature].name).join(" ");
        let notes =
            format!("Made by spirv-bmc, variant {}, seed {}.\nFeatures: {covered}", recipe.variant, recipe.seed);
        files.push((format!("amber/{name}.amber").into(), program.amber(Suite::setting(), &notes).into()));
        files.push((binary_path(name), bytes_of(&program.words)));
        files.push((binary_path(name).with_extension("spvasm"), program.assembly().into()));
    }
    files.push(("amber/index.txt".into(), suite.positives.iter().map(index_entry).join("").into()));
    for NegativeTest { rule, setting, module, .. } in &suite.negatives {
        let assembly =
            format!("{}; Invalid for {}: it breaks {rule} and no other rule.\n", module.assembly, setting.target);
        files.push((format!("negative/{rule}.spvasm").into(), assembly.into()));
        files.push((format!("negative/{rule}.spv").into(), module.binary.clone()));
    }
    files.push((MANIFEST.into(), Manifest::of(suite, features, scope).to_json().into()));
    files
}

/// A line of the index that the Vulkan CTS reads.
fn index_entry(PositiveTest { name, recipe, program, .. }: &PositiveTest) -> String {
    let verb = if program.dispatch.is_some() { "Runs" } else { "Loads" };
    let blocks = recipe.cfg.block_count();
    format!("{{\"{name}.amber\", \"{name}\", \"{verb} a CFG of {blocks} blocks, variant {}\"}},\n", recipe.variant)
}

/// What was written, and how far it covers the features.
pub fn summary(suite: &Suite, scope: &str) -> String {
    let compile_only = suite.positives.iter().filter(|test| test.program.dispatch.is_none()).count();
    let covers = suite.covers.iter().map(ToString::to_string).sorted().dedup_with_count();
    format!(
        "wrote {} ({compile_only} compile-only) and {}; {}\nof {} features: {}; within {scope}",
        counted(suite.positives.len(), "positive test"),
        counted(suite.negatives.len(), "negative test"),
        execution(suite.execution()),
        suite.covers.len(),
        covers.map(|(count, name)| format!("{count} {name}")).join(", "),
    )
}
