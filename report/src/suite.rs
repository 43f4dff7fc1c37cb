//! A suite as files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use spirv_bmc_harness::{Manifest, NegativeTest, PositiveTest, Suite};
use spirv_bmc_modules::{AmberNeeds, bytes_of};
use spirv_bmc_search::Feature;

use crate::words::{counted, execution};

pub const MANIFEST: &str = "manifest.json";

/// The folders of the scripts that need nothing beyond Vulkan 1.0, of those that need a feature, and of those that need SPIR-V 1.3.
/// The Vulkan CTS assembles all scripts of an index as SPIR-V 1.0, unless its C++ says otherwise.
const AMBER_GROUPS: [&str; 3] = ["amber", "amber/features", "amber/spirv-1.3"];

pub fn binary_path(test: &str) -> PathBuf {
    format!("positive/{test}.spv").into()
}

/// Whether a path within a suite is where a test would be.
pub fn is_test_path(path: &Path) -> bool {
    AMBER_GROUPS.iter().chain(&["positive", "negative"]).any(|folder| path.parent() == Some(Path::new(folder)))
        && path.extension().is_some_and(|extension| ["amber", "spv", "spvasm"].iter().any(|own| extension == *own))
}

/// Each file's path within the suite, and its contents. The manifest is last.
pub fn files(suite: &Suite, features: &[Feature], scope: String) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    let mut indices = BTreeMap::<_, String>::new();
    for test @ PositiveTest { name, recipe, program, features: own, placements } in &suite.positives {
        let needs = program.amber_needs(suite.setting);
        let group = match suite.setting.target.version().minor {
            0 if needs.features.is_empty() && needs.extensions.is_empty() => AMBER_GROUPS[0],
            0 => AMBER_GROUPS[1],
            _ => AMBER_GROUPS[2],
        };
        *indices.entry(group).or_default() += &index_entry(test, &needs);
        let covered = own.iter().map(|&feature| &features[feature].name).chain(placements).join(" ");
        let notes =
            format!("Made by spirv-bmc, variant {}, seed {}.\nFeatures: {covered}", recipe.variant, recipe.seed);
        files.push((format!("{group}/{name}.amber").into(), program.amber(suite.setting, &notes).into()));
        files.push((binary_path(name), bytes_of(&program.words)));
        files.push((binary_path(name).with_extension("spvasm"), program.assembly().into()));
    }
    files.extend(indices.into_iter().map(|(group, index)| (format!("{group}/index.txt").into(), index.into())));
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
fn index_entry(PositiveTest { name, recipe, program, .. }: &PositiveTest, needs: &AmberNeeds) -> String {
    let verb = if program.dispatch.is_some() { "Runs" } else { "Loads" };
    let blocks = recipe.cfg.block_count();
    // The CTS wants the name of its structure before each feature.
    let feature = |name: &&str| if name.contains('.') { name.to_string() } else { format!("Features.{name}") };
    let requirements = needs.features.iter().map(feature).chain(needs.extensions.iter().map(ToString::to_string));
    let fields =
        [format!("{name}.amber"), name.clone(), format!("{verb} a CFG of {blocks} blocks, variant {}", recipe.variant)];
    format!("{{{}}},\n", fields.into_iter().chain(requirements).map(|field| format!("\"{field}\"")).join(", "))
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
