//! Other people's files and tools.
#![cfg(unix)]

mod common;

use common::{Folder, alloy, distinct, from_env, repository};

#[test]
#[ignore = "needs the reference cases: set SPIRV_BMC_CASES to their folder"]
fn the_reference_cases_agree() {
    let folder = Folder::new();
    let cases = from_env("SPIRV_BMC_CASES");
    let expected = distinct(&std::fs::read_to_string(cases.join("valid-4-blocks.cfg")).unwrap());
    assert!(distinct(&folder.run("spirv-bmc generate --blocks 4 --switch-targets 2").out) == expected);
    folder.run(&format!("spirv-bmc check '{}/cts'", cases.display())).says(0, " 0 invalid");
}

#[test]
#[ignore = "needs the Vulkan CTS: set VULKAN_CTS_AMBER to its external/vulkancts/data/vulkan/amber"]
fn the_vulkan_cts_is_valid() {
    let ran = Folder::new().run(&format!("spirv-bmc check '{}'", from_env("VULKAN_CTS_AMBER").display()));
    assert!(
        ran.says(2, " 0 invalid").says(2, "could not read 1 input").says(2, "template.amber").out.lines().count()
            > 1000
    );
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools: set SPIRV_TOOLS to the prefix that they are installed in"]
fn what_compilers_make_is_valid() {
    let folder = Folder::new();
    let tools = from_env("SPIRV_TOOLS");
    let script = format!(
        "PATH='{}/bin':$PATH; set -e
        glslang -V '{1}' -o plain.spv; glslang -V -gVS --target-env vulkan1.3 '{1}' -o debug.spv
        for made in plain debug; do spirv-opt -O $made.spv -o $made-O.spv; spirv-opt -Os $made.spv -o $made-Os.spv; done
        for binary in *.spv; do spirv-dis $binary -o ${{binary}}asm; spirv-bmc convert $binary > a; spirv-bmc convert ${{binary}}asm > b; cmp a b; done
        spirv-bmc check .",
        tools.display(),
        repository().join("examples/collatz.frag").display()
    );
    folder.run(&script).says(0, "(12 modules)");
}

#[test]
#[ignore = "needs Java and Alloy: set ALLOY_CLASSPATH and ALLOY_NATIVE"]
fn alloy_finds_the_same_cfgs_in_our_rule_files() {
    let folder = Folder::new();
    folder.run("spirv-bmc rules --export .").exits(0);
    for shipped in spirv_bmc_model::BUILT_IN.iter().filter(|shipped| shipped.is_rule_set()) {
        let module = shipped.module;
        let blocks = if shipped.name == "spirv" { 4 } else { 3 };
        folder.write(
            "all.als",
            format!("open {module}\nrun {{ {module}/Valid and Block = reachable }} for exactly {blocks} Block, 3 seq"),
        );
        let theirs = alloy(&folder.0.path().join("all.als"), 0, 600).output().unwrap();
        assert!(theirs.status.success(), "{module}: {}", String::from_utf8_lossy(&theirs.stderr));
        let ours =
            folder.run(&format!("spirv-bmc generate --blocks {blocks} --switch-targets 2 --rules {}", shipped.name));
        assert!(distinct(&String::from_utf8_lossy(&theirs.stdout)) == distinct(&ours.out), "{module}");
    }
}
